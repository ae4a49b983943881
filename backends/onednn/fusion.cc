#include "strake/backends/onednn/fusion.h"

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <iterator>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/backends/op.h"
#include "strake/backends/op_geometry.h"
#include "strake/backends/subgraph.h"
#include "strake/platform/dtype.h"
#include "strake/tensor/layout.h"

namespace strake::onednn {
namespace {

constexpr int kNone = Subgraph::kNone;

bool IsKnown(const Subgraph::Value& value) {
  return value.constant && value.layout.dtype() == DType::kF32 &&
         !value.layout.empty();
}

// Requires: IsKnown(value).
std::vector<float> FloatsOf(const Subgraph::Value& value) {
  std::vector<float> floats(value.layout.element_count());
  std::memcpy(floats.data(), value.constant->data(), value.constant->size());
  return floats;
}

// Grows a fusion by one node at a time.
class Matcher {
 public:
  Matcher(const Subgraph& graph, const std::set<int>& taken)
      : graph_(graph), taken_(taken) {}

  std::optional<Fusion> From(int conv) && {
    if (graph_.nodes()[conv].op.name() != "Conv") return std::nullopt;
    const Subgraph::Value& weights = *graph_.Input(conv, 1);
    const Subgraph::Value* bias = graph_.Input(conv, 2);
    if (graph_.Input(conv, 0)->constant || !IsKnown(weights) ||
        (bias != nullptr && !IsKnown(*bias))) {
      return std::nullopt;
    }
    fusion_.nodes = {conv};
    fusion_.factors.assign(weights.layout.dims()[0], 1);
    fusion_.bias.assign(fusion_.factors.size(), 0);
    if (bias != nullptr) AddToBias(*bias);
    while (TakeNormalization() || TakeBias()) continue;
    fusion_.adds_image = TakeImage();
    fusion_.rectifies = Take(graph_.Follower(last(), "Relu"));
    if (fusion_.nodes.size() == 1) return std::nullopt;
    return std::move(fusion_);
  }

 private:
  int last() const { return fusion_.nodes.back(); }
  int result() const { return graph_.nodes()[last()].outputs[0]; }
  const Layout& image() const { return graph_.values()[result()].layout; }

  bool Take(int node) {
    if (node == kNone || taken_.contains(node)) return false;
    fusion_.nodes.push_back(node);
    return true;
  }

  void AddToBias(const Subgraph::Value& value) {
    const std::vector<float> terms = FloatsOf(value);
    for (size_t i = 0; i < fusion_.bias.size(); ++i) {
      fusion_.bias[i] += terms[i % terms.size()];
    }
  }

  bool TakeNormalization() {
    const int node = graph_.Follower(last(), "BatchNormalization");
    if (node == kNone) return false;
    std::vector<TensorType> types;
    std::vector<std::vector<float>> given;  // Scale, shift, mean and variance.
    for (const int input : graph_.nodes()[node].inputs) {
      const Subgraph::Value& value = graph_.values()[input];
      if (!types.empty() && !IsKnown(value)) return false;
      if (!types.empty()) given.push_back(FloatsOf(value));
      const auto dims = value.layout.dims();
      types.push_back({DType::kF32, {dims.begin(), dims.end()}});
    }
    // Early opsets have `spatial`, which the statistics' dims tell as well.
    Op::Attributes attributes = graph_.nodes()[node].op.attributes();
    attributes.erase("spatial");
    const auto geometry = ResolveBatchNormalization(
        Op("BatchNormalization", std::move(attributes)), types);
    if (!geometry.ok()) return false;
    Fusion folded = fusion_;
    for (size_t i = 0; i < folded.bias.size(); ++i) {
      const double factor =
          given[0][i] / std::sqrt(given[3][i] + geometry->epsilon);
      folded.factors[i] *= factor;
      folded.bias[i] = (folded.bias[i] - given[2][i]) * factor + given[1][i];
      // Infinite terms of either sign would add up to a NaN.
      if (!std::isfinite(static_cast<float>(folded.factors[i]))) return false;
    }
    fusion_ = std::move(folded);
    return Take(node);
  }

  // The Add that follows, and its other input, if it keeps the image's dims.
  std::pair<int, const Subgraph::Value*> NextSum() const {
    int node = graph_.Follower(last(), "Add");
    if (node == kNone) node = graph_.Follower(last(), "Sum");
    if (node == kNone || taken_.contains(node)) return {kNone, nullptr};
    const Subgraph::Node& sum = graph_.nodes()[node];
    if (sum.inputs.size() != 2 ||
        graph_.values()[sum.outputs[0]].layout != image()) {
      return {kNone, nullptr};
    }
    return {node, graph_.Input(node, sum.inputs[0] == result() ? 1 : 0)};
  }

  bool TakeBias() {
    const auto [node, term] = NextSum();
    if (node == kNone || !IsKnown(*term)) return false;
    const int64_t count = term->layout.element_count();
    const int channel_axis = term->layout.rank() - image().rank() + 1;
    if (count != 1 &&
        (channel_axis < 0 || term->layout.dims()[channel_axis] != count)) {
      return false;
    }
    AddToBias(*term);
    return Take(node);
  }

  bool TakeImage() {
    const auto [node, term] = NextSum();
    return node != kNone && !term->constant && term->layout == image() &&
           Take(node);
  }

  const Subgraph& graph_;
  const std::set<int>& taken_;
  Fusion fusion_;
};

}  // namespace

// From the end, so that an Add of two convolutions goes to the later one.
std::vector<SubgraphClaim> ClaimFusions(const Subgraph& run) {
  std::vector<SubgraphClaim> claims;
  std::set<int> taken;
  for (auto node = static_cast<int>(run.nodes().size()); node-- > 0;) {
    if (std::optional<Fusion> fusion = Matcher(run, taken).From(node)) {
      taken.insert(fusion->nodes.begin(), fusion->nodes.end());
      claims.push_back({std::move(fusion->nodes), /*bakes_constants=*/true});
    }
  }
  return claims;
}

absl::StatusOr<Fusion> ReadFusion(const Subgraph& part) {
  if (!part.nodes().empty()) {
    std::optional<Fusion> fusion = Matcher(part, {}).From(0);
    if (fusion && fusion->nodes.size() == part.nodes().size()) {
      return *std::move(fusion);
    }
  }
  return absl::UnimplementedError("it is no subgraph that onednn claims");
}

std::vector<float> FoldedWeights(const Subgraph& part, const Fusion& fusion) {
  std::vector<float> weights = FloatsOf(*part.Input(0, 1));
  const size_t per_channel = weights.size() / fusion.factors.size();
  float* weight = weights.data();
  for (const double factor : fusion.factors) {
    for (size_t i = 0; i < per_channel; ++i, ++weight) {
      *weight = static_cast<float>(*weight * factor);
    }
  }
  return weights;
}

}  // namespace strake::onednn
