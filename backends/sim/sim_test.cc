// What is particular to this backend. Its arithmetic is tested in
// //backends/host, and by the conformance suite.

#include <iostream>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/backends/backend.h"
#include "strake/backends/loader.h"
#include "strake/backends/op.h"
#include "strake/backends/sdk/check_conformance.h"
#include "strake/platform/dtype.h"
#include "strake/platform/platform_info.h"
#include "strake/platform/testing/status.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace {

using ::absl::StatusCode;
using ::absl_testing::StatusIs;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Settings = std::map<std::string, std::string>;

constexpr const char* kPlugin = "backends/sim/libstrake_sim.so";

// No two sizes of a block are alike, so a mix-up shows.
constexpr const char* kOddChip = R"(
[SoCInfo]
memory_size=1073741824
[DtypeMKN]
Default=2,4,8
DT_INT8=3,6,9
[AICoreintrinsicDtypeMap]
0=Intrinsic_mmad|f16f16f16,f32f32f32,s32s8s8
)";

Layout Parse(std::string_view text) { return Layout::Parse(text).value(); }

BackendOptions Options(const std::string& sections, const Settings& settings) {
  return {.platform =
              PlatformInfo::Parse("[version]\nSoC_version=Test\n" + sections)
                  .value(),
          .settings = settings};
}

std::shared_ptr<Device> Open(const std::string& sections = "",
                             const Settings& settings = {}) {
  return BackendLoader()
      .LoadFile(kPlugin, Options(sections, settings))
      .value()
      ->devices()[0];
}

BoundOp Bind(const Op& op, const std::vector<std::string_view>& inputs) {
  std::vector<Layout> layouts;
  layouts.reserve(inputs.size());
  for (const std::string_view input : inputs) layouts.push_back(Parse(input));
  return BindOp(op, layouts).value();
}

// The layouts of all the operands.
std::vector<Layout> Choose(const Device& device, const BoundOp& op) {
  BoundOp chosen = device.ChooseLayouts(op).value();
  chosen.inputs.push_back(chosen.outputs[0]);
  return chosen.inputs;
}

BoundOp MatMul() { return Bind(Op("MatMul"), {"f32[17x18]", "f32[18x19]"}); }

TEST(SimTest, Conforms) {
  const std::vector<std::string> operators = {
      "Add", "Conv", "MatMul", "MaxPool", "Mul", "Relu", "Reorder"};
  STRAKE_EXPECT_OK(sdk::CheckConformance(std::cout, kPlugin, operators));
  STRAKE_EXPECT_OK(sdk::CheckConformance(
      std::cout, kPlugin, operators,
      Options(kOddChip, {{"devices", "2"}, {"memory", "transfer"}})));
}

TEST(SimTest, IsAnAsynchronousDeviceThatSaysWhatItModels) {
  const std::shared_ptr<Device> device = Open();
  EXPECT_EQ(device->info().name, "Simulated Test");
  EXPECT_THAT(device->info().driver, HasSubstr("behaviour, not of timing"));
  EXPECT_TRUE(device->info().asynchronous);
  EXPECT_EQ(device->memory()->kind(), MemoryKind::kShared);
}

TEST(SimTest, TheDescriptionGivesTheBlocks) {
  const std::shared_ptr<Device> device = Open(kOddChip);
  EXPECT_THAT(
      Choose(*device, MatMul()),
      ElementsAre(Parse("f32[17x18] BA2a4b"), Parse("f32[18x19] BA4a8b"),
                  Parse("f32[17x19] BA2a8b")));
  EXPECT_THAT(
      Choose(*device,
             Bind(Op("Conv"), {"f32[1x5x7x7]", "f32[9x5x3x3]", "f32[9]"})),
      ElementsAre(Parse("f32[1x5x7x7] aBcd4b"), Parse("f32[9x5x3x3] BcdA8a4b"),
                  Parse("f32[9] A8a"), Parse("f32[1x9x5x5] aBcd4b")));
  EXPECT_THAT(Choose(*device, Bind(Op("Relu"), {"s8[1x3x5x5] nhwc"})),
              Each(Parse("s8[1x3x5x5] aBcd6b")));
  EXPECT_THAT(Choose(*Open("[Host]\nvector_bytes=32"),
                     Bind(Op("Relu"), {"f32[1x3x5x5] nhwc"})),
              Each(Parse("f32[1x3x5x5] aBcd8b")));
}

TEST(SimTest, MultipliesInTheFloatsThatIntrinsicTakesReports) {
  for (const std::string line :
       {"mmad|f32f32f32", "INTRINSIC_MMAD|F32F32F32", "mmad|float32",
        "mmad|f32f16f16", "mmad|f32f32f32\n1=Intrinsic_mmad|f16f16f16"}) {
    const std::string section = "[AICoreintrinsicDtypeMap]\n0=" + line;
    const DType chosen = Choose(*Open(section), MatMul())[0].dtype();
    for (const DType dtype : {DType::kF16, DType::kF32}) {
      EXPECT_EQ(Options(section, {})
                    .platform->IntrinsicTakes(CoreType::kAiCore, "mmad", dtype),
                dtype == chosen)
          << line;
    }
  }
}

TEST(SimTest, IsTheChipOfAnotherMaker) {
  STRAKE_ASSERT_OK_AND_ASSIGN(
      const PlatformInfo chip,
      PlatformInfo::Load("examples/platform/Heron1.ini"));
  STRAKE_ASSERT_OK_AND_ASSIGN(
      const auto sim, BackendLoader().LoadFile(kPlugin, {.platform = chip}));
  const Device& device = *sim->devices()[0];
  EXPECT_EQ(device.info().memory_bytes, 512 << 20);
  EXPECT_EQ(Choose(device, MatMul())[0], Parse("f32[17x18] BA8a8b"));
}

TEST(SimTest, OptionsFillInOnlyWhatIsUnstated) {
  const Settings settings = {{"matrix_block", "5, 6, 7"},
                             {"matrix_types", "bf16, f32"},
                             {"memory_size", "4096"}};
  EXPECT_EQ(Choose(*Open(), MatMul())[0], Parse("f16[17x18] BA16a16b"));
  EXPECT_EQ(Choose(*Open("", settings), MatMul())[0],
            Parse("f32[17x18] BA5a6b"));
  EXPECT_EQ(Choose(*Open(kOddChip, settings), MatMul())[0],
            Parse("f32[17x18] BA2a4b"));
  EXPECT_EQ(Open()->info().memory_bytes, 4LL << 30);
  EXPECT_EQ(Open("", settings)->info().memory_bytes, 4096);
  EXPECT_EQ(Open(kOddChip, settings)->info().memory_bytes, 1 << 30);
}

TEST(SimTest, MemoryRunsOutAtItsSize) {
  const std::shared_ptr<Device> device = Open("", {{"memory_size", "4096"}});
  STRAKE_ASSERT_OK_AND_ASSIGN(Buffer all,
                              Buffer::Allocate(device->memory(), 4096));
  EXPECT_THAT(Buffer::Allocate(device->memory(), 1),
              StatusIs(StatusCode::kResourceExhausted));
  all = Buffer();
  STRAKE_EXPECT_OK(Buffer::Allocate(device->memory(), 1));
}

TEST(SimTest, RefusesWhatTheChipLacks) {
  const auto refused = [](const std::string& reason) {
    return StatusIs(StatusCode::kUnimplemented, HasSubstr(reason));
  };
  const std::shared_ptr<Device> device = Open();
  EXPECT_THAT(device->ChooseLayouts(Bind(Op("Softmax"), {"f32[4]"})),
              refused("Softmax is none of"));
  EXPECT_THAT(
      device->ChooseLayouts(Bind(Op("Conv"), {"f16[1x1x4]", "f16[1x1x3]"})),
      refused("1 spatial axes, expected 2"));
  EXPECT_THAT(device->ChooseLayouts(Bind(Op("MatMul"), {"f64[4]", "f64[4]"})),
              refused("MatMul is on f64, and Test takes f16"));
  EXPECT_THAT(Open("[AICoreintrinsicDtypeMap]\n0=Intrinsic_mmad|s32s8s8")
                  ->ChooseLayouts(MatMul()),
              refused("takes no type"));
  EXPECT_THAT(device->BuildKernel({.op = Bind(Op("Relu"), {"f32[1x3x5x5]"})}),
              refused("aBcd16b"));
}

TEST(SimTest, ABinaryFitsOnlyTheKernelThatItWasCompiledFor) {
  const std::shared_ptr<Device> device = Open();
  const KernelSpec small = {
      .op = *device->ChooseLayouts(Bind(Op("Relu"), {"f32[3]"}))};
  const KernelSpec large = {
      .op = *device->ChooseLayouts(Bind(Op("Relu"), {"f32[4]"}))};
  STRAKE_ASSERT_OK_AND_ASSIGN(const KernelBinary binary,
                              device->Compile(small));
  EXPECT_TRUE(binary.cacheable);
  STRAKE_EXPECT_OK(device->LoadKernel(small, binary.bytes));
  EXPECT_THAT(device->LoadKernel(large, binary.bytes),
              StatusIs(StatusCode::kInvalidArgument,
                       HasSubstr("was not compiled for")));
}

TEST(SimTest, AFaultReachesWhoeverWaitsAndTheQueueRecovers) {
  const std::shared_ptr<Device> device = Open("", {{"failing_op", "Mul"}});
  const auto mul =
      *device->BuildKernel({.op = Bind(Op("Mul"), {"f32[]", "f32[]"})});
  const auto relu = *device->BuildKernel({.op = Bind(Op("Relu"), {"f32[]"})});
  const Tensor x = *Tensor::Allocate(device->memory(), Layout());
  const Tensor y = *Tensor::Allocate(device->memory(), Layout());
  const std::unique_ptr<Queue> first = *device->CreateQueue();
  const std::unique_ptr<Queue> second = *device->CreateQueue();

  STRAKE_ASSERT_OK_AND_ASSIGN(
      const Event failure,
      first->Launch(mul, {Argument::In(x), Argument::In(x), Argument::Out(y)}));
  STRAKE_ASSERT_OK(second->OrderAfter(failure));
  EXPECT_THAT(second->Run(relu, {Argument::In(y), Argument::Out(x)}),
              StatusIs(StatusCode::kInternal, HasSubstr("fault in Mul")));
  EXPECT_THAT(failure.Wait(), StatusIs(StatusCode::kInternal));
  STRAKE_EXPECT_OK(first->Run(relu, {Argument::In(y), Argument::Out(x)}));
}

TEST(SimTest, AMissingWriteBackGivesAWrongResult) {
  const std::shared_ptr<Device> device = Open();
  const auto relu = *device->BuildKernel({.op = Bind(Op("Relu"), {"s32[]"})});
  const Layout& layout = relu->op()->inputs[0];
  const Tensor x = *Tensor::Allocate(device->memory(), layout);
  const Tensor y = *Tensor::Allocate(device->memory(), layout);
  const std::unique_ptr<Queue> queue = *device->CreateQueue();
  const auto run = [&] {
    STRAKE_EXPECT_OK(queue->Run(relu, {Argument::In(x), Argument::Out(y)}));
    return (*y.Read<int>())();
  };
  (*x.Write<int>())() = 1;
  EXPECT_EQ(run(), 1);

  // A store that the buffer is not told of stays in the host's cache.
  MemorySpace& space = *device->memory();
  const MemoryHandle handle = x.buffer().handle();
  STRAKE_ASSERT_OK_AND_ASSIGN(
      auto* bytes, space.BeginHostAccess(handle, {0, 4}, Access::kWrite));
  *reinterpret_cast<int*>(bytes) = 2;
  STRAKE_ASSERT_OK(space.EndHostAccess(handle, {0, 4}, Access::kWrite, bytes));
  EXPECT_EQ(run(), 1);
  STRAKE_ASSERT_OK(x.buffer().WriteBack({.force = true}));
  EXPECT_EQ(run(), 2);
}

TEST(SimTest, BadSettingsAreNamed) {
  const Settings bad = {{"devices", "0"},
                        {"failing_op", "relu"},
                        {"launch_us", "-1"},
                        {"memory", "far"},
                        {"transfer_us", "9999999999999"},
                        {"matrix_block", "16,0,16"},
                        {"matrix_types", "f16,f17"},
                        {"memory_size", "4GB"},
                        {"speed", "1"}};
  for (const auto& [key, value] : bad) {
    EXPECT_THAT(BackendLoader().LoadFile(kPlugin, {.settings = {{key, value}}}),
                StatusIs(StatusCode::kInvalidArgument, HasSubstr(key)));
    for (const Settings& steering :
         {Settings{{key, "\t."}}, Settings{{"\t.", value}}}) {
      EXPECT_THAT(BackendLoader().LoadFile(kPlugin, {.settings = steering}),
                  StatusIs(StatusCode::kInvalidArgument,
                           ::testing::Not(HasSubstr("\t"))));
    }
  }
}

}  // namespace
}  // namespace strake
