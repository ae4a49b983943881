// A part acts as one node, so a path that enters it anywhere may leave it
// anywhere, even at an earlier node. The search for a cycle follows such paths
// from a new part's results, but only as far down the run as parts overlap:
// nothing leads back from beyond. So local claims take constant time each.

#include "strake/backends/partition.h"

#include <algorithm>
#include <cstddef>
#include <functional>
#include <iterator>
#include <map>
#include <memory>
#include <queue>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "strake/backends/device.h"
#include "strake/backends/kernel.h"
#include "strake/backends/op.h"
#include "strake/platform/fingerprint.h"
#include "strake/platform/status_macros.h"

namespace strake {
namespace {

constexpr int kNone = Subgraph::kNone;

// Requires: `nodes` is sorted.
bool IsNeededOutside(const Subgraph& run, const std::vector<int>& nodes,
                     int value) {
  return run.values()[value].is_output ||
         absl::c_any_of(run.Readers(value), [&](int reader) {
           return !absl::c_binary_search(nodes, reader);
         });
}

// Once for each time that one reads a result of `node`.
template <typename Visit>
void ForEachReader(const Subgraph& run, int node, Visit visit) {
  for (const int value : run.nodes()[node].outputs) {
    if (value != kNone) absl::c_for_each(run.Readers(value), visit);
  }
}

}  // namespace

absl::StatusOr<BoundClaim> BindClaim(const Subgraph& run,
                                     const SubgraphClaim& claim) {
  STRAKE_ASSIGN_OR_RETURN(const std::vector<int> claimed,
                          run.SortedNodes(claim));
  BoundClaim bound;
  std::vector<Subgraph::Value> values;
  std::vector<Subgraph::Node> nodes;
  std::map<int, int> inside = {{kNone, kNone}};  // The run's values to ours.
  const auto add = [&](Subgraph::Value value) {
    values.push_back(std::move(value));
    return static_cast<int>(values.size() - 1);
  };
  const auto read = [&](int index) {
    if (inside.contains(index)) return inside[index];
    const Subgraph::Value& value = run.values()[index];
    if (value.constant && claim.bakes_constants) {
      return inside[index] = add({value.layout, value.constant});
    }
    if (value.constant) bound.op.constant_inputs.insert(bound.inputs.size());
    bound.inputs.push_back(index);
    bound.op.inputs.push_back(value.layout);
    return add({value.layout});
  };
  const auto make = [&](int index) {
    if (index == kNone) return kNone;
    const Layout& layout = run.values()[index].layout;
    const bool is_output = IsNeededOutside(run, claimed, index);
    if (is_output) {
      bound.outputs.push_back(index);
      bound.op.outputs.push_back(layout);
    }
    return inside[index] = add({.layout = layout, .is_output = is_output});
  };
  for (const int index : claimed) {
    Subgraph::Node& node = nodes.emplace_back(run.nodes()[index]);
    for (int& value : node.inputs) value = read(value);
    for (int& value : node.outputs) value = make(value);
  }
  if (bound.outputs.empty()) {
    return absl::InvalidArgumentError("nothing needs a result of the claim");
  }
  STRAKE_ASSIGN_OR_RETURN(
      Subgraph part, Subgraph::Create(std::move(values), std::move(nodes)));
  bound.op.op = Op(std::string(kSubgraphOp),
                   {{"fingerprint", FingerprintToHex(part.fingerprint())}});
  bound.op.subgraph = std::make_shared<const Subgraph>(std::move(part));
  return bound;
}

Partition::Partition(const Subgraph& run)
    : run_(run),
      part_of_(run.nodes().size(), kNone),
      straddled_(run.nodes().size()) {}

absl::StatusOr<std::vector<SubgraphClaim>> Partition::Offer(
    const Device& device, absl::Span<const int> withheld) const {
  const std::set<int> hidden(withheld.begin(), withheld.end());
  std::vector<int> shown;
  std::vector<Subgraph::Node> nodes;
  for (int node = 0; node < std::ssize(part_of_); ++node) {
    if (PartOf(node) != kNone || hidden.contains(node)) continue;
    shown.push_back(node);
    nodes.push_back(run_.nodes()[node]);
  }
  if (shown.empty()) return std::vector<SubgraphClaim>();
  std::vector<Subgraph::Value> values = run_.values();
  for (int i = 0; i < std::ssize(values); ++i) {
    values[i].is_output = absl::c_binary_search(shown, run_.Maker(i)) &&
                          IsNeededOutside(run_, shown, i);
  }
  STRAKE_ASSIGN_OR_RETURN(
      const Subgraph rest,
      Subgraph::Create(std::move(values), std::move(nodes)));
  STRAKE_ASSIGN_OR_RETURN(std::vector<SubgraphClaim> claims,
                          device.ChooseClaims(rest));
  for (SubgraphClaim& claim : claims) {
    for (int& node : claim.nodes) node = shown[node];
  }
  return claims;
}

absl::Status Partition::Add(const SubgraphClaim& claim) {
  STRAKE_ASSIGN_OR_RETURN(std::vector<int> nodes, run_.SortedNodes(claim));
  if (absl::c_any_of(nodes, [&](int node) { return PartOf(node) != kNone; })) {
    return absl::AlreadyExistsError("an earlier claim has one of its nodes");
  }
  if (MakesCycle(nodes)) {
    return absl::FailedPreconditionError(
        "the claim would make a cycle: it needs a value that is computed "
        "elsewhere from one of its own results");
  }
  for (const int node : nodes) part_of_[node] = static_cast<int>(parts_.size());
  std::fill(straddled_.begin() + nodes.front(),
            straddled_.begin() + nodes.back(), true);
  parts_.push_back(std::move(nodes));
  return absl::OkStatus();
}

// The nodes that run as one with `node`, in order.
absl::Span<const int> Partition::Companions(const int& node) const {
  if (PartOf(node) == kNone) return {&node, 1};
  return parts_[PartOf(node)];
}

bool Partition::MakesCycle(const std::vector<int>& nodes) const {
  int horizon = nodes.back();
  while (straddled_[horizon]) ++horizon;
  std::set<int> seen;
  bool returns = false;
  for (std::vector<int> pending = nodes; !pending.empty() && !returns;) {
    const int node = pending.back();
    pending.pop_back();
    ForEachReader(run_, node, [&](int reader) {
      if (absl::c_binary_search(nodes, reader)) {
        returns |= !absl::c_binary_search(nodes, node);
      } else if (reader <= horizon && !seen.contains(reader)) {
        const absl::Span<const int> all = Companions(reader);
        seen.insert(all.begin(), all.end());
        pending.insert(pending.end(), all.begin(), all.end());
      }
    });
  }
  return returns;
}

std::vector<int> Partition::Order() const {
  const auto last_of = [&](int node) { return Companions(node).back(); };
  std::vector<int> waits(part_of_.size());
  for (int node = 0; node < std::ssize(waits); ++node) {
    ForEachReader(run_, node, [&](int reader) {
      if (last_of(reader) != last_of(node)) ++waits[last_of(reader)];
    });
  }
  std::priority_queue<int, std::vector<int>, std::greater<>> ready;
  for (int node = 0; node < std::ssize(waits); ++node) {
    if (last_of(node) == node && waits[node] == 0) ready.push(node);
  }
  std::vector<int> order;
  while (!ready.empty()) {
    const int last = order.emplace_back(ready.top());
    ready.pop();
    for (const int node : Companions(last)) {
      ForEachReader(run_, node, [&](int reader) {
        const int next = last_of(reader);
        if (next != last && --waits[next] == 0) ready.push(next);
      });
    }
  }
  return order;
}

}  // namespace strake
