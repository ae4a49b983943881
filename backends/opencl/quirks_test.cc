// What drivers may do, or are known to, that the installed one may not.

#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/backends/backend.h"
#include "strake/backends/loader.h"
#include "strake/backends/op.h"
#include "strake/backends/opencl/quirky_driver.h"
#include "strake/platform/dtype.h"
#include "strake/platform/testing/status.h"
#include "strake/tensor/copy.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake::opencl {
namespace {

using ::absl::StatusCode;
using ::absl_testing::StatusIs;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr char kSource[] = R"(
__kernel void twice(__constant float* from, __global float* to) {
  to[get_global_id(0)] = 2 * from[get_global_id(0)];
})";

Layout Floats(int64_t count) { return *Layout::RowMajor(DType::kF32, {count}); }

std::vector<float> ValuesOf(const Tensor& tensor) {
  std::vector<float> values(tensor.layout().element_count());
  STRAKE_EXPECT_OK(tensor.buffer().Download(
      std::as_writable_bytes(std::span(values)), tensor.byte_offset()));
  return values;
}

class QuirksTest : public testing::Test {
 protected:
  void Open(const Quirks& quirks) {
    DriverQuirks() = quirks;
    device_ = BackendLoader()
                  .LoadFile("backends/opencl/libstrake_opencl.so")
                  .value()
                  ->devices()[0];
  }

  // 0, 1, 2 and so on.
  Tensor Ramp(int64_t size) const {
    std::vector<float> values(size);
    std::iota(values.begin(), values.end(), 0.0F);
    Tensor tensor = *Tensor::Allocate(device_->memory(), Floats(size));
    STRAKE_EXPECT_OK(tensor.buffer().Upload(std::as_bytes(std::span(values))));
    return tensor;
  }

  absl::Status Twice(const Tensor& from, const Tensor& to) {
    if (twice_ == nullptr) {
      twice_ =
          device_->BuildKernel({.name = "twice", .source = kSource}).value();
    }
    return device_->CreateQueue().value()->Run(
        twice_, {Argument::In(from), Argument::Out(to)}, {.work_size = {4}});
  }

  // Twice the first four values, as the device sees them.
  std::vector<float> Doubled(const Buffer& buffer) {
    const Tensor to = Ramp(4);
    STRAKE_EXPECT_OK(Twice(*Tensor::Create(buffer, Floats(4)), to));
    return ValuesOf(to);
  }

  std::shared_ptr<Device> device_;
  std::shared_ptr<const Kernel> twice_;
};

// On a driver that copies what it is lent, and on the installed one as it is.
class LentMemoryTest : public QuirksTest,
                       public testing::WithParamInterface<bool> {
 protected:
  static constexpr int64_t kBytes = 16 << 10;
  static constexpr int64_t kHalf = kBytes / 2;

  void SetUp() override {
    Open({.copies_lent_memory = GetParam()});
    const int file = memfd_create("lent", 0);
    ASSERT_EQ(ftruncate(file, kBytes), 0);
    owner_ = static_cast<float*>(
        mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0));
    protected_ = mmap(nullptr, kBytes, PROT_READ, MAP_SHARED, file, 0);
    close(file);
  }
  void TearDown() override {
    munmap(owner_, kBytes);
    munmap(protected_, kBytes);
  }

  Buffer Import(void* pages, WrapOptions options = {}) const {
    return Buffer::Import(device_->memory(),
                          {.pointer = pages, .byte_size = kBytes},
                          std::move(options))
        .value();
  }

  // Two views of the same pages.
  float* owner_ = nullptr;
  void* protected_ = nullptr;
};

INSTANTIATE_TEST_SUITE_P(Copied, LentMemoryTest, testing::Bool());

TEST_P(LentMemoryTest, ADeclaredWriteReachesTheHostAndTheDevice) {
  const Buffer buffer = Import(owner_);
  for (const float value : {1.0F, 2.0F}) {
    owner_[1] = value;
    STRAKE_ASSERT_OK(buffer.DeclareHostWrite());
    EXPECT_THAT(ValuesOf(*Tensor::Create(buffer, Floats(2))),
                ElementsAre(0, value));
    EXPECT_THAT(Doubled(buffer), ElementsAre(0, 2 * value, 0, 0));
  }
}

TEST_P(LentMemoryTest, TheOwnerSeesAResultAfterAnInvalidateOrTheEnd) {
  {
    const Tensor lent = *Tensor::Create(Import(owner_), Floats(4));
    STRAKE_ASSERT_OK(Twice(Ramp(4), lent));
    STRAKE_ASSERT_OK(lent.buffer().Invalidate());
    EXPECT_THAT(std::span(owner_, 4), ElementsAre(0, 2, 4, 6));
    const Tensor from = Ramp(4);
    STRAKE_ASSERT_OK(Twice(lent, from));
    STRAKE_ASSERT_OK(Twice(from, lent));
  }
  EXPECT_THAT(std::span(owner_, 4), ElementsAre(0, 8, 16, 24));
}

// OpenCL allows no such transfer once a kernel is using the buffer.
TEST_P(LentMemoryTest, TheFirstLaunchWritesBackEveryPart) {
  const Buffer whole = Import(owner_);
  owner_[kHalf / 4] = 5;
  STRAKE_ASSERT_OK(whole.DeclareHostWrite());
  EXPECT_THAT(Doubled(*whole.SubBuffer({0, kHalf})), Each(0));
  EXPECT_EQ(whole.coherence(), Coherence::kClean);
  EXPECT_THAT(Doubled(*whole.SubBuffer({kHalf, kHalf})),
              ElementsAre(10, 0, 0, 0));
}

TEST_P(LentMemoryTest, NothingStoresToWriteProtectedPages) {
  owner_[0] = 1;
  const Buffer buffer = Import(
      protected_, {.read_only = true, .coherence = Coherence::kHostDirty});
  EXPECT_THAT(Doubled(buffer), ElementsAre(2, 0, 0, 0));
  STRAKE_ASSERT_OK(buffer.Invalidate({.force = true}));

  const Buffer second_half = *buffer.SubBuffer({kHalf, kHalf});
  owner_[kHalf / 4] = 3;
  STRAKE_ASSERT_OK(second_half.DeclareHostWrite());
  EXPECT_THAT(Doubled(second_half), ElementsAre(6, 0, 0, 0));
  EXPECT_THAT(ValuesOf(*Tensor::Create(second_half, Floats(1))), Each(3));
}

TEST_F(QuirksTest, WritesNextToALiveMapping) {
  Open({.refuses_touching_maps = true});
  const Tensor all = Ramp(7);
  STRAKE_ASSERT_OK(Copy(*all.Slice(0, 4, 7), *all.Slice(0, 1, 4)));
  EXPECT_THAT(ValuesOf(all), ElementsAre(0, 4, 5, 6, 4, 5, 6));

  const HostMapping high = *all.buffer().Map(Access::kWrite, {12, 4});
  STRAKE_ASSERT_OK_AND_ASSIGN(HostMapping low,
                              all.buffer().Map(Access::kWrite, {4, 8}));
  EXPECT_EQ(reinterpret_cast<uintptr_t>(low.bytes().data()) % 64, 4U);
  reinterpret_cast<float*>(low.mutable_bytes().data())[1] = 9;
  STRAKE_ASSERT_OK(low.Unmap());
  EXPECT_THAT(ValuesOf(*all.Slice(0, 0, 3)), ElementsAre(0, 4, 9));
}

TEST_F(QuirksTest, AConstantParameterGetsOnlyItsView) {
  Open({.constant_parameter = 0});
  const Tensor large = Ramp(Quirks::kMaxConstantBytes);
  const Tensor to = Ramp(4);
  STRAKE_ASSERT_OK(Twice(*large.Slice(0, 0, 4), to));
  EXPECT_THAT(ValuesOf(to), ElementsAre(0, 2, 4, 6));
  EXPECT_THAT(Twice(large, to), StatusIs(StatusCode::kResourceExhausted));
}

TEST_F(QuirksTest, OperatorsShrinkToTheKernelsOwnGroupSize) {
  constexpr int64_t kSide = 37;
  const Layout square = *Layout::RowMajor(DType::kF32, {kSide, kSide});
  const KernelSpec spec = {.op = *BindOp(Op("MatMul"), {square, square})};
  Open({});
  STRAKE_ASSERT_OK_AND_ASSIGN(const KernelBinary large, device_->Compile(spec));
  Open({.kernel_group_size = 8});
  EXPECT_THAT(device_->LoadKernel(spec, large.bytes).status(),
              StatusIs(StatusCode::kInvalidArgument, HasSubstr("too large")));
  STRAKE_ASSERT_OK_AND_ASSIGN(const KernelBinary small, device_->Compile(spec));

  Open({.kernel_group_size = 8});  // As a later process would.
  STRAKE_ASSERT_OK_AND_ASSIGN(const auto kernel,
                              device_->LoadKernel(spec, small.bytes));
  const Tensor twos = *Tensor::Allocate(device_->memory(), square);
  const Tensor product = *Tensor::Allocate(device_->memory(), square);
  const std::vector<float> values(kSide * kSide, 2);
  STRAKE_ASSERT_OK(twos.buffer().Upload(std::as_bytes(std::span(values))));
  STRAKE_ASSERT_OK(device_->CreateQueue().value()->Run(
      kernel,
      {Argument::In(twos), Argument::In(twos), Argument::Out(product)}));
  EXPECT_THAT(ValuesOf(product), Each(4 * kSide));
}

TEST_F(QuirksTest, AnEmbeddedDeviceDeclinesOperatorsThatItCannotRun) {
  const auto ask = [&](const Quirks& quirks) {
    Open(quirks);
    return device_->ChooseLayouts(*BindOp(Op("Relu"), {Floats(4)})).status();
  };
  const auto lacks = [](const char* what) {
    return StatusIs(StatusCode::kUnimplemented, HasSubstr(what));
  };
  STRAKE_EXPECT_OK(ask({.embedded_extensions = "cl_khr_icd cles_khr_int64"}));
  EXPECT_THAT(ask({.lacks_compiler = true}), lacks("a compiler"));
  EXPECT_THAT(ask({.lacks_infinity = true}), lacks("infinity"));
  EXPECT_THAT(ask({.embedded_extensions = "cl_khr_icd"}),
              lacks("64-bit integers"));
  EXPECT_THAT(Doubled(Ramp(4).buffer()), ElementsAre(0, 2, 4, 6));
}

}  // namespace
}  // namespace strake::opencl
