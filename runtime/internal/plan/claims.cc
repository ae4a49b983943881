// Runs of nodes, for the backends that claim subgraphs.
//
// A run is first surveyed: lowered with no backend, and its steps dropped. That
// leaves the types of its values and its folded constants, of which a Subgraph
// is made. Then the claimed parts and the other nodes are lowered in earnest.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "strake/backends/backend.h"
#include "strake/backends/op.h"
#include "strake/backends/partition.h"
#include "strake/platform/status_macros.h"
#include "strake/runtime/graph.h"
#include "strake/runtime/internal/plan/lowering.h"
#include "strake/runtime/internal/plan/placement.h"
#include "strake/runtime/internal/plan/program.h"
#include "strake/runtime/internal/plan/program_builder.h"
#include "strake/runtime/internal/quoted.h"
#include "strake/runtime/plan_step.h"
#include "strake/tensor/copy.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake::plan_internal {
namespace {

// Bounds the memory that a run takes, and the search for cycles.
constexpr size_t kMaxRunNodes = 16384;

// "Conv+Add+Relu" names a part by this many of its operators.
constexpr size_t kMaxTitleOperators = 5;

// For each value, the last node that reads it; past the last for an output.
std::vector<size_t> FindLastReaders(const Graph& graph) {
  std::vector<size_t> last(graph.value_names().size());
  const auto read = [&](const std::vector<Graph::ValueId>& ids, size_t at) {
    for (const Graph::ValueId id : ids) {
      if (id != Graph::kAbsent) last[id] = at;
    }
  };
  for (size_t at = 0; at < graph.nodes().size(); ++at) {
    read(graph.nodes()[at].inputs, at);
    for (const auto& ids : graph.nodes()[at].captured) read(ids, at);
  }
  read(graph.outputs(), graph.nodes().size());
  return last;
}

}  // namespace

class Lowering::Run {
 public:
  Run(Lowering& lowering, const Graph& graph,
      const std::vector<size_t>& last_readers, ValueRefs& refs)
      : in_(lowering),
        builder_(lowering.builder_),
        program_(builder_.program()),
        graph_(graph),
        last_readers_(last_readers),
        refs_(refs) {}

  // Returns the first node after the run.
  absl::StatusOr<size_t> Lower(size_t begin) {
    Survey(begin);
    STRAKE_ASSIGN_OR_RETURN(const Subgraph run, Describe());
    for (const Surveyed& each : surveyed_) {
      if (each.is_folded) {
        builder_.origin() = {each.node->op.name(), each.node->name};
        builder_.AddStep(StepKind::kFolded, {}, {});
      }
      for (const Graph::ValueId id : each.node->outputs) {
        if (!each.is_folded && id != Graph::kAbsent) refs_[id] = kNone;
      }
    }
    Partition partition(run);
    for (int backend = 0; backend <= in_.last_claimer_; ++backend) {
      STRAKE_RETURN_IF_ERROR(TakeClaims(backend, run, partition));
    }
    for (const int node : partition.Order()) {
      const int part = partition.PartOf(node);
      STRAKE_RETURN_IF_ERROR(part == Subgraph::kNone ? LowerAlone(node)
                                                     : LowerPart(parts_[part]));
    }
    return begin + surveyed_.size();
  }

 private:
  struct Surveyed {
    const Graph::Node* node;
    bool is_folded;
    Findings findings;
  };

  struct Part {
    int backend;
    std::vector<int> nodes;
    std::string title;
    BoundClaim bound;
  };

  // A node that cannot be surveyed ends the run, and then fails by itself.
  void Survey(size_t begin) {
    const size_t step_count = program_.steps.size();
    const size_t conversions = builder_.ConversionCount();
    const int64_t unrolled = in_.unrolled_operators_;
    const size_t most = std::min(graph_.nodes().size(), begin + kMaxRunNodes);
    for (end_ = begin; end_ < most; ++end_) {
      const Graph::Node& node = graph_.nodes()[end_];
      const std::optional<Call> call = in_.BeginCall(node, refs_);
      const auto is_open = [&](ValueRef value) {
        return value != kNone && program_.values[value].block == kNone;
      };
      if (!call || !node.bodies.empty() ||
          absl::c_any_of(call->inputs, is_open)) {
        break;
      }
      Findings findings = {.first_taker = in_.last_claimer_};
      in_.survey_ = &findings;
      const absl::StatusOr<ValueRefs> outputs = in_.LowerNode(*call);
      in_.survey_ = nullptr;
      if (!outputs.ok()) break;
      SetOutputs(node, *outputs, refs_);
      surveyed_.push_back({&node,
                           builder_.StorageOf(*outputs) == Storage::kConstant,
                           findings});
    }
    program_.steps.resize(step_count);
    builder_.ForgetConversionsSince(conversions);
    // A node counts once, however it is lowered.
    in_.unrolled_operators_ =
        unrolled + (in_.unrolling_depth_ > 0 ? std::ssize(surveyed_) : 0);
  }

  // A DequantizeLinear is shown even if it has folded, and once for each of its
  // readers, so that every one of them can be claimed with its codes.
  absl::StatusOr<Subgraph> Describe() {
    for (const Surveyed& each : surveyed_) {
      bool is_shown = !each.is_folded;
      if (each.findings.dequantizes &&
          absl::c_none_of(each.node->inputs, [&](Graph::ValueId id) {
            return dequantizers_.contains(id);
          })) {
        const Graph::ValueId id = each.node->outputs[0];
        dequantizers_[id] = &each;
        is_shown &= last_readers_[id] >= end_;
      }
      if (is_shown) STRAKE_RETURN_IF_ERROR(ShowNode(each, /*is_copy=*/false));
    }
    return Subgraph::Create(std::move(values_), std::move(nodes_));
  }

  absl::Status ShowNode(const Surveyed& each, bool is_copy) {
    Subgraph::Node node = {each.node->op};
    for (const Graph::ValueId id : each.node->inputs) {
      if (id == Graph::kAbsent) {
        node.inputs.push_back(Subgraph::kNone);
      } else if (dequantizers_.contains(id)) {
        STRAKE_RETURN_IF_ERROR(ShowNode(*dequantizers_[id], /*is_copy=*/true));
        node.inputs.push_back(nodes_.back().outputs[0]);
      } else {
        if (!shown_values_.contains(id)) {
          STRAKE_ASSIGN_OR_RETURN(shown_values_[id], ShowValue(id));
        }
        const int value = node.inputs.emplace_back(shown_values_[id]);
        values_[value].is_output &= last_readers_[id] >= end_;
      }
    }
    for (const Graph::ValueId id : each.node->outputs) {
      int& value = node.outputs.emplace_back(Subgraph::kNone);
      if (id == Graph::kAbsent) continue;
      STRAKE_ASSIGN_OR_RETURN(value, ShowValue(id));
      if (is_copy) continue;
      shown_values_[id] = value;
      // Unless a node is shown to read it, it is computed as a lone node's is.
      values_[value].is_output = true;
    }
    nodes_.push_back(std::move(node));
    shown_nodes_.push_back(&each);
    return absl::OkStatus();
  }

  absl::StatusOr<int> ShowValue(Graph::ValueId id) {
    const ValueRef ref = refs_[id];
    Subgraph::Value& value = values_.emplace_back();
    ids_.push_back(id);
    STRAKE_ASSIGN_OR_RETURN(
        value.layout,
        Layout::RowMajor(builder_.DTypeOf(ref), builder_.DimsOf(ref)));
    if (builder_.IsConstant(ref)) {
      STRAKE_ASSIGN_OR_RETURN(value.constant, RowMajorBytes(ref, value.layout));
    }
    return static_cast<int>(values_.size() - 1);
  }

  // Empty if they are past the memory limit, as a broadcast constant's may be.
  absl::StatusOr<std::optional<std::span<const std::byte>>> RowMajorBytes(
      ValueRef constant, const Layout& row_major) {
    STRAKE_ASSIGN_OR_RETURN(Tensor tensor, builder_.TensorOf(constant));
    if (tensor.layout() != row_major || tensor.starts_mid_byte()) {
      if (!CheckByteLimit(program_, row_major.byte_size()).ok() ||
          !CheckByteLimit(program_, copied_bytes_ + row_major.byte_size())
               .ok()) {
        return std::nullopt;
      }
      copied_bytes_ += row_major.byte_size();
      STRAKE_ASSIGN_OR_RETURN(
          const Tensor copy,
          Tensor::Allocate(program_.spaces[kHostSpace], row_major));
      STRAKE_RETURN_IF_ERROR(Copy(tensor, copy));
      tensor = copy;
    }
    STRAKE_ASSIGN_OR_RETURN(mappings_.emplace_back(),
                            tensor.Map(Access::kRead));
    return mappings_.back().bytes();
  }

  std::string TitleOf(const std::vector<int>& nodes) const {
    std::vector<std::string_view> names;
    for (const int node : nodes) {
      const std::string_view name = shown_nodes_[node]->node->op.name();
      if (absl::c_linear_search(names, name)) continue;
      names.push_back(names.size() < kMaxTitleOperators ? name : "...");
      if (names.size() > kMaxTitleOperators) break;
    }
    return absl::StrJoin(names, "+");
  }

  // A backend is not shown what an earlier one takes by itself.
  absl::Status TakeClaims(int backend, const Subgraph& run,
                          Partition& partition) {
    const PlanBackend& entry = program_.options.backends[backend];
    if (!ClaimsSubgraphs(entry)) return absl::OkStatus();
    std::vector<int> withheld;
    for (int node = 0; node < std::ssize(shown_nodes_); ++node) {
      if (shown_nodes_[node]->findings.first_taker < backend) {
        withheld.push_back(node);
      }
    }
    STRAKE_ASSIGN_OR_RETURN(
        std::vector<SubgraphClaim> claims,
        partition.Offer(*entry.kernels->device(), withheld));
    for (SubgraphClaim& claim : claims) {
      absl::c_sort(claim.nodes);
      Part part = {backend, claim.nodes, TitleOf(claim.nodes)};
      STRAKE_ASSIGN_OR_RETURN(part.bound, BindClaim(run, claim));
      const absl::Status offer =
          GetOffer(program_, backend, part.bound.op, part.title).status();
      if (absl::IsUnimplemented(offer)) continue;
      STRAKE_RETURN_IF_ERROR(offer);
      if (const absl::Status added = partition.Add(claim); added.ok()) {
        parts_.push_back(std::move(part));
      } else {
        program_.refusals.insert({static_cast<size_t>(backend), part.title,
                                  std::string(added.message())});
      }
    }
    return absl::OkStatus();
  }

  // It may have folded, or be the copy of one that is done.
  absl::Status LowerAlone(int index) {
    const Graph::Node& node = *shown_nodes_[index]->node;
    if (shown_nodes_[index]->findings.dequantizes &&
        refs_[node.outputs[0]] != kNone) {
      return absl::OkStatus();
    }
    const int64_t unrolled = in_.unrolled_operators_;
    absl::Status status = in_.LowerInto(node, refs_);
    in_.unrolled_operators_ = unrolled;
    return status;
  }

  absl::Status LowerPart(const Part& part) {
    ValueRefs inputs;
    InputSet sources = kNoInputs;
    for (const int value : part.bound.inputs) {
      const ValueRef input = inputs.emplace_back(refs_[ids_[value]]);
      if (input == kNone) return absl::OkStatus();  // It follows a refusal.
      sources = in_.provenance_.Union(sources, program_.values[input].sources);
    }
    std::vector<std::string_view> names;
    names.reserve(part.nodes.size());
    for (const int node : part.nodes) {
      names.push_back(shown_nodes_[node]->node->name);
    }
    const std::string name = absl::StrJoin(names, ", ");
    builder_.origin() = {part.title, name, sources};
    STRAKE_ASSIGN_OR_RETURN(const BoundOp asked,
                            in_.Ask(part.bound.op, inputs));
    const absl::StatusOr<ValueRefs> outputs =
        in_.PlaceOn(part.backend, asked, inputs, part.title);
    builder_.origin() = {};
    if (absl::IsUnimplemented(outputs.status())) {
      for (const int node : part.nodes)
        STRAKE_RETURN_IF_ERROR(LowerAlone(node));
      return absl::OkStatus();
    }
    STRAKE_RETURN_IF_ERROR(
        WithContext(outputs.status(), "node " + Quoted(name)));
    program_.steps.back().op = part.title;
    for (size_t i = 0; i < outputs->size(); ++i) {
      refs_[ids_[part.bound.outputs[i]]] = (*outputs)[i];
    }
    return absl::OkStatus();
  }

  Lowering& in_;
  ProgramBuilder& builder_;
  Program& program_;
  const Graph& graph_;
  const std::vector<size_t>& last_readers_;
  ValueRefs& refs_;

  size_t end_ = 0;
  std::vector<Surveyed> surveyed_;
  std::unordered_map<Graph::ValueId, const Surveyed*> dequantizers_;

  // The subgraph in the making, and what its parts stand for.
  std::vector<Subgraph::Value> values_;
  std::vector<Subgraph::Node> nodes_;
  std::vector<Graph::ValueId> ids_;
  std::vector<const Surveyed*> shown_nodes_;
  std::unordered_map<Graph::ValueId, int> shown_values_;
  std::vector<HostMapping> mappings_;
  int64_t copied_bytes_ = 0;

  std::vector<Part> parts_;  // As the partition numbers them.
};

absl::Status Lowering::LowerNodes(const Graph& graph, ValueRefs& refs) {
  const std::vector<size_t> last_readers =
      last_claimer_ == kNone ? std::vector<size_t>() : FindLastReaders(graph);
  for (size_t at = 0; at < graph.nodes().size(); ++at) {
    if (last_claimer_ != kNone) {
      STRAKE_ASSIGN_OR_RETURN(at,
                              Run(*this, graph, last_readers, refs).Lower(at));
      if (at == graph.nodes().size()) break;
    }
    STRAKE_RETURN_IF_ERROR(LowerInto(graph.nodes()[at], refs));
  }
  return absl::OkStatus();
}

}  // namespace strake::plan_internal
