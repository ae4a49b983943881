// Offers each case of an operator in several dtypes and layouts. The device may
// refuse any of them; whatever it chooses instead must give the right result.
// Offers that lead to the same choice are run once.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/backends/backend.h"
#include "strake/backends/conformance/check.h"
#include "strake/backends/conformance/checks.h"
#include "strake/backends/conformance/op_cases.h"
#include "strake/backends/conformance/trial.h"
#include "strake/backends/conformance/values.h"
#include "strake/backends/op.h"
#include "strake/platform/dtype.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/layout.h"

namespace strake::conformance {
namespace {

// Each gives another layout for a row-major one, or an error if it has none.
using Rearrangement = absl::StatusOr<Layout> (*)(const Device&, const Layout&);

// Column-major for a matrix, and else with the channels last.
absl::StatusOr<Layout> Transposed(const Device&, const Layout& plain) {
  if (plain.rank() < 2) return absl::UnimplementedError("no channels");
  std::string tag = std::string("abcdefghijkl", plain.rank());
  const auto moved = tag.begin() + (plain.rank() == 2 ? 0 : 1);
  std::rotate(moved, moved + 1, tag.end());
  return Layout::FromTag(plain.dtype(), plain.dims(), tag);
}

absl::StatusOr<Layout> Blocked(const Device&, const Layout& plain) {
  return Layout::FromTag(plain.dtype(), plain.dims(),
                         plain.rank() == 2 ? "BA16a16b" : "aBcd16b");
}

// With a gap after each element, and the last axis reversed.
absl::StatusOr<Layout> Scattered(const Device&, const Layout& plain) {
  DimVector strides(plain.strides().begin(), plain.strides().end());
  for (int64_t& stride : strides) stride *= 2;
  if (!strides.empty()) strides.back() *= -1;
  return Layout::Strided(plain.dtype(), plain.dims(), strides);
}

// As the device's own Conv would leave it, which is how an operator meets the
// device's blocked and opaque layouts in a model.
absl::StatusOr<Layout> AsConvLeavesIt(const Device& device,
                                      const Layout& plain) {
  if (plain.rank() != 4) return absl::UnimplementedError("no image");
  const int64_t channels = plain.dims()[1];
  STRAKE_ASSIGN_OR_RETURN(
      const Layout weights,
      Layout::RowMajor(plain.dtype(), {channels, channels, 1, 1}));
  STRAKE_ASSIGN_OR_RETURN(BoundOp conv, BindOp(Op("Conv"), {plain, weights}));
  STRAKE_ASSIGN_OR_RETURN(conv, device.ChooseLayouts(conv));
  if (conv.outputs[0].dtype() == plain.dtype()) return conv.outputs[0];
  return conv.outputs[0].WithDType(plain.dtype());
}

// `plain` with its first input, its output and all its operands rearranged.
std::vector<BoundOp> OtherLayoutsOf(const Device& device,
                                    const BoundOp& plain) {
  std::vector<BoundOp> offers;
  for (const Rearrangement rearrange :
       {Transposed, Blocked, Scattered, AsConvLeavesIt}) {
    const auto apply = [&](Layout& layout) {
      layout = rearrange(device, layout).value_or(layout);
    };
    apply(offers.emplace_back(plain).inputs[0]);
    apply(offers.emplace_back(plain).outputs[0]);
    BoundOp& all = offers.emplace_back(plain);
    std::ranges::for_each(all.inputs, apply);
    apply(all.outputs[0]);
  }
  return offers;
}

class OperatorCheck {
 public:
  OperatorCheck(Context& context, std::string_view name)
      : context_(context), device_(context.device()), name_(name) {}

  absl::Status Run() {
    const std::vector<OpCase> cases = CasesOf(name_);
    if (cases.empty()) return Fault("the suite has no case for ", name_);
    STRAKE_ASSIGN_OR_RETURN(queue_, device_.CreateQueue());
    int taken_count = 0;
    for (const OpCase& op_case : cases) {
      STRAKE_ASSIGN_OR_RETURN(const bool taken, RunCase(op_case));
      if (taken) ++taken_count;
    }
    if (taken_count == 0) return context_.Skip(first_refusal_);
    return context_.Pass(
        absl::StrCat(taken_count, " of ", cases.size(), " cases claimed, ",
                     done_.size(), done_.size() == 1 ? " kernel" : " kernels"));
  }

 private:
  // These two return whether the device takes it.
  absl::StatusOr<bool> RunCase(const OpCase& op_case) {
    const Sweep sweep = op_case.sweep;
    const bool both = sweep == Sweep::kDTypesAndLayouts;
    const std::vector<BoundOp> offers = OffersOf(name_, op_case);
    if (offers.empty()) return Fault("a case breaks the rules of ", name_);
    const BoundOp* first_taken = nullptr;
    for (const BoundOp& offer : offers) {
      STRAKE_ASSIGN_OR_RETURN(const bool taken, Offer(offer, op_case.data));
      if (taken && first_taken == nullptr) first_taken = &offer;
      if (taken && !both && sweep != Sweep::kDTypes) break;
    }
    if (first_taken == nullptr) return false;
    if (both || sweep == Sweep::kLayouts) {
      for (const BoundOp& offer : OtherLayoutsOf(device_, *first_taken)) {
        STRAKE_RETURN_IF_ERROR(Offer(offer, op_case.data).status());
      }
    }
    return true;
  }

  absl::StatusOr<bool> Offer(const BoundOp& offer, Data data) {
    const std::string choosing = "choosing layouts for " + offer.ToString();
    context_.Step(choosing);
    const absl::StatusOr<BoundOp> chosen = device_.ChooseLayouts(offer);
    if (!chosen.ok()) {
      STRAKE_RETURN_IF_ERROR(WithContext(
          ExpectRefusal(chosen.status(), absl::StatusCode::kUnimplemented),
          choosing));
      if (first_refusal_.empty()) first_refusal_ = chosen.status().message();
      return false;
    }
    if (std::ranges::find(done_, *chosen) != done_.end()) return true;
    done_.push_back(*chosen);
    const std::string running = chosen->ToString();
    context_.Step("running " + running);
    STRAKE_RETURN_IF_ERROR(WithContext(RunChoice(*chosen, data), running));
    return true;
  }

  absl::Status RunChoice(const BoundOp& op, Data data) {
    const absl::StatusOr<BoundOp> again = device_.ChooseLayouts(op);
    if (!again.ok() || *again != op) {
      return Fault("asked about the layouts that it chose, it answered ",
                   again.ok() ? again->ToString() : again.status().ToString());
    }
    STRAKE_ASSIGN_OR_RETURN(const std::shared_ptr<const Kernel> kernel,
                            device_.BuildKernel({.op = op}));
    const auto attempt = [&](const TrialOptions& options) {
      const absl::StatusOr<Trial> trial = Trial::Create(kernel, options);
      return trial.ok() ? trial->Run(*queue_) : trial.status();
    };
    STRAKE_RETURN_IF_ERROR(attempt({.data = data}));
    STRAKE_RETURN_IF_ERROR(WithContext(
        attempt({.data = data, .seed = 1, .awkward = true}),
        "launched again, at byte offsets and with junk in padding"));
    if (IsFloat(op.inputs[0].dtype()) && IsFloat(op.outputs[0].dtype())) {
      STRAKE_RETURN_IF_ERROR(WithContext(attempt({.data = data, .nans = true}),
                                         "with NaNs in input 0"));
    }
    for (size_t i = 0; kernel->traits().in_place && i < op.inputs.size(); ++i) {
      if (op.inputs[i] != op.outputs[0] || op.constant_inputs.contains(i)) {
        continue;
      }
      STRAKE_RETURN_IF_ERROR(
          WithContext(attempt({.data = data, .seed = 2, .in_place = i}),
                      absl::StrCat("in place on input ", i)));
    }
    return absl::OkStatus();
  }

  Context& context_;
  const Device& device_;
  std::string_view name_;
  std::unique_ptr<Queue> queue_;
  std::vector<BoundOp> done_;
  std::string first_refusal_;
};

}  // namespace

std::vector<Check> OperatorChecks() {
  std::vector<Check> checks;
  for (const std::string_view name : KnownOpNames()) {
    checks.push_back(
        {absl::StrCat("operators/", name), [name](Context& context) {
           return OperatorCheck(context, name).Run();
         }});
  }
  return checks;
}

}  // namespace strake::conformance
