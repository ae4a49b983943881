// Formats flow as oneDNN's guide to inference has them: a convolution chooses
// its own, a product chooses that of constant weights, and every other
// primitive keeps its input's. So a chain needs no reorder after its first.

#include "strake/backends/onednn/call.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "oneapi/dnnl/dnnl.hpp"
#include "strake/backends/onednn/exact_maximum.h"
#include "strake/backends/onednn/format.h"
#include "strake/backends/onednn/fusion.h"
#include "strake/backends/op_geometry.h"
#include "strake/backends/sdk/plugin.h"
#include "strake/backends/subgraph.h"
#include "strake/platform/dtype.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/layout.h"

namespace strake::onednn {
namespace {

using dnnl::algorithm;

constexpr auto kInference = dnnl::prop_kind::forward_inference;

// Many of oneDNN's kernels keep sizes and byte offsets in an int.
constexpr int64_t kMaxCount = std::numeric_limits<int32_t>::max() / 4;

absl::Status CheckOperands(const BoundOp& operation) {
  for (const Layout& layout : operation.operands()) {
    if (layout.dtype() != DType::kF32) {
      return absl::UnimplementedError(
          absl::StrCat("an operand is ", layout.dtype(), ", expected f32"));
    }
    if (layout.empty() || layout.element_count() > kMaxCount) {
      return absl::UnimplementedError(
          absl::StrCat("an operand has ", layout.element_count(),
                       " elements, expected 1 to ", kMaxCount));
    }
  }
  return absl::OkStatus();
}

dnnl::primitive_attr Attributes() {
  dnnl::primitive_attr attributes;
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  return attributes;
}

// Makes `layout` row-major, and describes it with 1s in front up to `rank`.
Desc UseRowMajor(Layout& layout, size_t rank = 1) {
  layout = RowMajorLike(layout);
  Dims dims = DimsOf(layout);
  if (dims.size() < rank) dims.insert(dims.begin(), rank - dims.size(), 1);
  return RowMajorDesc(dims);
}

// Keeps `layout` if oneDNN can read it.
Desc Keep(Layout& layout) {
  const std::optional<Desc> desc = Describe(layout);
  return desc ? *desc : UseRowMajor(layout);
}

// False, with no change, if no layout can stand for `desc`.
bool Adopt(const Desc& desc, Layout& layout, int64_t groups = 1) {
  std::optional<Layout> adopted = LayoutFor(desc, layout, groups);
  if (!adopted) return false;
  layout = *std::move(adopted);
  return true;
}

absl::Status UnnamedFormat() {
  return absl::UnimplementedError("oneDNN chose a format that has no tag");
}

struct Windows {
  Dims kernel;
  Dims strides;
  Dims gaps;  // oneDNN's dilation, which is 0 for adjacent taps.
  Dims pad_begin;
  Dims pad_end;
};

absl::StatusOr<Windows> WindowsOf(const std::vector<WindowAxis>& axes) {
  Windows windows;
  for (const WindowAxis& axis : axes) {
    if (std::max({axis.stride, axis.kernel_size * axis.dilation, axis.pad_begin,
                  axis.pad_end}) > kMaxCount) {
      return absl::UnimplementedError("the window is too large");
    }
    windows.kernel.push_back(axis.kernel_size);
    windows.strides.push_back(axis.stride);
    windows.gaps.push_back(axis.dilation - 1);
    windows.pad_begin.push_back(axis.pad_begin);
    // oneDNN always rounds down, so ceil_mode becomes more padding.
    windows.pad_end.push_back(axis.pad_end + axis.Overhang());
  }
  return windows;
}

absl::StatusOr<Call> ConvThen(const dnnl::post_ops& steps,
                              const dnnl::engine& engine, BoundOp& operation) {
  dnnl::primitive_attr attributes = Attributes();
  attributes.set_post_ops(steps);
  STRAKE_ASSIGN_OR_RETURN(const ConvGeometry conv,
                          ResolveConv(operation.op, operation.input_types()));
  STRAKE_ASSIGN_OR_RETURN(const Windows windows, WindowsOf(conv.axes));
  const Desc bias = conv.has_bias ? UseRowMajor(operation.operand(2)) : Desc();
  dnnl::convolution_forward::primitive_desc primitive(
      engine, kInference, algorithm::convolution_direct,
      AnyDesc(DimsOf(operation.operand(0))),
      AnyDesc(DimsOf(operation.operand(1), conv.groups)), bias,
      AnyDesc(DimsOf(operation.outputs[0])), windows.strides, windows.gaps,
      windows.pad_begin, windows.pad_end, attributes);
  while (!Adopt(primitive.weights_desc(), operation.operand(1), conv.groups) ||
         !Adopt(primitive.src_desc(), operation.operand(0)) ||
         !Adopt(primitive.dst_desc(), operation.outputs[0])) {
    if (!primitive.next_impl()) return UnnamedFormat();
  }
  Call call = {primitive,
               {{DNNL_ARG_SRC, 0, primitive.src_desc()},
                {DNNL_ARG_WEIGHTS, 1, primitive.weights_desc()},
                {DNNL_ARG_DST, operation.inputs.size(), primitive.dst_desc()}}};
  if (conv.has_bias) call.bindings.push_back({DNNL_ARG_BIAS, 2, bias});
  return call;
}

absl::StatusOr<Call> Conv(const dnnl::engine& engine, BoundOp& operation) {
  return ConvThen(dnnl::post_ops(), engine, operation);
}

enum class Care : uint8_t { kQuick, kExact };

// oneDNN's own Relu turns a NaN into 0. An ELU with a factor of 0 does not, but
// computes an exponential. A hard swish that is steep enough to be a step is
// free, and wrong only for -inf, which it multiplies by 0.
dnnl::post_ops StepsOf(const Fusion& fusion, const Desc& image, Care care) {
  dnnl::post_ops steps;
  if (fusion.adds_image) steps.append_binary(algorithm::binary_add, image);
  if (!fusion.rectifies) return steps;
  if (care == Care::kExact) {
    steps.append_eltwise(algorithm::eltwise_elu, 0, 0);
  } else {
    steps.append_eltwise(algorithm::eltwise_hardswish,
                         std::numeric_limits<float>::max(), 0);
  }
  steps.append_eltwise(algorithm::eltwise_linear, 1, 0);  // -0 + 0 is 0.
  return steps;
}

absl::StatusOr<Call> FusedConv(const dnnl::engine& engine, BoundOp& operation) {
  const Subgraph& part = *operation.subgraph;
  STRAKE_ASSIGN_OR_RETURN(Fusion fusion, ReadFusion(part));
  STRAKE_ASSIGN_OR_RETURN(
      const Layout bias,
      Layout::RowMajor(DType::kF32, {std::ssize(fusion.bias)}));
  BoundOp conv = {part.nodes()[0].op,
                  {operation.inputs[0], part.Input(0, 1)->layout, bias},
                  operation.outputs};
  STRAKE_RETURN_IF_ERROR(CheckOperands(conv));
  STRAKE_ASSIGN_OR_RETURN(const Call plain, Conv(engine, conv));
  const Desc image = plain.primitive.dst_desc();
  for (size_t i = 1; i < operation.operand_count(); ++i) {
    operation.operand(i) = conv.outputs[0];
  }
  STRAKE_ASSIGN_OR_RETURN(
      Call call, ConvThen(StepsOf(fusion, image, Care::kExact), engine, conv));
  operation.inputs[0] = conv.inputs[0];
  operation.outputs[0] = conv.outputs[0];
  if (fusion.rectifies) {
    BoundOp again = conv;
    STRAKE_ASSIGN_OR_RETURN(
        const Call quick,
        ConvThen(StepsOf(fusion, image, Care::kQuick), engine, again));
    if (again == conv &&
        quick.primitive.scratchpad_desc() == call.primitive.scratchpad_desc()) {
      call.after_invalid = std::exchange(call.primitive, quick.primitive);
    }
  }
  call.bindings = {
      {DNNL_ARG_SRC, 0, call.primitive.src_desc()},
      {DNNL_ARG_DST, operation.inputs.size(), call.primitive.dst_desc()}};
  if (fusion.adds_image) {
    call.bindings.push_back(
        {DNNL_ARG_ATTR_MULTIPLE_POST_OP(0) | DNNL_ARG_SRC_1, 1, image});
  }
  call.fusion = std::move(fusion);
  return call;
}

// oneDNN gives such a window another value than the reference does.
bool MayMissTheInput(const WindowAxis& axis) {
  const auto misses = [&](int64_t output_index) {
    const WindowAxis::Taps taps = axis.TapsOnInput(output_index);
    return taps.begin == taps.end;
  };
  return misses(0) || misses(axis.output_size - 1) ||
         (axis.kernel_size > 1 && axis.dilation > axis.input_size);
}

template <bool kMaximum>
absl::StatusOr<Call> Pool(const dnnl::engine& engine, BoundOp& operation) {
  STRAKE_ASSIGN_OR_RETURN(const PoolGeometry pool,
                          ResolvePool(operation.op, operation.input_types()));
  STRAKE_ASSIGN_OR_RETURN(const Windows windows, WindowsOf(pool.axes));
  for (const WindowAxis& axis : pool.axes) {
    if (MayMissTheInput(axis)) {
      return absl::UnimplementedError("a window may lie wholly in the padding");
    }
    if (pool.count_include_pad && axis.Overhang() > 0) {
      return absl::UnimplementedError(
          "oneDNN would count the taps that ceil_mode puts past the padding");
    }
  }
  const algorithm kind = kMaximum ? algorithm::pooling_max
                         : pool.count_include_pad
                             ? algorithm::pooling_avg_include_padding
                             : algorithm::pooling_avg_exclude_padding;
  const Desc source = Keep(operation.inputs[0]);
  Layout& output = operation.operand(1);
  const dnnl::pooling_forward::primitive_desc primitive(
      engine, kInference, kind, source, AnyDesc(DimsOf(output)),
      windows.strides, windows.kernel, windows.gaps, windows.pad_begin,
      windows.pad_end, Attributes());
  if (!Adopt(primitive.dst_desc(), output)) return UnnamedFormat();
  Call call = {
      primitive,
      {{DNNL_ARG_SRC, 0, source}, {DNNL_ARG_DST, 1, primitive.dst_desc()}}};
  if (kind == algorithm::pooling_max) {
    STRAKE_ASSIGN_OR_RETURN(
        call.exact,
        ExactMaximum::Create(operation, std::numeric_limits<float>::lowest()));
  }
  return call;
}

// Makes `layout` row-major, and describes it as `rank` axes that end in a
// matrix of `rows` and `columns`.
Desc UseMatrices(Layout& layout, size_t rank, int64_t rows, int64_t columns,
                 bool transposed) {
  layout = RowMajorLike(layout);
  if (transposed) return RowMajorDesc({columns, rows}).permute_axes({1, 0});
  Dims dims(rank, 1);
  if (rank > 2 && layout.rank() > 2) {
    std::ranges::copy_backward(layout.dims(), dims.end());
  }
  dims[rank - 2] = rows;
  dims[rank - 1] = columns;
  return RowMajorDesc(dims);
}

// Gemm's alpha, beta and C. oneDNN cannot scale what it adds, so the result is
// beta * (alpha / beta * AB + C), in which C is a plain bias if they are equal.
struct Epilogue {
  dnnl::primitive_attr attributes = Attributes();
  Desc bias;
  std::optional<Binding> c;
};

absl::StatusOr<Epilogue> EpilogueOf(const MatMulGeometry& product,
                                    BoundOp& operation) {
  Epilogue epilogue;
  dnnl::post_ops steps;
  const auto scale = [&](double factor) {
    if (factor == 1) return;
    steps.append_eltwise(algorithm::eltwise_linear, static_cast<float>(factor),
                         0);
  };
  const Desc c = product.has_c ? UseRowMajor(operation.operand(2), 2) : Desc();
  if (!product.has_c || product.beta == 0) {
    scale(product.alpha);
  } else if (product.alpha == product.beta) {
    epilogue.bias = c;
    epilogue.c = {DNNL_ARG_BIAS, 2, c};
    scale(product.beta);
  } else if (const double ratio = std::abs(product.alpha / product.beta);
             ratio > 1e-6 && ratio < 1e6) {
    scale(product.alpha / product.beta);
    epilogue.c = {DNNL_ARG_ATTR_MULTIPLE_POST_OP(steps.len()) | DNNL_ARG_SRC_1,
                  2, c};
    steps.append_binary(algorithm::binary_add, c);
    scale(product.beta);
  } else {
    return absl::UnimplementedError("alpha and beta are too far apart");
  }
  epilogue.attributes.set_post_ops(steps);
  return epilogue;
}

absl::StatusOr<Call> MatMul(const dnnl::engine& engine, BoundOp& operation) {
  STRAKE_ASSIGN_OR_RETURN(MatMulGeometry product,
                          ResolveMatMul(operation.op, operation.input_types()));
  STRAKE_ASSIGN_OR_RETURN(const Epilogue epilogue,
                          EpilogueOf(product, operation));
  Dims result_dims = product.batch_dims;
  if (operation.operand(1).rank() <=
      2) {  // One B for all: A's batch is more rows.
    product.m = operation.operand(0).element_count() / product.k;
    result_dims.clear();
  }
  result_dims.insert(result_dims.end(), {product.m, product.n});
  const size_t rank = result_dims.size();
  const Desc a = UseMatrices(operation.operand(0), rank, product.m, product.k,
                             product.transpose_a);
  const Desc result = RowMajorDesc(result_dims);
  operation.outputs[0] = RowMajorLike(operation.outputs[0]);

  const auto with_weights = [&](const Desc& b) {
    const dnnl::matmul::primitive_desc primitive(engine, a, b, epilogue.bias,
                                                 result, epilogue.attributes);
    Call call = {primitive,
                 {{DNNL_ARG_SRC, 0, a},
                  {DNNL_ARG_WEIGHTS, 1, primitive.weights_desc()},
                  {DNNL_ARG_DST, operation.inputs.size(), result}}};
    if (epilogue.c) call.bindings.push_back(*epilogue.c);
    return call;
  };
  if (operation.constant_inputs.contains(1) &&
      operation.operand(1).rank() == 2) {
    Call call = with_weights(AnyDesc({product.k, product.n}));
    const Desc packed = call.bindings[1].desc;
    if (Adopt(product.transpose_b ? packed.permute_axes({1, 0}) : packed,
              operation.operand(1))) {
      return call;
    }
  }
  return with_weights(UseMatrices(operation.operand(1), rank, product.k,
                                  product.n, product.transpose_b));
}

absl::StatusOr<Call> BatchNormalization(const dnnl::engine& engine,
                                        BoundOp& operation) {
  STRAKE_ASSIGN_OR_RETURN(
      const BatchNormalizationGeometry geometry,
      ResolveBatchNormalization(operation.op, operation.input_types()));
  // oneDNN takes more axes too, and then miscounts the elements.
  if (operation.operand(0).rank() < 2 || operation.operand(0).rank() > 5) {
    return absl::UnimplementedError(absl::StrCat("the input's rank is ",
                                                 operation.operand(0).rank(),
                                                 ", expected 2 to 5"));
  }
  const auto epsilon = static_cast<float>(geometry.epsilon);
  // The channels that pad a block have no variance, and must not become 0 / 0.
  const Desc data = epsilon >= std::numeric_limits<float>::min()
                        ? Keep(operation.operand(0))
                        : UseRowMajor(operation.operand(0));
  operation.outputs[0] = operation.operand(0);
  using Flags = dnnl::normalization_flags;
  return Call{dnnl::batch_normalization_forward::primitive_desc(
                  engine, kInference, data, data, epsilon,
                  Flags::use_global_stats | Flags::use_scale | Flags::use_shift,
                  Attributes()),
              {{DNNL_ARG_SRC, 0, data},
               {DNNL_ARG_SCALE, 1, UseRowMajor(operation.operand(1))},
               {DNNL_ARG_SHIFT, 2, UseRowMajor(operation.operand(2))},
               {DNNL_ARG_MEAN, 3, UseRowMajor(operation.operand(3))},
               {DNNL_ARG_VARIANCE, 4, UseRowMajor(operation.operand(4))},
               {DNNL_ARG_DST, 5, data}},
              InPlace::kYes};
}

absl::StatusOr<Call> Relu(const dnnl::engine& engine, BoundOp& operation) {
  const Desc data = Keep(operation.inputs[0]);
  operation.operand(1) = operation.inputs[0];
  STRAKE_ASSIGN_OR_RETURN(
      ExactMaximum exact,
      ExactMaximum::Create(operation, -std::numeric_limits<float>::infinity()));
  return Call{dnnl::eltwise_forward::primitive_desc(
                  engine, kInference, algorithm::eltwise_relu, data, data,
                  /*alpha=*/0.0F, /*beta=*/0.0F, Attributes()),
              {{DNNL_ARG_SRC, 0, data}, {DNNL_ARG_DST, 1, data}},
              InPlace::kYes,
              std::move(exact)};
}

// Gives one format to the output and to each input of the output's dims: that
// of the input which it would cost most to convert. The others are row-major.
std::vector<Desc> ShareFormat(BoundOp& operation) {
  Layout shared = RowMajorLike(operation.outputs[0]);
  int best = 0;
  for (size_t i = 0; i < operation.inputs.size(); ++i) {
    const Layout& input = operation.operand(i);
    const int weight = (operation.constant_inputs.contains(i) ? 1 : 3) +
                       (input.is_opaque() ? 1 : 0);
    if (weight > best && input.dims() == shared.dims() && Describe(input)) {
      best = weight;
      shared = input;
    }
  }
  const Desc shared_desc = Keep(shared);
  std::vector<Desc> descs;
  for (Layout& layout : operation.operands()) {
    const bool is_full = layout.dims() == shared.dims();
    if (is_full) layout = shared;
    descs.push_back(is_full ? shared_desc : UseRowMajor(layout, shared.rank()));
  }
  return descs;
}

absl::StatusOr<Call> Add(const dnnl::engine& engine, BoundOp& operation) {
  const std::vector<Desc> descs = ShareFormat(operation);
  // oneDNN is quick to broadcast its second source only.
  const size_t first = descs[0] == descs[2] ? 0 : 1;
  const size_t second = 1 - first;
  const bool alike = descs[0] == descs[1];
  return Call{
      dnnl::binary::primitive_desc(engine, algorithm::binary_add, descs[first],
                                   descs[second], descs[2], Attributes()),
      {{DNNL_ARG_SRC_0, first, descs[first]},
       {DNNL_ARG_SRC_1, second, descs[second]},
       {DNNL_ARG_DST, 2, descs[2]}},
      alike ? InPlace::kCommuting : InPlace::kYes};
}

absl::StatusOr<Call> Sum(const dnnl::engine& engine, BoundOp& operation) {
  std::vector<Desc> sources = ShareFormat(operation);
  const Desc result = sources.back();
  sources.pop_back();
  std::vector<Binding> bindings = {{DNNL_ARG_DST, sources.size(), result}};
  for (size_t i = 0; i < sources.size(); ++i) {
    if (sources[i] != result) {
      return absl::UnimplementedError("only a sum of two may broadcast");
    }
    bindings.push_back(
        {DNNL_ARG_MULTIPLE_SRC + static_cast<int>(i), i, result});
  }
  return Call{dnnl::sum::primitive_desc(engine, result,
                                        std::vector<float>(sources.size(), 1),
                                        sources, Attributes()),
              std::move(bindings)};
}

absl::StatusOr<Call> Reorder(const dnnl::engine& engine, BoundOp& operation) {
  const int64_t groups =
      std::max(GroupsOf(operation.operand(0)), GroupsOf(operation.operand(1)));
  std::vector<Desc> descs;
  for (Layout& layout : operation.operands()) {
    if (!layout.is_opaque() && !Describe(layout, groups)) UseRowMajor(layout);
    const std::optional<Desc> desc = Describe(layout, groups);
    if (!desc) {
      return absl::UnimplementedError(
          absl::StrCat("oneDNN has no format that leads from ",
                       operation.operand(0), " to ", operation.operand(1)));
    }
    descs.push_back(*desc);
  }
  return Call{dnnl::reorder::primitive_desc(engine, descs[0], engine, descs[1],
                                            Attributes()),
              {{DNNL_ARG_FROM, 0, descs[0]}, {DNNL_ARG_TO, 1, descs[1]}}};
}

absl::StatusOr<Call> AnySum(const dnnl::engine& engine, BoundOp& operation) {
  return (operation.inputs.size() == 2 ? Add : Sum)(engine, operation);
}

struct Operator {
  std::string_view name;
  absl::StatusOr<Call> (*plan)(const dnnl::engine&, BoundOp&);
};

constexpr Operator kOperators[] = {
    {"Add", Add},
    {"AveragePool", Pool<false>},
    {"BatchNormalization", BatchNormalization},
    {"Conv", Conv},
    {"Gemm", MatMul},
    {"GlobalAveragePool", Pool<false>},
    {"MatMul", MatMul},
    {"MaxPool", Pool<true>},
    {"Relu", Relu},
    {"Reorder", Reorder},
    {kSubgraphOp, FusedConv},
    {"Sum", AnySum},
};

}  // namespace

absl::StatusOr<Call> PlanCall(const dnnl::engine& engine, BoundOp& operation) {
  STRAKE_ASSIGN_OR_RETURN(const Operator* row,
                          sdk::FindOperator(kOperators, operation.op.name()));
  STRAKE_RETURN_IF_ERROR(CheckOperands(operation));
  try {
    return row->plan(engine, operation);
  } catch (const dnnl::error& error) {
    return absl::Status(error.status == dnnl_out_of_memory
                            ? absl::StatusCode::kResourceExhausted
                            : absl::StatusCode::kUnimplemented,
                        error.what());
  }
}

Arguments BakeConstants(const Call& call, const BoundOp& operation) {
  if (!call.fusion) return {};
  const dnnl::engine engine = call.primitive.get_engine();
  dnnl::stream stream(engine);
  const auto bake = [&](std::vector<float> values, const Desc& desc) {
    dnnl::memory given(RowMajorDesc(desc.get_dims()), engine, values.data());
    dnnl::memory baked(desc, engine);
    dnnl::reorder(given, baked).execute(stream, given, baked);
    stream.wait();
    return baked;
  };
  const std::vector<double>& bias = call.fusion->bias;
  return {
      {DNNL_ARG_WEIGHTS, bake(FoldedWeights(*operation.subgraph, *call.fusion),
                              call.primitive.weights_desc(0))},
      {DNNL_ARG_BIAS,
       bake({bias.begin(), bias.end()}, call.primitive.weights_desc(1))}};
}

}  // namespace strake::onednn
