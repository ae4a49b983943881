#include "strake/platform/testing/public_data.h"

#include <cstdlib>
#include <filesystem>

#include "absl/log/absl_check.h"

namespace strake {
namespace {

std::filesystem::path FolderFromEnvironment(const char* variable) {
  const char* folder = std::getenv(variable);
  ABSL_CHECK(folder != nullptr && std::filesystem::is_directory(folder))
      << "set " << variable << " to a folder; see CONTRIBUTING.md";
  return folder;
}

}  // namespace

std::filesystem::path PublicDataDir() {
  return FolderFromEnvironment("STRAKE_PUBLIC_DATA");
}

std::filesystem::path OnnxTestDataDir() {
  return FolderFromEnvironment("STRAKE_ONNX_TEST_DATA");
}

}  // namespace strake
