// The file is looked at before dlopen() gets it, for two reasons. The dynamic
// linker dies of SIGBUS on a library that was cut short, as by an interrupted
// copy; and it calls a library for another machine "No such file".

#include "strake/backends/internal/shared_library.h"

#include <dlfcn.h>
#include <elf.h>
#include <link.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "strake/platform/internal/checked_math.h"
#include "strake/platform/internal/file.h"
#include "strake/platform/status_macros.h"

// The linker's name for the header of the program or library that this is in.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[gnu::visibility("hidden")]] const ElfW(Ehdr) __ehdr_start;

namespace strake {
namespace {

template <typename Struct>
bool ReadStruct(const InputFile& file, CheckedInt offset, Struct& value) {
  return offset.value() &&
         file.ReadAt(*offset.value(),
                     std::as_writable_bytes(std::span(&value, 1)))
             .ok();
}

// Empty if nothing is wrong.
std::string FindElfFault(const InputFile& file) {
  ElfW(Ehdr) header;
  if (!ReadStruct(file, 0, header) ||
      std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) {
    return "it has no ELF header";
  }
  if (header.e_ident[EI_CLASS] != __ehdr_start.e_ident[EI_CLASS] ||
      header.e_machine != __ehdr_start.e_machine) {
    return absl::StrCat("it was built for another processor (ELF machine ",
                        header.e_machine, ", expected ", __ehdr_start.e_machine,
                        ")");
  }
  if (header.e_type != ET_DYN) return "it was not linked with -shared";
  for (int i = 0; i < header.e_phnum; ++i) {
    ElfW(Phdr) segment;
    if (!ReadStruct(file, CheckedInt(i) * header.e_phentsize + header.e_phoff,
                    segment) ||
        (CheckedInt(segment.p_offset) + segment.p_filesz)
                .value()
                .value_or(INT64_MAX) > file.byte_size()) {
      return absl::StrCat("it is cut short, at ", file.byte_size(), " bytes");
    }
  }
  return "";
}

// The first name in `path` that the dynamic linker would take for a variable,
// as ld.so(8) lists them; empty if there is none. It has no way to escape one.
std::string_view FindLinkerVariable(std::string_view path) {
  const auto in_name = [](char c) {
    return absl::ascii_isalnum(c) || c == '_';
  };
  for (const std::string_view name : {"ORIGIN", "LIB", "PLATFORM"}) {
    if (absl::StrContains(path, absl::StrCat("${", name, "}"))) return name;
    const std::string bare = absl::StrCat("$", name);
    for (size_t at = path.find(bare); at != path.npos;
         at = path.find(bare, at + 1)) {
      const size_t end = at + bare.size();
      if (end == path.size() || !in_name(path[end])) return name;
    }
  }
  return "";
}

absl::Status NotALibrary(const std::filesystem::path& file,
                         std::string_view cause) {
  return absl::InvalidArgumentError(
      absl::StrCat(file.string(), ": not a shared library: ", cause));
}

}  // namespace

absl::StatusOr<std::shared_ptr<void>> OpenSharedLibrary(
    const std::filesystem::path& file) {
  STRAKE_ASSIGN_OR_RETURN(const InputFile input, InputFile::Open(file));
  if (const std::string fault = FindElfFault(input); !fault.empty()) {
    return NotALibrary(file, fault);
  }
  if (const std::string_view name = FindLinkerVariable(file.native());
      !name.empty()) {
    return absl::InvalidArgumentError(
        absl::StrCat(file.string(), ": the dynamic linker would replace $",
                     name, " in this path; move or link the file elsewhere"));
  }
  if (void* handle = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL)) {
    return std::shared_ptr<void>(handle, dlclose);
  }
  // The message begins with the file at fault, unless a symbol is.
  std::string_view cause = dlerror();  // NOLINT(concurrency-mt-unsafe): it is.
  if (absl::ConsumePrefix(&cause, file.string() + ": ") &&
      !absl::StrContains(cause, "symbol")) {
    return NotALibrary(file, cause);
  }
  return absl::FailedPreconditionError(
      absl::StrCat(file.string(), ": a dependency is missing: ", cause));
}

}  // namespace strake
