// What a worker can do when it is forked after its parent has run a model.

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <functional>
#include <iostream>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/base/config.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "strake/backends/backend.h"
#include "strake/backends/loader.h"
#include "strake/backends/op.h"
#include "strake/platform/status_macros.h"
#include "strake/platform/testing/status.h"
#include "strake/platform/thread_pool.h"
#include "strake/runtime/executor.h"
#include "strake/runtime/graph.h"
#include "strake/runtime/kernel_provider.h"
#include "strake/runtime/testing/graph_runs.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace {

using ::testing::HasSubstr;

constexpr char kRight[] = "the right answer";
constexpr char kRefused[] = "fork()";

// Large enough for each backend to use its threads.
Tensor Ones() {
  return MakeTensor("f32[128x128]", std::vector(128 * 128, 1.0));
}

struct Server {
  absl::Status Start(const std::string& name) {
    const auto threads = std::make_shared<ThreadPool>(2);
    STRAKE_ASSIGN_OR_RETURN(
        backend, BackendLoader({{kPluginFolder}, threads}).Load(name));
    GraphBuilder builder;
    builder.AddInput("x")
        .AddNode(Op("MatMul"), {"x", "x"}, {"y"})
        .AddOutput("y");
    PlanOptions options = {.parallel_for = threads};
    options.backends = {
        {std::make_shared<KernelProvider>(backend->devices()[0]),
         /*allow_f16=*/true}};
    STRAKE_ASSIGN_OR_RETURN(
        plan, Plan::Prepare(*std::move(builder).Build(), {Ones()}, options));
    EXPECT_THAT(Placement(*plan), HasSubstr("MatMul@" + name));
    return RenewContext();
  }

  absl::Status RenewContext() {
    STRAKE_ASSIGN_OR_RETURN(context, ExecutionContext::Create(*plan));
    return absl::OkStatus();
  }

  std::string Serve(absl::Status so_far = absl::OkStatus()) {
    if (so_far.ok()) so_far = context->Run({Ones()});
    if (!so_far.ok()) return so_far.ToString();
    return NumbersOf(context->outputs()[0]) == std::vector(128 * 128, 128.0)
               ? kRight
               : "a wrong answer";
  }

  std::shared_ptr<Backend> backend;
  std::optional<Plan> plan;
  std::optional<ExecutionContext> context;
};

struct Case {
  std::string backend;
  const char* with_parents_context;
  const char* with_own_context;
};

class ForkTest : public testing::TestWithParam<Case> {
 protected:
  void SetUp() override {
#ifdef ABSL_HAVE_THREAD_SANITIZER
    GTEST_SKIP() << "ThreadSanitizer allows no new thread after a fork";
#endif
    if (std::getenv("STRAKE_UNDER_QEMU") != nullptr) {
      GTEST_SKIP() << "qemu-user 7.2 aborts on a new thread after a fork";
    }
    const std::string& name = GetParam().backend;
    if (!std::filesystem::exists(
            absl::StrCat(kPluginFolder, "/libstrake_", name, ".so"))) {
      GTEST_SKIP() << name << " is not built";
    }
    const absl::Status started = server_.Start(name);
    if (absl::IsUnavailable(started)) GTEST_SKIP() << started;
    ASSERT_EQ(server_.Serve(started), kRight);
  }

  // The worker then destroys all that it has, and the parent carries on.
  void ExpectWorkerSays(const std::function<std::string()>& work,
                        const char* expected) {
    const auto worker = [&] {
      alarm(120);
      std::cerr << work();
      server_ = {};
      std::_Exit(0);
    };
    EXPECT_EXIT(worker(), testing::ExitedWithCode(0), HasSubstr(expected));
    EXPECT_EQ(server_.Serve(), kRight);
  }

  Server server_;
};

TEST_P(ForkTest, AWorkerOnlyDestroysItsContext) {
  ExpectWorkerSays([] { return "nothing"; }, "nothing");
}

TEST_P(ForkTest, AWorkerRunsItsParentsContext) {
  ExpectWorkerSays([&] { return server_.Serve(); },
                   GetParam().with_parents_context);
}

TEST_P(ForkTest, AWorkerMakesItsOwnContext) {
  ExpectWorkerSays([&] { return server_.Serve(server_.RenewContext()); },
                   GetParam().with_own_context);
}

TEST_P(ForkTest, AWorkerLoadsTheBackendAnew) {
  ExpectWorkerSays(
      [&] {
        server_ = {};
        return server_.Serve(server_.Start(GetParam().backend));
      },
      GetParam().with_own_context);
}

TEST_P(ForkTest, AWorkerWaitsForItsParentsLaunch) {
  const Device& device = *server_.backend->devices()[0];
  if (!device.info().asynchronous) GTEST_SKIP() << "its launches are no events";
  const BoundOp relu =
      *device.ChooseLayouts(*BindOp(Op("Relu"), {Ones().layout()}));
  const Tensor x = *Tensor::Allocate(device.memory(), relu.inputs[0]);
  const Tensor y = *Tensor::Allocate(device.memory(), relu.outputs[0]);
  std::unique_ptr<Queue> queue = *device.CreateQueue();
  Event event = *queue->Launch(*device.BuildKernel({.op = relu}),
                               {Argument::In(x), Argument::Out(y)});
  ExpectWorkerSays(
      [&] {
        const absl::Status waited = event.Wait();
        const bool agree = queue->Finish() == waited;
        queue.reset();
        event = Event();
        return agree ? waited.ToString() : "two different errors";
      },
      kRefused);
  STRAKE_EXPECT_OK(event.Wait());
}

INSTANTIATE_TEST_SUITE_P(, ForkTest,
                         testing::Values(Case{"cpu", kRight, kRight},
                                         Case{"onednn", kRight, kRight},
                                         Case{"sim", kRefused, kRight},
                                         Case{"opencl", kRefused, kRefused}),
                         [](const auto& info) { return info.param.backend; });

}  // namespace
}  // namespace strake
