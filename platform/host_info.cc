#include "strake/platform/host_info.h"

#include <cpuinfo.h>
#include <sys/utsname.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "strake/platform/internal/usable_cores.h"

namespace strake {
namespace {

struct InstructionSet {
  std::string_view name;
  bool (*is_present)();
  int64_t vector_bytes = 0;  // The register width that it brings, if any.
};

// Narrowest first. Each test is false on another architecture.
constexpr InstructionSet kInstructionSets[] = {
    {"sse2", cpuinfo_has_x86_sse2, 16},
    {"sse3", cpuinfo_has_x86_sse3},
    {"ssse3", cpuinfo_has_x86_ssse3},
    {"sse4_1", cpuinfo_has_x86_sse4_1},
    {"sse4_2", cpuinfo_has_x86_sse4_2},
    {"avx", cpuinfo_has_x86_avx, 32},
    {"f16c", cpuinfo_has_x86_f16c},
    {"fma3", cpuinfo_has_x86_fma3},
    {"avx2", cpuinfo_has_x86_avx2},
    {"avx512f", cpuinfo_has_x86_avx512f, 64},
    {"avx512bw", cpuinfo_has_x86_avx512bw},
    {"avx512dq", cpuinfo_has_x86_avx512dq},
    {"avx512vl", cpuinfo_has_x86_avx512vl},
    {"avx512vbmi", cpuinfo_has_x86_avx512vbmi},
    {"avx512vnni", cpuinfo_has_x86_avx512vnni},
    {"avx512bf16", cpuinfo_has_x86_avx512bf16},
    {"neon", cpuinfo_has_arm_neon, 16},
    {"neon_fp16_arith", cpuinfo_has_arm_neon_fp16_arith},
    {"neon_dot", cpuinfo_has_arm_neon_dot},
    {"bf16", cpuinfo_has_arm_bf16},
    {"sve", cpuinfo_has_arm_sve},
    {"sve2", cpuinfo_has_arm_sve2},
};

std::optional<int64_t> SizeOf(const cpuinfo_cache* cache) {
  if (cache == nullptr || cache->size == 0) return std::nullopt;
  return cache->size;
}

// A hypervisor can put anything in a processor's name. This keeps it one value:
// printable ASCII, with nothing that starts a comment.
std::string AsValue(std::string_view text) {
  std::string value(text);
  for (char& c : value) {
    if (!absl::ascii_isprint(c) || c == '#' || c == ';') c = ' ';
  }
  absl::RemoveExtraAsciiWhitespace(&value);
  return value;
}

std::string AsValue(std::optional<int64_t> number) {
  return number ? absl::StrCat(*number) : "";
}

}  // namespace

std::string HostInfo::ToText() const {
  std::string text = "[version]\nSoC_version=host\n\n[Host]\n";
  const auto add = [&text](std::string_view key, std::string_view value) {
    absl::StrAppend(&text, key, "=", value, "\n");
  };
  add("architecture", AsValue(architecture));
  add("cpu_name", AsValue(cpu_name));
  add("cores", AsValue(core_count));
  add("vector_bytes", AsValue(vector_bytes));
  add("cache_line_bytes", AsValue(cache_line_bytes));
  add("l1d_cache_bytes", AsValue(l1d_cache_bytes));
  add("l2_cache_bytes", AsValue(l2_cache_bytes));
  add("l3_cache_bytes", AsValue(l3_cache_bytes));
  add("instruction_sets", AsValue(absl::StrJoin(instruction_sets, ",")));
  return text;
}

HostInfo DetectHost() {
  HostInfo host = {.core_count = UsableCoreCount()};
  if (utsname system{}; uname(&system) == 0) host.architecture = system.machine;
  if (!cpuinfo_initialize()) return host;

  for (const InstructionSet& set : kInstructionSets) {
    if (!set.is_present()) continue;
    host.instruction_sets.emplace_back(set.name);
    if (set.vector_bytes > 0) host.vector_bytes = set.vector_bytes;
  }

  const cpuinfo_processor* processor = cpuinfo_get_processor(0);
  if (processor == nullptr) return host;
  if (processor->package != nullptr) host.cpu_name = processor->package->name;
  const cpuinfo_cache* l1d = processor->cache.l1d;
  if (l1d != nullptr && l1d->line_size > 0) {
    host.cache_line_bytes = l1d->line_size;
  }
  host.l1d_cache_bytes = SizeOf(l1d);
  host.l2_cache_bytes = SizeOf(processor->cache.l2);
  host.l3_cache_bytes = SizeOf(processor->cache.l3);
  return host;
}

}  // namespace strake
