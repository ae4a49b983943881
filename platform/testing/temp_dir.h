#ifndef STRAKE_PLATFORM_TESTING_TEMP_DIR_H_
#define STRAKE_PLATFORM_TESTING_TEMP_DIR_H_

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace strake {

// A fresh folder that is removed with this object. Failures abort the test.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  const std::filesystem::path& path() const { return path_; }

  // Creates the file, and the folders on the way to it. Returns its path.
  std::filesystem::path Write(std::string_view name,
                              std::string_view content) const;
  std::string Read(std::string_view name) const;

  // The names directly in the folder, sorted.
  std::vector<std::string> List() const;

 private:
  std::filesystem::path path_;
};

}  // namespace strake

#endif  // STRAKE_PLATFORM_TESTING_TEMP_DIR_H_
