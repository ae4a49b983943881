// Follows the steps of pipeline.cc on real plugins, and fails each allocation,
// plugin call and file write in turn. The error must come back, nothing may
// leak or be left on disk, and the next attempt must give the right result.

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <ostream>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/backends/backend.h"
#include "strake/backends/loader.h"
#include "strake/backends/op.h"
#include "strake/backends/plugin_abi.h"
#include "strake/backends/testing/intercepted_plugin.h"
#include "strake/platform/status_macros.h"
#include "strake/platform/testing/file_size_limit.h"
#include "strake/platform/testing/heap_counter.h"
#include "strake/platform/testing/status.h"
#include "strake/platform/testing/temp_dir.h"
#include "strake/runtime/kernel_cache.h"
#include "strake/runtime/kernel_provider.h"
#include "strake/tensor/copy.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/npy.h"
#include "strake/tensor/tensor.h"
#include "strake/tensor/testing/intercepted_space.h"

namespace strake {
namespace {

namespace fs = std::filesystem;

using ::absl_testing::StatusIs;
using ::testing::_;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

// 1x3x1x2, with the channels innermost. The result is row-major.
constexpr std::array<float, 6> kInput = {1, -2, 3, -4, 5, 6};
constexpr std::array<float, 6> kResult = {1, 0, 0, 5, 3, 6};
constexpr const char* kOutputName = "result.npy";

// The cache and the output share one folder.
class Pipeline {
 public:
  Pipeline(std::shared_ptr<MemorySpace> host, fs::path folder)
      : host_(std::move(host)), folder_(std::move(folder)) {}

  // Begins at the step that failed last time, if any.
  absl::Status Run() {
    constexpr std::array kSteps = {&Pipeline::Load,   &Pipeline::Allocate,
                                   &Pipeline::CopyIn, &Pipeline::GetKernel,
                                   &Pipeline::Launch, &Pipeline::CopyOut,
                                   &Pipeline::Save};
    for (; next_step_ < kSteps.size(); ++next_step_) {
      STRAKE_RETURN_IF_ERROR((this->*kSteps[next_step_])());
    }
    return absl::OkStatus();
  }

  bool has_kernel() const { return kernel_ != nullptr; }
  const KernelProvider& provider() const { return *provider_; }

 private:
  absl::Status Load() {
    STRAKE_ASSIGN_OR_RETURN(const auto backend,
                            loader_.LoadLinked(InterceptedPlugin::Entry));
    device_ = backend->devices()[0];
    STRAKE_ASSIGN_OR_RETURN(KernelCache cache, KernelCache::Open(folder_));
    provider_.emplace(device_, std::make_shared<KernelCache>(std::move(cache)));
    return absl::OkStatus();
  }

  absl::Status Allocate() {
    const Layout layout = *Layout::Parse("f32[1x3x1x2] nhwc");
    STRAKE_ASSIGN_OR_RETURN(input_, Tensor::Allocate(host_, layout));
    STRAKE_ASSIGN_OR_RETURN(
        relu_, device_->ChooseLayouts(*BindOp(Op("Relu"), {layout})));
    const std::shared_ptr<MemorySpace>& memory = device_->memory();
    STRAKE_ASSIGN_OR_RETURN(x_, Tensor::Allocate(memory, relu_.inputs[0]));
    STRAKE_ASSIGN_OR_RETURN(y_, Tensor::Allocate(memory, relu_.outputs[0]));
    return input_.buffer().Upload(std::as_bytes(std::span(kInput)));
  }

  absl::Status CopyIn() { return Copy(input_, x_); }

  absl::Status GetKernel() {
    STRAKE_ASSIGN_OR_RETURN(kernel_, provider_->Get({.op = relu_}));
    return absl::OkStatus();
  }

  absl::Status Launch() {
    if (queue_ == nullptr) {
      STRAKE_ASSIGN_OR_RETURN(queue_, device_->CreateQueue());
    }
    return queue_->Run(kernel_, {Argument::In(x_), Argument::Out(y_)});
  }

  absl::Status CopyOut() {
    STRAKE_ASSIGN_OR_RETURN(
        result_, Tensor::Allocate(host_, *Layout::Parse("f32[1x3x1x2]")));
    return Copy(y_, result_);
  }

  absl::Status Save() { return WriteNpy(folder_ / kOutputName, result_); }

  std::shared_ptr<MemorySpace> host_;
  fs::path folder_;
  size_t next_step_ = 0;

  BackendLoader loader_;
  std::shared_ptr<Device> device_;
  std::optional<KernelProvider> provider_;
  BoundOp relu_;
  Tensor input_, x_, y_, result_;
  std::shared_ptr<const Kernel> kernel_;
  std::unique_ptr<Queue> queue_;
};

void ExpectRightResult(const TempDir& dir) {
  STRAKE_ASSERT_OK_AND_ASSIGN(const Tensor saved,
                              ReadNpy(dir.path() / kOutputName));
  std::array<float, 6> values = {};
  STRAKE_ASSERT_OK(
      saved.buffer().Download(std::as_writable_bytes(std::span(values))));
  EXPECT_EQ(values, kResult);
  EXPECT_THAT(dir.List(), ElementsAre(EndsWith("-kernel"), kOutputName));
}

struct Subject {
  const char* name;
  const char* file;
  std::set<std::string> own_entries;  // Beyond those that both plugins use.
};

void PrintTo(const Subject& subject, std::ostream* out) {
  *out << subject.name;
}

class PipelineFaultsTest : public testing::TestWithParam<Subject> {
 protected:
  void SetUp() override {
    library_.reset(dlopen(GetParam().file, RTLD_NOW));
    ASSERT_NE(library_, nullptr) << GetParam().file;
    plugin_.emplace(reinterpret_cast<StrakePluginEntry>(
                        dlsym(library_.get(), "strake_plugin_entry")),
                    [this](std::string_view entry) { return Fails(entry); });
  }

  // The calls that a run makes when none fails.
  std::vector<std::string> RecordCalls(const TempDir& dir) {
    std::vector<std::string> calls;
    recorded_ = &calls;
    STRAKE_EXPECT_OK(Pipeline(host_, dir.path()).Run());
    recorded_ = nullptr;
    return calls;
  }

  // Runs `use` on a new pipeline, which must then leave nothing behind.
  void Attempt(const TempDir& dir, const std::function<void(Pipeline&)>& use) {
    const int64_t heap_bytes = CountHeap().live_bytes;
    {
      Pipeline pipeline(host_, dir.path());
      use(pipeline);
    }
    EXPECT_EQ(CountHeap().live_bytes, heap_bytes);
    EXPECT_EQ(plugin_->live_objects(), 0);
    EXPECT_EQ(host_.use_count(), 1);  // Each of its buffers holds it.
  }

  void ExpectANewAttemptToSucceed(const TempDir& dir) {
    Attempt(dir, [](Pipeline& pipeline) { STRAKE_EXPECT_OK(pipeline.Run()); });
    ExpectRightResult(dir);
  }

  // Counted from now.
  void FailCall(size_t index) { calls_until_fault_ = index; }

 private:
  bool Fails(std::string_view entry) {
    if (recorded_ != nullptr) recorded_->emplace_back(entry);
    return calls_until_fault_-- == 0;
  }

  std::unique_ptr<void, int (*)(void*)> library_{nullptr, dlclose};
  std::optional<InterceptedPlugin> plugin_;
  std::vector<std::string>* recorded_ = nullptr;
  int64_t calls_until_fault_ = -1;
  const std::shared_ptr<MemorySpace> host_ = std::make_shared<InterceptedSpace>(
      HostMemory(),
      [this](Primitive primitive, ByteRange) -> std::optional<absl::Status> {
        if (primitive != Primitive::kAllocate || !Fails("host allocation")) {
          return std::nullopt;
        }
        return absl::UnavailableError("injected into host allocation");
      });
};

auto Injected(const std::string& call) {
  return StatusIs(absl::StatusCode::kUnavailable,
                  HasSubstr(absl::StrCat("injected into ", call)));
}

TEST_P(PipelineFaultsTest, EachCallFailsInTurn) {
  const std::vector<std::string> calls = RecordCalls(TempDir());
  std::set<std::string> expected = GetParam().own_entries;
  expected.insert({"create", "host allocation", "choose_layouts", "allocate",
                   "compile", "load_kernel", "launch"});
  EXPECT_EQ(std::set(calls.begin(), calls.end()), expected);

  for (size_t i = 0; i < calls.size(); ++i) {
    SCOPED_TRACE(absl::StrCat("call ", i, ", ", calls[i]));
    const TempDir abandoned;
    Attempt(abandoned, [&](Pipeline& pipeline) {
      FailCall(i);
      EXPECT_THAT(pipeline.Run(), Injected(calls[i]));
      // Only a binary that has loaded is kept.
      EXPECT_EQ(abandoned.List().size(), pipeline.has_kernel() ? 1 : 0);
    });
    ExpectANewAttemptToSucceed(abandoned);

    const TempDir resumed;
    Attempt(resumed, [&](Pipeline& pipeline) {
      FailCall(i);
      EXPECT_THAT(pipeline.Run(), Injected(calls[i]));
      STRAKE_EXPECT_OK(pipeline.Run());
    });
    ExpectRightResult(resumed);
  }
}

TEST_P(PipelineFaultsTest, ACachedBinaryOutlivesAPassingFailure) {
  const TempDir dir;
  RecordCalls(dir);
  const std::vector<std::string> calls = RecordCalls(dir);
  EXPECT_THAT(calls, testing::Not(testing::Contains("compile")));
  Attempt(dir, [&](Pipeline& pipeline) {
    FailCall(std::ranges::find(calls, "load_kernel") - calls.begin());
    EXPECT_THAT(pipeline.Run(), Injected("load_kernel"));
    STRAKE_ASSERT_OK(pipeline.Run());
    EXPECT_EQ(pipeline.provider().counters().rejected_binaries, 0);
    EXPECT_EQ(pipeline.provider().counters().compiles, 0);
  });
  ExpectRightResult(dir);
}

TEST_P(PipelineFaultsTest, TheDiskFillsDuringEitherWrite) {
  const TempDir healthy;
  RecordCalls(healthy);
  const uintmax_t entry_bytes =
      fs::file_size(healthy.path() / healthy.List().at(0));
  const uintmax_t output_bytes = fs::file_size(healthy.path() / kOutputName);
  ASSERT_LT(output_bytes, entry_bytes);  // So that the cache can fail alone.

  for (const uintmax_t room : {uintmax_t{0}, output_bytes / 2, output_bytes - 1,
                               output_bytes, entry_bytes - 1}) {
    SCOPED_TRACE(absl::StrCat("room for ", room, " bytes in a file"));
    const TempDir dir;
    Attempt(dir, [&](Pipeline& pipeline) {
      const absl::Status status = [&] {
        const ScopedFileSizeLimit limit(room);
        return pipeline.Run();
      }();
      const auto too_large = StatusIs(_, HasSubstr("File too large"));
      if (room < output_bytes) {
        EXPECT_THAT(status, too_large);
        EXPECT_THAT(status.message(), HasSubstr(kOutputName));
        EXPECT_THAT(dir.List(), IsEmpty());
      } else {
        STRAKE_EXPECT_OK(status);
        EXPECT_THAT(dir.List(), ElementsAre(kOutputName));
      }
      EXPECT_EQ(pipeline.provider().counters().failed_stores, 1);
      EXPECT_THAT(pipeline.provider().last_store_error(), too_large);
    });
    ExpectANewAttemptToSucceed(dir);
  }
}

INSTANTIATE_TEST_SUITE_P(
    Plugins, PipelineFaultsTest,
    testing::Values(Subject{"sim",
                            "backends/sim/libstrake_sim.so",
                            {"begin_host_access", "end_host_access",
                             "write_back", "invalidate", "create_queue",
                             "wait_event"}},
                    Subject{"starter",
                            "examples/plugin/libstrake_starter.so",
                            {"upload", "download"}}),
    testing::PrintToStringParamName());

}  // namespace
}  // namespace strake
