// If and Loop. A body's steps follow its node's, and values enter and leave it
// row-major on the host. An If whose condition is known is just its branch. A
// loop whose shapes or slices differ from trip to trip is unrolled, if its trip
// count is known.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/backends/op.h"
#include "strake/platform/dtype.h"
#include "strake/platform/internal/checked_math.h"
#include "strake/platform/number.h"
#include "strake/platform/status_macros.h"
#include "strake/runtime/graph.h"
#include "strake/runtime/internal/plan/lowering.h"
#include "strake/runtime/internal/plan/program.h"
#include "strake/runtime/internal/plan/program_builder.h"
#include "strake/runtime/plan_options.h"
#include "strake/runtime/plan_step.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake::plan_internal {
namespace {

absl::Status CheckSingle(const ProgramBuilder& builder, ValueRef value,
                         DType dtype, std::string_view what) {
  if (builder.DTypeOf(value) == dtype &&
      builder.LayoutOf(value).element_count() == 1) {
    return absl::OkStatus();
  }
  return Invalid(what, " is ", builder.TypeOf(value), ", expected one ", dtype);
}

// The trip number and the condition are scalars, unless the body declares them
// as lists of one.
TensorType TypeOfParameter(const Call& loop, size_t index) {
  const auto& dims = loop.node.bodies[0].inputs()[index].type.dims;
  return {index == 0 ? DType::kS64 : DType::kBool,
          std::vector<int64_t>(dims && dims->size() == 1 ? 1 : 0, 1)};
}

// The condition, then the carried values.
ValueRefs InitialState(const Call& loop, ValueRef condition) {
  ValueRefs state = {condition};
  for (size_t i = 2; i < loop.inputs.size(); ++i) {
    state.push_back(loop.inputs[i]);
  }
  return state;
}

// Those of the loops from step `begin` on. None is certain within an If.
CheckedInt CertainTrips(const std::vector<Step>& steps, size_t begin) {
  CheckedInt trips = 0;
  for (size_t at = begin; at < steps.size();) {
    const Control* control = steps[at].control.get();
    if (control != nullptr) trips += control->certain_trips;
    at = control != nullptr ? control->end : at + 1;
  }
  return trips;
}

}  // namespace

absl::StatusOr<ValueRef> Lowering::IntegerConstant(const TensorType& type,
                                                   int64_t number) {
  STRAKE_ASSIGN_OR_RETURN(const ValueRef value,
                          builder_.NewHostValue(type, Storage::kConstant));
  STRAKE_ASSIGN_OR_RETURN(const Tensor tensor, builder_.TensorOf(value));
  STRAKE_ASSIGN_OR_RETURN(const HostMapping target, tensor.Map(Access::kWrite));
  StoreElement(type.dtype, target.mutable_bytes().data(), 0,
               FromInt64(type.dtype, number));
  return value;
}

absl::StatusOr<bool> Lowering::KnownCondition(ValueRef value) {
  STRAKE_ASSIGN_OR_RETURN(const std::vector<int64_t> numbers,
                          KnownIntegers(value, "the condition"));
  return numbers[0] != 0;
}

absl::StatusOr<ValueRefs> Lowering::LowerBody(const Call& call, size_t body,
                                              const ValueRefs& inputs) {
  const Origin origin = builder_.origin();
  ++body_depth_;
  absl::StatusOr<ValueRefs> outputs =
      LowerGraph(call.node.bodies[body], inputs, call.captured[body]);
  --body_depth_;
  builder_.origin() = origin;
  STRAKE_RETURN_IF_ERROR(outputs.status());
  for (const ValueRef output : *outputs) {
    STRAKE_RETURN_IF_ERROR(RequireShape(output));
  }
  if (call.node.op.name() == "Loop") {
    ValueRef& condition = outputs->front();
    STRAKE_RETURN_IF_ERROR(CheckSingle(builder_, condition, DType::kBool,
                                       "Loop: the body's condition"));
    STRAKE_ASSIGN_OR_RETURN(
        condition, builder_.Reshape(condition, TypeOfParameter(call, 1).dims));
  }
  return outputs;
}

absl::StatusOr<ValueRefs> Lowering::If(const Call& call) {
  STRAKE_RETURN_IF_ERROR(
      CheckSingle(builder_, call.inputs[0], DType::kBool, "If: the condition"));
  if (builder_.IsConstant(call.inputs[0])) {
    STRAKE_ASSIGN_OR_RETURN(const bool holds, KnownCondition(call.inputs[0]));
    builder_.AddStep(StepKind::kFolded, {}, {});
    return LowerBody(call, holds ? 0 : 1, {});
  }
  STRAKE_ASSIGN_OR_RETURN(const ValueRef condition,
                          builder_.ToHostRowMajor(call.inputs[0]));
  std::vector<Step>& steps = builder_.program().steps;
  const size_t at = steps.size();
  builder_.AddStep(StepKind::kIf, {condition}, {});
  auto control = std::make_unique<Control>();
  ValueRefs outputs;
  for (const size_t branch : {0, 1}) {
    control->else_begin = steps.size();
    const size_t conversions = builder_.ConversionCount();
    const absl::StatusOr<ValueRefs> results = LowerBody(call, branch, {});
    if (!results.ok()) {
      // The branch may be one that these inputs never take.
      if (wanted_inputs().empty()) {
        WantInputsOf(call.inputs[0], MayFix::kIntegers);
      }
      return results.status();
    }
    for (size_t i = 0; i < results->size(); ++i) {
      const TensorType type = builder_.TypeOf((*results)[i]);
      if (branch == 0) {
        STRAKE_ASSIGN_OR_RETURN(
            outputs.emplace_back(),
            builder_.NewHostValue(type, Storage::kActivation));
      } else if (type != builder_.TypeOf(outputs[i])) {
        return Unknown(
            call.inputs[0], MayFix::kIntegers,
            absl::StrCat("output ", i, " is ", builder_.TypeOf(outputs[i]),
                         " or ", type, ", which only a run can tell"));
      }
      STRAKE_RETURN_IF_ERROR(
          builder_.CopyInto((*results)[i], outputs[i], StepKind::kPermute));
    }
    builder_.ForgetConversionsSince(conversions);
  }
  control->end = steps.size();
  steps[at].control = std::move(control);
  return outputs;
}

absl::StatusOr<ValueRefs> Lowering::Loop(const Call& call) {
  if (call.Input(0) != kNone) {
    STRAKE_RETURN_IF_ERROR(CheckSingle(builder_, call.inputs[0], DType::kS64,
                                       "Loop: the trip count"));
  }
  const TensorType condition_type = TypeOfParameter(call, 1);
  ValueRef condition = call.Input(1);
  if (condition == kNone) {
    STRAKE_ASSIGN_OR_RETURN(condition, IntegerConstant(condition_type, 1));
  }
  STRAKE_RETURN_IF_ERROR(
      CheckSingle(builder_, condition, DType::kBool, "Loop: the condition"));
  STRAKE_ASSIGN_OR_RETURN(condition,
                          builder_.Reshape(condition, condition_type.dims));

  std::vector<Step>& steps = builder_.program().steps;
  const size_t step_count = steps.size();
  const size_t conversions = builder_.ConversionCount();
  absl::StatusOr<ValueRefs> rolled = RolledLoop(call, condition);
  if (!absl::IsUnimplemented(rolled.status()) || !wanted_inputs().empty()) {
    return rolled;
  }
  steps.resize(step_count);
  builder_.ForgetConversionsSince(conversions);
  builder_.AddStep(StepKind::kFolded, {}, {});
  absl::StatusOr<ValueRefs> unrolled = UnrolledLoop(call, condition);
  return absl::IsUnimplemented(unrolled.status()) ? rolled : unrolled;
}

absl::StatusOr<ValueRefs> Lowering::RolledLoop(const Call& call,
                                               ValueRef condition) {
  Program& program = builder_.program();
  auto loop = std::make_unique<Control>();
  // ONNX ignores the body's condition if the node has none.
  loop->obeys_condition = call.Input(1) != kNone;
  ValueRefs inputs = InitialState(call, condition);
  inputs.insert(inputs.begin(), call.Input(0));
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i] != kNone) {
      STRAKE_ASSIGN_OR_RETURN(inputs[i], builder_.ToHostRowMajor(inputs[i]));
    }
    STRAKE_ASSIGN_OR_RETURN(
        loop->parameters.emplace_back(),
        builder_.NewHostValue(
            i == 0 ? TypeOfParameter(call, 0) : builder_.TypeOf(inputs[i]),
            Storage::kActivation));
    // Fixing an input would not make a parameter known.
    program.values[loop->parameters[i]].sources = kNoInputs;
  }
  const size_t at = program.steps.size();
  builder_.AddStep(StepKind::kLoop, inputs, {});

  const size_t conversions = builder_.ConversionCount();
  STRAKE_ASSIGN_OR_RETURN(loop->results, LowerBody(call, 0, loop->parameters));
  STRAKE_ASSIGN_OR_RETURN(loop->may_stop_early, MayStopEarly(*loop));
  STRAKE_ASSIGN_OR_RETURN(const std::optional<int64_t> trips,
                          FixedTripCount(call, *loop));
  for (ValueRef& result : loop->results) {
    STRAKE_ASSIGN_OR_RETURN(result, builder_.ToHostRowMajor(result));
  }
  builder_.ForgetConversionsSince(conversions);
  loop->end = program.steps.size();
  loop->trips_per_trip += CertainTrips(program.steps, at + 1);
  if (trips > 0) loop->certain_trips = loop->trips_per_trip * *trips;

  InputSet length_sources = program.values[condition].sources;
  if (call.Input(0) != kNone) {
    length_sources = provenance_.Union(length_sources,
                                       program.values[call.inputs[0]].sources);
  }
  ValueRefs outputs;
  for (size_t i = 1; i < loop->results.size(); ++i) {
    TensorType type = builder_.TypeOf(loop->results[i]);
    if (i + 1 >= inputs.size()) {
      loop->scan_types.push_back(type);
      if (!trips) {
        outputs.push_back(builder_.NewOpenValue(type.dtype, length_sources));
        continue;
      }
      type.dims.insert(type.dims.begin(), *trips);
    } else if (type != builder_.TypeOf(inputs[i + 1])) {
      return absl::UnimplementedError(
          absl::StrCat("Loop: carried value ", i - 1, " changes from ",
                       builder_.TypeOf(inputs[i + 1]), " to ", type,
                       ", and only a run can tell how often"));
    }
    STRAKE_ASSIGN_OR_RETURN(outputs.emplace_back(),
                            builder_.NewHostValue(type, Storage::kActivation));
  }
  program.steps[at].outputs = outputs;
  program.steps[at].control = std::move(loop);
  return outputs;
}

absl::StatusOr<bool> Lowering::MayStopEarly(const Control& loop) {
  const ValueRef condition = loop.results[0];
  if (!loop.obeys_condition || condition == loop.parameters[1]) return false;
  if (!builder_.IsConstant(condition)) return true;
  STRAKE_ASSIGN_OR_RETURN(const bool goes_on, KnownCondition(condition));
  return !goes_on;
}

// Empty if only a run can tell.
absl::StatusOr<std::optional<int64_t>> Lowering::FixedTripCount(
    const Call& call, const Control& loop) {
  if (loop.obeys_condition) {
    if (!builder_.IsConstant(call.inputs[1])) return std::nullopt;
    STRAKE_ASSIGN_OR_RETURN(const bool starts, KnownCondition(call.inputs[1]));
    if (!starts) return 0;
    if (loop.may_stop_early) return std::nullopt;
  }
  if (call.Input(0) == kNone || !builder_.IsConstant(call.inputs[0])) {
    return std::nullopt;
  }
  STRAKE_ASSIGN_OR_RETURN(const std::vector<int64_t> count,
                          KnownIntegers(call.inputs[0], "the trip count"));
  return std::max<int64_t>(count[0], 0);
}

absl::StatusOr<ValueRefs> Lowering::UnrolledLoop(const Call& call,
                                                 ValueRef condition) {
  ++unrolling_depth_;
  const absl::Cleanup leave = [&] { --unrolling_depth_; };
  const PlanOptions& options = builder_.program().options;
  std::vector<int64_t> count = {std::numeric_limits<int64_t>::max()};
  if (call.Input(0) != kNone) {
    STRAKE_ASSIGN_OR_RETURN(count,
                            KnownIntegers(call.inputs[0], "the trip count"));
  }
  ValueRefs state = InitialState(call, condition);
  std::vector<ValueRefs> scans(call.node.bodies[0].outputs().size() -
                               state.size());
  for (int64_t trip = 0; trip < count[0]; ++trip) {
    if (call.Input(1) != kNone) {
      STRAKE_ASSIGN_OR_RETURN(const bool goes_on, KnownCondition(state[0]));
      if (!goes_on) break;
    }
    if (trip == options.trip_limit) {
      return absl::ResourceExhaustedError(absl::StrCat(
          "Loop: it has not ended within the limit of ", trip, " trips"));
    }
    unrolled_operators_ += 1 + std::ssize(scans);
    if (unrolled_operators_ > options.unroll_limit) {
      return absl::ResourceExhaustedError(
          absl::StrCat("Loop: unrolling it passes the limit of ",
                       options.unroll_limit, " operators"));
    }
    STRAKE_ASSIGN_OR_RETURN(const ValueRef number,
                            IntegerConstant(TypeOfParameter(call, 0), trip));
    state.insert(state.begin(), number);
    STRAKE_ASSIGN_OR_RETURN(state, LowerBody(call, 0, state));
    for (auto scan = scans.rbegin(); scan != scans.rend(); ++scan) {
      std::vector<int64_t> dims = builder_.TypeOf(state.back()).dims;
      dims.insert(dims.begin(), 1);
      STRAKE_ASSIGN_OR_RETURN(scan->emplace_back(),
                              builder_.Reshape(state.back(), dims));
      state.pop_back();
    }
  }
  ValueRefs outputs(state.begin() + 1, state.end());
  builder_.origin().op = "Concat";
  for (const ValueRefs& scan : scans) {
    if (scan.empty()) {
      return absl::UnimplementedError("no trip tells a scan output's type");
    }
    STRAKE_ASSIGN_OR_RETURN(outputs.emplace_back(), Concat(scan, 0));
  }
  return outputs;
}

}  // namespace strake::plan_internal
