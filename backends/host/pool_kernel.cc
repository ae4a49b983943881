// Each window is clipped to the input before its taps are read, so the loops
// over them test no bounds. The windows are not tabulated: pads can make any
// number of them from a tiny input.

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/backends/host/direct_kernels.h"
#include "strake/backends/host/host_kernel.h"
#include "strake/backends/host/machine.h"
#include "strake/backends/kernel.h"
#include "strake/backends/op_geometry.h"
#include "strake/platform/status_macros.h"

namespace strake::host {
namespace {

// One window along one axis.
struct Window {
  int64_t first;    // The input index of its first tap on the input.
  int64_t taps;     // On the input.
  int64_t counted;  // Towards an average.
};

Window WindowAt(const WindowAxis& axis, int64_t at, bool count_padding) {
  const int64_t first = axis.InputIndex(at, 0);
  if (first >= 0 &&
      axis.InputIndex(at, axis.kernel_size - 1) < axis.input_size) {
    return {first, axis.kernel_size, axis.kernel_size};
  }
  const auto [begin, end] = axis.TapsOnInput(at);
  return {begin < end ? axis.InputIndex(at, begin) : 0, end - begin,
          count_padding ? axis.PaddedTapCount(at) : end - begin};
}

struct Maximum {
  void Add(float value) {
    largest = value > largest ? value : largest;
    saw_nan |= std::isnan(value);
  }
  float Result(int64_t /*count*/) const {
    return saw_nan ? std::numeric_limits<float>::quiet_NaN() : largest;
  }

  float largest = -std::numeric_limits<float>::infinity();
  bool saw_nan = false;
};

struct Average {
  void Add(float value) { sum += value; }
  float Result(int64_t count) const {
    return static_cast<float>(sum / static_cast<double>(count));
  }

  double sum = 0;
};

template <typename Fold>
class Pool {
 public:
  Pool(const PoolGeometry& geometry, const Machine& machine)
      : machine_(machine),
        planes_(geometry.batch * geometry.channels),
        count_padding_(geometry.count_include_pad),
        axes_(AsThreeAxes(geometry.axes)) {}

  absl::Status operator()(Operands operands, std::byte* /*scratch*/) const {
    int64_t input_size = 1;
    int64_t output_size = 1;
    for (const WindowAxis& axis : axes_) {
      input_size *= axis.input_size;
      output_size *= axis.output_size;
    }
    const auto run = [&](int64_t begin, int64_t end) {
      for (int64_t plane = begin; plane < end; ++plane) {
        RunPlane(AsFloats(operands[0]) + plane * input_size,
                 AsFloats(operands[1]) + plane * output_size);
      }
    };
    machine_.Split(planes_, input_size * kFloatBytes, run);
    return absl::OkStatus();
  }

 private:
  void RunPlane(const float* image, float* out) const {
    for (int64_t i = 0; i < axes_[0].output_size; ++i) {
      const Window z = WindowAt(axes_[0], i, count_padding_);
      for (int64_t j = 0; j < axes_[1].output_size; ++j) {
        const Window y = WindowAt(axes_[1], j, count_padding_);
        for (int64_t k = 0; k < axes_[2].output_size; ++k) {
          *out++ = Take(image, z, y, WindowAt(axes_[2], k, count_padding_));
        }
      }
    }
  }

  float Take(const float* image, const Window& z, const Window& y,
             const Window& x) const {
    Fold fold;
    for (int64_t i = 0; i < z.taps; ++i) {
      const int64_t slice = z.first + i * axes_[0].dilation;
      for (int64_t j = 0; j < y.taps; ++j) {
        const int64_t line =
            slice * axes_[1].input_size + y.first + j * axes_[1].dilation;
        const int64_t first = line * axes_[2].input_size + x.first;
        for (int64_t k = 0; k < x.taps; ++k) {
          fold.Add(image[first + k * axes_[2].dilation]);
        }
      }
    }
    return fold.Result(z.counted * y.counted * x.counted);
  }

  Machine machine_;
  int64_t planes_;
  bool count_padding_;
  std::array<WindowAxis, 3> axes_;
};

}  // namespace

absl::StatusOr<Kernel> MakeMaxPool(const BoundOp& operation,
                                   const Machine& machine) {
  STRAKE_ASSIGN_OR_RETURN(const PoolGeometry geometry,
                          ResolvePool(operation.op, operation.input_types()));
  if (auto kernel = MakePlaneMaxPool(geometry, machine))
    return *std::move(kernel);
  return Kernel{.description = "pool",
                .body = Pool<Maximum>(geometry, machine)};
}

absl::StatusOr<Kernel> MakeAveragePool(const BoundOp& operation,
                                       const Machine& machine) {
  STRAKE_ASSIGN_OR_RETURN(const PoolGeometry geometry,
                          ResolvePool(operation.op, operation.input_types()));
  return Kernel{.description = "pool",
                .body = Pool<Average>(geometry, machine)};
}

}  // namespace strake::host
