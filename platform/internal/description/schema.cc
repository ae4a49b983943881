#include "strake/platform/internal/description/schema.h"

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>
#include <variant>

#include "absl/strings/match.h"
#include "strake/platform/compile_options.h"
#include "strake/platform/internal/description/field_value.h"
#include "strake/platform/platform_spec.h"

namespace strake::platform_internal {
namespace {

template <typename T>
using Stored = std::conditional_t<std::is_enum_v<T>, int64_t, T>;

template <typename T>
void Set(std::optional<T>& member, const Value& value) {
  member = static_cast<T>(std::get<Stored<T>>(value));
}

template <typename Container>
void Set(Container& member, const Value& value) {
  member = std::get<Container>(value);
}

template <typename T>
std::optional<Value> Get(const std::optional<T>& member) {
  if (!member) return std::nullopt;
  return static_cast<Stored<T>>(*member);
}

template <typename Container>
std::optional<Value> Get(const Container& member) {
  if (member.empty()) return std::nullopt;
  return member;
}

// The key, its kind, its member of PlatformSpec and any second spelling.
#define STRAKE_FIELD(key, kind, member, ...)                                \
  {key,                                                                     \
   Kind::kind,                                                              \
   #member,                                                                 \
   [](PlatformSpec& spec, const Value& value) { Set(spec.member, value); }, \
   [](const PlatformSpec& spec) { return Get(spec.member); },               \
   __VA_ARGS__}

constexpr Field kVersion[] = {
    STRAKE_FIELD("SoC_version", kName, version.soc),
    STRAKE_FIELD("Short_SoC_version", kName, version.family),
    STRAKE_FIELD("AIC_version", kText, version.ai_core),
    STRAKE_FIELD("CCEC_AIC_version", kText, version.ai_core_compiler_target),
    STRAKE_FIELD("CCEC_AIV_version", kText,
                 version.vector_core_compiler_target),
    STRAKE_FIELD("Compiler_aicpu_support_os", kTrueOrFalse,
                 version.ai_cpu_has_os),
};

constexpr Field kSoc[] = {
    STRAKE_FIELD("core_count", kCount, core_count),
    STRAKE_FIELD("ai_core_cnt", kCount, soc.ai_core_count),
    STRAKE_FIELD("vector_core_cnt", kCount, soc.vector_core_count),
    STRAKE_FIELD("cube_core_cnt", kCount, soc.cube_core_count),
    STRAKE_FIELD("ai_cpu_cnt", kCount, soc.ai_cpu_count),
    STRAKE_FIELD("memory_type", kMemoryType, soc.memory_type),
    STRAKE_FIELD("memory_size", kBytes, soc.memory_bytes),
    STRAKE_FIELD("l2_type", kL2Type, soc.l2_type),
    STRAKE_FIELD("l2_size", kBytes, soc.l2_bytes),
    STRAKE_FIELD("l2PageNum", kCount, soc.l2_page_count),
    STRAKE_FIELD("core_type_list", kWords, soc.core_types),
};

constexpr Field kAiCore[] = {
    STRAKE_FIELD("cube_freq", kMegahertz, ai_core.cube_mhz),
    STRAKE_FIELD("cube_m_size", kElements, ai_core.cube_m_elements),
    STRAKE_FIELD("cube_n_size", kElements, ai_core.cube_n_elements),
    STRAKE_FIELD("cube_k_size", kElements, ai_core.cube_k_elements),
    STRAKE_FIELD("vec_calc_size", kElements, ai_core.vector_elements),
    STRAKE_FIELD("l0_a_size", kBytes, ai_core.l0_a_bytes),
    STRAKE_FIELD("l0_b_size", kBytes, ai_core.l0_b_bytes),
    STRAKE_FIELD("l0_c_size", kBytes, ai_core.l0_c_bytes),
    STRAKE_FIELD("l1_size", kBytes, ai_core.l1_bytes),
    STRAKE_FIELD("smask_buffer", kBytes, ai_core.smask_bytes),
    STRAKE_FIELD("ub_size", kBytes, ai_core.ub.bytes),
    STRAKE_FIELD("ubblock_size", kBytes, ai_core.ub.block_bytes),
    STRAKE_FIELD("ubbank_size", kBytes, ai_core.ub.bank_bytes),
    STRAKE_FIELD("ubbank_num", kCount, ai_core.ub.bank_count),
    STRAKE_FIELD("ubbank_group_num", kCount, ai_core.ub.bank_group_count),
    STRAKE_FIELD("ubburst_in_one_block", kCount, ai_core.ub.bursts_per_block),
    STRAKE_FIELD("unzip_engines", kCount, ai_core.unzip_engine_count),
    STRAKE_FIELD("unzip_max_ratios", kCount, ai_core.unzip_max_ratio),
    STRAKE_FIELD("unzip_channels", kCount, ai_core.unzip_channel_count),
    STRAKE_FIELD("unzip_is_tight", kZeroOrOne, ai_core.unzip_is_tight),
    STRAKE_FIELD("cube_vector_split", kZeroOrOne, ai_core.cube_vector_split),
};

constexpr Field kAiCoreRates[] = {
    STRAKE_FIELD("ddr_rate", kRate, ai_core.rates.ddr_bytes_per_cycle),
    STRAKE_FIELD("ddr_read_rate", kRate,
                 ai_core.rates.ddr_read_bytes_per_cycle),
    STRAKE_FIELD("ddr_write_rate", kRate,
                 ai_core.rates.ddr_write_bytes_per_cycle),
    STRAKE_FIELD("l2_rate", kRate, ai_core.rates.l2_bytes_per_cycle),
    STRAKE_FIELD("l2_read_rate", kRate, ai_core.rates.l2_read_bytes_per_cycle),
    STRAKE_FIELD("l2_write_rate", kRate,
                 ai_core.rates.l2_write_bytes_per_cycle),
    STRAKE_FIELD("ub_to_l2_rate", kRate,
                 ai_core.rates.ub_to_l2_bytes_per_cycle),
    STRAKE_FIELD("ub_to_ddr_rate", kRate,
                 ai_core.rates.ub_to_ddr_bytes_per_cycle),
    STRAKE_FIELD("l1_to_l0_a_rate", kRate,
                 ai_core.local_rates.l1_to_l0_a_bytes_per_cycle),
    STRAKE_FIELD("l1_to_l0_b_rate", kRate,
                 ai_core.local_rates.l1_to_l0_b_bytes_per_cycle),
    STRAKE_FIELD("l1_to_ub_rate", kRate,
                 ai_core.local_rates.l1_to_ub_bytes_per_cycle),
    STRAKE_FIELD("l0_c_to_ub_rate", kRate,
                 ai_core.local_rates.l0_c_to_ub_bytes_per_cycle),
    STRAKE_FIELD("ub_to_l1_rate", kRate,
                 ai_core.local_rates.ub_to_l1_bytes_per_cycle),
};

constexpr Field kVectorCore[] = {
    STRAKE_FIELD("vec_freq", kMegahertz, vector_core.mhz),
    STRAKE_FIELD("vec_calc_size", kElements, vector_core.vector_elements),
    STRAKE_FIELD("smask_buffer", kBytes, vector_core.smask_bytes),
    STRAKE_FIELD("ub_size", kBytes, vector_core.ub.bytes),
    STRAKE_FIELD("ubblock_size", kBytes, vector_core.ub.block_bytes),
    STRAKE_FIELD("ubbank_size", kBytes, vector_core.ub.bank_bytes),
    STRAKE_FIELD("ubbank_num", kCount, vector_core.ub.bank_count),
    STRAKE_FIELD("ubbank_group_num", kCount, vector_core.ub.bank_group_count),
    STRAKE_FIELD("ubburst_in_one_block", kCount,
                 vector_core.ub.bursts_per_block),
    STRAKE_FIELD("vector_reg_size", kBytes, vector_core.vector_register_bytes,
                 "vector_reg_width"),
    STRAKE_FIELD("predicate_reg_size", kBytes,
                 vector_core.predicate_register_bytes, "predicate_reg_width"),
    STRAKE_FIELD("address_reg_size", kBytes, vector_core.address_register_bytes,
                 "address_reg_width"),
    STRAKE_FIELD("alignment_reg_size", kBytes,
                 vector_core.alignment_register_bytes, "alignment_reg_width"),
};

constexpr Field kVectorCoreRates[] = {
    STRAKE_FIELD("ddr_rate", kRate, vector_core.rates.ddr_bytes_per_cycle),
    STRAKE_FIELD("ddr_read_rate", kRate,
                 vector_core.rates.ddr_read_bytes_per_cycle),
    STRAKE_FIELD("ddr_write_rate", kRate,
                 vector_core.rates.ddr_write_bytes_per_cycle),
    STRAKE_FIELD("l2_rate", kRate, vector_core.rates.l2_bytes_per_cycle),
    STRAKE_FIELD("l2_read_rate", kRate,
                 vector_core.rates.l2_read_bytes_per_cycle),
    STRAKE_FIELD("l2_write_rate", kRate,
                 vector_core.rates.l2_write_bytes_per_cycle),
    STRAKE_FIELD("ub_to_l2_rate", kRate,
                 vector_core.rates.ub_to_l2_bytes_per_cycle),
    STRAKE_FIELD("ub_to_ddr_rate", kRate,
                 vector_core.rates.ub_to_ddr_bytes_per_cycle),
};

constexpr Field kCpuCache[] = {
    STRAKE_FIELD("AICPUSyncBySW", kZeroOrOne,
                 cpu_cache.ai_cpu_synced_by_software),
    STRAKE_FIELD("TSCPUSyncBySW", kZeroOrOne,
                 cpu_cache.ts_cpu_synced_by_software),
};

constexpr Field kHost[] = {
    STRAKE_FIELD("architecture", kText, host.architecture),
    STRAKE_FIELD("cpu_name", kText, host.cpu_name),
    STRAKE_FIELD("cores", kCount, host.core_count),
    STRAKE_FIELD("vector_bytes", kBytes, host.vector_bytes),
    STRAKE_FIELD("cache_line_bytes", kBytes, host.cache_line_bytes),
    STRAKE_FIELD("l1d_cache_bytes", kBytes, host.l1d_cache_bytes),
    STRAKE_FIELD("l2_cache_bytes", kBytes, host.l2_cache_bytes),
    STRAKE_FIELD("l3_cache_bytes", kBytes, host.l3_cache_bytes),
    STRAKE_FIELD("instruction_sets", kWords, host.instruction_sets),
};

#undef STRAKE_FIELD

using Content = SectionSchema::Content;

// Indexed by CoreType.
constexpr std::string_view kIntrinsicSections[] = {
    "AICoreintrinsicDtypeMap",
    "VectorCoreintrinsicDtypeMap",
    "CUBECoreintrinsicDtypeMap",
};

constexpr SectionSchema kSections[] = {
    {kVersionSection, kVersion},
    {"SoCInfo", kSoc},
    {"AICoreSpec", kAiCore},
    {"AICoreMemoryRates", kAiCoreRates},
    {"VectorCoreSpec", kVectorCore},
    {"VectorCoreMemoryRates", kVectorCoreRates},
    {"CPUCache", kCpuCache},
    {kHostSection, kHost},
    {"DtypeMKN", {}, Content::kMatrixBlocks},
    {kIntrinsicSections[0], {}, Content::kIntrinsics},
    {kIntrinsicSections[1], {}, Content::kIntrinsics},
    {kIntrinsicSections[2], {}, Content::kIntrinsics},
};

constexpr SectionSchema kUnknownSection = {};

}  // namespace

const Field* SectionSchema::FindField(std::string_view key) const {
  if (key.empty()) return nullptr;
  for (const Field& field : fields) {
    if (absl::EqualsIgnoreCase(key, field.key) ||
        absl::EqualsIgnoreCase(key, field.other_key)) {
      return &field;
    }
  }
  return nullptr;
}

std::optional<Kind> SectionSchema::KindOf(std::string_view key) const {
  if (const Field* field = FindField(key)) return field->kind;
  if (content == Content::kMatrixBlocks &&
      (absl::EqualsIgnoreCase(key, kDefaultBlockKey) ||
       absl::StartsWithIgnoreCase(key, kTypedBlockPrefix))) {
    return Kind::kMatrixBlock;
  }
  return std::nullopt;
}

std::span<const SectionSchema> KnownSections() { return kSections; }

const SectionSchema& SchemaOf(std::string_view section) {
  for (const SectionSchema& schema : kSections) {
    if (absl::EqualsIgnoreCase(section, schema.name)) return schema;
  }
  return kUnknownSection;
}

std::string_view IntrinsicSectionOf(CoreType core) {
  return kIntrinsicSections[static_cast<int>(core)];
}

}  // namespace strake::platform_internal
