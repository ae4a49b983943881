// Proves the suite: a sound plugin passes, and each fault is caught by the
// check meant for it. Crashes and hangs are in
// tools/cli/conformance_command_test.cc.

#include "strake/backends/conformance.h"

#include <cstddef>
#include <memory>
#include <ostream>
#include <set>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/base/config.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "absl/types/span.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "strake/backends/backend.h"
#include "strake/backends/conformance/op_cases.h"
#include "strake/backends/loader.h"
#include "strake/backends/op.h"
#include "strake/backends/plugin_abi.h"
#include "strake/tensor/memory.h"

namespace strake {
namespace {

using ::testing::HasSubstr;

ConformanceSuite Faulty(const std::string& fault,
                        ConformanceOptions options = {}) {
  options.open_with_setting = [fault](const auto& key, const auto& value) {
    return BackendLoader().LoadFile(
        "backends/testing/faulty/libstrake_faulty.so",
        {.settings = {{"fault", fault}, {key, value}}});
  };
  const auto open = [fault, with = options.open_with_setting] {
    return with("fault", fault);
  };
  return ConformanceSuite(open, options);
}

std::set<std::string> NamesWith(Verdict verdict,
                                const std::vector<CheckResult>& results) {
  std::set<std::string> names;
  for (const CheckResult& result : results) {
    if (result.verdict == verdict) names.insert(result.name);
  }
  return names;
}

struct Fault {
  const char* name;
  const char* check;
  const char* message;

  friend std::ostream& operator<<(std::ostream& out, const Fault& fault) {
    return out << fault.name;
  }
};

constexpr Fault kFaults[] = {
    {"create_fails", "backend/start", "no card in the slot"},
    {"buffers_overlap", "memory/allocate", "several buffers live"},
    {"ignores_alignment", "memory/alignment", "expected a multiple of 256"},
    {"map_ignores_offset", "memory/ranges", "device 0: after writing 62 bytes"},
    {"upload_ignores_offset", "memory/ranges", "device 1: after writing 62"},
    {"write_map_discards", "memory/mappings", "written in part"},
    {"copies_whole_words", "memory/copy", "byte 4130 of 5000"},
    {"import_copies", "memory/import", "in the owner's memory"},
    {"ignores_read_only", "memory/import", "the plugin stored to it"},
    {"cuts_size_to_32_bits", "memory/exhaustion", "RESOURCE_EXHAUSTED, got OK"},
    {"free_keeps_capacity", "memory/free", "after 64 buffers had been freed"},
// The sanitizers hold on to freed memory.
#if !defined(ABSL_HAVE_ADDRESS_SANITIZER) && \
    !defined(ABSL_HAVE_THREAD_SANITIZER)
    {"free_keeps_heap", "memory/free", "the process grew"},
#endif
    {"skips_write_back", "coherence/write-back", "after a write-back"},
    {"skips_invalidate", "coherence/invalidate", "after the device wrote"},
    {"invalidates_whole_buffer", "coherence/lines", "between two dirty ones"},
    {"remembers_result", "coherence/launches", "of one set of buffers"},
    {"claims_everything", "arguments/operator", "UNIMPLEMENTED, got OK"},
    {"refuses_silently", "arguments/operator", "has no message"},
    {"ignores_options", "arguments/option", "it took the unknown option"},
    {"has_every_extension", "arguments/extension", "it has an extension"},
    {"compile_fails_silently", "arguments/kernel", "has no message"},
    {"trusts_binary", "arguments/binary", "cut in half"},
    {"imports_anything", "arguments/import", "file descriptor -1"},
    {"ends_early", "events/wait", "after a wait"},
    {"poll_makes_no_progress", "events/poll", "has not ended"},
    {"timeout_is_failure", "events/timeout", "not yet"},
    {"runs_newest_first", "events/order", "did not write last"},
    {"ignores_queue_wait", "events/other-queue", "did not wait"},
    {"times_in_us", "events/times", "after it was made, expected within 0"},
    {"has_one_native_handle", "events/native", "the same native handle"},
    {"upload_packs_rows", "transfers/upload", "in the destination, byte"},
    {"download_drops_a_byte", "transfers/download", "in the destination"},
    {"counts_in_16_bits", "transfers/copy", "u8[66000x4]"},
    {"fills_one_row", "transfers/fill", "after a fill with 0"},
    {"transfer_jumps_the_queue", "transfers/order", "after the launches"},
    {"pins_one_block", "transfers/pinned", "several pinned buffers"},
    {"ignores_peers_events", "transfers/peers", "was to wait for the peer"},
    {"reads_arguments_late", "lifetimes/launches", "launches in flight"},
    {"kernels_share_a_module", "lifetimes/kernels", "had been unloaded"},
    {"binary_holds_pointer", "lifetimes/binaries", "from another instance"},
    {"keeps_global_state", "lifetimes/instances", "had been destroyed"},
    {"allocate_races", "threads/memory", "collided"},
    {"compile_races", "threads/builds", "collided"},
    {"launch_races", "threads/launches", "collided"},
    {"wait_races", "threads/waits", "collided"},
    {"ignores_compile_options", "kernels/launches", "built with -D MULTIPLY"},
    {"reads_scalar_late", "kernels/launches", "at byte offset 0"},
    {"ignores_extra_argument", "kernels/arguments", "an argument too many"},
    {"trusts_scalar", "kernels/arguments", "it took an f64 for an f32"},
    {"ignores_entry_point", "kernels/name", "that the program lacks"},
    {"subgraph_is_idle", "subgraphs/fused", "element 0 is"},
    {"subgraph_writes_zeros", "subgraphs/quantized", " is 0, expected"},
    {"refusal_is_an_error", "operators/Add", "expected UNIMPLEMENTED"},
    {"loses_precision", "operators/Add", "element (0, 0, 0, "},
    {"compares_input_sizes_only", "operators/Add", "-> f32[1x1x7x7]"},
    {"ignores_byte_offset", "operators/Add", "at byte offsets"},
    {"overruns_output", "operators/Add", "the output: bytes past its end"},
    {"overruns_scratch", "operators/Add", "the scratch: bytes past its end"},
    {"writes_input", "operators/Add", "input 0: after it was only to be read"},
    {"is_not_in_place", "operators/Add", "in place on input 0"},
    {"counts_five_axes", "operators/Add", "-> f32[2x3x2x4x3x5]"},
    {"loses_nan", "operators/Relu", "is 0, expected nan"},
    {"leaves_padding", "operators/Relu", "padding was not written as zero"},
    {"copies_padding", "operators/Relu", "junk in padding"},
    {"changes_its_mind", "operators/Relu", "the layouts that it chose"},
    {"drops_last_product", "operators/Mul", "element (1, 18, 6, 8) is 0,"},
    {"has_no_reorder", "operators/Mul", "needs a Reorder"},
};

using FaultTest = testing::TestWithParam<Fault>;

TEST_P(FaultTest, IsCaughtByItsCheck) {
  ConformanceSuite suite =
      Faulty(GetParam().name, {.patience = absl::Milliseconds(100)});
  const CheckResult result = suite.Run(GetParam().check);
  EXPECT_EQ(result.verdict, Verdict::kFailed);
  EXPECT_THAT(result.detail, HasSubstr(GetParam().message));
}

INSTANTIATE_TEST_SUITE_P(, FaultTest, testing::ValuesIn(kFaults),
                         testing::PrintToStringParamName());

TEST(ConformanceTest, EveryCheckHasAFault) {
  // One needs a backend in C++, below, and the other a process that may crash.
  std::set<std::string> proven = {"arguments/launch", "lifetimes/unload"};
  for (const Fault& fault : kFaults) proven.insert(fault.check);
  for (const std::string& name : ConformanceSuite::CheckNames()) {
    EXPECT_TRUE(proven.contains(name) || name.starts_with("operators/"))
        << name;
  }
}

// Or a device that takes no other could ignore the attribute, and pass.
TEST(ConformanceTest, SquareWindowsOnWholeBlocksMeetEachAttribute) {
  for (const std::string name : {"AveragePool", "Conv", "MaxPool"}) {
    std::set<std::string> met;
    for (const conformance::OpCase& each : conformance::CasesOf(name)) {
      const Op::Ints& image = each.input_dims[0];
      if (image.size() != 4 || image[1] % 16 != 0) continue;
      const Op::Ints& window =
          name == "Conv"
              ? each.input_dims[1]
              : std::get<Op::Ints>(each.attributes.at("kernel_shape"));
      if (window.back() != window[window.size() - 2]) continue;
      for (const auto& [key, value] : each.attributes) met.insert(key);
    }
    EXPECT_THAT(
        met, testing::IsSupersetOf({"auto_pad", "dilations", "pads", "strides",
                                    name == "Conv" ? "group" : "ceil_mode"}))
        << name;
  }
}

TEST(ConformanceTest, EveryOperatorThatCanMeetsSixAxes) {
  for (const std::string_view name : KnownOpNames()) {
    if (name.starts_with("Conv") || name == "Gemm" || name.ends_with("Pool"))
      continue;
    std::set<size_t> ranks;
    for (const auto& each : conformance::CasesOf(name)) {
      ranks.insert(each.input_dims[0].size());
    }
    EXPECT_TRUE(ranks.contains(6)) << name;
  }
}

TEST(ConformanceTest, SoundPluginPassesAllButTheOperatorsThatItLacks) {
  const std::set<std::string> claimed = {"operators/Add", "operators/Mul",
                                         "operators/Relu", "operators/Reorder"};
  const std::vector<CheckResult> results = Faulty("").RunAll();
  ASSERT_EQ(results.size(), ConformanceSuite::CheckNames().size());
  for (const CheckResult& result : results) {
    const bool lacks =
        result.name.starts_with("operators/") && !claimed.contains(result.name);
    // The tests of sim and onednn show that right subgraphs pass.
    const bool skips = lacks || result.name.starts_with("subgraphs/");
    EXPECT_EQ(result.verdict, skips ? Verdict::kSkipped : Verdict::kPassed)
        << result.ToString();
    if (lacks) {
      EXPECT_THAT(result.detail, HasSubstr("no such operator"));
    }
  }
}

TEST(ConformanceTest, PluginOfAbi10PassesEveryTransferEmulated) {
  ConformanceSuite suite([] {
    return BackendLoader().LoadFile(
        "backends/testing/faulty/libstrake_faulty_1_0.so");
  });
  for (const CheckResult& result : suite.RunAll()) {
    EXPECT_NE(result.verdict, Verdict::kFailed) << result.ToString();
    if (result.name.starts_with("transfers/")) {
      EXPECT_THAT(result.detail, HasSubstr("done before the call returns"));
    } else if (result.name == "events/times" ||
               result.name == "events/native") {
      EXPECT_EQ(result.verdict, Verdict::kSkipped);
    }
  }
}

TEST(ConformanceTest, PluginOfAbi11PassesEveryTransferOnItsEngine) {
  ConformanceSuite suite([] {
    return BackendLoader().LoadFile(
        "backends/testing/faulty/libstrake_faulty_1_1.so");
  });
  for (const CheckResult& result : suite.RunAll()) {
    EXPECT_NE(result.verdict, Verdict::kFailed) << result.ToString();
    if (result.name.starts_with("transfers/") ||
        result.name.starts_with("events/")) {
      EXPECT_EQ(result.verdict, Verdict::kPassed) << result.ToString();
      EXPECT_THAT(result.detail,
                  testing::Not(HasSubstr("done before the call returns")));
    }
  }
}

TEST(ConformanceTest, WrongOperatorFailsItsOwnCheckAlone) {
  ConformanceSuite suite = Faulty("drops_last_product", {.device = 1});
  EXPECT_THAT(NamesWith(Verdict::kFailed, suite.RunAll()),
              testing::ElementsAre("operators/Mul"));
}

TEST(ConformanceTest, ChecksOnlyTheChosenDevice) {
  const auto run = [](size_t device) {
    return Faulty("upload_ignores_offset", {.device = device})
        .Run("memory/ranges");
  };
  EXPECT_EQ(run(0).verdict, Verdict::kPassed);
  EXPECT_EQ(run(1).verdict, Verdict::kFailed);
  EXPECT_THAT(run(2).detail, HasSubstr("index is 2, expected below 2"));
}

TEST(ConformanceTest, StopsIfTheBackendDoesNotStart) {
  EXPECT_EQ(Faulty("create_fails").RunAll().size(), 1);
  EXPECT_EQ(ConformanceSuite([] { return nullptr; }).RunAll()[0].ToString(),
            "FAIL  backend/start: the factory gave a null backend");
}

TEST(ConformanceTest, AUsersKernelIsTriedOnAView) {
  EXPECT_THAT(Faulty("ignores_byte_offset").Run("kernels/launches").detail,
              HasSubstr("at byte offset 256"));
}

TEST(ConformanceTest, AKernelThatIsGivenMustBuild) {
  const CheckResult result =
      Faulty("", {.kernel = ConformanceKernel{.source = "scale"}})
          .Run("kernels/launches");
  EXPECT_EQ(result.verdict, Verdict::kFailed);
  EXPECT_THAT(result.detail, HasSubstr("syntax error"));
}

TEST(ConformanceTest, AReportEscapesWhatABackendSays) {
  EXPECT_EQ(
      (CheckResult{"a/b", Verdict::kFailed, "\x1b[2J\r\npass  c"}).ToString(),
      "FAIL  a/b: \\x1b[2J\\r\n      pass  c");
}

TEST(ConformanceTest, TheSummarySaysIfMostChecksWereSkipped) {
  std::vector<CheckResult> results = {{"a", Verdict::kPassed},
                                      {"b", Verdict::kSkipped}};
  EXPECT_EQ(SummarizeChecks(results), "1 passed, 0 failed, 1 skipped");
  results.push_back({"c", Verdict::kSkipped});
  EXPECT_THAT(SummarizeChecks(results),
              HasSubstr("2 skipped: most checks were skipped"));
  results[1].name = "operators/Abs";
  results[2].name = "operators/Add";
  EXPECT_EQ(SummarizeChecks(results), "1 passed, 0 failed, 2 skipped");
}

TEST(ConformanceTest, UnknownCheckFails) {
  EXPECT_EQ(Faulty("").Run("memory").verdict, Verdict::kFailed);
}

TEST(ConformanceTest, PluginWithOnlyTheRequiredEntriesPasses) {
  static constexpr StrakePlugin kMinimal = {
      .struct_size = offsetof(StrakePlugin, get_device),
      .abi_major = STRAKE_ABI_MAJOR,
      .name = "minimal",
      .create = [](auto...) -> StrakeStatus { return STRAKE_OK; },
      .destroy = [](void*) {},
      .load_kernel = [](auto...) -> StrakeStatus { return STRAKE_OK; },
      .launch = [](auto...) -> StrakeStatus { return STRAKE_OK; },
      .unload_kernel = [](void*, void*) {}};
  const std::vector<CheckResult> results =
      ConformanceSuite([] { return CreatePluginBackend(kMinimal); }).RunAll();
  EXPECT_THAT(NamesWith(Verdict::kPassed, results),
              testing::IsSupersetOf({"memory/ranges", "lifetimes/unload"}));
  for (const CheckResult& result : results) {
    EXPECT_NE(result.verdict, Verdict::kFailed) << result.ToString();
    EXPECT_TRUE(result.verdict == Verdict::kPassed || !result.detail.empty())
        << result.name << " was skipped with no reason";
  }
}

// Takes every launch, and declares no access to its operands.
class CarelessDevice final : public Device {
 public:
  CarelessDevice() : Device({.backend = "careless"}, HostMemory()) {}

  absl::StatusOr<std::unique_ptr<Queue>> CreateQueue() const override {
    return std::make_unique<IdleQueue>(*this);
  }

 private:
  struct IdleKernel : Kernel {
    IdleKernel(const Device& device, const KernelSpec& spec)
        : Kernel(device, spec, {}) {}
  };

  struct IdleQueue : Queue {
    explicit IdleQueue(const Device& device) : Queue(device) {}
    absl::StatusOr<Event> Submit(const std::shared_ptr<const Kernel>&,
                                 absl::Span<const Argument>,
                                 const LaunchOptions&) override {
      return Event();
    }
  };

  absl::StatusOr<BoundOp> DoChooseLayouts(BoundOp op) const override {
    return op;
  }
  absl::StatusOr<KernelBinary> DoCompile(const KernelSpec&) const override {
    return KernelBinary();
  }
  absl::StatusOr<std::shared_ptr<const Kernel>> DoLoadKernel(
      const KernelSpec& spec, std::vector<std::byte>) const override {
    return std::make_shared<IdleKernel>(*this, spec);
  }
};

TEST(ConformanceTest, TakesABackendThatIsNoPlugin) {
  auto backend = std::make_shared<Backend>(
      std::vector<std::shared_ptr<Device>>{std::make_shared<CarelessDevice>()});
  ConformanceSuite suite([&] { return backend; });
  EXPECT_THAT(suite.Run("arguments/launch").ToString(),
              HasSubstr("FAIL  arguments/launch: a read-only output"));
  EXPECT_EQ(suite.Run("lifetimes/binaries").ToString(),
            "skip  lifetimes/binaries: the factory makes only one instance");
  for (const std::string& name : ConformanceSuite::CheckNames()) {
    if (!name.starts_with("operators/") || name.ends_with("vendors")) continue;
    EXPECT_THAT(suite.Run(name).detail, HasSubstr("element (")) << name;
  }
}

}  // namespace
}  // namespace strake
