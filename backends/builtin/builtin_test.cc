#include "strake/backends/builtin/builtin.h"

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <iostream>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/backends/backend.h"
#include "strake/backends/op.h"
#include "strake/backends/sdk/check_conformance.h"
#include "strake/platform/dtype.h"
#include "strake/platform/testing/status.h"
#include "strake/tensor/copy.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/sim_memory.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace {

using ::absl::StatusCode;
using ::absl_testing::IsOkAndHolds;
using ::absl_testing::StatusIs;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using Values = std::vector<float>;

std::vector<float> ValuesOf(const Tensor& tensor) {
  Values values(tensor.layout().element_count());
  const Tensor plain = *Tensor::Create(
      *Buffer::WrapHost(std::as_writable_bytes(std::span(values))),
      *Layout::RowMajor(DType::kF32, tensor.dims()));
  STRAKE_EXPECT_OK(Copy(tensor, plain));
  return values;
}

void Store(const Values& values, const Tensor& tensor) {
  const Tensor plain =
      *Tensor::Create(*Buffer::WrapHost(std::as_bytes(std::span(values))),
                      *Layout::RowMajor(DType::kF32, tensor.dims()));
  STRAKE_EXPECT_OK(Copy(plain, tensor));
}

auto Trips(int64_t count) {
  return [count](int64_t trip, const Tensors&) { return trip < count; };
}

LoopTrip CarryOn(int64_t /*trip*/, const Tensors& carried) {
  return {.carried = carried};
}

TEST(BuiltinBackendTest, Conforms) {
  STRAKE_EXPECT_OK(sdk::CheckConformance(
      std::cout, [] { return std::make_shared<BuiltinBackend>(); },
      {"Reorder"}));
}

// Each test runs with its values in each kind of memory.
class BuiltinTest : public ::testing::TestWithParam<MemoryKind> {
 protected:
  Tensor Make(std::string_view layout, const Values& values) const {
    Tensor tensor = *Tensor::Allocate(space_, *Layout::Parse(layout));
    Store(values, tensor);
    return tensor;
  }

  Tensor Scalar(float value) const { return Make("f32[]", {value}); }

  Tensor Vector(const Values& values) const {
    Tensor tensor = *Tensor::Allocate(
        space_, *Layout::RowMajor(DType::kF32, {std::ssize(values)}));
    Store(values, tensor);
    return tensor;
  }

  const std::shared_ptr<MemorySpace> space_ =
      GetParam() == MemoryKind::kHost
          ? HostMemory()
          : SimMemory::Create({.kind = GetParam()}).value();
  const BuiltinBackend builtin_;
};

TEST_P(BuiltinTest, PermuteCrossesLayoutsTypesAndSpaces) {
  const Tensor from = Make("f32[1x3x2x1] acdb", {1, 2, 3, 4, 5, 6});
  const Tensor to =
      *Tensor::Allocate(*SimMemory::Create({.kind = MemoryKind::kDevice}),
                        *Layout::Parse("f16[1x3x2x1] aBcd16b"));
  STRAKE_ASSERT_OK(builtin_.Permute(from, to));
  EXPECT_THAT(ValuesOf(to), ElementsAre(1, 2, 3, 4, 5, 6));
}

TEST_P(BuiltinTest, PermuteIsAlsoAKernel) {
  const Device& device = *builtin_.devices()[0];
  const Tensor from = Make("f32[2x2]", {1, 2, 3, 4});
  const Tensor to = Make("s8[2x2] ba", {0, 0, 0, 0});
  STRAKE_ASSERT_OK_AND_ASSIGN(
      const auto kernel,
      device.BuildKernel(
          {.op = BoundOp{Op("Permute"), {from.layout()}, {to.layout()}}}));
  STRAKE_ASSERT_OK((*device.CreateQueue())
                       ->Run(kernel, {Argument::In(from), Argument::Out(to)}));
  EXPECT_THAT(ValuesOf(to), ElementsAre(1, 2, 3, 4));

  EXPECT_THAT(
      device.ChooseLayouts({Op("Permute"), {from.layout()}, {Layout()}}),
      StatusIs(StatusCode::kInvalidArgument, HasSubstr("same dims")));
  EXPECT_THAT(device.ChooseLayouts(*BindOp(Op("Relu"), {from.layout()})),
              StatusIs(StatusCode::kUnimplemented, HasSubstr("Relu")));
}

TEST_P(BuiltinTest, IfCallsOneBranch) {
  Values calls;
  const auto branch = [&](float value) {
    return [&, value] {
      calls.push_back(value);
      return Tensors{Scalar(value)};
    };
  };
  for (const float holds : {1.0F, 0.0F}) {
    STRAKE_ASSERT_OK_AND_ASSIGN(
        const Tensors result,
        builtin_.If(Make("bool[1x1]", {holds}), branch(1), branch(0)));
    EXPECT_THAT(ValuesOf(result.at(0)), ElementsAre(holds));
  }
  for (const Tensor& bad : {Scalar(1), Make("bool[2]", {1, 1}), Tensor()}) {
    EXPECT_THAT(
        builtin_.If(bad, branch(1), branch(0)),
        StatusIs(StatusCode::kInvalidArgument, HasSubstr("expected one bool")));
  }
  EXPECT_THAT(calls, ElementsAre(1, 0));
}

TEST_P(BuiltinTest, AConditionMayBeAView) {
  const Tensor flags = Make("bool[3]", {0, 1, 0});
  EXPECT_THAT(BuiltinBackend::IsTrue(*flags.Slice(0, 1, 2)),
              IsOkAndHolds(true));
  EXPECT_THAT(BuiltinBackend::IsTrue(*flags.Slice(0, 2, 3)),
              IsOkAndHolds(false));
}

TEST_P(BuiltinTest, EmitsEachValueBeforeItsBufferIsReused) {
  const Tensor zero = Scalar(0);
  const Tensor next = Scalar(-1);
  STRAKE_ASSERT_OK_AND_ASSIGN(
      const LoopResult result,
      builtin_.While({zero}, Trips(3), [&](int64_t, const Tensors& x) {
        Store({ValuesOf(x[0])[0] + 1}, next);
        return LoopTrip{.carried = {next}, .emitted = x};
      }));
  EXPECT_EQ(result.trips, 3);
  EXPECT_THAT(result.emitted.at(0).dims(), ElementsAre(3));
  EXPECT_THAT(ValuesOf(result.emitted[0]), ElementsAre(0, 1, 2));
  EXPECT_THAT(ValuesOf(result.carried.at(0)), ElementsAre(3));
  EXPECT_EQ(result.carried[0].buffer().space(), space_);
  EXPECT_THAT(ValuesOf(zero), ElementsAre(0));
}

TEST_P(BuiltinTest, ABodyMaySwapItsValues) {
  for (const bool copy : {true, false}) {
    STRAKE_ASSERT_OK_AND_ASSIGN(
        const LoopResult result,
        builtin_.While({Scalar(1), Scalar(2)}, Trips(3),
                       [](int64_t, const Tensors& pair) {
                         return LoopTrip{.carried = {pair[1], pair[0]}};
                       },
                       {.copy_carried = copy}));
    EXPECT_THAT(ValuesOf(result.carried.at(0)), ElementsAre(2));
    EXPECT_THAT(ValuesOf(result.carried.at(1)), ElementsAre(1));
  }
}

TEST_P(BuiltinTest, ACarriedValueMayGrow) {
  STRAKE_ASSERT_OK_AND_ASSIGN(
      const LoopResult result,
      builtin_.While({Vector({1})}, Trips(3), [&](int64_t, const Tensors& x) {
        Values values = ValuesOf(x[0]);
        values.push_back(1);
        return LoopTrip{.carried = {Vector(values)}};
      }));
  EXPECT_THAT(ValuesOf(result.carried.at(0)), ElementsAre(1, 1, 1, 1));
}

TEST_P(BuiltinTest, CarriesAndEmitsViewsEmptyAndFourBitValues) {
  const Tensors values = {*Vector({1, 2}).Reverse(0), *Scalar(7).Broadcast({2}),
                          Vector({}), Make("s4[3]", {-1, 2, 3})};
  STRAKE_ASSERT_OK_AND_ASSIGN(
      const LoopResult result,
      builtin_.While(values, Trips(2), [](int64_t, const Tensors& x) {
        return LoopTrip{.carried = x, .emitted = x};
      }));
  EXPECT_THAT(ValuesOf(result.emitted.at(0)), ElementsAre(2, 1, 2, 1));
  EXPECT_THAT(ValuesOf(result.emitted.at(1)), ElementsAre(7, 7, 7, 7));
  EXPECT_THAT(result.emitted.at(2).dims(), ElementsAre(2, 0));
  EXPECT_THAT(ValuesOf(result.emitted.at(3)), ElementsAre(-1, 2, 3, -1, 2, 3));
}

TEST_P(BuiltinTest, NoTripsGiveTheInitialValuesAndEmptyStacks) {
  const Tensor initial = Scalar(5);
  LoopOptions options;
  options.emitted_types = {TensorType{DType::kU8, {4}}};
  STRAKE_ASSERT_OK_AND_ASSIGN(
      const LoopResult result,
      builtin_.While({initial}, Trips(0), CarryOn, options));
  EXPECT_TRUE(
      result.carried.at(0).buffer().SharesAllocationWith(initial.buffer()));
  EXPECT_EQ(result.emitted.at(0).layout(), *Layout::Parse("u8[0x4]"));
  EXPECT_THAT(builtin_.While({initial}, Trips(0), CarryOn)->emitted, IsEmpty());
}

TEST_P(BuiltinTest, LoopsNest) {
  const auto add_one = [&](int64_t, const Tensors& x) {
    return LoopTrip{.carried = {Scalar(ValuesOf(x[0])[0] + 1)}};
  };
  const auto add_four = [&](int64_t, const Tensors& x) {
    return LoopTrip{.carried = builtin_.While(x, Trips(4), add_one)->carried};
  };
  STRAKE_ASSERT_OK_AND_ASSIGN(const LoopResult result,
                              builtin_.While({Scalar(0)}, Trips(3), add_four));
  EXPECT_THAT(ValuesOf(result.carried.at(0)), ElementsAre(12));
}

TEST_P(BuiltinTest, ALoopOfFixedShapesAllocatesTwice) {
  int allocations = 0;
  LoopOptions options;
  options.allocate = [&](const std::shared_ptr<MemorySpace>& space,
                         const Layout& layout) {
    ++allocations;
    return Tensor::Allocate(space, layout);
  };
  STRAKE_ASSERT_OK(builtin_.While({Scalar(0)}, Trips(50), CarryOn, options));
  EXPECT_EQ(allocations, 2);
}

TEST_P(BuiltinTest, AValueInASpaceThatCannotAllocateIsKeptOnTheHost) {
  LoopOptions options;
  options.allocate = [&](const std::shared_ptr<MemorySpace>& space,
                         const Layout& layout) -> absl::StatusOr<Tensor> {
    if (space == space_) return absl::UnimplementedError("imports only");
    return Tensor::Allocate(space, layout);
  };
  STRAKE_ASSERT_OK_AND_ASSIGN(
      const LoopResult result,
      builtin_.While({Scalar(4)}, Trips(3), CarryOn, options));
  EXPECT_THAT(ValuesOf(result.carried.at(0)), ElementsAre(4));
}

TEST_P(BuiltinTest, TheTripLimitStopsARunawayLoop) {
  STRAKE_EXPECT_OK(builtin_.While({}, Trips(10), CarryOn, {.trip_limit = 10}));
  EXPECT_THAT(builtin_.While({}, Trips(11), CarryOn, {.trip_limit = 10}),
              StatusIs(StatusCode::kResourceExhausted, HasSubstr("10 trips")));
}

TEST_P(BuiltinTest, ALoopThatIsKnownToPassTheLimitNeverBegins) {
  int trips = 0;
  const auto run = [&](int64_t count) {
    const auto body = [&](int64_t, const Tensors&) {
      ++trips;
      return LoopTrip();
    };
    return builtin_.While({}, Trips(count), body,
                          {.trip_limit = 10, .certain_trips = count});
  };
  EXPECT_THAT(run(11), StatusIs(StatusCode::kResourceExhausted,
                                HasSubstr("limit of 10 trips")));
  EXPECT_EQ(trips, 0);
  STRAKE_EXPECT_OK(run(10));
  EXPECT_EQ(trips, 10);
}

TEST_P(BuiltinTest, CancellationStopsALoopBeforeItsNextTrip) {
  std::atomic<bool> cancelled = false;
  const auto body = [&](int64_t trip, const Tensors&) {
    cancelled = trip == 4;
    return LoopTrip();
  };
  EXPECT_THAT(builtin_.While({}, Trips(100), body, {.cancelled = &cancelled}),
              StatusIs(StatusCode::kCancelled, HasSubstr("trip 5")));
}

TEST_P(BuiltinTest, AFailureNamesItsTrip) {
  const auto fail = [](int64_t trip,
                       const Tensors&) -> absl::StatusOr<LoopTrip> {
    if (trip == 2) return absl::DataLossError("lost");
    return LoopTrip();
  };
  EXPECT_THAT(builtin_.While({}, Trips(9), fail),
              StatusIs(StatusCode::kDataLoss, "While, trip 2: lost"));
  EXPECT_THAT(builtin_.While({Scalar(0)}, Trips(9), fail),
              StatusIs(StatusCode::kInvalidArgument,
                       HasSubstr("carries 0 values, expected 1")));
  EXPECT_THAT(builtin_.While({Tensor()}, Trips(9), CarryOn),
              StatusIs(StatusCode::kInvalidArgument, HasSubstr("no buffer")));

  const auto grow = [&](int64_t trip, const Tensors&) {
    return LoopTrip{.emitted = {Vector(Values(trip + 1))}};
  };
  EXPECT_THAT(builtin_.While({}, Trips(9), grow),
              StatusIs(StatusCode::kInvalidArgument,
                       HasSubstr("emits (f32[2]), expected (f32[1])")));
}

INSTANTIATE_TEST_SUITE_P(EachKind, BuiltinTest,
                         ::testing::Values(MemoryKind::kHost,
                                           MemoryKind::kShared,
                                           MemoryKind::kDevice));

}  // namespace
}  // namespace strake
