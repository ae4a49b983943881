// The onednn backend: oneDNN's CPU primitives, synchronously, on host memory.
// call.cc turns operators into primitives, and this file runs them.

#include "strake/backends/onednn/onednn.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "oneapi/dnnl/dnnl.hpp"
#include "strake/backends/onednn/call.h"
#include "strake/backends/onednn/call_times.h"
#include "strake/backends/onednn/format.h"
#include "strake/backends/onednn/fusion.h"
#include "strake/backends/onednn/threads.h"
#include "strake/backends/sdk/plugin.h"
#include "strake/platform/status_macros.h"

namespace strake::onednn {
namespace {

constexpr int kMaxThreads = 1024;

class OneDnnKernel final : public sdk::Kernel {
 public:
  OneDnnKernel(Call call, Arguments baked, int thread_count,
               std::atomic<int64_t>& total_ns)
      : Kernel({.scratch_bytes = static_cast<int64_t>(
                    call.primitive.scratchpad_desc().get_size()),
                .in_place = call.in_place != InPlace::kNo,
                .description = call.primitive.impl_info_str()}),
        call_(std::move(call)),
        baked_(std::move(baked)),
        engine_(call_.primitive.get_engine()),
        primitive_(call_.primitive.get()),
        scratchpad_(call_.primitive.scratchpad_desc()),
        thread_count_(thread_count),
        total_ns_(total_ns) {}

  // oneDNN's memory objects and streams are not for threads to share, so each
  // launch makes its own. They only wrap pointers.
  absl::StatusOr<std::unique_ptr<sdk::Event>> Start(
      const sdk::Launch& launch) override {
    const ScopedThreadCount threads(thread_count_);
    const std::byte* input = launch.arguments[0].host_bytes();
    if (call_.exact && call_.exact->IsNeededFor(input)) {
      STRAKE_RETURN_IF_ERROR(
          call_.exact->Run(input, launch.arguments[1].host_bytes()));
      return nullptr;
    }
    Arguments arguments = baked_;
    for (const auto& [argument, operand, desc] : call_.bindings) {
      arguments.try_emplace(argument, desc, engine_,
                            launch.arguments[operand].host_bytes());
    }
    if (call_.in_place == InPlace::kCommuting &&
        arguments[DNNL_ARG_SRC_1].get_data_handle() ==
            arguments[DNNL_ARG_DST].get_data_handle()) {
      std::swap(arguments[DNNL_ARG_SRC_0], arguments[DNNL_ARG_SRC_1]);
    }
    if (!launch.scratch.bytes.empty()) {
      arguments.try_emplace(DNNL_ARG_SCRATCHPAD, scratchpad_, engine_,
                            launch.scratch.host_bytes());
    }
    dnnl::stream stream(engine_);

    const auto start = std::chrono::steady_clock::now();
    const auto execute = [&](const dnnl::primitive& primitive) {
      primitive.execute(stream, arguments);
      stream.wait();
    };
    if (!call_.after_invalid) {
      execute(primitive_);
    } else if (RaisesInvalid([&] { execute(primitive_); })) {
      execute(dnnl::primitive(call_.after_invalid->get()));
    }
    const std::chrono::nanoseconds elapsed =
        std::chrono::steady_clock::now() - start;
    total_ns_.fetch_add(elapsed.count(), std::memory_order_relaxed);
    return nullptr;
  }

 private:
  Call call_;
  Arguments baked_;
  dnnl::engine engine_;
  dnnl::primitive primitive_;
  Desc scratchpad_;
  int thread_count_;
  std::atomic<int64_t>& total_ns_;  // The device's.
};

class OneDnnDevice final : public sdk::Device {
 public:
  OneDnnDevice(const dnnl::version_t& version, int thread_count)
      : Device({.name = "Host processor",
                .driver = absl::StrCat("oneDNN ", version.major, ".",
                                       version.minor, ".", version.patch),
                .claims_subgraphs = true}),
        thread_count_(thread_count) {}

  absl::Status ChooseLayouts(BoundOp& operation) override {
    const ScopedThreadCount threads(thread_count_);
    return PlanCall(engine_, operation).status();
  }

  std::vector<SubgraphClaim> ChooseClaims(const Subgraph& run) override {
    return ClaimFusions(run);
  }

  absl::StatusOr<std::unique_ptr<sdk::Kernel>> LoadKernel(
      const KernelSpec& spec, std::string_view binary) override {
    STRAKE_RETURN_IF_ERROR(CheckDefaultBinary(spec, binary));
    const ScopedThreadCount threads(thread_count_);
    BoundOp operation = *spec.op;
    STRAKE_ASSIGN_OR_RETURN(Call call, PlanCall(engine_, operation));
    Arguments baked = BakeConstants(call, operation);
    return std::make_unique<OneDnnKernel>(
        std::move(call), std::move(baked), thread_count_,
        spec.kernel_name() == "Reorder" ? times_.reorder_ns
                                        : times_.compute_ns);
  }

  const void* FindExtension(std::string_view name) override {
    return name == kCallTimesExtension ? &times_ : nullptr;
  }

 private:
  dnnl::engine engine_{dnnl::engine::kind::cpu, 0};
  int thread_count_;
  CallTimes times_;
};

absl::StatusOr<sdk::Devices> Create(const sdk::Settings& settings) {
  STRAKE_RETURN_IF_ERROR(settings.CheckOptionKeys({"threads"}));
  STRAKE_ASSIGN_OR_RETURN(const std::optional<int64_t> option,
                          settings.OptionCount("threads"));
  const int64_t thread_count = option.value_or(
      std::min(settings.parallel_for->concurrency(), kMaxThreads));
  if (thread_count < 1 || thread_count > kMaxThreads) {
    return absl::InvalidArgumentError(absl::StrCat(
        "option threads is ", thread_count, ", expected 1 to ", kMaxThreads));
  }
  KeepThreadsOutOfForks();
  sdk::Devices devices;
  devices.push_back(std::make_unique<OneDnnDevice>(
      *dnnl::version(), static_cast<int>(thread_count)));
  return devices;
}

}  // namespace
}  // namespace strake::onednn

STRAKE_DEFINE_PLUGIN(strake::OneDnnPluginEntry, strake::onednn::kBackendName,
                     "1.0", strake::onednn::Create)
