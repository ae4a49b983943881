// As on a chip, the codes less their zero points are multiplied and summed, and
// only the sums are scaled. The host's f32 kernels stand in for the matrix
// unit: they add integers exactly up to 2^24, and beyond that their error is
// far below a step of the 8-bit result.

#include "strake/backends/sim/int8_product.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/backends/host/host_kernel.h"
#include "strake/backends/host/machine.h"
#include "strake/backends/kernel.h"
#include "strake/backends/op.h"
#include "strake/backends/subgraph.h"
#include "strake/platform/dtype.h"
#include "strake/platform/number.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/layout.h"

namespace strake::sim {
namespace {

constexpr int kNone = Subgraph::kNone;

// Requires: it is a constant.
std::vector<float> NumbersOf(const Subgraph::Value& value) {
  const DType dtype = value.layout.dtype();
  std::vector<float> numbers(value.layout.element_count());
  for (int64_t i = 0; i < std::ssize(numbers); ++i) {
    numbers[i] = ToFloat(dtype, LoadElement(dtype, value.constant->data(), i));
  }
  return numbers;
}

// Of a QuantizeLinear or DequantizeLinear, if they are known, and the same
// along every axis but `axis`.
std::optional<SourceScaling> ScalingOf(const Subgraph& graph, int node,
                                       std::optional<int> axis) {
  const Op& op = graph.nodes()[node].op;
  const Subgraph::Value& scale = *graph.Input(node, 1);
  const Subgraph::Value* zero_point = graph.Input(node, 2);
  if (!scale.constant || scale.layout.dtype() != DType::kF32 ||
      (zero_point != nullptr && !zero_point->constant) ||
      op.GetOr<int64_t>("block_size", 0) != 0 ||
      op.GetOr<int64_t>("precision", 0) != 0) {
    return std::nullopt;
  }
  SourceScaling scaling = {.scales = NumbersOf(scale)};
  if (zero_point != nullptr) scaling.offsets = NumbersOf(*zero_point);
  if (scaling.scales.size() == 1) return scaling;
  scaling.axis = static_cast<int>(op.GetOr<int64_t>("axis", 1));
  if (scaling.axis < 0) scaling.axis += graph.Input(node, 0)->layout.rank();
  if (scaling.axis != axis) return std::nullopt;
  return scaling;
}

struct Product {
  int node;
  int quantizer;
  int dequantizers[2];
  CopyOptions centre[2];  // From an operand's codes to f32.
  CopyOptions requantize;
};

// From the sums to the codes. The bias is added in the sums' own units.
std::optional<CopyOptions> Requantization(const SourceScaling (&operands)[2],
                                          const std::vector<float>& bias,
                                          const SourceScaling& result,
                                          int channel_axis) {
  const std::vector<float>& channels = operands[1].scales;
  SourceScaling sums = {{}, {}, channel_axis};
  for (size_t i = 0; i < std::max(channels.size(), bias.size()); ++i) {
    const float scale = operands[0].scales[0] * channels[i % channels.size()];
    sums.scales.push_back(scale);
    sums.offsets.push_back(-bias[i % bias.size()] / scale);
    if (!std::isnormal(scale) || !std::isfinite(sums.offsets.back())) {
      return std::nullopt;
    }
  }
  return CopyOptions{
      std::move(sums),
      DestinationScaling{result.scales,
                         {static_cast<int32_t>(result.offsets[0])}}};
}

std::optional<Product> Match(const Subgraph& graph, int node) {
  const Subgraph::Node& product = graph.nodes()[node];
  const bool is_conv = product.op.name() == "Conv";
  if (!is_conv && product.op.name() != "MatMul") return std::nullopt;
  Product found = {node, graph.Follower(node, "QuantizeLinear")};
  const Layout& second = graph.Input(node, 1)->layout;
  const Subgraph::Value* bias = graph.Input(node, 2);
  if (found.quantizer == kNone || second.dtype() != DType::kF32 ||
      (is_conv ? second.rank() != 4 : second.rank() < 2) || second.empty() ||
      graph.Input(node, 0)->layout.rank() < 2 ||
      graph.Input(node, 0)->constant || (bias != nullptr && !bias->constant)) {
    return std::nullopt;
  }
  SourceScaling operands[2];
  const std::optional<int> axes[] = {std::nullopt,
                                     is_conv ? 0 : second.rank() - 1};
  for (const int i : {0, 1}) {
    const int maker = found.dequantizers[i] = graph.Maker(product.inputs[i]);
    if (graph.Follower(maker, product.op.name()) != node ||
        graph.nodes()[maker].op.name() != "DequantizeLinear") {
      return std::nullopt;
    }
    const std::optional<SourceScaling> scaling =
        ScalingOf(graph, maker, axes[i]);
    if (!scaling) return std::nullopt;
    operands[i] = *scaling;
    found.centre[i].source_scaling = {{1}, scaling->offsets, scaling->axis};
  }
  if (is_conv && !graph.Input(found.dequantizers[1], 0)->constant) {
    return std::nullopt;
  }
  const auto result = ScalingOf(graph, found.quantizer, std::nullopt);
  const DType codes =
      graph.values()[graph.nodes()[found.quantizer].outputs[0]].layout.dtype();
  if (!result || (codes != DType::kS8 && codes != DType::kU8)) {
    return std::nullopt;
  }
  const std::optional<CopyOptions> requantize = Requantization(
      operands, bias != nullptr ? NumbersOf(*bias) : std::vector<float>{0},
      *result, is_conv ? 1 : -1);
  if (!requantize) return std::nullopt;
  found.requantize = *requantize;
  return found;
}

const Subgraph::Value& CodesOf(const Subgraph& graph, const Product& product,
                               int operand) {
  return *graph.Input(product.dequantizers[operand], 0);
}

// The two dequantisers of a part come first.
constexpr int kProductInPart = 2;

std::optional<Product> MatchFor(const Subgraph& graph, int node,
                                const Int8Pairs& pairs) {
  std::optional<Product> product = Match(graph, node);
  if (product && pairs.contains({CodesOf(graph, *product, 0).layout.dtype(),
                                 CodesOf(graph, *product, 1).layout.dtype()})) {
    return product;
  }
  return std::nullopt;
}

}  // namespace

std::vector<SubgraphClaim> ClaimInt8Products(const Subgraph& run,
                                             const Int8Pairs& pairs) {
  std::vector<SubgraphClaim> claims;
  for (int node = 0; node < std::ssize(run.nodes()); ++node) {
    if (const std::optional<Product> found = MatchFor(run, node, pairs)) {
      claims.push_back({{found->dequantizers[0], found->dequantizers[1], node,
                         found->quantizer},
                        /*bakes_constants=*/true});
    }
  }
  return claims;
}

absl::StatusOr<Op> Int8ProductOf(const Subgraph& part, const Int8Pairs& pairs) {
  if (part.nodes().size() == 4 && MatchFor(part, kProductInPart, pairs)) {
    return part.nodes()[kProductInPart].op;
  }
  return absl::UnimplementedError("it is no subgraph that sim claims");
}

absl::StatusOr<host::Kernel> MakeInt8Product(const BoundOp& operation,
                                             const host::Machine& machine) {
  const Subgraph& part = *operation.subgraph;
  const Product product = *Match(part, kProductInPart);
  STRAKE_ASSIGN_OR_RETURN(const BoundOp real,
                          BindOp(part.nodes()[product.node].op,
                                 {part.Input(product.node, 0)->layout,
                                  part.Input(product.node, 1)->layout}));
  STRAKE_ASSIGN_OR_RETURN(const host::Kernel unit,
                          host::MakeKernel(real, machine));
  STRAKE_ASSIGN_OR_RETURN(
      const CopyPlan requantize,
      CopyPlan::Create(real.outputs[0], operation.outputs[0],
                       product.requantize));
  struct Source {
    CopyPlan centre;
    std::optional<size_t> operand;
    std::vector<std::byte> baked;
  };
  std::vector<Source> sources;
  for (const int i : {0, 1}) {
    const Subgraph::Value& codes = CodesOf(part, product, i);
    // Operands are in the order of the nodes that read them.
    const size_t operand =
        operation.inputs.size() == 2 ? product.dequantizers[i] : 0;
    STRAKE_ASSIGN_OR_RETURN(
        const CopyPlan centre,
        CopyPlan::Create(
            codes.constant ? codes.layout : operation.inputs[operand],
            real.inputs[i], product.centre[i]));
    sources.push_back(codes.constant ? Source{centre,
                                              std::nullopt,
                                              {codes.constant->begin(),
                                               codes.constant->end()}}
                                     : Source{centre, operand});
  }

  host::Kernel kernel = {.scratch_bytes = unit.scratch_bytes};
  for (const Layout& layout : real.operands()) {
    kernel.scratch_bytes += layout.byte_size();
  }
  kernel.scratch_bytes += host::kScratchAlignment;
  kernel.body = [unit, requantize, sources = std::move(sources)](
                    host::Operands operands, std::byte* scratch) {
    std::vector<std::byte*> reals;
    for (const auto& [centre, operand, baked] : sources) {
      STRAKE_RETURN_IF_ERROR(centre.Run(
          std::span(operand ? operands[*operand] : baked.data(),
                    centre.source_bytes()),
          std::span(reals.emplace_back(scratch), centre.destination_bytes())));
      scratch += centre.destination_bytes();
    }
    const std::span sums(reals.emplace_back(scratch),
                         requantize.source_bytes());
    STRAKE_RETURN_IF_ERROR(unit.Run(reals, scratch + sums.size()));
    return requantize.Run(
        sums, std::span(operands.back(), requantize.destination_bytes()));
  };
  return kernel;
}

}  // namespace strake::sim
