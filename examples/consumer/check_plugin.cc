// Loads the plugin in the file that it is given, and runs the conformance suite
// on it.

#include <iostream>

#include "strake/backends/conformance.h"
#include "strake/backends/loader.h"

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: check_plugin FILE\n";
    return 2;
  }
  strake::ConformanceSuite suite(
      [file = argv[1]] { return strake::BackendLoader().LoadFile(file); });
  bool failed = false;
  for (const strake::CheckResult& result : suite.RunAll()) {
    std::cout << result.ToString() << "\n";
    failed |= result.verdict == strake::Verdict::kFailed;
  }
  return failed ? 1 : 0;
}
