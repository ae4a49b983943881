// A queue's copies and fills. Each moves a window of one buffer to a window of
// another, and all the bytes of both are then compared with what a CopyPlan
// leaves on the host. On a device with no engine they test the emulation.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/backends/backend.h"
#include "strake/backends/conformance/check.h"
#include "strake/backends/conformance/checks.h"
#include "strake/backends/conformance/probe.h"
#include "strake/backends/conformance/trial.h"
#include "strake/backends/conformance/witness.h"
#include "strake/platform/dtype.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake::conformance {
namespace {

using Space = std::shared_ptr<MemorySpace>;

constexpr int kBacklog = 32;

// Where a window starts in its buffer: for any engine, and for few.
constexpr int64_t kAligned = 256;
constexpr int64_t kAwkward = 12;

Layout Named(const char* text) { return *Layout::Parse(text); }

// Each is tried in both directions, where the second may be written.
std::vector<std::pair<Layout, Layout>> LayoutPairs() {
  const auto window = [](DType dtype, const DimVector& dims,
                         const DimVector& strides) {
    return std::pair(*Layout::RowMajor(dtype, dims),
                     *Layout::Strided(dtype, dims, strides));
  };
  return {
      {Named("u8[4096]"), Named("u8[4096]")},
      {Named("u8[70001]"), Named("u8[70001]")},  // Past a 16-bit run.
      window(DType::kF32, {6, 32}, {128, 1}),
      window(DType::kU8, {5, 67}, {101, 1}),
      window(DType::kF16, {3, 5, 64}, {1024, 128, 1}),
      window(DType::kF16, {5, 3, 64}, {128, 1024, 1}),
      window(DType::kU8, {2, 3, 2, 5, 64}, {16384, 4096, 1024, 128, 1}),
      window(DType::kU8, {66000, 4}, {8, 1}),  // Past a 16-bit count.
      window(DType::kF32, {7, 16}, {-32, 1}),
      window(DType::kF32, {7, 16}, {0, 1}),
      {Named("f32[2x5x4x6]"), Named("f32[2x5x4x6] acdb")},
      {Named("f16[1x37x3x5] acdb"), Named("f16[1x37x3x5] aBcd32b")},
      {Named("s32[19x33]"), Named("s16[19x33] BA16a16b")},
      {Named("u4[3x131]"), Named("u4[3x131]")},
  };
}

// A tensor inside a larger buffer, with the bytes that this should hold.
struct Window {
  static absl::StatusOr<Window> Allocate(Space space, const Layout& layout,
                                         int64_t front_bytes, uint64_t seed) {
    STRAKE_ASSIGN_OR_RETURN(
        Witness witness,
        Witness::Allocate(std::move(space),
                          front_bytes + layout.byte_size() + 64, seed));
    STRAKE_ASSIGN_OR_RETURN(
        Tensor tensor,
        Tensor::Create(
            witness.buffer, layout,
            front_bytes - layout.min_offset() * BitWidth(layout.dtype()) / 8));
    return Window{std::move(witness), std::move(tensor)};
  }

  std::span<std::byte> expected() {
    return std::span(witness.expected).subspan(tensor.byte_range().offset);
  }

  absl::Status Expect(const Layout& layout, std::span<const std::byte> bytes) {
    STRAKE_ASSIGN_OR_RETURN(const CopyPlan plan,
                            CopyPlan::Create(layout, tensor.layout()));
    return plan.Run(bytes, expected());
  }

  Witness witness;
  Tensor tensor;
};

absl::StatusOr<Event> StartCopy(Queue& queue, Window& from, Window& to) {
  STRAKE_RETURN_IF_ERROR(to.Expect(from.tensor.layout(), from.expected()));
  return queue.StartCopy(from.tensor, to.tensor);
}

absl::Status Await(const absl::StatusOr<Event>& event) {
  return event.ok() ? event->Wait() : event.status();
}

absl::Status Passed(Context& context) {
  return context.Pass(context.device().info().asynchronous_copies
                          ? ""
                          : "done before the call returns");
}

// Calls `attempt` with each source, destination and start.
template <typename Attempt>
absl::Status ForEachCase(Context& context, Attempt attempt) {
  for (const auto& [first, second] : LayoutPairs()) {
    for (const auto& [from, to] :
         {std::pair(first, second), std::pair(second, first)}) {
      if (to.OverlapsItself()) continue;
      for (const int64_t front : {kAligned, kAwkward}) {
        const std::string step =
            absl::StrCat(from, " to ", to, " at byte offset ", front);
        context.Step(step);
        STRAKE_RETURN_IF_ERROR(WithContext(attempt(from, to, front), step));
      }
      if (first == second) break;
    }
  }
  return Passed(context);
}

absl::Status CopyCases(Context& context, const Space& source_space,
                       const Space& target_space) {
  STRAKE_ASSIGN_OR_RETURN(const std::unique_ptr<Queue> queue,
                          context.device().CreateQueue());
  return ForEachCase(
      context, [&](const Layout& from, const Layout& to, int64_t front) {
        STRAKE_ASSIGN_OR_RETURN(
            Window source, Window::Allocate(source_space, from, 2 * front, 1));
        STRAKE_ASSIGN_OR_RETURN(Window target,
                                Window::Allocate(target_space, to, front, 2));
        STRAKE_RETURN_IF_ERROR(Await(StartCopy(*queue, source, target)));
        STRAKE_RETURN_IF_ERROR(target.witness.Verify("in the destination"));
        return source.witness.Verify("in the source");
      });
}

absl::Status Upload(Context& context) {
  return CopyCases(context, HostMemory(), context.memory());
}

absl::Status Download(Context& context) {
  return CopyCases(context, context.memory(), HostMemory());
}

absl::Status OnDevice(Context& context) {
  STRAKE_RETURN_IF_ERROR(
      CopyCases(context, context.memory(), context.memory()));
  // Within one buffer, and with other pitches on each side.
  STRAKE_ASSIGN_OR_RETURN(const std::unique_ptr<Queue> queue,
                          context.device().CreateQueue());
  STRAKE_ASSIGN_OR_RETURN(
      Window from,
      Window::Allocate(context.memory(),
                       *Layout::Strided(DType::kU8, {4, 64}, {128, 1}), 1024,
                       1));
  Window to = from;
  STRAKE_ASSIGN_OR_RETURN(
      to.tensor,
      Tensor::Create(to.witness.buffer,
                     *Layout::Strided(DType::kU8, {4, 64}, {192, 1})));
  STRAKE_RETURN_IF_ERROR(Await(StartCopy(*queue, from, to)));
  return to.witness.Verify("after a copy within one buffer");
}

absl::Status Fill(Context& context) {
  STRAKE_ASSIGN_OR_RETURN(const std::unique_ptr<Queue> queue,
                          context.device().CreateQueue());
  return ForEachCase(
      context, [&](const Layout& /*from*/, const Layout& to, int64_t front) {
        STRAKE_ASSIGN_OR_RETURN(
            Window target, Window::Allocate(context.memory(), to, front, 1));
        STRAKE_ASSIGN_OR_RETURN(
            const Layout repeated,
            Layout::Strided(DType::kU8, to.dims(), DimVector(to.rank(), 0)));
        for (const uint8_t value : {0, 7}) {
          const std::byte one{value};
          STRAKE_RETURN_IF_ERROR(target.Expect(repeated, {&one, 1}));
          STRAKE_RETURN_IF_ERROR(Await(queue->StartFill(target.tensor, value)));
          STRAKE_RETURN_IF_ERROR(target.witness.Verify(
              absl::StrCat("after a fill with ", int{value})));
        }
        return absl::OkStatus();
      });
}

// A backlog of launches writes an output that is then read and cleared.
absl::Status Order(Context& context, const Probe& probe) {
  STRAKE_ASSIGN_OR_RETURN(const Trial trial, probe.NewTrial(0));
  STRAKE_ASSIGN_OR_RETURN(const Tensor output,
                          trial.output().tensor().AsBytes());
  STRAKE_ASSIGN_OR_RETURN(const Tensor seen,
                          Tensor::Allocate(HostMemory(), output.layout()));
  STRAKE_ASSIGN_OR_RETURN(const std::unique_ptr<Queue> queue,
                          context.device().CreateQueue());
  for (int i = 0; i < kBacklog; ++i) {
    STRAKE_RETURN_IF_ERROR(trial.Launch(*queue).status());
  }
  STRAKE_RETURN_IF_ERROR(queue->StartCopy(output, seen).status());
  STRAKE_RETURN_IF_ERROR(Await(queue->StartFill(output)));
  Bytes cleared(output.byte_range().size);
  STRAKE_RETURN_IF_ERROR(
      output.buffer().Download(cleared, output.byte_range().offset));
  STRAKE_RETURN_IF_ERROR(ExpectBytes(cleared, Bytes(cleared.size()),
                                     "a fill did not come after the launches"));

  for (int i = 0; i < kBacklog; ++i) {
    STRAKE_RETURN_IF_ERROR(queue->StartFill(output).status());
  }
  STRAKE_RETURN_IF_ERROR(Await(trial.Launch(*queue)));
  Witness result = {seen.buffer(), Bytes(cleared.size())};
  STRAKE_RETURN_IF_ERROR(
      output.buffer().Download(result.expected, output.byte_range().offset));
  STRAKE_RETURN_IF_ERROR(
      result.Verify("a download and a launch did not keep their turns"));
  return Passed(context);
}

absl::Status Pinned(Context& context) {
  const Space pinned = context.device().pinned_memory();
  std::vector<Witness> live;
  for (const int64_t alignment : {64, 64, 256, 4096}) {
    STRAKE_ASSIGN_OR_RETURN(
        live.emplace_back(),
        Witness::Allocate(pinned, 5000, live.size(), {.alignment = alignment}));
  }
  for (const Witness& witness : live) {
    STRAKE_RETURN_IF_ERROR(witness.Verify("with several pinned buffers live"));
  }
  STRAKE_RETURN_IF_ERROR(CopyCases(context, pinned, context.memory()));
  return CopyCases(context, context.memory(), pinned);
}

// The peer fills its buffer last of a backlog, and this device then reads that.
absl::Status WithPeer(Context& context, const Device& peer) {
  const Layout layout = Named("u8[65536]");
  STRAKE_ASSIGN_OR_RETURN(Window early,
                          Window::Allocate(HostMemory(), layout, 0, 1));
  STRAKE_ASSIGN_OR_RETURN(Window late,
                          Window::Allocate(HostMemory(), layout, 0, 2));
  STRAKE_ASSIGN_OR_RETURN(Window theirs,
                          Window::Allocate(peer.memory(), layout, 0, 3));
  STRAKE_ASSIGN_OR_RETURN(Window ours,
                          Window::Allocate(context.memory(), layout, 0, 4));
  STRAKE_ASSIGN_OR_RETURN(const std::unique_ptr<Queue> their_queue,
                          peer.CreateQueue());
  STRAKE_ASSIGN_OR_RETURN(const std::unique_ptr<Queue> queue,
                          context.device().CreateQueue());
  for (int i = 0; i < kBacklog; ++i) {
    STRAKE_RETURN_IF_ERROR(StartCopy(*their_queue, early, theirs).status());
  }
  STRAKE_ASSIGN_OR_RETURN(const Event written,
                          StartCopy(*their_queue, late, theirs));
  STRAKE_RETURN_IF_ERROR(queue->OrderAfter(written));
  STRAKE_RETURN_IF_ERROR(Await(StartCopy(*queue, theirs, ours)));
  STRAKE_RETURN_IF_ERROR(
      ours.witness.Verify("after a copy that was to wait for the peer"));
  STRAKE_RETURN_IF_ERROR(CopyCases(context, peer.memory(), context.memory()));
  return CopyCases(context, context.memory(), peer.memory());
}

// One neighbour each, so that the time grows only with the number of devices.
absl::Status Peers(Context& context) {
  const auto& devices = context.devices();
  if (devices.size() == 1) return context.Skip("there is only one device");
  const auto own = std::ranges::find(
      devices, &context.device(),
      [](const auto& each) -> const Device* { return each.get(); });
  const size_t next = (own - devices.begin() + 1) % devices.size();
  return WithContext(WithPeer(context, *devices[next]),
                     absl::StrCat("with device ", next));
}

template <absl::Status (*kCheck)(Context&)>
absl::Status IfInvolved(Context& context) {
  if (context.memory()->kind() == MemoryKind::kHost &&
      !context.device().info().asynchronous) {
    return context.Skip("with host memory and no queues, the host does it all");
  }
  return kCheck(context);
}

}  // namespace

std::vector<Check> TransferChecks() {
  return {{"transfers/upload", IfInvolved<Upload>},
          {"transfers/download", IfInvolved<Download>},
          {"transfers/copy", IfInvolved<OnDevice>},
          {"transfers/fill", IfInvolved<Fill>},
          {"transfers/order", IfInvolved<WithProbe<Order>>},
          {"transfers/pinned", IfInvolved<Pinned>},
          {"transfers/peers", IfInvolved<Peers>}};
}

}  // namespace strake::conformance
