// Uses the starter plugin as a runtime would.

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/backends/backend.h"
#include "strake/backends/conformance.h"
#include "strake/backends/loader.h"
#include "strake/backends/op.h"
#include "strake/backends/plugin_abi.h"
#include "strake/backends/sdk/check_conformance.h"
#include "strake/platform/dtype.h"
#include "strake/platform/testing/status.h"
#include "strake/runtime/kernel_provider.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace {

using ::absl_testing::StatusIs;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class StarterTest : public testing::Test {
 protected:
  void SetUp() override {
    BackendLoader loader({.search_path = {"examples/plugin"}});
    STRAKE_ASSERT_OK_AND_ASSIGN(const auto backend, loader.Load("starter"));
    device = backend->devices()[0];
    queue = *device->CreateQueue();
  }

  Tensor Upload(const std::vector<float>& values) const {
    const Tensor tensor = *Tensor::Allocate(device->memory(), layout);
    STRAKE_EXPECT_OK(tensor.buffer().Upload(std::as_bytes(std::span(values))));
    return tensor;
  }

  static std::vector<float> Download(const Tensor& tensor) {
    std::vector<float> values(tensor.layout().element_count());
    STRAKE_EXPECT_OK(
        tensor.buffer().Download(std::as_writable_bytes(std::span(values))));
    return values;
  }

  const Layout layout = *Layout::RowMajor(DType::kF32, {3});
  std::shared_ptr<Device> device;
  std::unique_ptr<Queue> queue;
};

TEST_F(StarterTest, RunsAnOperator) {
  const Tensor x = Upload({-1, 2, -3});

  BoundOp relu = *device->ChooseLayouts(*BindOp(Op("Relu"), {layout}));
  std::shared_ptr<const Kernel> kernel = *device->BuildKernel({.op = relu});
  Tensor y = *Tensor::Allocate(device->memory(), relu.outputs[0]);
  Event done = *queue->Launch(kernel, {Argument::In(x), Argument::Out(y)});
  absl::Status result = done.Wait();

  STRAKE_EXPECT_OK(result);
  EXPECT_THAT(Download(y), ElementsAre(0, 2, 0));
}

TEST_F(StarterTest, AddsInPlaceWithAKernelFromAProvider) {
  const Tensor x = Upload({1, 2, 3});
  const Tensor y = Upload({10, 20, 30});
  const BoundOp add = *BindOp(Op("Add"), {layout, layout});

  KernelProvider provider(device, /*cache=*/nullptr);
  std::shared_ptr<const Kernel> kernel = *provider.Get({.op = add});

  STRAKE_EXPECT_OK(
      queue->Run(kernel, {Argument::In(x), Argument::In(y), Argument::Out(y)}));
  EXPECT_THAT(Download(y), ElementsAre(11, 22, 33));
}

TEST_F(StarterTest, RunsAReadyMadeKernelWithAScalar) {
  const Tensor x = Upload({1, 2, 3});
  const auto bytes = std::as_bytes(std::span(std::string_view("scale")));
  const std::vector<std::byte> binary(bytes.begin(), bytes.end());

  auto scale = *device->LoadKernel({.name = "scale"}, binary);
  absl::Status result =
      queue->Run(scale, {Argument::InOut(x), Argument::Scalar(2.5f)});

  STRAKE_EXPECT_OK(result);
  EXPECT_THAT(Download(x), ElementsAre(2.5, 5, 7.5));
  EXPECT_THAT(queue->Run(scale, {Argument::InOut(x), Argument::Scalar(2.5)}),
              StatusIs(absl::StatusCode::kInvalidArgument, HasSubstr("f32")));
}

TEST_F(StarterTest, CanBeLinkedIntoTheProgramInstead) {
  BackendLoader loader;
  STRAKE_ASSERT_OK(loader.LoadLinked(strake_plugin_entry));
  STRAKE_EXPECT_OK(loader.Get("starter"));
}

TEST_F(StarterTest, SaysWhyItRefusesAnOperator) {
  const Layout one = *Layout::RowMajor(DType::kF32, {1});
  EXPECT_THAT(device->ChooseLayouts(*BindOp(Op("Add"), {layout, one})),
              StatusIs(absl::StatusCode::kUnimplemented,
                       "starter does not run Add: it does not broadcast"));
}

TEST(StarterConformanceTest, PassesTheSuite) {
  const auto scale = std::as_bytes(std::span(std::string_view("scale")));
  STRAKE_EXPECT_OK(sdk::CheckConformance(
      std::cout, "examples/plugin/libstrake_starter.so", {"Add", "Relu"}, {},
      {.kernel = ConformanceKernel{.binary = {scale.begin(), scale.end()}}}));
}

}  // namespace
}  // namespace strake
