// What the conformance suite cannot know of: users' OpenCL C, the driver's own
// objects and the rules that OpenCL adds.

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "strake/backends/backend.h"
#include "strake/backends/loader.h"
#include "strake/backends/op.h"
#include "strake/backends/opencl/driver.h"
#include "strake/backends/opencl/queue.h"
#include "strake/platform/dtype.h"
#include "strake/platform/testing/status.h"
#include "strake/platform/testing/temp_dir.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace {

using ::absl::StatusCode;
using ::absl_testing::IsOkAndHolds;
using ::absl_testing::StatusIs;
using ::testing::AllOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr char kPlugin[] = "backends/opencl/libstrake_opencl.so";

// Adds each group of four, reversed and scaled, to `to`.
constexpr char kSource[] = R"(
__kernel __attribute__((reqd_work_group_size(4, 1, 1)))
void mirror(__global const float* from, __global float* to, float scale,
            __local float* group) {
  group[get_local_id(0)] = from[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  to[get_global_id(0)] += scale * group[LAST - get_local_id(0)];
})";

KernelSpec MirrorSpec() {
  return {.name = "mirror", .source = kSource, .options = "-D LAST=3"};
}

auto Fails(StatusCode code, const char* text) {
  return StatusIs(code, HasSubstr(text));
}

auto IsInvalid(const char* text) {
  return Fails(StatusCode::kInvalidArgument, text);
}

class OpenClTest : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    STRAKE_ASSERT_OK_AND_ASSIGN(
        const auto backend,
        BackendLoader().LoadFile(kPlugin,
                                 {.settings = {{"memory", GetParam()}}}));
    device_ = backend->devices()[0];
    STRAKE_ASSERT_OK_AND_ASSIGN(queue_, device_->CreateQueue());
    if (binary_.empty()) {
      STRAKE_ASSERT_OK_AND_ASSIGN(KernelBinary compiled,
                                  device_->Compile(MirrorSpec()));
      binary_ = std::move(compiled.bytes);
    }
    STRAKE_ASSERT_OK_AND_ASSIGN(mirror_,
                                device_->LoadKernel(MirrorSpec(), binary_));
  }

  // 0, 1, 2 and so on.
  Tensor Ramp(int64_t size) const {
    std::vector<float> values(size);
    std::iota(values.begin(), values.end(), 0.0F);
    Tensor tensor = *Tensor::Allocate(device_->memory(),
                                      *Layout::RowMajor(DType::kF32, {size}));
    STRAKE_EXPECT_OK(tensor.buffer().Upload(std::as_bytes(std::span(values))));
    return tensor;
  }

  static std::vector<float> ValuesOf(const Tensor& tensor) {
    std::vector<float> values(tensor.layout().element_count());
    STRAKE_EXPECT_OK(tensor.buffer().Download(
        std::as_writable_bytes(std::span(values)), tensor.byte_offset()));
    return values;
  }

  absl::StatusOr<Event> Mirror(Queue& queue, const Tensor& from,
                               const Tensor& to, float scale = 1) const {
    return queue.Launch(mirror_,
                        {Argument::In(from), Argument::InOut(to),
                         Argument::Scalar(scale), Argument::Local(16)},
                        {.work_size = {to.dims()[0]}});
  }

  absl::Status MirrorNow(const Tensor& from, const Tensor& to,
                         float scale = 1) const {
    const absl::Status launched = Mirror(*queue_, from, to, scale).status();
    return launched.ok() ? queue_->Finish() : launched;
  }

  Tensor Import(cl_mem native, int64_t size) const {
    const Layout layout = *Layout::RowMajor(DType::kF32, {size});
    const ExternalMemory memory = {.type = ExternalMemory::Type::kDriverObject,
                                   .pointer = native,
                                   .byte_size = size * 4};
    return *Tensor::Create(Buffer::Import(device_->memory(), memory).value(),
                           layout);
  }

  int64_t floats_per_line() const {
    return device_->memory()->line_bytes() / 4;
  }

  cl_context context() const {
    return static_cast<cl_context>(
        const_cast<void*>(device_->FindExtension("opencl.context")));
  }

  static inline std::vector<std::byte> binary_;
  std::shared_ptr<Device> device_;
  std::unique_ptr<Queue> queue_;
  std::shared_ptr<const Kernel> mirror_;
};

INSTANTIATE_TEST_SUITE_P(Memory, OpenClTest,
                         testing::Values("auto", "transfer"));

// For what the memory mode cannot affect.
class OpenClProgramTest : public OpenClTest {};
INSTANTIATE_TEST_SUITE_P(Memory, OpenClProgramTest, testing::Values("auto"));

TEST_P(OpenClTest, MapsOnlyWhereTheDeviceSharesMemory) {
  auto* id = static_cast<cl_device_id>(
      const_cast<void*>(device_->FindExtension("opencl.device")));
  opencl::InfoReader info("clGetDeviceInfo", clGetDeviceInfo, id);
  const bool maps = std::string(GetParam()) == "auto" &&
                    info.Value<cl_bool>(CL_DEVICE_HOST_UNIFIED_MEMORY) != 0;
  EXPECT_EQ(device_->memory()->kind(),
            maps ? MemoryKind::kShared : MemoryKind::kDevice);
  EXPECT_EQ(device_->info().name, info.Text(CL_DEVICE_NAME));
  EXPECT_TRUE(device_->info().asynchronous);
}

TEST_P(OpenClTest, RunsAUsersKernel) {
  const Tensor to = Ramp(8);
  STRAKE_ASSERT_OK(MirrorNow(Ramp(8), to, 10));
  EXPECT_THAT(ValuesOf(to), ElementsAre(30, 21, 12, 3, 74, 65, 56, 47));
  STRAKE_EXPECT_OK(MirrorNow(Ramp(0), Ramp(0)));
}

TEST_P(OpenClTest, GivesAViewItsOwnPointer) {
  const int64_t line = floats_per_line();
  const Tensor all = Ramp(2 * line);
  const Tensor first = *all.Slice(0, 0, 4);
  const Tensor second = *all.Slice(0, line, line + 4);
  STRAKE_ASSERT_OK(MirrorNow(first, second));
  EXPECT_THAT(ValuesOf(second), Each(line + 3));
  STRAKE_ASSERT_OK(MirrorNow(second, second));
  EXPECT_THAT(ValuesOf(second), Each(2 * line + 6));
  EXPECT_THAT(ValuesOf(first), ElementsAre(0, 1, 2, 3));
}

TEST_P(OpenClTest, RefusesViewsThatOpenClCannotExpress) {
  const int64_t line = floats_per_line();
  const Tensor all = Ramp(2 * line);
  EXPECT_THAT(MirrorNow(*all.Slice(0, 1, 5), Ramp(4)),
              IsInvalid("argument 0 (float* from): it starts at byte 4"));
  EXPECT_THAT(MirrorNow(*all.Slice(0, 0, line + 1)->Reverse(0), Ramp(4)),
              IsInvalid("negative stride"));
  EXPECT_THAT(MirrorNow(all, *all.Slice(0, line, line + 4)),
              IsInvalid("partly overlaps"));
}

TEST_P(OpenClTest, ALaunchClaimsItsWholeAllocation) {
  const int64_t line = device_->memory()->line_bytes();
  const Tensor all = Ramp(2 * floats_per_line());
  const Layout four = *Layout::RowMajor(DType::kF32, {4});
  const Tensor left = *Tensor::Create(*all.buffer().SubBuffer({0, line}), four);
  const Tensor right =
      *Tensor::Create(*all.buffer().SubBuffer({line, line}), four);
  const Tensor from = Ramp(4);
  STRAKE_ASSERT_OK_AND_ASSIGN(const auto other_queue, device_->CreateQueue());
  const auto conflicts =
      Fails(StatusCode::kFailedPrecondition, "claims whole allocations");

  STRAKE_ASSERT_OK_AND_ASSIGN(const Event event, Mirror(*queue_, from, left));
  std::array<std::byte, 4> bytes{};
  EXPECT_THAT(right.buffer().Download(bytes), conflicts);
  EXPECT_THAT(Mirror(*other_queue, from, right).status(), conflicts);

  STRAKE_ASSERT_OK(other_queue->OrderAfter(event));
  STRAKE_ASSERT_OK(Mirror(*other_queue, from, right));
  STRAKE_ASSERT_OK(other_queue->Finish());
  EXPECT_THAT(ValuesOf(left), Each(3));
  EXPECT_THAT(ValuesOf(right), Each(floats_per_line() + 3));
}

TEST_P(OpenClTest, ImportsABufferOfItsOwnContext) {
  const int64_t size = device_->memory()->line_bytes();
  std::vector<float> ones(size / 4, 1);
  opencl::OwnedBuffer native(clCreateBuffer(context(), CL_MEM_COPY_HOST_PTR,
                                            size, ones.data(), nullptr));
  ExternalMemory memory = {.type = ExternalMemory::Type::kDriverObject,
                           .pointer = native.get(),
                           .byte_size = 2 * size};
  EXPECT_THAT(Buffer::Import(device_->memory(), memory).status(),
              IsInvalid("expected at least"));
  memory.byte_size = size;
  const auto stranger = (*BackendLoader().LoadFile(kPlugin))->devices()[0];
  EXPECT_THAT(Buffer::Import(stranger->memory(), memory).status(),
              IsInvalid("this device's context"));

  STRAKE_ASSERT_OK_AND_ASSIGN(const Buffer buffer,
                              Buffer::Import(device_->memory(), memory));
  EXPECT_EQ(buffer.handle(), native.get());
  native.reset();
  const Tensor to =
      *Tensor::Create(buffer, *Layout::RowMajor(DType::kF32, {4}));
  STRAKE_ASSERT_OK(MirrorNow(Ramp(4), to));
  EXPECT_THAT(ValuesOf(to), ElementsAre(4, 3, 2, 1));
}

TEST_P(OpenClTest, GivesAViewOfAnImportedSubBufferItsOwnPointer) {
  const int64_t line = floats_per_line();
  const Tensor all = Ramp(4 * line);
  const cl_buffer_region region = {line * sizeof(float),
                                   2 * line * sizeof(float)};
  const opencl::OwnedBuffer native(
      clCreateSubBuffer(static_cast<cl_mem>(all.buffer().handle()), 0,
                        CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr));
  const Tensor part = Import(native.get(), 2 * line);
  const Tensor to = Ramp(4);
  STRAKE_ASSERT_OK(MirrorNow(*part.Slice(0, line, line + 4), to));
  EXPECT_THAT(ValuesOf(to), Each(2 * line + 3));
}

TEST_P(OpenClTest, RefusesAnAccessThatABuffersFlagsForbid) {
  const int64_t size = floats_per_line();
  const auto import_new = [&](cl_mem_flags flags) {
    std::vector<float> ones(size, 1);
    const opencl::OwnedBuffer native(
        clCreateBuffer(context(), flags | CL_MEM_COPY_HOST_PTR,
                       size * sizeof(float), ones.data(), nullptr));
    return Import(native.get(), size);
  };
  const Tensor input = import_new(CL_MEM_READ_ONLY);
  const Tensor output = import_new(CL_MEM_WRITE_ONLY);
  EXPECT_THAT(MirrorNow(Ramp(size), input),
              IsInvalid("argument 1 (float* to): it is written, and its cl_mem "
                        "is CL_MEM_READ_ONLY"));
  EXPECT_THAT(MirrorNow(output, Ramp(size)), IsInvalid("CL_MEM_WRITE_ONLY"));

  STRAKE_ASSERT_OK_AND_ASSIGN(
      const auto relu,
      device_->BuildKernel({.op = *BindOp(Op("Relu"), {input.layout()})}));
  EXPECT_THAT(
      queue_->Run(relu, {Argument::In(Ramp(size)), Argument::Out(input)}),
      IsInvalid("argument 1: it is written"));
  STRAKE_ASSERT_OK(
      queue_->Run(relu, {Argument::In(input), Argument::Out(output)}));
  EXPECT_THAT(ValuesOf(output), Each(1));
}

TEST_P(OpenClProgramTest, ComputesInLentAndAlignedHostMemory) {
  if (device_->memory()->kind() != MemoryKind::kShared) {
    GTEST_SKIP() << "the device shares no memory with the host";
  }
  const Layout four = *Layout::RowMajor(DType::kF32, {4});
  alignas(4096) std::array<float, 1024> lent{};
  {
    STRAKE_ASSERT_OK_AND_ASSIGN(
        const Buffer buffer,
        Buffer::Import(device_->memory(),
                       {.pointer = lent.data(), .byte_size = sizeof(lent)}));
    STRAKE_ASSERT_OK(MirrorNow(Ramp(4), *Tensor::Create(buffer, four)));
  }
  EXPECT_THAT(std::span(lent).first(5), ElementsAre(3, 2, 1, 0, 0));

  STRAKE_ASSERT_OK_AND_ASSIGN(
      const Buffer aligned,
      Buffer::Allocate(device_->memory(), 16, {.alignment = 1 << 20}));
  STRAKE_ASSERT_OK_AND_ASSIGN(const HostMapping mapping,
                              aligned.Map(Access::kRead));
  EXPECT_EQ(reinterpret_cast<uintptr_t>(mapping.bytes().data()) % (1 << 20),
            0U);
}

TEST_P(OpenClProgramTest, ThreadsShareAKernel) {
  constexpr int kLaunches = 2000;
  const Tensor from = Ramp(4);
  std::vector<std::jthread> threads;
  for (const float scale : {1.0F, 2.0F, 3.0F, 4.0F}) {
    threads.emplace_back([&, scale] {
      const Tensor to = Ramp(4);
      STRAKE_ASSERT_OK_AND_ASSIGN(const auto queue, device_->CreateQueue());
      for (int i = 0; i < kLaunches; ++i) {
        STRAKE_ASSERT_OK(Mirror(*queue, from, to, scale));
      }
      STRAKE_ASSERT_OK(queue->Finish());
      const float sum = kLaunches * scale;
      EXPECT_THAT(ValuesOf(to), ElementsAre(3 * sum, 1 + 2 * sum, 2 + sum, 3));
    });
  }
}

TEST_P(OpenClProgramTest, ChecksArgumentsAgainstTheSignature) {
  const Tensor tensor = Ramp(8);
  const Argument buffer = Argument::InOut(tensor);
  const Argument one = Argument::Scalar(1.0F);
  const Argument local = Argument::Local(16);
  const auto run = [&](absl::Span<const Argument> arguments,
                       const LaunchOptions& options = {.work_size = {4}}) {
    return queue_->Run(mirror_, arguments, options);
  };
  EXPECT_THAT(run({buffer, buffer, one}),
              IsInvalid("got 3 arguments, expected 4"));
  EXPECT_THAT(run({buffer, buffer, Argument::Scalar(1), local}),
              IsInvalid("argument 2 (float scale): got int, expected float"));
  EXPECT_THAT(run({Argument::Scalar(int64_t{1}), buffer, one, local}),
              IsInvalid("got long, expected a buffer"));
  EXPECT_THAT(run({buffer, buffer, one, buffer}),
              IsInvalid("got a buffer, expected local memory"));
  EXPECT_THAT(run({buffer, buffer, one, Argument::Local(size_t{1} << 40)}),
              Fails(StatusCode::kResourceExhausted, "local memory"));
  EXPECT_THAT(run({buffer, buffer, one, local}, {}), IsInvalid("has 0 axes"));
  const std::array<std::byte, 3> three{};
  EXPECT_THAT(run({buffer, buffer, Argument::Bytes(three), local}),
              IsInvalid("got 3 bytes, expected 4"));
  EXPECT_THAT(
      run({buffer, buffer, one, local}, {.work_size = {8}, .group_size = {8}}),
      IsInvalid("clEnqueueNDRangeKernel: CL_INVALID_WORK_GROUP_SIZE"));

  STRAKE_ASSERT_OK(run({buffer, buffer, one, local}));
  EXPECT_THAT(ValuesOf(tensor), ElementsAre(3, 3, 3, 3, 4, 5, 6, 7));
}

TEST_P(OpenClProgramTest, ACompileErrorCarriesTheBuildLog) {
  KernelSpec spec = MirrorSpec();
  spec.options = "";
  EXPECT_THAT(device_->Compile(spec).status(),
              StatusIs(StatusCode::kInvalidArgument,
                       AllOf(HasSubstr("CL_BUILD_PROGRAM_FAILURE"),
                             HasSubstr("LAST"))));
  spec.options = "--no-such-option";
  // Drivers differ on the code.
  EXPECT_THAT(device_->Compile(spec).status(),
              IsInvalid("clBuildProgram: CL_"));
}

TEST_P(OpenClProgramTest, SourceThatIncludesAFileIsNotCacheable) {
  const TempDir folder;
  folder.Write("last.h", "#define LAST 3\n");
  const auto cacheable = [&](const std::string& first_line) {
    return device_
        ->Compile({.name = "mirror",
                   .source = first_line + kSource,
                   .options = "-I " + folder.path().string()})
        .value()
        .cacheable;
  };
  EXPECT_FALSE(cacheable("  # include \"last.h\""));
  EXPECT_TRUE(cacheable("#define LAST 3  // Groups include four items."));
}

TEST_P(OpenClProgramTest, ChecksABinaryBeforeTheDriverSeesIt) {
  KernelSpec other = MirrorSpec();
  other.options = "-D LAST=2";
  EXPECT_THAT(device_->LoadKernel(other, binary_).status(),
              IsInvalid("other source or options"));
  std::vector<std::byte> damaged = binary_;
  damaged[damaged.size() / 2] ^= std::byte{1};
  EXPECT_THAT(device_->LoadKernel(MirrorSpec(), damaged).status(),
              IsInvalid("damaged"));
}

TEST_P(OpenClProgramTest, LoadsReadyMadeBinariesByName) {
  EXPECT_THAT(device_->LoadKernel({.name = "mirorr"}, binary_).status(),
              Fails(StatusCode::kNotFound, "the program has mirror"));

  // The driver's own binary follows the fourth NUL.
  auto bare = binary_.begin();
  for (int nuls = 0; nuls < 4; ++bare) nuls += *bare == std::byte{0} ? 1 : 0;
  for (const auto start : {binary_.begin(), bare}) {
    STRAKE_ASSERT_OK_AND_ASSIGN(
        mirror_,
        device_->LoadKernel({.name = "mirror"}, {start, binary_.end()}));
    const Tensor to = Ramp(4);
    STRAKE_ASSERT_OK(MirrorNow(Ramp(4), to));
    EXPECT_THAT(ValuesOf(to), Each(3));
  }

  // Rusticl would abort on either.
  const auto refused = StatusIs(StatusCode::kInvalidArgument);
  EXPECT_THAT(
      device_->LoadKernel({.name = "mirror"}, std::vector(64, std::byte{7}))
          .status(),
      refused);
  if (device_->info().driver.starts_with("rusticl")) {
    EXPECT_THAT(
        device_->LoadKernel({.name = "mirror"}, {bare, binary_.end() - 4})
            .status(),
        refused);
  }
}

// A user event is the one command that a test can hold up or fail at will.
TEST_P(OpenClProgramTest, AnEventTimesOutAndThenEnds) {
  using std::chrono_literals::operator""ms;
  using std::chrono_literals::operator""h;
  opencl::Event event(
      opencl::OwnedEvent(clCreateUserEvent(context(), nullptr)));
  EXPECT_THAT(event.Wait(0ms), IsOkAndHolds(false));
  const auto start = std::chrono::steady_clock::now();
  EXPECT_THAT(event.Wait(5ms), IsOkAndHolds(false));
  EXPECT_GE(std::chrono::steady_clock::now() - start, 5ms);

  const std::jthread ender([&] {
    std::this_thread::sleep_for(5ms);
    clSetUserEventStatus(event.get(), CL_COMPLETE);
  });
  EXPECT_THAT(event.Wait(1h), IsOkAndHolds(true));
}

TEST_P(OpenClProgramTest, AFailedEventNamesItsError) {
  opencl::Event event(
      opencl::OwnedEvent(clCreateUserEvent(context(), nullptr)));
  ASSERT_EQ(clSetUserEventStatus(event.get(), CL_OUT_OF_RESOURCES), CL_SUCCESS);
  const auto failed = Fails(StatusCode::kResourceExhausted,
                            "the device failed: CL_OUT_OF_RESOURCES");
  EXPECT_THAT(event.Wait(std::nullopt).status(), failed);
  EXPECT_THAT(event.Wait(std::chrono::seconds(0)).status(), failed);
}

TEST_P(OpenClTest, AnUploadHasArrivedWhenItReturns) {
  const Tensor x = Ramp(4);
  const Tensor seen = Ramp(4);
  std::vector<float> source = {1, 2, 3, 4};
  STRAKE_ASSERT_OK(x.buffer().Upload(std::as_bytes(std::span(source))));
  source.assign(4, 0);
  STRAKE_ASSERT_OK(queue_->StartCopy(x, seen)->Wait());
  EXPECT_THAT(ValuesOf(seen), ElementsAre(1, 2, 3, 4));
}

// A gate on the native queue holds back whatever does not block the host.
TEST_P(OpenClTest, CopiesQueueBehindCommandsOnTheNativeQueue) {
  STRAKE_ASSERT_OK_AND_ASSIGN(void* native, queue_->NativeHandle());
  const opencl::OwnedEvent gate(clCreateUserEvent(context(), nullptr));
  const Tensor x = Ramp(4);
  const Tensor host = *Tensor::Allocate(device_->pinned_memory(), x.layout());
  STRAKE_ASSERT_OK(
      opencl::Follow(static_cast<cl_command_queue>(native), gate.get()));
  STRAKE_ASSERT_OK_AND_ASSIGN(const Event done, queue_->StartCopy(x, host));
  EXPECT_FALSE(done.Poll());

  ASSERT_EQ(clSetUserEventStatus(gate.get(), CL_COMPLETE), CL_SUCCESS);
  STRAKE_ASSERT_OK_AND_ASSIGN(native, done.NativeHandle());
  STRAKE_EXPECT_OK(opencl::WaitForCommand(static_cast<cl_event>(native)));
  STRAKE_ASSERT_OK(done.Wait());
  EXPECT_THAT(ValuesOf(host), ElementsAre(0, 1, 2, 3));
}

TEST_P(OpenClTest, PeersWaitAndCopyWithoutBlockingTheHost) {
  const auto backend = *BackendLoader().LoadFile(
      kPlugin, {.settings = {{"memory", GetParam()}}});
  if (backend->devices().size() < 2) GTEST_SKIP() << "there is one device";
  device_ = backend->devices()[0];
  queue_ = *device_->CreateQueue();
  const Device& peer = *backend->devices()[1];
  const std::unique_ptr<Queue> theirs = *peer.CreateQueue();
  const Tensor x = Ramp(4);
  const Tensor y = Ramp(4);
  const Tensor there = *Tensor::Allocate(peer.memory(), x.layout());
  const opencl::OwnedEvent gate(clCreateUserEvent(context(), nullptr));
  STRAKE_ASSERT_OK(opencl::Follow(
      static_cast<cl_command_queue>(*queue_->NativeHandle()), gate.get()));
  STRAKE_ASSERT_OK(theirs->OrderAfter(*queue_->StartFill(x, 9)));
  STRAKE_ASSERT_OK(theirs->StartCopy(x, there));
  STRAKE_ASSERT_OK_AND_ASSIGN(const Event done, theirs->StartCopy(there, y));
  EXPECT_FALSE(done.Poll());

  ASSERT_EQ(clSetUserEventStatus(gate.get(), CL_COMPLETE), CL_SUCCESS);
  STRAKE_ASSERT_OK(done.Wait());
  EXPECT_THAT(ValuesOf(y), Each(9));
}

TEST(OpenClOptionsTest, TimestampsCanBeTurnedOff) {
  const auto load = [](const char* value) {
    return BackendLoader().LoadFile(kPlugin,
                                    {.settings = {{"timestamps", value}}});
  };
  EXPECT_THAT(load("no").status(), IsInvalid("expected on or off"));
  const std::shared_ptr<Device> device = load("off").value()->devices()[0];
  const Tensor x = *Tensor::Allocate(device->memory(), Layout());
  EXPECT_THAT(device->CreateQueue().value()->StartFill(x)->Times().status(),
              Fails(StatusCode::kUnimplemented, "option timestamps"));
}

TEST(OpenClOptionsTest, RefusesAnUnknownMemoryMode) {
  EXPECT_THAT(BackendLoader()
                  .LoadFile(kPlugin, {.settings = {{"memory", "copy"}}})
                  .status(),
              IsInvalid("expected auto or transfer"));
}

}  // namespace
}  // namespace strake
