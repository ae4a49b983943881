// Runs the conformance suite on the plugin whose file it is given.

#include <iostream>

#include "absl/status/status.h"
#include "strake/backends/sdk/check_conformance.h"

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const absl::Status status = strake::sdk::CheckConformance(
      std::cout, argv[1], {"Add", "Conv", "MatMul", "MaxPool", "Relu"});
  std::cout << status << "\n";
  return status.ok() ? 0 : 1;
}
