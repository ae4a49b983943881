// oneDNN's reorder as a contender.

#include <dlfcn.h>

#include <memory>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "oneapi/dnnl/dnnl.hpp"
#include "oneapi/dnnl/dnnl_debug.h"
#include "strake/benchmarks/copy_contenders.h"
#include "strake/platform/dtype.h"
#include "strake/tensor/layout.h"

namespace strake {
namespace {

using Type = dnnl::memory::data_type;

Type TypeOf(DType dtype) {
  switch (dtype) {
    case DType::kS4:
      return Type::s4;
    case DType::kU4:
      return Type::u4;
    case DType::kS8:
      return Type::s8;
    case DType::kU8:
      return Type::u8;
    case DType::kS32:
      return Type::s32;
    case DType::kF8E4M3FN:
      return Type::f8_e4m3;
    case DType::kF8E5M2:
      return Type::f8_e5m2;
    case DType::kF16:
      return Type::f16;
    case DType::kBF16:
      return Type::bf16;
    case DType::kF32:
      return Type::f32;
    case DType::kF64:
      return Type::f64;
    default:
      return Type::undef;
  }
}

// By one of oneDNN's tags if there is one, since its fastest paths match those.
std::optional<dnnl::memory::desc> Describe(const Layout& layout) {
  const dnnl::memory::dims dims(layout.dims().begin(), layout.dims().end());
  const Type type = TypeOf(layout.dtype());
  if (type == Type::undef) return std::nullopt;
  for (int tag = dnnl_a; tag < dnnl_format_tag_last; ++tag) {
    const absl::StatusOr<Layout> tagged =
        Layout::FromTag(layout.dtype(), layout.dims(),
                        dnnl_fmt_tag2str(static_cast<dnnl_format_tag_t>(tag)));
    if (tagged.ok() && *tagged == layout) {
      return dnnl::memory::desc(dims, type,
                                static_cast<dnnl::memory::format_tag>(tag));
    }
  }
  if (!layout.is_strided() || layout.min_offset() != 0) return std::nullopt;
  return dnnl::memory::desc(
      dims, type,
      dnnl::memory::dims(layout.strides().begin(), layout.strides().end()));
}

// A function of the OpenMP runtime that oneDNN brought, whichever that is.
bool CallOpenMp(const char* name, int argument) {
  auto* const function =
      reinterpret_cast<void (*)(int)>(dlsym(RTLD_DEFAULT, name));
  if (function != nullptr) function(argument);
  return function != nullptr;
}

class Reorder {
 public:
  Reorder(const CopyJob& job, const dnnl::memory::desc& from,
          const dnnl::memory::desc& to)
      : from_(from), to_(to), scales_(job.what.Scales()) {
    Add(DNNL_ARG_SRC, dnnl::memory(from, engine_, job.from.data()));
    Add(DNNL_ARG_DST, dnnl::memory(to, engine_, job.to.data()));
    if (job.what.scale) {
      const int side =
          IsInteger(job.what.to.dtype()) ? DNNL_ARG_DST : DNNL_ARG_SRC;
      const std::optional<int> axis = job.what.scale_axis;
      attributes_.set_scales_mask(side, axis ? 1 << *axis : 0);
      Add(DNNL_ARG_ATTR_SCALES | side,
          dnnl::memory(
              {{std::ssize(scales_)}, Type::f32, dnnl::memory::format_tag::a},
              engine_, scales_.data()));
    }
    Plan();
  }

  Reorder(const Reorder&) = delete;
  Reorder& operator=(const Reorder&) = delete;

  // Idle OpenMP threads spin for milliseconds.
  ~Reorder() {
    constexpr int kOmpPauseSoft = 1;
    CallOpenMp("omp_pause_resource_all", kOmpPauseSoft);
  }

  // oneDNN's primitive cache is on, so a repeated plan is its cheapest.
  void Plan() {
    primitive_ = dnnl::reorder(dnnl::reorder::primitive_desc(
        engine_, from_, engine_, to_, attributes_));
  }

  // By the C interface, which builds no list of arguments for each call.
  void Run() {
    dnnl_primitive_execute(primitive_.get(), stream_.get(),
                           static_cast<int>(arguments_.size()),
                           arguments_.data());
    stream_.wait();
  }

 private:
  void Add(int argument, const dnnl::memory& memory) {
    memories_.push_back(memory);
    arguments_.push_back({argument, memory.get()});
  }

  dnnl::engine engine_{dnnl::engine::kind::cpu, 0};
  dnnl::stream stream_{engine_};
  dnnl::memory::desc from_;
  dnnl::memory::desc to_;
  std::vector<float> scales_;
  dnnl::primitive_attr attributes_;
  std::vector<dnnl::memory> memories_;
  std::vector<dnnl_exec_arg_t> arguments_;
  dnnl::reorder primitive_;
};

absl::StatusOr<CopyRunner> Prepare(const CopyJob& job, bool plans) {
  if (!CallOpenMp("omp_set_num_threads", job.threads)) {
    return absl::UnimplementedError("this oneDNN is not built on OpenMP");
  }
  try {
    const std::optional<dnnl::memory::desc> from = Describe(job.what.from);
    const std::optional<dnnl::memory::desc> to = Describe(job.what.to);
    if (!from || !to) return absl::UnimplementedError("no such type or layout");
    return [plans, reorder = std::make_shared<Reorder>(job, *from, *to)] {
      if (plans) reorder->Plan();
      reorder->Run();
    };
  } catch (const dnnl::error&) {
    return absl::UnimplementedError("no reorder between these");
  }
}

}  // namespace

absl::StatusOr<CopyRunner> PrepareOneDnn(const CopyJob& job) {
  return Prepare(job, /*plans=*/false);
}

absl::StatusOr<CopyRunner> PrepareOneDnnWithPlanning(const CopyJob& job) {
  return Prepare(job, /*plans=*/true);
}

}  // namespace strake
