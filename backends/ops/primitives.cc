// Control flow and quantisation, which the executor makes itself.

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/backends/op.h"
#include "strake/backends/ops/schema.h"
#include "strake/backends/ops/standard.h"

namespace strake::op_internal {
namespace {

absl::Status CheckIf(const NodeCounts& node) {
  absl::Status status = CheckCount("the input count", node.has_input.size(), 1);
  for (const NodeCounts::Body& branch : node.bodies) {
    status.Update(CheckCount("a branch's input count", branch.inputs, 0));
    status.Update(
        CheckCount("a branch's output count", branch.outputs, node.outputs));
  }
  return status;
}

absl::Status CheckLoop(const NodeCounts& node) {
  const NodeCounts::Body& body = node.bodies[0];
  const size_t carried = std::max<size_t>(node.has_input.size(), 2) - 2;
  absl::Status status = CheckPresent(node, 0, 1);
  status.Update(CheckCount("the body's input count", body.inputs, carried + 2));
  status.Update(CheckCount("the body's output count", body.outputs,
                           std::max(node.outputs, carried) + 1));
  return status;
}

absl::StatusOr<Value> Quantize(NodePlanner& node) { return node.Quantize(); }
absl::StatusOr<Value> Dequantize(NodePlanner& node) {
  return node.Dequantize();
}

}  // namespace

Schemas PrimitiveSchemas() {
  return {
      {.name = "If",
       .lower = &NodePlanner::If,
       .bodies = {"then_branch", "else_branch"},
       .check_counts = CheckIf},
      {.name = "Loop",
       .lower = &NodePlanner::Loop,
       .bodies = {"body"},
       .check_counts = CheckLoop},
      {.name = "DequantizeLinear",
       .min_inputs = 2,
       .max_inputs = 3,
       .attributes = {{"axis", kInt},
                      {"block_size", kInt},
                      {"output_dtype", kInt}},
       .lower = One<Dequantize>},
      {.name = "QuantizeLinear",
       .min_inputs = 2,
       .max_inputs = 3,
       .attributes = {{"axis", kInt},
                      {"block_size", kInt},
                      {"output_dtype", kInt},
                      {"precision", kInt},
                      {"saturate", kInt}},
       .lower = One<Quantize>},
  };
}

}  // namespace strake::op_internal
