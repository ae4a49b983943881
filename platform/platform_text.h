// What a platform description's text says, entry by entry, and what is wrong
// with it. PlatformInfo hands these out.

#ifndef STRAKE_PLATFORM_PLATFORM_TEXT_H_
#define STRAKE_PLATFORM_PLATFORM_TEXT_H_

#include <cstdint>
#include <string>
#include <vector>

namespace strake {

struct PlatformEntry {
  // As the file first spells it. In an intrinsic map, the intrinsic's name.
  std::string key;
  // Empty if not stated. In an intrinsic map, the items joined by commas.
  std::string value;
  int line = 0;
};

struct PlatformSection {
  std::string name;  // As the file first spells it.
  int line = 0;
  bool is_intrinsic_map = false;
  std::vector<PlatformEntry> entries;  // In the file's order, each key once.
};

struct PlatformProblem {
  enum class Severity : uint8_t { kWarning, kError };

  Severity severity = Severity::kError;
  std::string file;
  int line = 0;         // From 1; 0 if the problem is with the file as a whole.
  std::string key;      // Empty if the line has none.
  std::string message;  // What was found and what was expected.

  // "FILE:LINE: KEY: MESSAGE", with "warning: " before the key of a warning.
  std::string ToString() const;
};

}  // namespace strake

#endif  // STRAKE_PLATFORM_PLATFORM_TEXT_H_
