#include "strake/benchmarks/copy_contenders.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/platform/dtype.h"
#include "strake/platform/parallel_for.h"
#include "strake/platform/status_macros.h"
#include "strake/platform/thread_pool.h"
#include "strake/tensor/copy.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace {

std::shared_ptr<ThreadPool> PoolFor(const CopyJob& job) {
  return job.threads == 1 ? nullptr : std::make_shared<ThreadPool>(job.threads);
}

absl::StatusOr<Tensor> Wrap(std::span<std::byte> bytes, const Layout& layout) {
  STRAKE_ASSIGN_OR_RETURN(Buffer buffer, Buffer::WrapHost(bytes));
  const int64_t origin_bits = -layout.min_offset() * BitWidth(layout.dtype());
  if (origin_bits % 8 != 0) {
    return absl::UnimplementedError("the first element starts mid-byte");
  }
  return Tensor::Create(std::move(buffer), layout, origin_bits / 8);
}

struct Axis {
  int64_t count = 1;
  int64_t from_stride = 0;
  int64_t to_stride = 0;
};

template <typename T>
CopyRunner NestedLoops(const CopyJob& job, const std::array<Axis, 4>& axes) {
  return [job, axes] {
    const auto [a, b, c, d] = axes;
    const T* const from = reinterpret_cast<const T*>(job.from.data());
    T* to = reinterpret_cast<T*>(job.to.data());
    for (int64_t i = 0; i < a.count; ++i) {
      for (int64_t j = 0; j < b.count; ++j) {
        for (int64_t k = 0; k < c.count; ++k) {
          for (int64_t l = 0; l < d.count; ++l) {
            *to++ = from[i * a.from_stride + j * b.from_stride +
                         k * c.from_stride + l * d.from_stride];
          }
        }
      }
    }
  };
}

}  // namespace

// The runners ignore errors, since the benchmark checks what they write.

absl::StatusOr<CopyRunner> PrepareStrake(const CopyJob& job) {
  STRAKE_ASSIGN_OR_RETURN(
      const CopyPlan plan,
      CopyPlan::Create(job.what.from, job.what.to, job.what.Options()));
  return [job, plan, pool = PoolFor(job)] {
    plan.Run(job.from, job.to, pool.get()).IgnoreError();
  };
}

absl::StatusOr<CopyRunner> PrepareStrakeWithPlanning(const CopyJob& job) {
  return [job, options = job.what.Options(), pool = PoolFor(job)] {
    const absl::StatusOr<CopyPlan> plan =
        CopyPlan::Create(job.what.from, job.what.to, options);
    if (plan.ok()) plan->Run(job.from, job.to, pool.get()).IgnoreError();
  };
}

absl::StatusOr<CopyRunner> PrepareStrakeTensor(const CopyJob& job) {
  STRAKE_ASSIGN_OR_RETURN(const Tensor from, Wrap(job.from, job.what.from));
  STRAKE_ASSIGN_OR_RETURN(const Tensor to, Wrap(job.to, job.what.to));
  return [from, to, options = job.what.Options(), pool = PoolFor(job)] {
    Copy(from, to, options, {.parallel_for = pool.get()}).IgnoreError();
  };
}

absl::StatusOr<CopyRunner> PrepareMemcpy(const CopyJob& job) {
  const int64_t bytes = job.what.TrafficBytes() / 2;
  const int64_t parts = job.what.IsTiny() ? 1 : job.threads;
  const int64_t part_bytes = (bytes / parts + 64) / 64 * 64;
  return [=, pool = PoolFor(job)] {
    RunTasks(pool.get(), parts, [&](int64_t part) {
      const int64_t begin = std::min(part * part_bytes, bytes);
      std::memcpy(job.to.data() + begin, job.from.data() + begin,
                  std::min(part_bytes, bytes - begin));
    });
  };
}

absl::StatusOr<CopyRunner> PrepareNaive(const CopyJob& job) {
  const Layout& from = job.what.from;
  const Layout& to = job.what.to;
  std::array<Axis, 4> axes;
  if (from.dtype() != to.dtype() || job.what.scale || !from.is_strided() ||
      !to.is_strided() || !to.is_dense() || to.rank() > std::ssize(axes) ||
      from.min_offset() != 0 || to.min_offset() != 0) {
    return absl::UnimplementedError("not a plain permutation");
  }
  for (int axis = 0; axis < to.rank(); ++axis) {
    axes[axis] = {to.dims()[axis], from.strides()[axis], to.strides()[axis]};
  }
  std::ranges::sort(axes, std::ranges::greater(), [](const Axis& axis) {
    return axis.count == 1 ? INT64_MAX : axis.to_stride;
  });
  switch (BitWidth(to.dtype())) {
    case 8:
      return NestedLoops<uint8_t>(job, axes);
    case 16:
      return NestedLoops<uint16_t>(job, axes);
    case 32:
      return NestedLoops<uint32_t>(job, axes);
    case 64:
      return NestedLoops<uint64_t>(job, axes);
    default:
      return absl::UnimplementedError("four-bit elements");
  }
}

}  // namespace strake
