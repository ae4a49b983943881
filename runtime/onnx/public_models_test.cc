// Public models and ONNX's own operator tests, on every backend that is
// installed.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <filesystem>
#include <iostream>
#include <set>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "strake/backends/loader.h"
#include "strake/platform/dtype.h"
#include "strake/platform/status_macros.h"
#include "strake/platform/testing/public_data.h"
#include "strake/platform/testing/status.h"
#include "strake/runtime/executor.h"
#include "strake/runtime/graph.h"
#include "strake/runtime/onnx/importer.h"
#include "strake/runtime/testing/graph_runs.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> InstalledBackends() {
  std::vector<std::string> names;
  const BackendLoader loader({.search_path = {kPluginFolder}});
  for (const InstalledPlugin& plugin : loader.FindInstalled()) {
    names.push_back(plugin.name);
  }
  return names;
}

// PREFIX_0.pb, PREFIX_1.pb, ...
absl::StatusOr<std::vector<Tensor>> ReadTensors(const fs::path& prefix) {
  std::vector<Tensor> tensors;
  while (true) {
    const fs::path file =
        absl::StrCat(prefix.string(), "_", tensors.size(), ".pb");
    if (!fs::exists(file)) return tensors;
    STRAKE_ASSIGN_OR_RETURN(tensors.emplace_back(), ReadOnnxTensor(file));
  }
}

// Floats may be off by `share` of the largest expected value.
void ExpectClose(const Tensor& found, const Tensor& expected, double share) {
  ASSERT_EQ(found.layout(), expected.layout());
  const std::vector<double> a = NumbersOf(found);
  const std::vector<double> b = NumbersOf(expected);
  double largest = 0;
  for (const double value : b) {
    if (std::isfinite(value)) largest = std::max(largest, std::abs(value));
  }
  for (size_t i = 0; i < a.size(); ++i) {
    if (a[i] == b[i] || (std::isnan(a[i]) && std::isnan(b[i]))) continue;
    ASSERT_NEAR(a[i], b[i], IsFloat(found.dtype()) ? share * largest : 0)
        << "element " << i;
  }
}

class PublicModelsTest : public ::testing::TestWithParam<std::string> {
 protected:
  bool ComputesInF16() const { return GetParam() == "sim"; }

  absl::StatusOr<std::vector<Tensor>> RunNodeTest(
      const fs::path& folder) const {
    STRAKE_ASSIGN_OR_RETURN(const Graph graph,
                            ReadOnnxModel(folder / "model.onnx"));
    STRAKE_ASSIGN_OR_RETURN(const std::vector<Tensor> inputs,
                            ReadTensors(folder / "test_data_set_0/input"));
    STRAKE_ASSIGN_OR_RETURN(const Plan plan,
                            Plan::Prepare(graph, inputs, options_));
    return RunOnce(plan, inputs);
  }

  const PlanOptions options_ = OnBackends({GetParam(), "cpu"});
};

TEST_P(PublicModelsTest, MnistGivesItsPublishedOutput) {
  const fs::path folder = PublicDataDir() / "models/mnist";
  STRAKE_ASSERT_OK_AND_ASSIGN(const Graph graph,
                              ReadOnnxModel(folder / "model.onnx"));
  const std::vector<Tensor> inputs = ReadTensors(folder / "input").value();
  STRAKE_ASSERT_OK_AND_ASSIGN(const Plan plan,
                              Plan::Prepare(graph, inputs, options_));
  std::vector<std::string> convolved_on;
  for (const PlanStep& step : plan.DescribeSteps()) {
    if (step.op.starts_with("Conv")) convolved_on.push_back(step.backend);
  }
  EXPECT_THAT(convolved_on, ::testing::ElementsAre(GetParam(), GetParam()));
  STRAKE_ASSERT_OK_AND_ASSIGN(const auto outputs, RunOnce(plan, inputs));
  ExpectClose(outputs.at(0), ReadTensors(folder / "output").value().at(0),
              ComputesInF16() ? 1e-2 : 1e-4);
}

TEST_P(PublicModelsTest, ResNet50ReusesItsActivations) {
  STRAKE_ASSERT_OK_AND_ASSIGN(
      const Graph graph,
      ReadOnnxModel(PublicDataDir() / "models/resnet50_light/model.onnx"));
  PlanOptions unfused = options_;  // Fusing leaves fewer to add up.
  unfused.backends[0].allow_subgraphs = false;
  STRAKE_ASSERT_OK_AND_ASSIGN(
      const Plan plan,
      Plan::PrepareForTypes(graph, {{DType::kF32, {1, 3, 224, 224}}}, unfused));
  EXPECT_LT(plan.memory().activation_bytes,
            plan.memory().summed_activation_bytes / 10);
}

// There are no published outputs, so the backends are held to `cpu`'s.
TEST_P(PublicModelsTest, FaceDetectorsAgreeWithCpu) {
  for (const char* name : {"ultraface", "yunet"}) {
    SCOPED_TRACE(name);
    STRAKE_ASSERT_OK_AND_ASSIGN(
        const Graph graph,
        ReadOnnxModel(PublicDataDir() / "models" / name / "model.onnx"));
    const bool is_free = !graph.inputs()[0].type.dims->back().size;
    std::vector<double> pixels(is_free ? 3 * 64 * 96 : 3 * 240 * 320);
    for (size_t i = 0; i < pixels.size(); ++i) pixels[i] = std::sin(i);
    const std::vector<Tensor> inputs = {
        MakeTensor(is_free ? "f32[1x3x64x96]" : "f32[1x3x240x320]", pixels)};
    const auto run = [&](const PlanOptions& options) {
      const absl::StatusOr<Plan> plan = Plan::Prepare(graph, inputs, options);
      return plan.ok() ? RunOnce(*plan, inputs) : plan.status();
    };
    STRAKE_ASSERT_OK_AND_ASSIGN(const auto found, run(options_));
    STRAKE_ASSERT_OK_AND_ASSIGN(const auto expected, run(OnBackends({"cpu"})));
    for (size_t i = 0; i < expected.size(); ++i) {
      ExpectClose(found.at(i), expected[i], ComputesInF16() ? 5e-2 : 1e-4);
    }
  }
}

TEST_P(PublicModelsTest, NodeTestsPassOrAreRefused) {
  std::set<fs::path> folders;
  for (const auto& entry : fs::directory_iterator(OnnxTestDataDir() / "node")) {
    // This release stores bf16 tensors as u16.
    if (!absl::StrContains(entry.path().filename().string(), "BFLOAT16")) {
      folders.insert(entry.path());
    }
  }
  int passed = 0;
  int refused = 0;
  for (const fs::path& folder : folders) {
    SCOPED_TRACE(folder.filename().string());
    const auto outputs = RunNodeTest(folder);
    if (!outputs.ok()) {
      const std::string reason(outputs.status().message());
      EXPECT_TRUE(absl::IsUnimplemented(outputs.status())) << outputs.status();
      // Those with other operators or types do not count.
      if (absl::StrContains(reason, "\n  operator ") ||
          absl::StrContains(reason, "\n  type ")) {
        continue;
      }
      ++refused;
      if (GetParam() == "cpu") std::cout << "Refused: " << reason << "\n";
      continue;
    }
    const auto expected =
        ReadTensors(folder / "test_data_set_0/output").value();
    ASSERT_EQ(outputs->size(), expected.size());
    for (size_t i = 0; i < expected.size(); ++i) {
      ExpectClose((*outputs)[i], expected[i], ComputesInF16() ? 1e-2 : 1e-5);
    }
    ++passed;
  }
  ASSERT_FALSE(HasFailure());
  std::cout << "ONNX node tests on " << GetParam() << ": " << passed << " of "
            << passed + refused << " pass, " << refused << " are refused\n";
  EXPECT_GT(passed, 380);
  EXPECT_GE(passed, 9 * refused);
}

INSTANTIATE_TEST_SUITE_P(Installed, PublicModelsTest,
                         ::testing::ValuesIn(InstalledBackends()),
                         [](const auto& each) { return each.param; });

}  // namespace
}  // namespace strake
