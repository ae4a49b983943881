// Shares a run of nodes among the devices that claim parts of it, and makes an
// operator of each part. See subgraph.h.
//
//   Partition partition(run);
//   for (const SubgraphClaim& claim : *partition.Offer(*device)) {
//     if (!partition.Add(claim).ok()) continue;
//     BoundClaim part = *BindClaim(run, claim);
//     auto kernel = provider.Get({.op = *device->ChooseLayouts(part.op)});
//   }

#ifndef STRAKE_BACKENDS_PARTITION_H_
#define STRAKE_BACKENDS_PARTITION_H_

#include <vector>

#include "absl/base/attributes.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "strake/backends/device.h"
#include "strake/backends/kernel.h"
#include "strake/backends/subgraph.h"  // IWYU pragma: export

namespace strake {

struct BoundClaim {
  // A kSubgraphOp on row-major operands, which borrows the run's constants. Its
  // one attribute is the part's fingerprint, so that a cache's key covers the
  // nodes and the values that are baked in.
  BoundOp op;

  // The run's values that its operands stand for. There is an input for each
  // time that a node reads a value which is neither made in the part nor baked
  // in, and an output for each result that is needed outside, in the order of
  // the nodes.
  std::vector<int> inputs;
  std::vector<int> outputs;
};

// Returns what Subgraph::SortedNodes() does, and InvalidArgument if the part
// would have no output.
absl::StatusOr<BoundClaim> BindClaim(const Subgraph& run,
                                     const SubgraphClaim& claim);

class Partition {
 public:
  explicit Partition(const Subgraph& run ABSL_ATTRIBUTE_LIFETIME_BOUND);

  // What `device` claims when it is shown the nodes that no part has, less
  // those `withheld`. Nodes are numbered as in the run. Fails as
  // Device::ChooseClaims() does.
  absl::StatusOr<std::vector<SubgraphClaim>> Offer(
      const Device& device, absl::Span<const int> withheld = {}) const;

  // Makes the claim the next part, counting from 0. Fails, with no change, as
  // Subgraph::SortedNodes() does; with AlreadyExists if a part has one of its
  // nodes; and with FailedPrecondition if it would make a cycle, by needing
  // something that is computed outside from one of its own results.
  absl::Status Add(const SubgraphClaim& claim);

  // The part that has a node, or Subgraph::kNone.
  int PartOf(int node) const { return part_of_[node]; }

  // The nodes that are left, and the last node of each part, in an order in
  // which they can run. It is the run's own wherever that will do.
  std::vector<int> Order() const;

 private:
  absl::Span<const int> Companions(const int& node) const;
  bool MakesCycle(const std::vector<int>& nodes) const;

  const Subgraph& run_;
  std::vector<std::vector<int>> parts_;  // Each is sorted.
  std::vector<int> part_of_;
  // Whether a part has a node up to this one, and another after it.
  std::vector<bool> straddled_;
};

}  // namespace strake

#endif  // STRAKE_BACKENDS_PARTITION_H_
