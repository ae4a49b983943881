#include "strake/backends/partition.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <numeric>
#include <random>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "strake/backends/op.h"
#include "strake/platform/testing/status.h"
#include "strake/tensor/layout.h"

namespace strake {
namespace {

using ::absl::StatusCode;
using ::absl_testing::StatusIs;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

using Inputs = std::vector<std::vector<int>>;

Subgraph::Value Scalar() { return {*Layout::Parse("f32[]")}; }

// Node i makes value i + 2. Value 0 is an input, and value 1 is `weight`.
Subgraph MakeRun(const Inputs& inputs, const float* weight = nullptr) {
  std::vector<Subgraph::Value> values(inputs.size() + 2, Scalar());
  if (weight != nullptr) values[1].constant = as_bytes(std::span(weight, 1));
  values.back().is_output = true;
  std::vector<Subgraph::Node> nodes;
  for (const std::vector<int>& each : inputs) {
    nodes.push_back({Op("Sum"), each, {static_cast<int>(nodes.size()) + 2}});
  }
  return *Subgraph::Create(std::move(values), std::move(nodes));
}

TEST(SubgraphTest, RefusesValuesThatMakeNoSense) {
  const auto error_of = [](std::vector<Subgraph::Node> nodes,
                           Subgraph::Value second = Scalar()) {
    const auto graph =
        Subgraph::Create({Scalar(), std::move(second)}, std::move(nodes));
    return std::string(graph.status().message());
  };
  const Op op("Relu");
  EXPECT_EQ(error_of({{op, {0, Subgraph::kNone}, {1}}}), "");
  EXPECT_THAT(error_of({{op, {0}, {2}}}), HasSubstr("not among"));
  EXPECT_THAT(error_of({{op, {1}, {1}}}), HasSubstr("before it is made"));
  EXPECT_THAT(error_of({{op, {0}, {1, 1}}}), HasSubstr("twice"));
  EXPECT_THAT(error_of({}, {Scalar().layout, std::span<const std::byte>()}),
              HasSubstr("0 bytes, expected 4"));
  EXPECT_THAT(error_of({}, {*Layout::Parse("f32[2x2] ba")}),
              HasSubstr("row-major"));
}

TEST(SubgraphTest, AFollowerIsTheOnlyOneToNeedTheResult) {
  const Subgraph run = MakeRun({{0}, {2}, {3, 3}, {4}, {4, 5}});
  EXPECT_EQ(run.Follower(0, "Sum"), 1);
  EXPECT_EQ(run.Follower(0, "Relu"), Subgraph::kNone);
  for (const int node : {1, 2, 4, Subgraph::kNone}) {
    EXPECT_EQ(run.Follower(node, "Sum"), Subgraph::kNone) << node;
  }
}

TEST(BindClaimTest, OperandsAreWhatCrossesTheBorder) {
  const float weight = 1;
  const Subgraph run = MakeRun({{0, 1}, {2, 0}, {2, 3}}, &weight);
  const BoundClaim passed = *BindClaim(run, {{1, 0}});
  EXPECT_THAT(passed.inputs, ElementsAre(0, 1, 0));
  EXPECT_THAT(passed.outputs, ElementsAre(2, 3));
  EXPECT_THAT(passed.op.constant_inputs, ElementsAre(1));
  EXPECT_FALSE(passed.op.subgraph->Input(0, 1)->constant);

  const BoundClaim baked = *BindClaim(run, {{0, 1, 2}, true});
  EXPECT_THAT(baked.inputs, ElementsAre(0, 0));
  EXPECT_THAT(baked.outputs, ElementsAre(4));
  EXPECT_TRUE(baked.op.subgraph->Input(0, 1)->constant);

  for (const std::vector<int>& bad : Inputs{{}, {0, 0}, {-1}, {3}}) {
    EXPECT_THAT(BindClaim(run, {bad}), StatusIs(StatusCode::kInvalidArgument));
  }
}

TEST(BindClaimTest, TheOperatorCoversTheValuesThatAreBakedIn) {
  const std::array<float, 3> weights = {1, 1, 2};
  const auto bind = [&](int weight, bool bakes, int second_input = 0) {
    return BindClaim(MakeRun({{0, 1}, {2, second_input}}, &weights[weight]),
                     {{0, 1}, bakes})
        ->op.op;
  };
  EXPECT_EQ(bind(0, true), bind(1, true));
  EXPECT_NE(bind(0, true), bind(2, true));
  EXPECT_EQ(bind(0, false), bind(2, false));
  EXPECT_NE(bind(0, false), bind(0, false, /*second_input=*/2));
}

TEST(PartitionTest, RefusesACycleThroughAnotherPart) {
  // 0 -> 1, and 2 -> 3.
  const Subgraph run = MakeRun({{0}, {2}, {0}, {4}});
  Partition partition(run);
  STRAKE_ASSERT_OK(partition.Add({{0, 3}}));
  EXPECT_THAT(partition.Add({{1, 2}}),
              StatusIs(StatusCode::kFailedPrecondition, HasSubstr("cycle")));
  EXPECT_THAT(partition.Add({{1, 3}}), StatusIs(StatusCode::kAlreadyExists));
  EXPECT_THAT(partition.Order(), ElementsAre(2, 3, 1));
}

// Whether `order` has every unit, each after those that it reads.
bool IsSchedule(const Inputs& inputs, const std::vector<int>& unit_of,
                const std::vector<int>& order) {
  std::vector<int> place(inputs.size(), -1);
  for (size_t i = 0; i < order.size(); ++i) place[unit_of[order[i]]] = i;
  for (size_t node = 0; node < inputs.size(); ++node) {
    if (place[unit_of[node]] < 0) return false;
    for (const int value : inputs[node]) {
      if (value >= 2 && place[unit_of[value - 2]] > place[unit_of[node]]) {
        return false;
      }
    }
  }
  return true;
}

bool HasCycle(const Inputs& inputs, const std::vector<int>& unit_of) {
  std::vector<size_t> depth(inputs.size());
  for (size_t round = 0; round <= inputs.size(); ++round) {
    for (size_t node = 0; node < inputs.size(); ++node) {
      for (const int value : inputs[node]) {
        if (value < 2 || unit_of[value - 2] == unit_of[node]) continue;
        size_t& own = depth[unit_of[node]];
        own = std::max(own, depth[unit_of[value - 2]] + 1);
      }
    }
  }
  return std::ranges::max(depth) >= inputs.size();
}

TEST(PartitionTest, RefusesExactlyTheRandomClaimsThatMakeACycle) {
  std::minstd_rand random(20);  // NOLINT(bugprone-random-generator-seed)
  int cycles = 0;
  for (int trial = 0; trial < 500; ++trial) {
    Inputs inputs(12);
    for (int node = 0; node < 12; ++node) {
      inputs[node].resize(1 + random() % 2);
      for (int& value : inputs[node]) value = random() % (node + 2);
    }
    const Subgraph run = MakeRun(inputs);
    Partition partition(run);
    std::vector<int> unit_of(inputs.size());
    std::iota(unit_of.begin(), unit_of.end(), 0);
    std::vector<int> shuffled = unit_of;
    std::ranges::shuffle(shuffled, random);
    for (auto next = shuffled.begin(); shuffled.end() - next >= 3;) {
      const std::vector<int> nodes(next, next + 2 + random() % 2);
      next += nodes.size();
      std::vector<int> merged = unit_of;
      for (const int node : nodes) merged[node] = nodes[0];
      const bool has_cycle = HasCycle(inputs, merged);
      ASSERT_EQ(partition.Add({nodes}).ok(), !has_cycle) << trial;
      cycles += has_cycle ? 1 : 0;
      if (!has_cycle) unit_of = merged;
    }
    const std::vector<int> order = partition.Order();
    ASSERT_EQ(order.size(), std::set(unit_of.begin(), unit_of.end()).size());
    ASSERT_TRUE(IsSchedule(inputs, unit_of, order)) << trial;
  }
  EXPECT_GT(cycles, 100);
}

}  // namespace
}  // namespace strake
