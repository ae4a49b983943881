// The typed view of a platform description, from PlatformInfo::spec(). An empty
// optional, string or vector means "not stated", which differs from 0.
// docs/platform-format.md gives the key behind each field.

#ifndef STRAKE_PLATFORM_PLATFORM_SPEC_H_
#define STRAKE_PLATFORM_PLATFORM_SPEC_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace strake {

enum class MemoryType : uint8_t { kDdr = 0, kHbm = 1 };
enum class L2Type : uint8_t { kCache = 0, kBuffer = 1 };

// The matrix unit multiplies an m x k block by a k x n block. In elements.
struct MatrixBlock {
  int64_t m = 0;
  int64_t k = 0;
  int64_t n = 0;

  friend bool operator==(const MatrixBlock&, const MatrixBlock&) = default;
};

struct PlatformSpec {
  struct Version {
    std::string soc;  // Never empty.
    std::string family;
    std::string ai_core;
    std::string ai_core_compiler_target;
    std::string vector_core_compiler_target;
    std::optional<bool> ai_cpu_has_os;
  };

  struct Soc {
    std::optional<int64_t> ai_core_count;
    std::optional<int64_t> vector_core_count;
    std::optional<int64_t> cube_core_count;
    std::optional<int64_t> ai_cpu_count;
    std::optional<MemoryType> memory_type;
    std::optional<int64_t> memory_bytes;
    std::optional<L2Type> l2_type;
    std::optional<int64_t> l2_bytes;
    std::optional<int64_t> l2_page_count;
    std::vector<std::string> core_types;
  };

  // The working memory of one core's vector unit.
  struct UnifiedBuffer {
    std::optional<int64_t> bytes;
    std::optional<int64_t> block_bytes;
    std::optional<int64_t> bank_bytes;
    std::optional<int64_t> bank_count;
    std::optional<int64_t> bank_group_count;
    std::optional<int64_t> bursts_per_block;
  };

  // Between one core and the memory that all cores share.
  struct MemoryRates {
    std::optional<double> ddr_bytes_per_cycle;
    std::optional<double> ddr_read_bytes_per_cycle;
    std::optional<double> ddr_write_bytes_per_cycle;
    std::optional<double> l2_bytes_per_cycle;
    std::optional<double> l2_read_bytes_per_cycle;
    std::optional<double> l2_write_bytes_per_cycle;
    std::optional<double> ub_to_l2_bytes_per_cycle;
    std::optional<double> ub_to_ddr_bytes_per_cycle;
  };

  // Between one AI core's own buffers.
  struct LocalRates {
    std::optional<double> l1_to_l0_a_bytes_per_cycle;
    std::optional<double> l1_to_l0_b_bytes_per_cycle;
    std::optional<double> l1_to_ub_bytes_per_cycle;
    std::optional<double> l0_c_to_ub_bytes_per_cycle;
    std::optional<double> ub_to_l1_bytes_per_cycle;
  };

  // Sizes are per core.
  struct AiCore {
    std::optional<int64_t> cube_mhz;
    std::optional<int64_t> cube_m_elements;
    std::optional<int64_t> cube_n_elements;
    std::optional<int64_t> cube_k_elements;
    std::optional<int64_t> vector_elements;
    std::optional<int64_t> l0_a_bytes;
    std::optional<int64_t> l0_b_bytes;
    std::optional<int64_t> l0_c_bytes;
    std::optional<int64_t> l1_bytes;
    std::optional<int64_t> smask_bytes;
    UnifiedBuffer ub;
    std::optional<int64_t> unzip_engine_count;
    std::optional<int64_t> unzip_max_ratio;
    std::optional<int64_t> unzip_channel_count;
    std::optional<bool> unzip_is_tight;
    std::optional<bool> cube_vector_split;
    MemoryRates rates;
    LocalRates local_rates;
  };

  // Some SoCs have vector cores and state none of this.
  struct VectorCore {
    std::optional<int64_t> mhz;
    std::optional<int64_t> vector_elements;
    std::optional<int64_t> smask_bytes;
    UnifiedBuffer ub;
    std::optional<int64_t> vector_register_bytes;
    std::optional<int64_t> predicate_register_bytes;
    std::optional<int64_t> address_register_bytes;
    std::optional<int64_t> alignment_register_bytes;
    MemoryRates rates;
  };

  // Whether software must keep each on-chip CPU's cache in step with memory.
  struct CpuCache {
    std::optional<bool> ai_cpu_synced_by_software;
    std::optional<bool> ts_cpu_synced_by_software;
  };

  // Stated by a description that host_info.h wrote.
  struct Host {
    std::string architecture;
    std::string cpu_name;
    std::optional<int64_t> core_count;
    std::optional<int64_t> vector_bytes;
    std::optional<int64_t> cache_line_bytes;
    std::optional<int64_t> l1d_cache_bytes;
    std::optional<int64_t> l2_cache_bytes;
    std::optional<int64_t> l3_cache_bytes;
    std::vector<std::string> instruction_sets;
  };

  // PlatformInfo::MatrixBlockFor picks among these.
  struct TypedMatrixBlock {
    std::string type;  // "Default", "DT_INT8", ... as the file spells it.
    MatrixBlock block;
  };

  Version version;
  Soc soc;
  AiCore ai_core;
  VectorCore vector_core;
  CpuCache cpu_cache;
  Host host;
  std::vector<TypedMatrixBlock> matrix_blocks;

  // For a chip that does not divide its cores into the types that `soc` counts.
  std::optional<int64_t> core_count;
};

}  // namespace strake

#endif  // STRAKE_PLATFORM_PLATFORM_SPEC_H_
