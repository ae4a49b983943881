// Bad arguments that the host cannot recognise, and so passes on.

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "strake/backends/backend.h"
#include "strake/backends/conformance/check.h"
#include "strake/backends/conformance/checks.h"
#include "strake/backends/conformance/probe.h"
#include "strake/backends/conformance/trial.h"
#include "strake/backends/conformance/witness.h"
#include "strake/backends/op.h"
#include "strake/platform/dtype.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake::conformance {
namespace {

absl::Status UnknownOperator(Context& context) {
  STRAKE_ASSIGN_OR_RETURN(const Layout layout,
                          Layout::RowMajor(DType::kF32, {4}));
  // The second has no operands, and the third is too long for a message.
  for (const BoundOp& op :
       {BoundOp{Op("NoSuchOperator"), {layout, layout}, {layout}},
        BoundOp{Op("NoSuchOperator", {{"list", Op::Strings{"", "%s%n"}}})},
        BoundOp{Op(std::string(5000, 'X')), {layout}, {layout}}}) {
    const std::string step = absl::StrCat(
        "asking about an unknown operator with ", op.inputs.size(), " inputs");
    context.Step(step);
    STRAKE_RETURN_IF_ERROR(
        WithContext(ExpectRefusal(context.device().ChooseLayouts(op).status(),
                                  absl::StatusCode::kUnimplemented),
                    step));
  }
  return absl::OkStatus();
}

// Or a misspelt option would go unnoticed. Settings are sorted, so one of these
// comes before those that the backend was given, and one after.
absl::Status UnknownOption(Context& context) {
  const auto& open = context.options().open_with_setting;
  if (!open) return context.Skip("the suite cannot give this backend options");
  for (const char* key : {"a_wrong_option", "zz_wrong_option"}) {
    const std::string what = absl::StrCat("the unknown option ", key);
    context.Step("starting with " + what);
    STRAKE_RETURN_IF_ERROR(ExpectError(open(key, "1").status(), what));
  }
  return absl::OkStatus();
}

absl::Status UnknownExtension(Context& context) {
  for (const char* name : {"", "no.such.extension"}) {
    if (context.device().FindExtension(name) != nullptr) {
      return Fault("it has an extension called \"", name, "\"");
    }
  }
  return absl::OkStatus();
}

// The suite cannot know what a device's language allows, so it takes any answer
// that is neither a crash nor an error without a reason.
absl::Status JunkKernel(Context& context) {
  const Device& device = context.device();
  context.Step("compiling source that is in no language");
  STRAKE_RETURN_IF_ERROR(ExpectReason(
      device.Compile({.name = "junk", .source = "}{ %s \xFF"}).status()));
  for (const int size : {0, 1, 4096}) {
    context.Step(absl::StrCat("loading ", size, " bytes of junk"));
    STRAKE_RETURN_IF_ERROR(ExpectReason(
        device.LoadKernel({.name = "junk"}, Pattern(size, 0)).status()));
  }
  return absl::OkStatus();
}

// A backend that needs no binary may ignore it.
absl::Status DamagedBinary(Context& context, const Probe& probe) {
  const KernelSpec spec = {.op = probe.op()};
  STRAKE_ASSIGN_OR_RETURN(KernelBinary binary, context.device().Compile(spec));
  const Bytes junk = Pattern(std::ssize(binary.bytes) + 64, 0);
  binary.bytes.resize(binary.bytes.size() / 2);
  for (const auto& [bytes, damage] :
       {std::pair<Bytes, const char*>{binary.bytes, "cut in half"},
        {{}, "empty"},
        {junk, "junk"}}) {
    const std::string step = absl::StrCat("loading a binary that is ", damage);
    context.Step(step);
    const auto kernel = context.device().LoadKernel(spec, bytes);
    STRAKE_RETURN_IF_ERROR(WithContext(
        kernel.ok() ? Probe{*kernel}.RunOnce() : ExpectReason(kernel.status()),
        step));
  }
  return WithContext(probe.RunOnce(), "after the damaged binaries");
}

absl::Status BadImport(Context& context) {
  const absl::Status status =
      context.memory()
          ->Import({.type = ExternalMemory::Type::kFileDescriptor,
                    .descriptor = -1,
                    .byte_size = 4096})
          .status();
  return ExpectError(status, "file descriptor -1");
}

// A plugin's adapter does this, but a backend in C++ must do it itself.
absl::Status ForbiddenOutput(Context& context, const Probe& probe) {
  STRAKE_ASSIGN_OR_RETURN(const std::unique_ptr<Queue> queue,
                          context.device().CreateQueue());
  STRAKE_ASSIGN_OR_RETURN(const Trial trial, probe.NewTrial(0));
  const Tensor& output = trial.output().tensor();
  STRAKE_RETURN_IF_ERROR(WithContext(
      ExpectRefusal(trial.LaunchInto(*queue, output.AsReadOnly()).status(),
                    absl::StatusCode::kPermissionDenied),
      "a read-only output"));
  if (context.memory()->kind() != MemoryKind::kDevice) {
    STRAKE_ASSIGN_OR_RETURN(const HostMapping mapping,
                            output.Map(Access::kRead));
    STRAKE_RETURN_IF_ERROR(
        WithContext(ExpectRefusal(trial.Launch(*queue).status(),
                                  absl::StatusCode::kFailedPrecondition),
                    "an output that the host has mapped"));
  }
  return WithContext(trial.Run(*queue), "after a refused launch");
}

}  // namespace

std::vector<Check> ArgumentChecks() {
  return {{"arguments/operator", UnknownOperator},
          {"arguments/option", UnknownOption},
          {"arguments/extension", UnknownExtension},
          {"arguments/kernel", JunkKernel},
          {"arguments/binary", WithProbe<DamagedBinary>},
          {"arguments/import", BadImport},
          {"arguments/launch", WithProbe<ForbiddenOutput>}};
}

}  // namespace strake::conformance
