// The cpu backend's f32 MatMul, launched through its plugin, beside Eigen's
// product of the same row-major matrices. A case is named MxKxN.
//
//   bazel run //benchmarks:matmul -- --benchmark_filter=/t1

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <random>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "benchmark/benchmark.h"
#include "strake/backends/backend.h"
#include "strake/backends/loader.h"
#include "strake/backends/op.h"
#include "strake/benchmarks/comparison.h"
#include "strake/benchmarks/matmul_eigen.h"
#include "strake/platform/dtype.h"
#include "strake/platform/host_info.h"
#include "strake/platform/parallel_for.h"
#include "strake/platform/platform_info.h"
#include "strake/platform/status_macros.h"
#include "strake/platform/thread_pool.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"
#include "strake/tools/cli/plugin_path.h"

namespace strake {
namespace {

struct Shape {
  int64_t m;
  int64_t k;
  int64_t n;
};

constexpr auto kShapes = std::to_array<Shape>({
    {64, 64, 64},
    {256, 256, 256},
    {1024, 1024, 1024},
    {333, 777, 555},  // No size is a multiple of a tile.
    {64, 576, 3136},  // ResNet-50's first 3x3 convolution,
    {512, 4608, 49},  // its last,
    {1, 2048, 1000},  // and its classifier.
    {1000, 2048, 1},
    {128, 768, 3072},  // BERT's feed-forward layer.
});

// A, B and C. The factors are small whole numbers, so every sum is exact.
class Problem {
 public:
  explicit Problem(Shape shape)
      : a_(Allocate(shape.m, shape.k)),
        b_(Allocate(shape.k, shape.n)),
        c_(Allocate(shape.m, shape.n)) {}

  const MatrixView& a() const { return a_; }
  const MatrixView& b() const { return b_; }
  const MatrixView& c() const { return c_; }

  // Compares C x with A (B x), which takes no cubic time.
  bool IsSolved() const {
    std::vector<double> x(b_.columns);
    for (int64_t j = 0; j < b_.columns; ++j) x[j] = static_cast<double>(j + 1);
    return Apply(c_, x) == Apply(a_, Apply(b_, x));
  }

 private:
  MatrixView Allocate(int64_t rows, int64_t columns) {
    const Buffer& buffer = buffers_.emplace_back(*Buffer::Allocate(
        HostMemory(), rows * columns * int64_t{sizeof(float)}));
    auto* data = static_cast<float*>(buffer.handle());
    std::generate_n(data, rows * columns,
                    [&] { return static_cast<float>(random_() % 9) - 4; });
    return {data, rows, columns, columns};
  }

  static std::vector<double> Apply(const MatrixView& matrix,
                                   const std::vector<double>& x) {
    std::vector<double> y(matrix.rows);
    for (int64_t i = 0; i < matrix.rows; ++i) {
      for (int64_t j = 0; j < matrix.columns; ++j) {
        y[i] += matrix.data[i * matrix.stride + j] * x[j];
      }
    }
    return y;
  }

  std::vector<Buffer> buffers_;
  std::minstd_rand random_{1};  // NOLINT(bugprone-random-generator-seed)
  MatrixView a_;
  MatrixView b_;
  MatrixView c_;
};

void Time(benchmark::State& state, const Problem& problem,
          const std::function<absl::Status()>& multiply) {
  if (const absl::Status status = multiply(); !status.ok()) {
    return state.SkipWithError(status.ToString());
  }
  if (!problem.IsSolved()) return state.SkipWithError("the product is wrong");
  for ([[maybe_unused]] auto iteration : state) multiply().IgnoreError();
  state.counters["flops"] = benchmark::Counter(
      static_cast<double>(2 * problem.a().rows * problem.a().columns *
                          problem.b().columns),
      benchmark::Counter::kIsIterationInvariantRate);
}

Tensor TensorOf(const MatrixView& matrix) {
  const std::span values(matrix.data, matrix.rows * matrix.columns);
  return *Tensor::Create(
      *Buffer::WrapHost(std::as_writable_bytes(values)),
      *Layout::RowMajor(DType::kF32, {matrix.rows, matrix.columns}));
}

absl::Status TimeStrake(benchmark::State& state, Shape shape, int threads) {
  BackendLoader loader({.search_path = cli::PluginSearchPath(),
                        .parallel_for = std::make_shared<ThreadPool>(threads)});
  STRAKE_ASSIGN_OR_RETURN(const PlatformInfo host,
                          PlatformInfo::Parse(DetectHost().ToText()));
  STRAKE_ASSIGN_OR_RETURN(const auto cpu,
                          loader.Load("cpu", {.platform = host}));
  const Device& device = *cpu->devices()[0];

  const Problem problem(shape);
  const Tensor a = TensorOf(problem.a());
  const Tensor b = TensorOf(problem.b());
  const Tensor c = TensorOf(problem.c());
  STRAKE_ASSIGN_OR_RETURN(const BoundOp product,
                          BindOp(Op("MatMul"), {a.layout(), b.layout()}));
  STRAKE_ASSIGN_OR_RETURN(const auto kernel,
                          device.BuildKernel({.op = product}));
  STRAKE_ASSIGN_OR_RETURN(
      const Buffer scratch,
      Buffer::Allocate(device.memory(), kernel->traits().scratch_bytes));
  STRAKE_ASSIGN_OR_RETURN(const auto queue, device.CreateQueue());
  Time(state, problem, [&] {
    return queue->Run(kernel,
                      {Argument::In(a), Argument::In(b), Argument::Out(c)},
                      {.scratch = &scratch});
  });
  return absl::OkStatus();
}

// Eigen has threads only under OpenMP. Here each thread of the same pool as
// Strake's takes a part of C's longer side.
void TimeEigen(benchmark::State& state, Shape shape, int threads) {
  ThreadPool pool(threads);
  const Problem problem(shape);
  const auto multiply_part = [&](int64_t part) {
    MatrixView a = problem.a();
    MatrixView b = problem.b();
    MatrixView c = problem.c();
    const int64_t side = std::max(shape.m, shape.n);
    const int64_t first = side * part / threads;
    const int64_t size = side * (part + 1) / threads - first;
    if (side == shape.m) {
      a.data += first * a.stride;
      c.data += first * c.stride;
      a.rows = c.rows = size;
    } else {
      b.data += first;
      c.data += first;
      b.columns = c.columns = size;
    }
    MultiplyWithEigen(a, b, c);
  };
  Time(state, problem, [&] {
    RunTasks(&pool, threads, multiply_part);
    return absl::OkStatus();
  });
}

void RegisterCase(Shape shape, int threads) {
  const std::string name = absl::StrCat(shape.m, "x", shape.k, "x", shape.n);
  RegisterContender(name, "strake", threads, [=](benchmark::State& state) {
    const absl::Status status = TimeStrake(state, shape, threads);
    if (!status.ok()) state.SkipWithError(status.ToString());
  });
  RegisterContender(name, "eigen", threads, [=](benchmark::State& state) {
    TimeEigen(state, shape, threads);
  });
}

}  // namespace
}  // namespace strake

int main(int argc, char** argv) {
  for (const int threads : std::set{1, strake::DetectHost().core_count}) {
    for (const strake::Shape shape : strake::kShapes) {
      strake::RegisterCase(shape, threads);
    }
  }
  return strake::RunComparison(argc, argv);
}
