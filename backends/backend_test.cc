// A plugin's tables, devices, memory and kernels through the C++ interface.

#include "strake/backends/backend.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/backends/op.h"
#include "strake/backends/plugin_abi.h"
#include "strake/backends/testing/fake_driver.h"
#include "strake/platform/dtype.h"
#include "strake/platform/parallel_for.h"
#include "strake/platform/platform_info.h"
#include "strake/platform/testing/status.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace {

using ::absl_testing::StatusIs;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using enum absl::StatusCode;

Layout L(const char* text) { return Layout::Parse(text).value(); }

TEST(PluginTableTest, AcceptsALongerTableOfALaterMinorVersion) {
  FakeDriver driver;
  struct {
    StrakePlugin known;
    uint64_t later = ~uint64_t{0};
  } table = {driver.plugin};
  table.known.struct_size += 8;
  table.known.abi_minor += 1;
  STRAKE_EXPECT_OK(CreatePluginBackend(table.known, driver.Options()));
}

TEST(PluginTableTest, APluginMeetsNoDTypeThatIsNewerThanItself) {
  for (const uint32_t minor : {0, 1}) {
    FakeDriver driver;
    driver.plugin.abi_minor = minor;
    const auto device = driver.Open();
    const auto expected = StatusIs(minor == 0 ? kUnimplemented : kOk);
    const Layout layout = L("f8e8m0[4]");
    EXPECT_THAT(device->ChooseLayouts(*IncrementOf(layout).op), expected);
    const auto kernel = *device->BuildKernel({.name = "k"});
    const Tensor tensor = *Tensor::Allocate(device->memory(), layout);
    const auto queue = *device->CreateQueue();
    EXPECT_THAT(queue->Run(kernel, {Argument::In(tensor)}), expected);
    const std::byte one = {};
    EXPECT_THAT(
        queue->Run(kernel, {Argument::Bytes({&one, 1}, DType::kF4E2M1)}),
        expected);
  }
}

TEST(PluginTableTest, RefusesAShortTableWithBothSizes) {
  FakeDriver driver;
  driver.plugin.struct_size = 64;
  EXPECT_THAT(
      driver.Start().status(),
      StatusIs(kFailedPrecondition,
               "the plugin's table has 64 bytes, expected at least 72"));
}

TEST(PluginTableTest, AnEntryBeyondTheTablesSizeIsUnimplemented) {
  for (const size_t stray_bytes : {0, 4}) {
    FakeDriver driver;
    driver.plugin.struct_size = offsetof(StrakePlugin, compile) + stray_bytes;
    EXPECT_THAT(driver.Open()->Compile({.name = "k"}).status(),
                StatusIs(kUnimplemented, HasSubstr("ready-made binaries")));
  }
}

TEST(PluginTableTest, TheFiveRequiredEntriesMakeASynchronousHostDevice) {
  FakeDriver driver;
  driver.plugin.struct_size = offsetof(StrakePlugin, get_device);
  const auto device = driver.Open();
  EXPECT_EQ(device->info().name, "fake");
  EXPECT_FALSE(device->info().asynchronous);
  EXPECT_EQ(device->memory()->kind(), MemoryKind::kHost);
  EXPECT_EQ(device->FindExtension("fake.driver"), nullptr);
  EXPECT_THAT(device->ChooseLayouts(*IncrementOf(L("u8[2]")).op).status(),
              StatusIs(kUnimplemented, HasSubstr("has no operators")));
}

TEST(PluginTableTest, SaysWhatIsWrongWithATableAndLeavesNothingRunning) {
  using Edit = void (*)(FakeDriver&);
  const std::pair<Edit, const char*> faults[] = {
      {[](FakeDriver& d) { d.plugin.launch = nullptr; }, "lacks launch"},
      {[](FakeDriver& d) { d.plugin.name = nullptr; }, "lacks name"},
      {[](FakeDriver& d) { d.plugin.name = "My NPU"; }, "\"My NPU\""},
      {[](FakeDriver& d) { d.device.struct_size = 0; }, "struct_size 0"},
      {[](FakeDriver& d) { d.memory.struct_size = 0; },
       "memory table of fake:0 (0 bytes) lacks allocate, free"},
      {[](FakeDriver& d) { d.memory.end_host_access = nullptr; },
       "lacks end_host_access"},
      {[](FakeDriver& d) { d.memory.line_bytes = 48; }, "line_bytes 48"},
      {[](FakeDriver& d) { d.queues.wait_event = nullptr; },
       "lacks wait_event"},
      {[](FakeDriver& d) {
         d.plugin.get_device = [](void*, size_t) -> const StrakeDevice* {
           return nullptr;
         };
       },
       "lists no device"},
      {[](FakeDriver& d) {
         d.plugin.get_device = [](void*, size_t) {
           static const StrakeDevice kDevice = {sizeof(StrakeDevice)};
           return &kDevice;
         };
       },
       "null past the last"},
  };
  for (const auto& [edit, message] : faults) {
    FakeDriver driver;
    edit(driver);
    EXPECT_THAT(driver.Start().status(),
                StatusIs(kFailedPrecondition, HasSubstr(message)));
  }
}

TEST(PluginTableTest, SurvivesAnUnknownStatusAndAMessageWithNoEnd) {
  FakeDriver driver;
  driver.plugin.create = [](const StrakeCreateInfo*, void**, StrakeError* e) {
    std::memset(e->message, 'x', e->message_capacity);
    return -5;
  };
  EXPECT_THAT(driver.Start().status(),
              StatusIs(kUnknown, EndsWith("xxx (unknown status -5)")));
}

TEST(PluginHostTest, CreateGetsThePlatformTheOptionsAndTheThreads) {
  struct Backwards : ParallelFor {
    int concurrency() const override { return 3; }
    void Run(int64_t count, absl::FunctionRef<void(int64_t)> task) override {
      while (count-- > 0) task(count);
    }
  };
  FakeDriver driver;
  std::vector<int64_t> tasks;
  driver.on_create = [&](const StrakeCreateInfo& info) {
    EXPECT_STREQ(info.platform, "Tiny");
    EXPECT_EQ(info.core_count, 4);
    EXPECT_EQ(info.l1_fusion, 1);
    EXPECT_STREQ(info.options[0]->key, "clock");
    EXPECT_STREQ(info.options[0]->value, "fast");
    const StrakeHost* host = info.host;
    EXPECT_STREQ(host->platform_value(host, "SoCInfo", "ai_core_cnt"), "4");
    EXPECT_EQ(host->platform_value(host, "SoCInfo", "absent"), nullptr);
    EXPECT_EQ(host->concurrency, 3);
    const auto record = [](void* list, int64_t index) {
      static_cast<std::vector<int64_t>*>(list)->push_back(index);
    };
    host->parallel_for(host, 3, record, &tasks);
  };
  const BackendOptions options = {
      .platform = PlatformInfo::Parse(
                      "[version]\nSoC_version=Tiny\n[SoCInfo]\nai_core_cnt=4\n")
                      .value(),
      .compile = {.l1_fusion = true},
      .settings = {{"clock", "fast"}}};
  STRAKE_EXPECT_OK(CreatePluginBackend(driver.plugin, driver.Options(options),
                                       std::make_shared<Backwards>()));
  EXPECT_THAT(tasks, ElementsAre(2, 1, 0));
}

TEST(PluginHostTest, BadOptionsNeverReachThePlugin) {
  FakeDriver driver;
  for (const BackendOptions& options : std::vector<BackendOptions>{
           {.compile = {.soc = "Tiny"}},
           {.compile = {.core_type = CoreType::kCubeCore}},
           {.compile = {.core_count = 0}},
           {.settings = {{"key", std::string("a\0b", 3)}}}}) {
    EXPECT_THAT(driver.Start(options).status(), StatusIs(kInvalidArgument));
  }
  EXPECT_EQ(driver.CountCalls("create"), 0);
}

TEST(PluginMemoryTest, WritesBackAndInvalidatesOnlyWhenDue) {
  FakeDriver driver;
  const auto device = driver.Open();
  const auto kernel = *device->BuildKernel({.name = "Increment"});
  const auto queue = *device->CreateQueue();
  const Tensor x = UploadBytes(*device, {1, 2});
  const Tensor y = *Tensor::Allocate(device->memory(), x.layout());
  for (int i = 0; i < 2; ++i) {
    STRAKE_EXPECT_OK(queue->Run(kernel, {Argument::In(x), Argument::Out(y)}));
  }
  for (int i = 0; i < 2; ++i) EXPECT_THAT(DownloadBytes(y), ElementsAre(2, 3));
  EXPECT_EQ(driver.CountCalls("write_back"), 1);
  EXPECT_EQ(driver.CountCalls("invalidate"), 1);
}

TEST(PluginMemoryTest, ImportsMemoryAndGivesItsDeviceAddress) {
  FakeDriver driver;
  alignas(64) std::array<std::byte, 64> outside = {};
  const ExternalMemory memory = {.pointer = outside.data(), .byte_size = 64};
  EXPECT_EQ(Buffer::Import(driver.Open()->memory(), memory)->device_address(),
            reinterpret_cast<uintptr_t>(outside.data()));

  driver.memory.import_memory = nullptr;
  EXPECT_THAT(Buffer::Import(driver.Open()->memory(), memory).status(),
              StatusIs(kUnimplemented, HasSubstr("has no import_memory")));
}

TEST(PluginMemoryTest, SaysWhichImportsAreReadOnly) {
  FakeDriver driver;
  driver.memory.import_memory = [](void*, const StrakeImport* memory, void**,
                                   StrakeError* error) {
    return StrakeFail(error, STRAKE_UNAVAILABLE, "flags %u", memory->flags);
  };
  const auto space = driver.Open()->memory();
  EXPECT_THAT(Buffer::Import(space, {.byte_size = 64}).status(),
              StatusIs(kUnavailable, EndsWith("flags 0")));
  EXPECT_THAT(
      Buffer::Import(space, {.byte_size = 64}, {.read_only = true}).status(),
      StatusIs(kUnavailable, EndsWith("flags 1")));
  EXPECT_THAT(
      Buffer::Import(space, {.byte_size = 64, .read_only = true}).status(),
      StatusIs(kUnavailable, EndsWith("flags 1")));
}

TEST(PluginMemoryTest, AFailedImportOrDeviceCopyCanBeTriedAgain) {
  FakeDriver driver;
  const auto device = driver.Open();
  const Tensor x = UploadBytes(*device, {1, 2});
  alignas(64) std::array<std::byte, 64> outside = {};
  const ExternalMemory memory = {.pointer = outside.data(), .byte_size = 64};
  driver.FailNextCall();
  EXPECT_THAT(Buffer::Import(device->memory(), memory).status(),
              StatusIs(kUnavailable, EndsWith("into import_memory")));
  STRAKE_ASSERT_OK_AND_ASSIGN(const Buffer imported,
                              Buffer::Import(device->memory(), memory));
  const auto copy = [&] {
    return device->memory()->CopyOnDevice(x.buffer().handle(), {0, 2},
                                          imported.handle(), /*to_offset=*/8);
  };
  driver.FailNextCall();
  EXPECT_THAT(copy(), StatusIs(kUnavailable, EndsWith("into copy")));
  STRAKE_EXPECT_OK(copy());
  EXPECT_EQ(outside[9], std::byte{2});
}

class DeviceTest : public testing::Test {
 protected:
  FakeDriver driver_;
  std::shared_ptr<Device> device_ = driver_.Open();
};

TEST_F(DeviceTest, FindsExtensionsByTheirWholeName) {
  EXPECT_EQ(device_->FindExtension("fake.driver"), &driver_);
  EXPECT_EQ(device_->FindExtension({"fake.driver\0x", 13}), nullptr);
}

TEST_F(DeviceTest, ShowsThePluginEveryKindOfAttribute) {
  driver_.on_choose_layouts = [](const StrakeOp& op, StrakeLayoutChoice&) {
    ASSERT_EQ(op.attribute_count, 6);
    for (int i = 0; i < 6; ++i) {
      EXPECT_EQ(op.attributes[i]->name[0], 'a' + i);
      EXPECT_EQ(op.attributes[i]->kind, STRAKE_ATTRIBUTE_INTEGER + i);
      EXPECT_EQ(op.attributes[i]->count, i < 3 ? 1 : 2);
    }
    EXPECT_EQ(op.attributes[0]->integers[0], 7);
    EXPECT_EQ(op.attributes[1]->reals[0], 0.5);
    EXPECT_STREQ(op.attributes[2]->strings[0], "s");
    EXPECT_EQ(op.attributes[3]->integers[1], 2);
    EXPECT_EQ(op.attributes[4]->reals[1], 4.0);
    EXPECT_STREQ(op.attributes[5]->strings[1], "y");
    EXPECT_EQ(op.operands[0]->flags, 0);
    EXPECT_EQ(op.operands[1]->flags, STRAKE_OPERAND_CONSTANT);
  };
  const Op op("Mine", {{"a", int64_t{7}},
                       {"b", 0.5},
                       {"c", std::string("s")},
                       {"d", Op::Ints{1, 2}},
                       {"e", Op::Reals{3, 4}},
                       {"f", Op::Strings{"x", "y"}}});
  STRAKE_EXPECT_OK(device_->ChooseLayouts({op, {Layout(), Layout()}, {}, {1}}));
  EXPECT_EQ(driver_.CountCalls("choose_layouts"), 1);
}

TEST_F(DeviceTest, EveryKindOfLayoutCrossesTheAbiAndBack) {
  driver_.on_choose_layouts = [](const StrakeOp& op, StrakeLayoutChoice& to) {
    to.choose(&to, 0, op.operands[0]->layout);
  };
  for (const Layout& layout :
       {Layout(), L("u8[0x3]"), L("s4[3x5]"), L("f32[3x4] strides:4,-1"),
        L("f32[9] strides:0"), L("f16[33x17x3x3] ABcd4b16a4b"),
        *Layout::Opaque(DType::kF32, {2}, 64, "fake", {"a\0b", 3})}) {
    const BoundOp op = {Op("Mine"), {layout}};
    EXPECT_EQ(device_->ChooseLayouts(op).value().inputs[0], layout);
  }
  const Layout foreign = *Layout::Opaque(DType::kF32, {2}, 64, "other", "");
  EXPECT_EQ(device_->ChooseLayouts({Op("Mine"), {foreign}})->inputs[0],
            L("f32[2]"));
}

TEST_F(DeviceTest, BuildsAnOperatorOnlyInTheLayoutsThatItWants) {
  driver_.on_choose_layouts = [](const StrakeOp&, StrakeLayoutChoice& to) {
    to.choose_tag(&to, 0, STRAKE_DTYPE_F16, "aB16b");
  };
  const BoundOp given = *IncrementOf(L("f32[2x20] ba")).op;
  STRAKE_ASSERT_OK_AND_ASSIGN(const BoundOp wanted,
                              device_->ChooseLayouts(given));
  EXPECT_THAT(wanted.inputs, ElementsAre(L("f16[2x20] aB16b")));
  EXPECT_THAT(wanted.outputs, ElementsAre(L("f32[2x20]")));
  STRAKE_EXPECT_OK(device_->BuildKernel({.op = wanted}));
  EXPECT_THAT(device_->BuildKernel({.op = given}).status(),
              StatusIs(kUnimplemented, HasSubstr(wanted.ToString())));
}

TEST_F(DeviceTest, BlamesThePluginForABadChoice) {
  const auto choose = [&](size_t operand, StrakeLayout layout,
                          size_t struct_size = sizeof(StrakeLayout)) {
    layout.struct_size = struct_size;
    driver_.on_choose_layouts = [&](const StrakeOp&, StrakeLayoutChoice& to) {
      to.choose(&to, operand, &layout);
    };
    return device_->ChooseLayouts(*IncrementOf(L("u8[2]")).op).status();
  };
  const auto blames = [](const char* cause) {
    return StatusIs(kInternal, HasSubstr(cause));
  };
  constexpr int32_t kU8 = STRAKE_DTYPE_U8;
  EXPECT_THAT(choose(2, {}), blames("there are 2 operands"));
  EXPECT_THAT(choose(0, {.dtype = 99}), blames("unknown dtype 99"));
  EXPECT_THAT(choose(0, {.kind = 9, .dtype = kU8}), blames("unknown kind"));
  EXPECT_THAT(choose(0, {.dtype = kU8, .rank = 1}), blames("lacks dims"));
  EXPECT_THAT(choose(0, {.dtype = kU8, .rank = 99}), blames("rank 99"));
  EXPECT_THAT(choose(0, {.dtype = kU8}), blames("expected dims 2"));

  const int64_t two = 2, zero = 0;
  const StrakeLayout broadcast = {.kind = STRAKE_LAYOUT_STRIDED,
                                  .dtype = kU8,
                                  .rank = 1,
                                  .dims = &two,
                                  .strides = &zero};
  STRAKE_EXPECT_OK(choose(0, broadcast));
  EXPECT_THAT(choose(0, broadcast, 0), blames("struct_size is 0"));
  EXPECT_THAT(choose(1, broadcast), blames("elements share memory"));
}

TEST_F(DeviceTest, BadSpecsNeverReachThePlugin) {
  const std::string nul("a\0b", 3);
  for (const KernelSpec& spec : std::vector<KernelSpec>{
           {},
           {.name = nul},
           {.name = "k", .options = nul},
           {.op = BoundOp{}},
           {.op = BoundOp{Op("Mine")}, .name = "k"},
           {.op = BoundOp{Op("Mine", {{"text", nul}})}},
           {.op = BoundOp{.op = Op("Mine"), .constant_inputs = {0}}},
           {.op = BoundOp{Op("Relu"), {L("f32[2]")}, {L("f32[3]")}}}}) {
    EXPECT_THAT(device_->BuildKernel(spec).status(),
                StatusIs(kInvalidArgument));
  }
  EXPECT_THAT(driver_.calls(), ElementsAre("create"));
}

TEST_F(DeviceTest, UnloadsAKernelThatAsksForNegativeScratch) {
  driver_.on_load_kernel = [](StrakeKernel& k) { k.scratch_bytes = -1; };
  EXPECT_THAT(device_->BuildKernel({.name = "k"}).status(),
              StatusIs(kInternal, HasSubstr("-1 scratch bytes")));
  EXPECT_EQ(driver_.live_objects(), 1);
}

}  // namespace
}  // namespace strake
