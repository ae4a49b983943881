#include "strake/platform/testing/temp_dir.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <limits>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "absl/log/absl_check.h"
#include "absl/status/statusor.h"
#include "gtest/gtest.h"
#include "strake/platform/internal/file.h"

namespace strake {

namespace fs = std::filesystem;

TempDir::TempDir() {
  std::string name = fs::absolute(::testing::TempDir()) / "strake-XXXXXX";
  ABSL_PCHECK(mkdtemp(name.data()) != nullptr) << name;
  path_ = name;
}

TempDir::~TempDir() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

fs::path TempDir::Write(std::string_view name, std::string_view content) const {
  fs::path file = path_ / name;
  fs::create_directories(file.parent_path());
  ABSL_CHECK_OK(WriteFileAtomically(file, content, {.durable = false}));
  return file;
}

std::string TempDir::Read(std::string_view name) const {
  return ReadFile(path_ / name, std::numeric_limits<int64_t>::max()).value();
}

std::vector<std::string> TempDir::List() const {
  std::vector<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(path_)) {
    names.push_back(entry.path().filename());
  }
  std::sort(names.begin(), names.end());
  return names;
}

}  // namespace strake
