// What must outlive what: launches, kernels, binaries, instances and the
// library.

#include <chrono>
#include <latch>
#include <memory>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/backends/backend.h"
#include "strake/backends/conformance/check.h"
#include "strake/backends/conformance/checks.h"
#include "strake/backends/conformance/operand.h"
#include "strake/backends/conformance/probe.h"
#include "strake/backends/conformance/trial.h"
#include "strake/backends/conformance/values.h"
#include "strake/backends/conformance/witness.h"
#include "strake/platform/status_macros.h"

namespace strake::conformance {
namespace {

constexpr const char* kOneInstance = "the factory makes only one instance";

absl::StatusOr<Probe> Rebuild(const Device& device, const Probe& probe) {
  STRAKE_ASSIGN_OR_RETURN(auto kernel, device.BuildKernel({.op = probe.op()}));
  return Probe{std::move(kernel)};
}

// With several launches in flight, the caller lets go of all but the outputs
// and the last event.
absl::Status Launches(Context& context, const Probe& probe) {
  std::vector<std::pair<Operand, Values>> outputs;
  Event last;
  {
    STRAKE_ASSIGN_OR_RETURN(const std::unique_ptr<Queue> queue,
                            context.device().CreateQueue());
    STRAKE_ASSIGN_OR_RETURN(const Probe own, Rebuild(context.device(), probe));
    STRAKE_ASSIGN_OR_RETURN(const std::vector<Trial> trials, own.NewTrials(8));
    for (const Trial& trial : trials) {
      STRAKE_ASSIGN_OR_RETURN(last, trial.Launch(*queue));
      outputs.emplace_back(trial.output(), trial.expected());
    }
  }
  STRAKE_RETURN_IF_ERROR(last.Wait());
  for (const auto& [output, expected] : outputs) {
    STRAKE_ASSIGN_OR_RETURN(const Values actual, output.Read());
    STRAKE_RETURN_IF_ERROR(
        WithContext(CompareOutput(probe.op(), actual, expected),
                    "one of several launches in flight"));
  }
  return absl::OkStatus();
}

absl::Status Kernels(Context& context, const Probe& probe) {
  STRAKE_ASSIGN_OR_RETURN(Probe twin, Rebuild(context.device(), probe));
  STRAKE_RETURN_IF_ERROR(WithContext(twin.RunOnce(), "a second load"));
  twin.kernel.reset();
  return WithContext(probe.RunOnce(), "after a second load had been unloaded");
}

// As the disk cache uses them: the instance that compiled has gone.
absl::Status Binaries(Context& context, const Probe& probe) {
  STRAKE_ASSIGN_OR_RETURN(auto other, context.OpenAnother());
  if (other == nullptr) return context.Skip(kOneInstance);
  const KernelSpec spec = {.op = probe.op()};
  STRAKE_ASSIGN_OR_RETURN(KernelBinary binary, other->Compile(spec));
  other.reset();
  if (!binary.cacheable) return context.Skip("its binaries are not cacheable");
  const auto kernel =
      context.device().LoadKernel(spec, std::move(binary.bytes));
  return WithContext(kernel.ok() ? Probe{*kernel}.RunOnce() : kernel.status(),
                     "a cacheable binary from another instance");
}

// Some of everything that a device makes, in use.
class Belongings {
 public:
  absl::Status Take(const Device& device, const std::optional<Probe>& probe) {
    STRAKE_ASSIGN_OR_RETURN(memory_,
                            Witness::Allocate(device.memory(), 999, 0));
    STRAKE_ASSIGN_OR_RETURN(queue_, device.CreateQueue());
    if (!probe) return absl::OkStatus();
    STRAKE_ASSIGN_OR_RETURN(const Probe own, Rebuild(device, *probe));
    STRAKE_ASSIGN_OR_RETURN(trial_, own.NewTrial(0));
    return trial_->Run(*queue_);
  }

  absl::Status Use() {
    STRAKE_RETURN_IF_ERROR(memory_.Verify("in a buffer from before"));
    STRAKE_RETURN_IF_ERROR(
        Witness::Allocate(memory_.buffer.space(), 999, 1).status());
    if (!trial_) return absl::OkStatus();
    STRAKE_RETURN_IF_ERROR(trial_->RefillInputs(++seed_));
    return trial_->Run(*queue_);
  }

 private:
  Witness memory_;
  std::unique_ptr<Queue> queue_;
  std::optional<Trial> trial_;
  int seed_ = 0;
};

absl::Status Instances(Context& context) {
  STRAKE_ASSIGN_OR_RETURN(const auto probe, Probe::Find(context));
  Belongings ours;
  STRAKE_RETURN_IF_ERROR(ours.Take(context.device(), probe));
  {
    STRAKE_ASSIGN_OR_RETURN(const auto other, context.OpenAnother());
    if (other == nullptr) return context.Skip(kOneInstance);
    context.Step("using two instances");
    Belongings theirs;
    STRAKE_RETURN_IF_ERROR(
        WithContext(theirs.Take(*other, probe), "a second instance"));
    STRAKE_RETURN_IF_ERROR(WithContext(ours.Use(), "beside a second instance"));
    context.Step("destroying one of two instances");
  }
  return WithContext(ours.Use(), "after a second instance had been destroyed");
}

absl::Status UseAfterClose(Context& context, Belongings& belongings) {
  {
    STRAKE_ASSIGN_OR_RETURN(const auto probe, Probe::Find(context));
    STRAKE_RETURN_IF_ERROR(belongings.Take(context.device(), probe));
  }
  context.Close();
  return WithContext(belongings.Use(), "after the backend had been dropped");
}

// What goes wrong here is mostly a crash: in destroy, in a thread that the
// plugin left running, or in a destructor that it left in one of the host's.
absl::Status Unload(Context& context) {
  auto belongings = std::make_unique<Belongings>();
  STRAKE_RETURN_IF_ERROR(UseAfterClose(context, *belongings));
  absl::Status used;
  std::latch has_used(1);
  std::latch may_exit(1);
  std::thread user([&] {
    used = belongings->Use();
    has_used.count_down();
    may_exit.wait();
  });
  has_used.wait();
  context.Step("destroying the backend and closing its library");
  belongings.reset();
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
  context.Step("ending a thread that used the library, which is now closed");
  may_exit.count_down();
  user.join();
  STRAKE_RETURN_IF_ERROR(used);

  STRAKE_RETURN_IF_ERROR(WithContext(context.Open(), "loading it again"));
  Belongings again;
  return WithContext(UseAfterClose(context, again), "loaded again");
}

}  // namespace

std::vector<Check> LifetimeChecks() {
  return {{"lifetimes/launches", WithProbe<Launches>},
          {"lifetimes/kernels", WithProbe<Kernels>},
          {"lifetimes/binaries", WithProbe<Binaries>},
          {"lifetimes/instances", Instances},
          {"lifetimes/unload", Unload}};
}

}  // namespace strake::conformance
