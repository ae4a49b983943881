// One tensor through all five components: a Relu on a backend that is loaded at
// run time. Read RunPipeline() from the top; each step feeds the next.
//
//   tools/bazel run //examples:pipeline
//   tools/bazel run //examples:pipeline -- --backend sim --platform CHIP.ini

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <memory>
#include <optional>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "strake/backends/backend.h"
#include "strake/backends/loader.h"
#include "strake/backends/op.h"
#include "strake/platform/host_info.h"
#include "strake/platform/number.h"
#include "strake/platform/platform_info.h"
#include "strake/platform/status_macros.h"
#include "strake/platform/thread_pool.h"
#include "strake/runtime/kernel_provider.h"
#include "strake/tensor/copy.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/layout_manager.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/npy.h"
#include "strake/tensor/tensor.h"
#include "strake/tools/cli/command.h"
#include "strake/tools/cli/plugin_path.h"

namespace strake {
namespace {

struct Flags {
  std::optional<std::string> platform;
  std::optional<std::string> input;
  std::optional<std::string> output;
  std::string backend = "cpu";
  std::vector<std::string> plugin_path;
};

// The generated frame's pixels become values in [-1, 1) on their way in.
constexpr float kPixelOffset = 128;
constexpr float kPixelScale = 1 / 128.0F;

// Prints each step with the time since the one before.
class StepLog {
 public:
  explicit StepLog(std::ostream& out) : out_(out) {}

  template <typename... Pieces>
  void Done(std::string_view step, const Pieces&... pieces) {
    const std::chrono::duration<double, std::milli> time =
        Clock::now() - start_;
    out_ << absl::StrFormat("%-9s %9.3f ms  %s\n", step, time.count(),
                            absl::StrCat(pieces...));
    start_ = Clock::now();
  }

 private:
  using Clock = std::chrono::steady_clock;

  std::ostream& out_;
  Clock::time_point start_ = Clock::now();
};

// 1080p RGB as a camera gives it. Dims are logical, so they are NCHW although
// the memory is NHWC.
absl::StatusOr<Tensor> GenerateFrame() {
  STRAKE_ASSIGN_OR_RETURN(
      const Layout layout,
      Layout::FromTag(DType::kU8, {1, 3, 1080, 1920}, "nhwc"));
  STRAKE_ASSIGN_OR_RETURN(Tensor frame, Tensor::Allocate(HostMemory(), layout));
  STRAKE_ASSIGN_OR_RETURN(const Elements<uint8_t> pixels,
                          frame.Write<uint8_t>());
  int64_t position = 0;
  for (uint8_t& pixel : pixels.span()) pixel = position++ * 7 % 251;
  return frame;
}

// The same result one element at a time, with no plan, SIMD or backend.
absl::Status CheckAgainstScalar(const Tensor& input, bool normalised,
                                DType device_dtype, const Tensor& result) {
  STRAKE_ASSIGN_OR_RETURN(const HostMapping source, input.Map(Access::kRead));
  STRAKE_ASSIGN_OR_RETURN(const Elements<const float> found,
                          result.Read<float>());
  const Layout& layout = input.layout();
  for (int64_t i = 0; i < layout.element_count(); ++i) {
    int64_t offset = 0;
    int64_t rest = i;
    for (int axis = layout.rank() - 1; axis >= 0; --axis) {
      offset += layout.AxisOffset(axis, rest % layout.dims()[axis]);
      rest /= layout.dims()[axis];
    }
    const ElementBits bits =
        LoadElement(input.dtype(), source.bytes().data(), offset);
    const ElementBits on_device =
        normalised
            ? FromDouble(device_dtype, Dequantize(input.dtype(), bits,
                                                  kPixelScale, kPixelOffset))
            : Convert(input.dtype(), bits, device_dtype);
    const float expected = std::max(ToFloat(device_dtype, on_device), 0.0F);
    const float value = found.span()[i];
    if (value != expected && !(std::isnan(value) && std::isnan(expected))) {
      return absl::InternalError(
          absl::StrCat("element ", i, " is ", value, ", expected ", expected));
    }
  }
  return absl::OkStatus();
}

absl::Status RunPipeline(const Flags& flags, std::ostream& out) {
  StepLog log(out);
  STRAKE_ASSIGN_OR_RETURN(const Tensor input, flags.input
                                                  ? ReadNpy(*flags.input)
                                                  : GenerateFrame());
  log.Done("input", input.layout());

  // 1. A platform description tells the backend what chip it is. This machine
  // is one more platform.
  const HostInfo host = DetectHost();
  STRAKE_ASSIGN_OR_RETURN(const PlatformInfo platform,
                          flags.platform ? PlatformInfo::Load(*flags.platform)
                                         : PlatformInfo::Parse(host.ToText()));
  log.Done("platform", platform.name());

  // 2. The loader opens the plugin through the C ABI and lends it our threads.
  // Whatever comes from the backend keeps its library loaded.
  const auto threads = std::make_shared<ThreadPool>(host.core_count);
  BackendLoader loader({.search_path = cli::PluginSearchPath(flags.plugin_path),
                        .parallel_for = threads});
  const bool is_file = absl::StrContains(flags.backend, '/') ||
                       absl::EndsWith(flags.backend, ".so");
  STRAKE_ASSIGN_OR_RETURN(
      const std::shared_ptr<Backend> backend,
      is_file ? loader.LoadFile(flags.backend, {.platform = platform})
              : loader.Load(flags.backend, {.platform = platform}));
  const std::shared_ptr<Device> device = backend->devices()[0];
  log.Done("backend", backend->name(), " on ", device->info().name);

  // 3. The backend names the layouts that it wants, and the layout manager
  // turns them into ids, which a runtime compares to see if a copy is due.
  STRAKE_ASSIGN_OR_RETURN(const Layout as_f32,
                          input.layout().WithDType(DType::kF32));
  STRAKE_ASSIGN_OR_RETURN(BoundOp relu, BindOp(Op("Relu"), {as_f32}));
  if (as_f32.rank() == 4) {
    // Ask for blocked channels. The backend answers with its own block size.
    STRAKE_ASSIGN_OR_RETURN(
        relu.outputs[0], Layout::FromTag(DType::kF32, input.dims(), "nChw16c"));
  }
  STRAKE_ASSIGN_OR_RETURN(relu, device->ChooseLayouts(relu));
  const Layout& wanted = relu.inputs[0];
  LayoutManager layouts;
  STRAKE_ASSIGN_OR_RETURN(const LayoutId input_id,
                          layouts.Intern(input.layout()));
  STRAKE_ASSIGN_OR_RETURN(const LayoutId wanted_id, layouts.Intern(wanted));
  log.Done("layout", wanted, ", id ", absl::Hex(wanted_id.ToInteger()),
           wanted_id == input_id ? ", as the input has" : ", not the input's");

  // 4. Memory comes from the backend. One pass reorders, converts and
  // normalises into it, and the buffer notes which write-back is due.
  STRAKE_ASSIGN_OR_RETURN(const Tensor x,
                          Tensor::Allocate(device->memory(), wanted));
  STRAKE_ASSIGN_OR_RETURN(const Tensor y,
                          Tensor::Allocate(device->memory(), relu.outputs[0]));
  CopyOptions options;
  if (!flags.input) {
    options.source_scaling = {.scales = {kPixelScale},
                              .offsets = {kPixelOffset}};
  }
  const CopyResources resources = {.parallel_for = threads.get()};
  STRAKE_RETURN_IF_ERROR(Copy(input, x, options, resources));
  log.Done("copy in", wanted.byte_size(), " bytes, SIMD target ",
           CopyPlan::SimdTargets().front(), ", ", threads->concurrency(),
           " threads");

  // 5. The provider asks its kernel registry and, on a miss, the compiler. The
  // kernel stays loaded while anyone holds it, so the second request hits.
  KernelProvider kernels(device);
  STRAKE_ASSIGN_OR_RETURN(const std::shared_ptr<const Kernel> compiled,
                          kernels.Get({.op = relu}));
  log.Done("kernel", "registry miss; compiles: ", kernels.counters().compiles);
  STRAKE_ASSIGN_OR_RETURN(const std::shared_ptr<const Kernel> kernel,
                          kernels.Get({.op = relu}));
  log.Done("kernel", "registry hits: ", kernels.counters().registry_hits);

  STRAKE_ASSIGN_OR_RETURN(const std::unique_ptr<Queue> queue,
                          device->CreateQueue());
  STRAKE_RETURN_IF_ERROR(
      queue->Run(kernel, {Argument::In(x), Argument::Out(y)}));
  log.Done("launch", kernel->name());

  // 6. The result travels back the same way, after the invalidate that is due.
  STRAKE_ASSIGN_OR_RETURN(const Layout plain,
                          Layout::RowMajor(DType::kF32, input.dims()));
  STRAKE_ASSIGN_OR_RETURN(const Tensor result,
                          Tensor::Allocate(HostMemory(), plain));
  STRAKE_RETURN_IF_ERROR(Copy(y, result, {}, resources));
  log.Done("copy out", plain);

  STRAKE_RETURN_IF_ERROR(CheckAgainstScalar(
      input, options.source_scaling.has_value(), wanted.dtype(), result));
  log.Done("check", "all ", plain.element_count(),
           " elements equal the scalar computation");
  return flags.output ? WriteNpy(*flags.output, result) : absl::OkStatus();
}

}  // namespace
}  // namespace strake

int main(int argc, char** argv) {
  strake::Flags flags;
  return strake::cli::Main(
      {.name = "pipeline",
       .summary = "Takes one tensor through all of Strake, and applies Relu.",
       .example = "pipeline --input image.npy --output result.npy",
       .arguments =
           {{"--platform FILE", "A platform description; else this machine.",
             &flags.platform},
            {"--input FILE", "A .npy tensor; else a generated 1080p frame.",
             &flags.input},
            {"--output FILE", "Receives the result as .npy.", &flags.output},
            {"--backend NAME", "A backend's name or file; else cpu.",
             &flags.backend},
            {"--plugin-path DIR", "One more folder of plugins.",
             &flags.plugin_path}},
       .run =
           [&](strake::cli::Console& console) {
             return strake::RunPipeline(flags, console.out);
           }},
      argc, argv);
}
