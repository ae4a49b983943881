#include "strake/runtime/kernel_provider.h"

#include <cstdint>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "absl/strings/str_cat.h"
#include "strake/backends/backend.h"
#include "strake/backends/op.h"
#include "strake/backends/plugin_abi.h"
#include "strake/backends/testing/fake_driver.h"
#include "strake/platform/platform_info.h"
#include "strake/platform/testing/recording_observer.h"
#include "strake/platform/testing/status.h"
#include "strake/platform/testing/temp_dir.h"
#include "strake/runtime/kernel_cache.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::SizeIs;
using ::testing::StartsWith;

Layout L(const char* text) { return Layout::Parse(text).value(); }

class KernelProviderTest : public testing::Test {
 protected:
  // Runs the kernel on zeros, which it must turn into ones.
  void ExpectRightResult(KernelProvider& provider, const KernelSpec& spec) {
    STRAKE_ASSERT_OK_AND_ASSIGN(const auto kernel, provider.Get(spec));
    const Layout& layout = spec.op->inputs[0];
    const std::vector<uint8_t> zeros(layout.byte_size());
    const Tensor x = *UploadBytes(*device_, zeros).Reshape(layout.dims());
    const Tensor y = *UploadBytes(*device_, zeros).Reshape(layout.dims());
    STRAKE_EXPECT_OK((*device_->CreateQueue())
                         ->Run(kernel, {Argument::In(x), Argument::Out(y)}));
    EXPECT_THAT(DownloadBytes(y), Each(1));
  }

  const KernelSpec small_ = IncrementOf(L("u8[3x3]"));
  const KernelSpec large_ = IncrementOf(L("u8[4x4]"));
  FakeDriver driver_;
  TempDir folder_;
  std::shared_ptr<Device> device_ = driver_.Open();
  std::shared_ptr<KernelCache> cache_ =
      std::make_shared<KernelCache>(*KernelCache::Open(folder_.path()));
  KernelProvider provider_{device_, cache_};
};

TEST_F(KernelProviderTest, AsksTheRegistryThenTheDiskThenTheCompiler) {
  auto kernel = *provider_.Get(small_);
  EXPECT_EQ(*provider_.Get(small_), kernel);
  EXPECT_EQ(driver_.CountCalls("load_kernel"), 1);
  kernel.reset();
  EXPECT_EQ(driver_.live_objects(), 1);  // The backend alone.

  ExpectRightResult(provider_, small_);
  EXPECT_EQ(driver_.CountCalls("compile"), 1);
  EXPECT_EQ(
      provider_.counters(),
      (ProviderCounters{.registry_hits = 1, .disk_hits = 1, .compiles = 1}));
}

TEST_F(KernelProviderTest, OneNameAtTwoShapesMakesTwoEntriesBothRight) {
  ExpectRightResult(provider_, small_);
  ExpectRightResult(provider_, large_);
  EXPECT_THAT(folder_.List(), SizeIs(2));

  KernelProvider later(device_, cache_);
  ExpectRightResult(later, large_);
  ExpectRightResult(later, small_);
  EXPECT_EQ(later.counters(), (ProviderCounters{.disk_hits = 2}));
}

TEST_F(KernelProviderTest, TheKeyCoversAllOfTheSpec) {
  const Layout plain = L("u8[3x3]");
  const auto op = [&](const Op& op) {
    return KernelSpec{BoundOp{op, {plain}, {plain}}};
  };
  const Op increment("Increment");
  const std::vector<KernelSpec> specs = {
      small_,
      op(Op("Other")),
      op(Op("Increment", {{"by", int64_t{1}}})),
      op(Op("Increment", {{"by", int64_t{2}}})),
      op(Op("Increment", {{"by", 1.0}})),
      {BoundOp{increment, {L("u8[3x3] ba")}, {plain}}},
      {BoundOp{increment, {plain}, {L("s8[3x3]")}}},
      {BoundOp{increment, {plain, plain}, {}}},
      {BoundOp{increment, {plain}, {plain}, /*constant_inputs=*/{0}}},
      {.op = small_.op, .options = "-O0"},
      {.name = "Increment"},
      {.name = "k", .source = "ab"},
      {.name = "k", .source = "b", .options = "a"},
  };
  std::set<std::string> keys;
  for (const KernelSpec& spec : specs) keys.insert(provider_.KeyOf(spec));
  EXPECT_EQ(keys.size(), specs.size());
}

TEST_F(KernelProviderTest, TheKeyCoversAllOfTheBackend) {
  std::set<std::string> keys;
  const auto is_new = [&](const BackendOptions& options = {}) {
    return keys.insert(KernelProvider(driver_.Open(options)).KeyOf(small_))
        .second;
  };
  const auto chip = [](int l2_bytes) {
    return PlatformInfo::Parse(
               absl::StrCat("[version]\nSoC_version=Tiny\n[SoCInfo]\n"
                            "ai_core_cnt=4\nl2_size=",
                            l2_bytes))
        .value();
  };
  EXPECT_TRUE(is_new());
  EXPECT_FALSE(is_new());
  for (const char** text : {&driver_.plugin.name, &driver_.plugin.version,
                            &driver_.device.name, &driver_.device.driver}) {
    *text = "changed";
    EXPECT_TRUE(is_new());
  }
  EXPECT_TRUE(is_new({.settings = {{"clock", "fast"}}}));
  EXPECT_TRUE(is_new({.platform = chip(1024)}));
  EXPECT_TRUE(is_new({.platform = chip(2048)}));
  EXPECT_TRUE(is_new({chip(1024), {.l1_fusion = true}}));
  EXPECT_TRUE(is_new({chip(1024), {.core_count = 2}}));
  EXPECT_FALSE(is_new({chip(1024), {.core_count = 4}}));  // The default.
}

TEST_F(KernelProviderTest, ReplacesABinaryThatTheBackendRefuses) {
  const std::string_view stale = "from another driver";
  STRAKE_ASSERT_OK(
      cache_->Store(provider_.KeyOf(small_), std::as_bytes(std::span(stale))));
  ExpectRightResult(provider_, small_);
  ExpectRightResult(provider_, small_);
  EXPECT_EQ(provider_.counters(),
            (ProviderCounters{
                .disk_hits = 1, .rejected_binaries = 1, .compiles = 1}));
}

TEST_F(KernelProviderTest, APassingFailureKeepsTheEntry) {
  static StrakeStatus failure;
  ExpectRightResult(provider_, small_);
  driver_.plugin.load_kernel = [](auto...) { return failure; };
  KernelProvider failing(driver_.Open(), cache_);
  for (const StrakeStatus each :
       {STRAKE_RESOURCE_EXHAUSTED, STRAKE_UNAVAILABLE, STRAKE_DEADLINE_EXCEEDED,
        STRAKE_ABORTED, STRAKE_CANCELLED}) {
    failure = each;
    EXPECT_EQ(failing.Get(small_).status().raw_code(), each);
  }
  EXPECT_EQ(failing.counters(), ProviderCounters());

  // Any other may be the binary's fault, but no better one has been found.
  failure = STRAKE_INTERNAL;
  EXPECT_EQ(failing.Get(small_).status().raw_code(), STRAKE_INTERNAL);
  EXPECT_EQ(failing.counters(),
            (ProviderCounters{.rejected_binaries = 1, .compiles = 1}));

  ExpectRightResult(provider_, small_);
  EXPECT_EQ(provider_.counters(),
            (ProviderCounters{.disk_hits = 1, .compiles = 1}));
}

TEST_F(KernelProviderTest, KeepsOffTheDiskWhatTheCompilerMarks) {
  driver_.on_compile = [](StrakeBinary& binary) {
    binary.flags = STRAKE_BINARY_NOT_CACHEABLE;
  };
  ExpectRightResult(provider_, small_);
  EXPECT_THAT(folder_.List(), IsEmpty());
}

TEST_F(KernelProviderTest, KeepsTheKernelsLastAskedForIfToldTo) {
  {
    KernelProvider provider(device_, nullptr, {.keep_recent = 2});
    std::string compiled;
    for (const char name : std::string_view("aabbacabab")) {
      const int64_t before = provider.counters().compiles;
      STRAKE_ASSERT_OK(provider.Get({.name = {name}}));
      if (provider.counters().compiles > before) compiled += name;
    }
    EXPECT_EQ(compiled, "abcb");
    EXPECT_EQ(driver_.live_objects(), 1 + 2);
  }
  EXPECT_EQ(driver_.live_objects(), 1);
}

TEST_F(KernelProviderTest, ThreadsKeepNoMoreThanTheLimit) {
  KernelProvider provider(device_, nullptr, {.keep_recent = 3});
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int i = 0; i < 300; ++i) {
        const std::string name = absl::StrCat("k", i * i % 11);
        ASSERT_EQ((*provider.Get({.name = name}))->name(), name);
      }
    });
  }
  threads.clear();
  EXPECT_EQ(driver_.live_objects(), 1 + 3);
  EXPECT_EQ(provider.counters().registry_hits + provider.counters().compiles,
            1200);
}

// Abseil hashes 0 and -0 alike.
TEST_F(KernelProviderTest, TellsSpecsWithOneHashApart) {
  KernelSpec plus = small_;
  KernelSpec minus = small_;
  plus.op->op.Set("by", 0.0);
  minus.op->op.Set("by", -0.0);
  const auto first = *provider_.Get(plus);
  const auto second = *provider_.Get(minus);
  EXPECT_EQ(first->op(), plus.op);
  EXPECT_EQ(second->op(), minus.op);
  EXPECT_EQ(*provider_.Get(minus), second);
  EXPECT_EQ(provider_.counters(),
            (ProviderCounters{.registry_hits = 1, .compiles = 2}));
}

TEST_F(KernelProviderTest, TellsItsObserverOfCompilesAndHits) {
  const auto observer = std::make_shared<RecordingObserver>();
  KernelProvider provider(device_, cache_, {.observer = observer});
  STRAKE_ASSERT_OK(provider.Get(small_));
  const auto kernel = provider.Get(small_);
  STRAKE_ASSERT_OK(provider.Get(small_));
  driver_.FailNextCall();
  EXPECT_FALSE(provider.Get({.name = "k"}).ok());
  EXPECT_THAT(observer->Take(),
              ElementsAre("compile Increment", StartsWith("disk-hit Increment"),
                          "registry-hit Increment", "compile k failed"));
}

TEST_F(KernelProviderTest, AKernelOutlivesItsProvider) {
  const auto kernel = *KernelProvider(device_).Get({.name = "k"});
  STRAKE_EXPECT_OK((*device_->CreateQueue())->Run(kernel, {}));
}

TEST_F(KernelProviderTest, ThreadsShareOneCompile) {
  std::vector<std::shared_ptr<const Kernel>> kernels(8);
  std::vector<std::jthread> threads;
  threads.reserve(kernels.size());
  driver_.on_compile = [](StrakeBinary&) { std::this_thread::yield(); };
  for (auto& kernel : kernels) {
    threads.emplace_back([&] { kernel = *provider_.Get(small_); });
  }
  threads.clear();
  EXPECT_THAT(kernels, Each(kernels[0]));
  EXPECT_EQ(provider_.counters(),
            (ProviderCounters{.registry_hits = 7, .compiles = 1}));
}

}  // namespace
}  // namespace strake
