// Windows that stay within one plane: a depthwise Conv, and MaxPool. The plane
// is copied into a frame of padding, and split by the strides into phases. Each
// tap is then a fixed offset from the output's position, whatever the strides
// and dilations, and the loop over the taps tests no bounds.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/types/span.h"
#include "strake/backends/host/direct_kernels.h"
#include "strake/backends/host/host_kernel.h"
#include "strake/backends/host/machine.h"
#include "strake/backends/host/simd.h"
#include "strake/backends/op_geometry.h"
#include "strake/platform/internal/checked_math.h"
#include "strake/platform/parallel_for.h"

namespace strake::host {
namespace {

// A table of more would make the kernel large.
constexpr double kMostTaps = 1024;

// With more outputs from each plane, a matrix product reuses it better.
constexpr int64_t kMostFilters = 4;

// Waking a thread costs about this many taps.
constexpr double kWorkerTaps = 1 << 18;

// The input indices `phase + stride * i` of a padded axis, for i below `size`.
struct Phases {
  explicit Phases(const WindowAxis& axis)
      : count(std::min(axis.stride, Reach(axis) + 1)),
        size(axis.output_size + Reach(axis) / axis.stride) {}

  static int64_t Reach(const WindowAxis& axis) {
    return (axis.kernel_size - 1) * axis.dilation;
  }

  // The i that fall on the input.
  WindowAxis::Taps OnInput(const WindowAxis& axis, int64_t phase) const {
    const auto below = [&](int64_t limit) {
      return std::min(
          size, CeilDiv(std::max<int64_t>(limit + axis.pad_begin - phase, 0),
                        axis.stride));
    };
    return {below(0), below(axis.input_size)};
  }

  int64_t count;
  int64_t size;
};

class Frame {
 public:
  // Empty for three axes, and where most of the frame would be padding.
  static std::optional<Frame> For(absl::Span<const WindowAxis> axes,
                                  int64_t planes, const Machine& machine) {
    if (axes.size() > 2) return std::nullopt;
    const auto [z, y, x] = AsThreeAxes(axes);
    const auto area = [](int64_t a, int64_t b) {
      return static_cast<double>(a) * static_cast<double>(b);
    };
    const Phases down(y);
    const Phases across(x);
    const double taps = area(y.kernel_size, x.kernel_size);
    if (taps > kMostTaps || area(down.count, across.count) > kMostTaps ||
        area(down.count, across.count) * area(down.size, across.size) >
            4 * area(y.input_size, x.input_size) + kMostTaps) {
      return std::nullopt;
    }
    const double work = area(planes, y.output_size * x.output_size) * taps;
    return Frame(
        y, x, planes, machine,
        static_cast<int64_t>(std::clamp<double>(
            work / kWorkerTaps, 1, ConcurrencyOf(machine.parallel_for))));
  }

  int64_t scratch_bytes() const { return workers_ * floats_ * kFloatBytes; }

  // Calls `run` with each plane's number, and a window that lacks only its
  // weights, initial value and output.
  void ForEachPlane(const float* image, float padding, std::byte* scratch,
                    absl::FunctionRef<void(int64_t, PlaneWindow)> run) const {
    RunTasks(machine_.parallel_for, workers_, [&](int64_t worker) {
      float* const frame = AsFloats(scratch) + worker * floats_;
      std::fill_n(frame, floats_, padding);
      const int64_t share = CeilDiv(planes_, workers_);
      for (int64_t plane = worker * share;
           plane < std::min(planes_, (worker + 1) * share); ++plane) {
        for (auto [from, to, copy] : copies_) {
          copy.from = image + plane * plane_size_ + from;
          copy.to = frame + to;
          machine_.simd.planes.copy(copy);
        }
        PlaneWindow window = window_;
        window.source = frame;
        window.offsets = offsets_;
        run(plane, window);
      }
    });
  }

 private:
  // One phase's part of a plane.
  struct Copy {
    int64_t from;
    int64_t to;
    PlaneCopy sizes;
  };

  Frame(const WindowAxis& y, const WindowAxis& x, int64_t planes,
        const Machine& machine, int64_t workers)
      : machine_(machine),
        planes_(planes),
        plane_size_(y.input_size * x.input_size),
        workers_(workers) {
    const Phases down(y);
    const Phases across(x);
    const auto place = [&](int64_t row_phase, int64_t column_phase, int64_t row,
                           int64_t column) {
      return ((row_phase * across.count + column_phase) * down.size + row) *
                 across.size +
             column;
    };
    for (int64_t i = 0; i < down.count; ++i) {
      for (int64_t j = 0; j < across.count; ++j) {
        const auto [top, bottom] = down.OnInput(y, i);
        const auto [left, right] = across.OnInput(x, j);
        if (top == bottom || left == right) continue;
        copies_.push_back({(top * y.stride + i - y.pad_begin) * x.input_size +
                               left * x.stride + j - x.pad_begin,
                           place(i, j, top, left),
                           {.from_row_stride =
                                std::min(y.stride, y.input_size) * x.input_size,
                            .step = x.stride,
                            .to_row_stride = across.size,
                            .rows = bottom - top,
                            .columns = right - left}});
      }
    }
    for (int64_t i = 0; i < y.kernel_size; ++i) {
      for (int64_t j = 0; j < x.kernel_size; ++j) {
        const int64_t row = i * y.dilation;
        const int64_t column = j * x.dilation;
        offsets_.push_back(place(row % y.stride, column % x.stride,
                                 row / y.stride, column / x.stride));
      }
    }
    window_ = {.source_row_stride = across.size,
               .rows = y.output_size,
               .columns = x.output_size};
    floats_ = place(down.count, 0, kWindowRows, kMostLanes);
  }

  Machine machine_;
  int64_t planes_;
  int64_t plane_size_;
  int64_t workers_;
  int64_t floats_;  // Of each worker's frame.
  std::vector<Copy> copies_;
  std::vector<int64_t> offsets_;
  PlaneWindow window_;
};

}  // namespace

std::optional<Kernel> MakeDepthwiseConv(const ConvGeometry& g,
                                        const Machine& machine) {
  const int64_t filters = g.output_channels / g.groups;
  if (g.input_channels != g.groups || filters > kMostFilters)
    return std::nullopt;
  const auto frame = Frame::For(g.axes, g.batch * g.groups, machine);
  if (!frame) return std::nullopt;
  const auto body = [=, convolve = machine.simd.planes.convolve](
                        Operands operands, std::byte* scratch) {
    frame->ForEachPlane(
        AsFloats(operands[0]), 0, scratch,
        [&](int64_t plane, PlaneWindow window) {
          for (int64_t i = plane * filters; i < (plane + 1) * filters; ++i) {
            const int64_t channel = i % g.output_channels;
            window.weights =
                AsFloats(operands[1]) + channel * window.offsets.size();
            window.initial = g.has_bias ? AsFloats(operands[2])[channel] : 0;
            window.out =
                AsFloats(operands.back()) + i * window.rows * window.columns;
            convolve(window);
          }
        });
    return absl::OkStatus();
  };
  return Kernel{.description = "depthwise convolution",
                .scratch_bytes = frame->scratch_bytes(),
                .body = body};
}

std::optional<Kernel> MakePlaneMaxPool(const PoolGeometry& g,
                                       const Machine& machine) {
  const auto frame = Frame::For(g.axes, g.batch * g.channels, machine);
  if (!frame) return std::nullopt;
  const auto body = [=, maximum = machine.simd.planes.maximum](
                        Operands operands, std::byte* scratch) {
    constexpr float kLowest = -std::numeric_limits<float>::infinity();
    frame->ForEachPlane(AsFloats(operands[0]), kLowest, scratch,
                        [&](int64_t plane, PlaneWindow window) {
                          window.initial = kLowest;
                          window.out = AsFloats(operands[1]) +
                                       plane * window.rows * window.columns;
                          maximum(window);
                        });
    return absl::OkStatus();
  };
  return Kernel{.description = "pool of planes",
                .scratch_bytes = frame->scratch_bytes(),
                .body = body};
}

}  // namespace strake::host
