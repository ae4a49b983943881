// A Conv and what follows it, as one call. In this order, each optional: any
// BatchNormalizations and Adds of a constant for each channel, which are folded
// into the weights and the bias; an Add or Sum of another image; and a Relu.

#ifndef STRAKE_BACKENDS_ONEDNN_FUSION_H_
#define STRAKE_BACKENDS_ONEDNN_FUSION_H_

#include <vector>

#include "absl/status/statusor.h"
#include "strake/backends/subgraph.h"

namespace strake::onednn {

struct Fusion {
  std::vector<int> nodes;  // The Conv is the first.

  // For each output channel: what its weights are multiplied by, and its bias.
  std::vector<double> factors;
  std::vector<double> bias;

  bool adds_image = false;
  bool rectifies = false;
};

std::vector<SubgraphClaim> ClaimFusions(const Subgraph& run);

// Unimplemented unless `part` is one of those claims.
absl::StatusOr<Fusion> ReadFusion(const Subgraph& part);

// Row-major, with the factors applied.
std::vector<float> FoldedWeights(const Subgraph& part, const Fusion& fusion);

}  // namespace strake::onednn

#endif  // STRAKE_BACKENDS_ONEDNN_FUSION_H_
