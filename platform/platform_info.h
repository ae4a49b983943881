// One chip's description, read from the INI format in docs/platform-format.md.
//
//   absl::StatusOr<PlatformInfo> chip = PlatformInfo::Load("Kestrel2.ini");
//   if (!chip.ok()) return chip.status();
//   chip->spec().ai_core.l1_bytes;              // The typed view.
//   chip->GetInteger("Power", "budget_watts");  // Any section and key.
//   chip->IntrinsicTakes(CoreType::kAiCore, "vadd", DType::kF16);

#ifndef STRAKE_PLATFORM_PLATFORM_INFO_H_
#define STRAKE_PLATFORM_PLATFORM_INFO_H_

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "strake/platform/compile_options.h"  // IWYU pragma: export
#include "strake/platform/dtype.h"
#include "strake/platform/platform_spec.h"  // IWYU pragma: export
#include "strake/platform/platform_text.h"  // IWYU pragma: export

namespace strake {

namespace platform_internal {
struct Description;
}  // namespace platform_internal

// Immutable, so threads may share it. Copies share one body and cost a
// reference count; references and views stay valid while any copy lives.
// Names of sections, keys and intrinsics match in any letter case.
class PlatformInfo {
 public:
  static constexpr int64_t kMaxTextBytes = int64_t{16} << 20;

  // Keeps no reference to its arguments. `file` names the text in messages.
  // Returns InvalidArgument with the first error's file, line, key and cause,
  // or ResourceExhausted past kMaxTextBytes.
  static absl::StatusOr<PlatformInfo> Parse(std::string_view text,
                                            std::string_view file = "<text>");

  // Likewise, or the system's error if the file cannot be read.
  static absl::StatusOr<PlatformInfo> Load(const std::filesystem::path& path);

  // Every error and warning, in line order, and a further warning for each name
  // that looks like a slip for a known one. Parse succeeds exactly if none is
  // an error. Past 1000 of a severity, one more says that the rest is left out;
  // past 1000 errors, the rest of the text is not read.
  static std::vector<PlatformProblem> Check(std::string_view text,
                                            std::string_view file = "<text>");
  static std::vector<PlatformProblem> CheckFile(
      const std::filesystem::path& path);

  // A move copies, so that there is no empty state.
  PlatformInfo(const PlatformInfo&) = default;
  PlatformInfo& operator=(const PlatformInfo&) = default;

  // `SoC_version`, whatever the file is called.
  const std::string& name() const { return spec().version.soc; }
  const std::string& file() const;
  std::span<const PlatformProblem> warnings() const;

  // The typed view.
  const PlatformSpec& spec() const;

  // The generic view, in the file's order.
  std::span<const PlatformSection> sections() const;

  // Nothing if the key is absent or its value empty. In an intrinsic map the
  // key is an intrinsic's name, with or without "Intrinsic_", and the text is
  // its items joined by commas, or empty if it has none. A typed field's
  // numbers are decimal, even if the file's are not. A NUL follows the text, so
  // `data()` is a C string.
  std::optional<std::string_view> GetText(std::string_view section,
                                          std::string_view key) const;

  // Return NotFound where GetText gives nothing, and InvalidArgument with file,
  // line and key unless the whole value has the type. An integer may be
  // written `0x1F`, and a real `a/b`. A boolean is true, false, yes, no, on,
  // off, 1 or 0. A list is split at commas, without its empty items.
  absl::StatusOr<int64_t> GetInteger(std::string_view section,
                                     std::string_view key) const;
  absl::StatusOr<double> GetReal(std::string_view section,
                                 std::string_view key) const;
  absl::StatusOr<bool> GetBool(std::string_view section,
                               std::string_view key) const;
  absl::StatusOr<std::vector<std::string>> GetList(std::string_view section,
                                                   std::string_view key) const;

  // Whether this core's intrinsic lists the type: in either spelling ("s8",
  // "int8"), or as all the operands of a signature ("s32s8s8"). The file or the
  // caller may leave out the name's "Intrinsic_". False if the core has no such
  // intrinsic.
  bool IntrinsicTakes(CoreType core, std::string_view intrinsic,
                      DType dtype) const;

  // The same for any item: a type's name, a signature ("s32s8s8", result type
  // first) or another word.
  bool IntrinsicTakes(CoreType core, std::string_view intrinsic,
                      std::string_view item) const;

  // The type's entry in `DtypeMKN`, or else `Default`, or else nothing.
  std::optional<MatrixBlock> MatrixBlockFor(DType dtype) const;

  // `options` with this SoC's name and the core count filled in. A plain
  // `core_count` and a host's cores count as AI cores. If the description has
  // no count, that of the options stays as it is, and need only be positive.
  // Returns InvalidArgument if the options name another SoC, a type of core
  // that this one lacks, or a count outside what it is stated to have.
  absl::StatusOr<CompileOptions> Resolve(CompileOptions options) const;

  // Text that parses to an equal value, unless its blank lines and indices take
  // it past kMaxTextBytes.
  std::string ToText() const;

  // Covers every stated value and is the same in every process and release.
  // It ignores comments, order, spacing, empty values, the letter case of
  // names, and how a typed number is written.
  uint64_t fingerprint() const;

  // The differences that the fingerprint sees, in this description's order and
  // then the other's. The views point into the two descriptions.
  struct Difference {
    std::string_view section;
    std::string_view key;
    std::optional<std::string_view> here;
    std::optional<std::string_view> there;
  };
  std::vector<Difference> Diff(const PlatformInfo& other) const;

  friend bool operator==(const PlatformInfo& a, const PlatformInfo& b) {
    return a.fingerprint() == b.fingerprint();
  }

 private:
  explicit PlatformInfo(
      std::shared_ptr<const platform_internal::Description> description);

  std::shared_ptr<const platform_internal::Description> description_;
};

}  // namespace strake

#endif  // STRAKE_PLATFORM_PLATFORM_INFO_H_
