// The cpu and sim plugins leave nothing of themselves behind: a thread that ran
// their code must not come back to it, as for a thread-local's destructor, when
// it exits after the library has gone.

#include <fstream>
#include <iterator>
#include <latch>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/match.h"
#include "strake/backends/backend.h"
#include "strake/backends/loader.h"
#include "strake/backends/op.h"
#include "strake/platform/testing/status.h"
#include "strake/platform/thread_pool.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace {

bool IsMapped(const std::string& plugin) {
  std::ifstream maps("/proc/self/maps");
  return absl::StrContains(
      std::string(std::istreambuf_iterator<char>(maps), {}),
      "libstrake_" + plugin + ".so");
}

// Large enough for the plugin to borrow the pool's threads.
void Use(const Device& device) {
  const Layout square = *Layout::Parse("f32[200x200]");
  EXPECT_FALSE(device.ChooseLayouts({Op("Unknown"), {square}, {square}}).ok());
  STRAKE_ASSERT_OK_AND_ASSIGN(
      const BoundOp product,
      device.ChooseLayouts(*BindOp(Op("MatMul"), {square, square})));
  STRAKE_ASSERT_OK_AND_ASSIGN(const auto kernel,
                              device.BuildKernel({.op = product}));
  const Tensor x = *Tensor::Allocate(device.memory(), product.inputs[0]);
  const Tensor y = *Tensor::Allocate(device.memory(), product.outputs[0]);
  const Buffer scratch =
      *Buffer::Allocate(device.memory(), kernel->traits().scratch_bytes);
  const std::unique_ptr<Queue> queue = *device.CreateQueue();
  for (int i = 0; i < 10; ++i) {
    STRAKE_ASSERT_OK(x.Map(Access::kWrite));
    STRAKE_ASSERT_OK(
        queue->Run(kernel, {Argument::In(x), Argument::In(x), Argument::Out(y)},
                   {.scratch = &scratch}));
    STRAKE_ASSERT_OK(y.Map(Access::kRead));
  }
}

class UnmappingTest : public ::testing::TestWithParam<std::string> {};

TEST_P(UnmappingTest, ThreadsThatUsedAPluginOutliveIt) {
  constexpr int kThreads = 4;
  const std::string& name = GetParam();
  BackendLoader loader({.search_path = {"backends/" + name},
                        .parallel_for = std::make_shared<ThreadPool>(3)});
  for (int round = 0; round < 2; ++round) {
    STRAKE_ASSERT_OK(loader.Load(name));
    std::latch used(kThreads);
    std::latch unloaded(1);
    std::vector<std::thread> threads(kThreads);
    for (std::thread& thread : threads) {
      thread = std::thread([&] {
        Use(*(*loader.Get(name))->devices()[0]);
        used.count_down();
        unloaded.wait();
      });
    }
    used.wait();
    EXPECT_TRUE(IsMapped(name));
    STRAKE_EXPECT_OK(loader.Unload(name));
    EXPECT_FALSE(IsMapped(name));
    unloaded.count_down();
    for (std::thread& thread : threads) thread.join();
  }
}

INSTANTIATE_TEST_SUITE_P(EachPlugin, UnmappingTest,
                         ::testing::Values("cpu", "sim"));

}  // namespace
}  // namespace strake
