// Turns a graph's nodes into steps, in one pass that infers shapes, folds
// constants and chooses backends.
//
// Where a node needs an operand's values and they come from inputs, the pass
// fails and names them in wanted_inputs(). The caller then starts again with
// those inputs as constants.

#ifndef STRAKE_RUNTIME_INTERNAL_PLAN_LOWERING_H_
#define STRAKE_RUNTIME_INTERNAL_PLAN_LOWERING_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "strake/backends/backend.h"
#include "strake/backends/op.h"
#include "strake/backends/ops/op_set.h"
#include "strake/runtime/graph.h"
#include "strake/runtime/internal/plan/program.h"
#include "strake/runtime/internal/plan/program_builder.h"
#include "strake/runtime/internal/plan/provenance.h"
#include "strake/runtime/plan_options.h"
#include "strake/tensor/tensor.h"

namespace strake::plan_internal {

// A node with the values of its operands.
struct Call {
  // kNone if absent.
  ValueRef Input(size_t i) const {
    return i < inputs.size() ? inputs[i] : kNone;
  }

  const Graph::Node& node;
  ValueRefs inputs;
  std::vector<ValueRefs> captured;
};

class Lowering {
 public:
  explicit Lowering(Program& program);

  // Either `examples` has a tensor for each of `types`, or it is empty.
  absl::Status LowerModel(const Graph& graph,
                          absl::Span<const TensorType> types,
                          absl::Span<const Tensor> examples,
                          const std::set<size_t>& fixed);

  const std::set<size_t>& wanted_inputs() const { return provenance_.wanted(); }

 private:
  // The inputs whose values an operand may make part of the plan. Bools count
  // as integers.
  enum class MayFix : uint8_t { kIntegers, kAny };

  // What the survey of a node finds besides its outputs' types.
  struct Findings {
    int first_taker;  // Of the backends, up to the last that claims subgraphs.
    bool dequantizes = false;
  };

  // lowering.cc
  absl::StatusOr<ValueRef> LowerInput(const TensorType& type,
                                      const PlanPort& port,
                                      const Tensor* fixed_values);
  absl::StatusOr<ValueRef> LowerOutput(ValueRef value, const PlanPort& port,
                                       size_t input_blocks);
  absl::StatusOr<ValueRefs> LowerGraph(const Graph& graph,
                                       const ValueRefs& inputs,
                                       const ValueRefs& captured);
  // Empty if an operand has no type, since it follows a refusal.
  std::optional<Call> BeginCall(const Graph::Node& node, const ValueRefs& refs);
  static void SetOutputs(const Graph::Node& node, const ValueRefs& outputs,
                         ValueRefs& refs);
  absl::Status LowerInto(const Graph::Node& node, ValueRefs& refs);
  absl::StatusOr<ValueRefs> LowerNode(const Call& call);
  void NoteRefusal(std::string_view why, std::string_view node_name);
  absl::StatusOr<ValueRef> Refuse(absl::Status why, const TensorType& output);
  absl::StatusOr<ValueRefs> RefuseAll(const absl::Status& why,
                                      absl::Span<const TensorType> outputs);
  absl::Status CheckRefusals() const;
  void WantInputsOf(ValueRef value, MayFix may_fix);
  absl::Status Unknown(ValueRef value, MayFix may_fix, std::string_view why);
  absl::Status RequireShape(ValueRef value);
  absl::StatusOr<std::vector<int64_t>> KnownIntegers(ValueRef value,
                                                     std::string_view what);
  absl::StatusOr<std::vector<double>> KnownReals(ValueRef value,
                                                 std::string_view what);
  absl::StatusOr<Tensor> KnownTensor(ValueRef value, MayFix may_fix,
                                     std::string_view what);
  // From input `index` or the attribute `name`; empty if there is neither.
  absl::StatusOr<std::optional<Op::Ints>> IntegerList(const Call& call,
                                                      size_t index,
                                                      std::string_view name,
                                                      int64_t longest);
  absl::StatusOr<std::optional<Op::Reals>> RealList(const Call& call,
                                                    size_t index,
                                                    std::string_view name);

  // arithmetic.cc
  absl::StatusOr<ValueRefs> Arithmetic(const Op& op, const ValueRefs& inputs);
  absl::StatusOr<ValueRefs> ByReference(
      const Op& op, const ValueRefs& inputs,
      absl::Span<const TensorType> output_types);
  absl::StatusOr<ValueRefs> Place(const Op& op, const ValueRefs& inputs,
                                  absl::Span<const TensorType> output_types);
  // `operation` with the layouts that these values have now.
  absl::StatusOr<BoundOp> Ask(BoundOp operation, const ValueRefs& inputs);
  // Unimplemented if that backend does not take it.
  absl::StatusOr<ValueRefs> PlaceOn(int backend, const BoundOp& asked,
                                    const ValueRefs& inputs,
                                    std::string_view title);

  // claims.cc
  class Run;
  absl::Status LowerNodes(const Graph& graph, ValueRefs& refs);

  // node_planner.cc
  class Planner;
  absl::StatusOr<ValueRefs> LowerWith(const OpSchema& schema, const Call& call);
  absl::StatusOr<ValueRef> Concat(const ValueRefs& parts, int64_t given_axis);

  // gather.cc
  absl::StatusOr<ValueRef> Gather(ValueRef value, ValueRef indices,
                                  int64_t given_axis);

  // quantization.cc
  struct Quantization;
  absl::StatusOr<Quantization> ReadQuantization(const Call& call);
  absl::StatusOr<ValueRef> Quantize(const Call& call);
  absl::StatusOr<ValueRef> SubtractExactly(ValueRef value, ValueRef zero_points,
                                           int axis);
  absl::StatusOr<ValueRef> Dequantize(const Call& call);

  // control.cc
  absl::StatusOr<ValueRefs> LowerBody(const Call& call, size_t body,
                                      const ValueRefs& inputs);
  absl::StatusOr<bool> KnownCondition(ValueRef value);
  absl::StatusOr<ValueRefs> If(const Call& call);
  absl::StatusOr<ValueRefs> Loop(const Call& call);
  absl::StatusOr<ValueRefs> RolledLoop(const Call& call, ValueRef condition);
  absl::StatusOr<bool> MayStopEarly(const Control& loop);
  absl::StatusOr<std::optional<int64_t>> FixedTripCount(const Call& call,
                                                        const Control& loop);
  absl::StatusOr<ValueRefs> UnrolledLoop(const Call& call, ValueRef condition);
  absl::StatusOr<ValueRef> IntegerConstant(const TensorType& type,
                                           int64_t number);

  const OpSet* ops_ = nullptr;  // Of the graph that is being walked.
  ProgramBuilder builder_;
  std::unordered_map<const Graph::Constant*, ValueRef> constants_;

  Provenance provenance_;
  bool has_examples_ = false;

  // What is not supported, each with the first node that needs it.
  std::map<std::string, std::string> refusals_;

  int last_claimer_ = kNone;
  Findings* survey_ = nullptr;  // While a node is surveyed.

  int body_depth_ = 0;
  int unrolling_depth_ = 0;
  int64_t unrolled_operators_ = 0;
};

}  // namespace strake::plan_internal

#endif  // STRAKE_RUNTIME_INTERNAL_PLAN_LOWERING_H_
