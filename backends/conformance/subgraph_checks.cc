// Shows the device runs of nodes that are commonly fused. It may claim any
// parts or none. Each part must give what the reference does node by node, with
// constants that differ from trial to trial and are gone before the launch.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <iterator>
#include <limits>
#include <memory>
#include <random>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/backends/backend.h"
#include "strake/backends/conformance/check.h"
#include "strake/backends/conformance/checks.h"
#include "strake/backends/conformance/operand.h"
#include "strake/backends/conformance/values.h"
#include "strake/backends/op.h"
#include "strake/backends/partition.h"
#include "strake/platform/dtype.h"
#include "strake/platform/number.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"

namespace strake::conformance {
namespace {

constexpr DType kReal = DType::kF32;

// A run, with the right elements of every value. The last is its output.
class Sample {
 public:
  Sample(unsigned seed, bool with_nan) : random_(seed), with_nan_(with_nan) {}

  // Reals are sixteenths, and so the same in f16.
  int Input(DType dtype, const std::vector<int64_t>& dims, int least = -16) {
    const Layout layout = *Layout::RowMajor(dtype, dims);
    std::vector<double> numbers(layout.element_count());
    for (double& number : numbers) {
      number = least + static_cast<int>(random_() % 33);
      if (dtype == kReal) number /= 16;
    }
    if (dtype == kReal && std::exchange(with_nan_, false)) {
      numbers[0] = std::numeric_limits<double>::quiet_NaN();
    }
    return Add(layout, numbers);
  }
  int Constant(DType dtype, const std::vector<int64_t>& dims, int least = -16) {
    return Fix(Input(dtype, dims, least));
  }

  int Compute(Op op, const std::vector<int>& inputs) {
    std::vector<Layout> layouts;
    std::vector<Values> operands;
    for (const int input : inputs) {
      layouts.push_back(values_[input].layout);
      operands.push_back(elements_[input]);
    }
    const BoundOp bound = *BindOp(op, layouts);
    values_.push_back({bound.outputs[0]});
    elements_.push_back(*ExpectedOutput(bound, operands));
    nodes_.push_back({std::move(op), inputs, {last()}});
    return last();
  }

  // Quantises reals to `codes`, or dequantises those.
  int Scale(int input, DType codes, double scale) {
    const Values given = elements_[input];
    const bool quantizes = given.dtype == kReal;
    const double zero = codes == DType::kU8 ? 16 : -3;
    std::vector<double> numbers;
    for (const ElementBits bits : given.elements) {
      const double x = ToDouble(given.dtype, bits);
      const double least = codes == DType::kU8 ? 0 : -128;
      numbers.push_back(quantizes ? std::clamp(std::nearbyint(x / scale) + zero,
                                               least, least + 255)
                                  : (x - zero) * scale);
    }
    const std::vector<int> inputs = {
        input, Fix(Add(*Layout::RowMajor(kReal, {}), {scale})),
        Fix(Add(*Layout::RowMajor(codes, {}), {zero}))};
    Add(*values_[input].layout.WithDType(quantizes ? codes : kReal), numbers);
    if (values_[input].constant) Fix(last());
    nodes_.push_back({Op(quantizes ? "QuantizeLinear" : "DequantizeLinear"),
                      inputs,
                      {last()}});
    return last();
  }

  absl::StatusOr<Subgraph> Finish() {
    values_.back().is_output = true;
    return Subgraph::Create(values_, nodes_);
  }

  void SpoilConstants() {
    for (auto& bytes : constants_) std::ranges::fill(bytes, std::byte{0x7f});
  }

  const Values& elements(int value) const { return elements_[value]; }

 private:
  int last() const { return static_cast<int>(values_.size() - 1); }

  int Add(const Layout& layout, const std::vector<double>& numbers) {
    values_.push_back({layout});
    Values& values = elements_.emplace_back(Values{layout.dtype()});
    for (const double number : numbers) {
      values.elements.push_back(FromDouble(values.dtype, number));
    }
    return last();
  }

  int Fix(int value) {
    const auto& [dtype, elements] = elements_[value];
    auto& bytes = constants_.emplace_back(values_[value].layout.byte_size());
    for (int64_t i = 0; i < std::ssize(elements); ++i) {
      StoreElement(dtype, bytes.data(), i, elements[i]);
    }
    values_[value].constant = bytes;
    return value;
  }

  std::minstd_rand random_;
  bool with_nan_;
  std::vector<Subgraph::Value> values_;
  std::vector<Subgraph::Node> nodes_;
  std::vector<Values> elements_;
  std::deque<std::vector<std::byte>> constants_;
};

Op PaddedConv() { return Op("Conv", {{"pads", Op::Ints{1, 0, 1, 2}}}); }

void ConvRelu(Sample& s) {
  const int conv = s.Compute(PaddedConv(), {s.Input(kReal, {2, 5, 7, 6}),
                                            s.Constant(kReal, {19, 5, 3, 3}),
                                            s.Constant(kReal, {19})});
  s.Compute(Op("Relu"), {conv});
}

void ResidualBlock(Sample& s) {
  const int x = s.Input(kReal, {1, 6, 5, 7});
  int y = s.Compute(PaddedConv().Set("group", 2),
                    {x, s.Constant(kReal, {6, 3, 3, 3})});
  y = s.Compute(Op("BatchNormalization"),
                {y, s.Constant(kReal, {6}), s.Constant(kReal, {6}),
                 s.Constant(kReal, {6}), s.Constant(kReal, {6}, /*least=*/8)});
  y = s.Compute(Op("Add"), {s.Constant(kReal, {6, 1, 1}), y});
  s.Compute(Op("Relu"), {s.Compute(Op("Add"), {x, y})});
}

// The Relu is not alone in reading the Conv.
void SharedConv(Sample& s) {
  const int conv = s.Compute(PaddedConv(), {s.Input(kReal, {1, 3, 4, 4}),
                                            s.Constant(kReal, {4, 3, 3, 3})});
  s.Compute(Op("Mul"), {s.Compute(Op("Relu"), {conv}), conv});
}

template <DType kCodes>
void QuantizedConv(Sample& s) {
  const int x = s.Scale(s.Input(kCodes, {1, 5, 6, 7}, 0), kCodes, 0.25);
  const int w =
      s.Scale(s.Constant(DType::kS8, {9, 5, 3, 3}), DType::kS8, 0.125);
  s.Scale(s.Compute(PaddedConv(), {x, w, s.Constant(kReal, {9})}), kCodes,
          0.75);
}

template <bool kConstant>
void QuantizedMatMul(Sample& s) {
  constexpr DType kCodes = DType::kS8;
  const int b = s.Scale(
      kConstant ? s.Constant(kCodes, {37, 5}) : s.Input(kCodes, {37, 5}),
      kCodes, 0.125);
  const int a = s.Scale(s.Input(kCodes, {2, 3, 37}), kCodes, 0.25);
  s.Scale(s.Compute(Op("MatMul"), {a, b}), kCodes, 0.375);
}

// Codes may be one step off, and reals a share of the largest.
absl::Status Compare(const Values& actual, const Values& expected,
                     bool is_narrowed) {
  double tolerance = IsFloat(expected.dtype) ? 0 : 1;
  for (const ElementBits bits : expected.elements) {
    if (!IsFloat(expected.dtype)) break;
    tolerance = std::fmax(tolerance, std::abs(ToDouble(expected.dtype, bits)) *
                                         (is_narrowed ? 1e-2 : 1e-4));
  }
  for (size_t i = 0; i < expected.elements.size(); ++i) {
    const double found = ToDouble(actual.dtype, actual.elements[i]);
    const double wanted = ToDouble(expected.dtype, expected.elements[i]);
    if (std::isnan(wanted) ? !std::isnan(found)
                           : !(std::abs(found - wanted) <= tolerance)) {
      return Fault("element ", i, " is ", found, ", expected ", wanted);
    }
  }
  return absl::OkStatus();
}

absl::Status RunPart(const std::shared_ptr<const Kernel>& kernel,
                     const BoundClaim& part, const Sample& sample) {
  const Device& device = kernel->device();
  const BoundOp& op = *kernel->op();
  std::deque<Operand> operands;
  std::vector<Argument> arguments;
  bool is_narrowed = false;
  for (size_t i = 0; i < op.operand_count(); ++i) {
    const DType dtype = op.operand(i).dtype();
    is_narrowed |= dtype != part.op.operand(i).dtype();
    STRAKE_ASSIGN_OR_RETURN(Operand allocated,
                            Operand::Allocate(device, op.operand(i)));
    Operand& operand = operands.emplace_back(std::move(allocated));
    const bool is_input = i < op.inputs.size();
    if (is_input) {
      STRAKE_RETURN_IF_ERROR(
          operand.Write(sample.elements(part.inputs[i]).As(dtype)));
    }
    arguments.push_back(is_input ? Argument::In(operand.tensor())
                                 : Argument::Out(operand.tensor()));
  }
  STRAKE_ASSIGN_OR_RETURN(
      const Buffer scratch,
      Buffer::Allocate(device.memory(), kernel->traits().scratch_bytes));
  STRAKE_ASSIGN_OR_RETURN(const auto queue, device.CreateQueue());
  STRAKE_RETURN_IF_ERROR(queue->Run(kernel, arguments, {.scratch = &scratch}));
  for (size_t i = 0; i < op.inputs.size(); ++i) {
    STRAKE_RETURN_IF_ERROR(operands[i].ExpectUnchanged());
  }
  for (size_t i = 0; i < op.outputs.size(); ++i) {
    STRAKE_ASSIGN_OR_RETURN(const Values actual,
                            operands[op.inputs.size() + i].Read());
    STRAKE_RETURN_IF_ERROR(
        Compare(actual, sample.elements(part.outputs[i]), is_narrowed));
  }
  return absl::OkStatus();
}

// Returns the number of parts that ran.
absl::StatusOr<size_t> RunSample(Context& context, Sample& sample) {
  const Device& device = context.device();
  STRAKE_ASSIGN_OR_RETURN(const Subgraph run, sample.Finish());
  context.Step("choosing claims");
  STRAKE_ASSIGN_OR_RETURN(const auto claims, device.ChooseClaims(run));
  Partition partition(run);
  std::vector<std::pair<BoundClaim, std::shared_ptr<const Kernel>>> parts;
  for (const SubgraphClaim& claim : claims) {
    if (!partition.Add(claim).ok()) continue;
    STRAKE_ASSIGN_OR_RETURN(BoundClaim part, BindClaim(run, claim));
    context.Step("building " + part.op.ToString());
    const absl::StatusOr<BoundOp> chosen = device.ChooseLayouts(part.op);
    if (absl::IsUnimplemented(chosen.status())) continue;
    STRAKE_RETURN_IF_ERROR(chosen.status());
    STRAKE_ASSIGN_OR_RETURN(auto kernel, device.BuildKernel({.op = *chosen}));
    parts.emplace_back(std::move(part), std::move(kernel));
  }
  sample.SpoilConstants();
  for (const auto& [part, kernel] : parts) {
    const std::string running = kernel->op()->ToString();
    context.Step("running " + running);
    STRAKE_RETURN_IF_ERROR(WithContext(RunPart(kernel, part, sample), running));
  }
  return parts.size();
}

using Maker = void (*)(Sample&);

absl::Status CheckSamples(Context& context, const std::vector<Maker>& makers) {
  if (!context.device().info().claims_subgraphs) {
    return context.Skip("the device claims no subgraphs");
  }
  size_t count = 0;
  for (const Maker make : makers) {
    for (const unsigned seed : {1, 2, 3}) {
      Sample sample(seed, /*with_nan=*/seed == 3 && make == ConvRelu);
      make(sample);
      STRAKE_ASSIGN_OR_RETURN(const size_t parts, RunSample(context, sample));
      count += parts;
    }
  }
  if (count == 0) return context.Skip("it claims no part of these");
  return context.Pass(absl::StrCat(count, " kernels"));
}

}  // namespace

std::vector<Check> SubgraphChecks() {
  return {{"subgraphs/fused",
           [](Context& context) {
             return CheckSamples(context,
                                 {ConvRelu, ResidualBlock, SharedConv});
           }},
          {"subgraphs/quantized", [](Context& context) {
             return CheckSamples(
                 context, {QuantizedConv<DType::kS8>, QuantizedConv<DType::kU8>,
                           QuantizedMatMul<true>, QuantizedMatMul<false>});
           }}};
}

}  // namespace strake::conformance
