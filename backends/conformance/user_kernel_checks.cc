// A user's own kernel, which the host passes on unchecked. The suite knows one
// kernel's meaning, and is told its text or binary for the device.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/backends/backend.h"
#include "strake/backends/conformance/check.h"
#include "strake/backends/conformance/checks.h"
#include "strake/backends/conformance/operand.h"
#include "strake/backends/conformance/values.h"
#include "strake/backends/conformance_options.h"
#include "strake/backends/op.h"
#include "strake/platform/dtype.h"
#include "strake/platform/number.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"

namespace strake::conformance {
namespace {

constexpr const char* kName = "scale";
constexpr int64_t kCount = 131;

// It does nothing on a device that ignores its options.
constexpr const char* kOpenClOptions = "-D MULTIPLY";
constexpr const char* kOpenClSource = R"(
__kernel void scale(__global float* values, float factor) {
#ifdef MULTIPLY
  values[get_global_id(0)] *= factor;
#endif
}
)";

struct Program {
  KernelSpec spec;
  std::vector<std::byte> binary;
};

// Empty if the caller gave none, and the device does not know OpenCL C.
absl::StatusOr<std::optional<Program>> FindProgram(const Context& context) {
  const Device& device = context.device();
  const std::optional<ConformanceKernel>& given = context.options().kernel;
  context.Step("compiling the user's kernel");
  if (given) {
    const KernelSpec spec = {
        .name = kName, .source = given->source, .options = given->options};
    if (given->source.empty()) return Program{spec, given->binary};
    STRAKE_ASSIGN_OR_RETURN(KernelBinary binary, device.Compile(spec));
    return Program{spec, std::move(binary.bytes)};
  }
  // A device that compiles junk too has not understood the source.
  if (device.Compile({.name = kName, .source = "}{"}).ok()) return std::nullopt;
  const KernelSpec spec = {
      .name = kName, .source = kOpenClSource, .options = kOpenClOptions};
  absl::StatusOr<KernelBinary> binary = device.Compile(spec);
  if (!binary.ok()) return std::nullopt;
  return Program{spec, std::move(binary->bytes)};
}

// The kernel, loaded, with a queue and a tensor of known values.
class Scaler {
 public:
  static absl::StatusOr<Scaler> Create(const Context& context,
                                       const Program& program,
                                       int64_t front_bytes) {
    const Device& device = context.device();
    STRAKE_ASSIGN_OR_RETURN(const Layout layout,
                            Layout::RowMajor(DType::kF32, {kCount}));
    STRAKE_ASSIGN_OR_RETURN(Operand operand,
                            Operand::Allocate(device, layout, front_bytes));
    Scaler scaler({Op("Mul"), {layout}, {layout}}, std::move(operand));
    STRAKE_RETURN_IF_ERROR(scaler.operand_.Write(scaler.expected_));
    context.Step("loading and launching the user's kernel");
    STRAKE_ASSIGN_OR_RETURN(scaler.kernel_,
                            device.LoadKernel(program.spec, program.binary));
    STRAKE_ASSIGN_OR_RETURN(
        scaler.scratch_,
        Buffer::Allocate(device.memory(),
                         scaler.kernel_->traits().scratch_bytes));
    STRAKE_ASSIGN_OR_RETURN(scaler.queue_, device.CreateQueue());
    return scaler;
  }

  Argument values() const { return Argument::InOut(operand_.tensor()); }

  absl::StatusOr<Event> Launch(const std::vector<Argument>& arguments) const {
    return queue_->Launch(kernel_, arguments,
                          {.work_size = {kCount}, .scratch = &scratch_});
  }

  // With several launches in flight, whose products are exact.
  absl::Status RunAndVerify() {
    for (const float factor : {2.0F, -0.25F, 16.0F}) {
      STRAKE_RETURN_IF_ERROR(
          Launch({values(), Argument::Scalar(factor)}).status());
      for (ElementBits& bits : expected_.elements) {
        bits = FromDouble(DType::kF32, ToDouble(DType::kF32, bits) * factor);
      }
    }
    STRAKE_RETURN_IF_ERROR(queue_->Finish());
    STRAKE_ASSIGN_OR_RETURN(const Values actual, operand_.Read());
    return CompareOutput(like_, actual, expected_);
  }

 private:
  Scaler(BoundOp like, Operand operand)
      : like_(std::move(like)),
        operand_(std::move(operand)),
        expected_(MakeInputs(like_, Data::kOrdinary, 0)[0]) {}

  BoundOp like_;  // The operator that gives it its data and tolerance.
  Operand operand_;
  Values expected_;
  std::shared_ptr<const Kernel> kernel_;
  Buffer scratch_;
  std::unique_ptr<Queue> queue_;
};

absl::Status Launches(Context& context, const Program& program) {
  const std::string& options = program.spec.options;
  for (const int64_t offset :
       {int64_t{0}, 4 * context.memory()->line_bytes()}) {
    STRAKE_ASSIGN_OR_RETURN(Scaler scaler,
                            Scaler::Create(context, program, offset));
    STRAKE_RETURN_IF_ERROR(WithContext(
        scaler.RunAndVerify(),
        absl::StrCat("at byte offset ", offset,
                     options.empty() ? "" : ", built with ", options)));
  }
  return context.Pass(context.options().kernel ? "" : "in OpenCL C");
}

absl::Status BadArguments(Context& context, const Program& program) {
  STRAKE_ASSIGN_OR_RETURN(Scaler scaler, Scaler::Create(context, program, 0));
  const Argument values = scaler.values();
  const Argument two = Argument::Scalar(2.0F);
  for (const auto& [arguments, what] :
       {std::pair<std::vector<Argument>, const char*>{{values, two, two},
                                                      "an argument too many"},
        {{values, Argument::Scalar(2.0)}, "an f64 for an f32"},
        {{two, values}, "its arguments in the wrong order"},
        {{values}, "an argument too few"}}) {
    context.Step(absl::StrCat("launching with ", what));
    const absl::StatusOr<Event> event = scaler.Launch(arguments);
    STRAKE_RETURN_IF_ERROR(
        ExpectError(event.ok() ? event->Wait() : event.status(), what));
  }
  return WithContext(scaler.RunAndVerify(), "after the refused launches");
}

absl::Status UnknownName(Context& context, const Program& program) {
  const Device& device = context.device();
  KernelSpec spec = program.spec;
  spec.name = "no_such_kernel";
  context.Step("loading an entry point that is not there");
  return ExpectError(spec.source.empty()
                         ? device.LoadKernel(spec, program.binary).status()
                         : device.BuildKernel(spec).status(),
                     "an entry point that the program lacks");
}

template <absl::Status (*kCheck)(Context&, const Program&)>
absl::Status WithProgram(Context& context) {
  STRAKE_ASSIGN_OR_RETURN(const auto program, FindProgram(context));
  if (program) return kCheck(context, *program);
  return context.Skip(
      "no user's kernel was given, and the device takes no OpenCL C");
}

}  // namespace

std::vector<Check> UserKernelChecks() {
  return {{"kernels/launches", WithProgram<Launches>},
          {"kernels/arguments", WithProgram<BadArguments>},
          {"kernels/name", WithProgram<UnknownName>}};
}

}  // namespace strake::conformance
