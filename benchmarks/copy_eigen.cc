// Eigen's tensor shuffle as a contender. It gets Strake's own reduction of each
// case to the fewest axes, with blocks as axes, and is compiled for the machine
// that builds it. Types and ranks are template arguments, so the set is finite.

#define EIGEN_USE_THREADS

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <type_traits>
#include <unsupported/Eigen/CXX11/Tensor>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/benchmarks/copy_contenders.h"
#include "strake/platform/dtype.h"
#include "strake/tensor/internal/copy/nest.h"
#include "strake/tensor/layout.h"

namespace strake {
namespace {

using copy_internal::Loop;
using Loops = std::vector<Loop>;  // In the destination's order, inner first.

template <typename T, int kRank>
using Map = Eigen::TensorMap<Eigen::Tensor<T, kRank>, Eigen::Aligned16>;

// With one thread, the device runs on the caller's.
struct Threads {
  explicit Threads(int count) : pool(count), device(&pool, count) {}

  Eigen::ThreadPool pool;
  Eigen::ThreadPoolDevice device;
};

template <typename To, typename Expression>
auto Converted(const Expression& values, [[maybe_unused]] float scale) {
  if constexpr (std::is_same_v<To, typename Expression::Scalar>) {
    return values;
  } else if constexpr (std::is_same_v<To, int8_t>) {
    return (values / scale)
        .rint()
        .cwiseMax(-128.0f)
        .cwiseMin(127.0f)
        .template cast<int8_t>();
  } else {
    return values.template cast<To>();
  }
}

template <typename From, typename To, int kRank>
CopyRunner Shuffle(const CopyJob& job, Loops loops) {
  loops.resize(kRank, {1, {.from = INT64_MAX}});
  Eigen::DSizes<Eigen::Index, kRank> from_dims;
  Eigen::DSizes<Eigen::Index, kRank> to_dims;
  Eigen::array<int, kRank> order;
  for (int i = 0; i < kRank; ++i) {
    order[i] = loops[i].count == 1
                   ? i
                   : static_cast<int>(
                         std::ranges::count_if(loops, [&](const Loop& other) {
                           return other.step.from < loops[i].step.from;
                         }));
    from_dims[order[i]] = to_dims[i] = loops[i].count;
  }
  return [=, scale = job.what.scale.value_or(1),
          threads = std::make_shared<Threads>(job.threads)] {
    const Map<From, kRank> from(reinterpret_cast<From*>(job.from.data()),
                                from_dims);
    Map<To, kRank> to(reinterpret_cast<To*>(job.to.data()), to_dims);
    if constexpr (kRank == 1) {
      to.device(threads->device) = Converted<To>(from, scale);
    } else {
      to.device(threads->device) = Converted<To>(from.shuffle(order), scale);
    }
  };
}

template <typename From, typename To = From>
absl::StatusOr<CopyRunner> ShuffleAnyRank(const CopyJob& job,
                                          const Loops& loops) {
  if (loops.size() == 1) return Shuffle<From, To, 1>(job, loops);
  if (loops.size() == 2) return Shuffle<From, To, 2>(job, loops);
  if (loops.size() == 3) return Shuffle<From, To, 3>(job, loops);
  if constexpr (std::is_same_v<From, float> && std::is_same_v<To, float>) {
    if (loops.size() <= 6) return Shuffle<From, To, 6>(job, loops);
  }
  return absl::UnimplementedError("not compiled for this rank");
}

// Rows with a pitch, as a slice of bytes.
CopyRunner Crop(const CopyJob& job, const Loop& columns, const Loop& rows) {
  const int64_t bytes = BitWidth(job.what.to.dtype()) / 8;
  const Eigen::DSizes<Eigen::Index, 2> size(columns.count * bytes, rows.count);
  return [=, threads = std::make_shared<Threads>(job.threads)] {
    const Map<uint8_t, 2> from(reinterpret_cast<uint8_t*>(job.from.data()),
                               rows.step.from * bytes, rows.count);
    Map<uint8_t, 2> to(reinterpret_cast<uint8_t*>(job.to.data()), size);
    to.device(threads->device) =
        from.slice(Eigen::DSizes<Eigen::Index, 2>(0, 0), size);
  };
}

}  // namespace

absl::StatusOr<CopyRunner> PrepareEigen(const CopyJob& job) {
  const Layout& from = job.what.from;
  const Layout& to = job.what.to;
  std::vector<Loops> nests;
  copy_internal::ForEachNest({from, to}, [&](copy_internal::Nest& nest) {
    nests.emplace_back(nest.loops.begin(), nest.loops.end());
  });
  absl::Status no_shuffle = absl::UnimplementedError("not a shuffle");
  if (nests.size() != 1 || !to.is_dense() || to.has_padding() ||
      from.has_padding() || from.min_offset() != 0 || to.min_offset() != 0) {
    return no_shuffle;
  }
  const Loops& loops = nests[0];
  const int bits = BitWidth(to.dtype());
  const bool moves = from.dtype() == to.dtype() && !job.what.scale;
  if (!from.is_dense()) {
    if (!moves || bits == 4 || loops.size() != 2 || loops[0].step.from != 1 ||
        loops[1].step.from < loops[0].count) {
      return no_shuffle;
    }
    return Crop(job, loops[0], loops[1]);
  }

  using enum DType;
  const auto is = [&](DType source, DType destination) {
    return from.dtype() == source && to.dtype() == destination &&
           !job.what.scale_axis && (!job.what.scale || destination == kS8);
  };
  if (moves && bits == 8) return ShuffleAnyRank<uint8_t>(job, loops);
  if (moves && bits == 16) return ShuffleAnyRank<Eigen::half>(job, loops);
  if (moves && bits == 32) return ShuffleAnyRank<float>(job, loops);
  if (is(kU8, kF32)) return ShuffleAnyRank<uint8_t, float>(job, loops);
  if (is(kF32, kF16)) return ShuffleAnyRank<float, Eigen::half>(job, loops);
  if (is(kF32, kBF16))
    return ShuffleAnyRank<float, Eigen::bfloat16>(job, loops);
  if (is(kF32, kS8)) return ShuffleAnyRank<float, int8_t>(job, loops);
  return absl::UnimplementedError("not compiled for these types");
}

}  // namespace strake
