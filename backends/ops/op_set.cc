#include "strake/backends/ops/op_set.h"

#include <algorithm>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/types/span.h"
#include "strake/backends/op.h"
#include "strake/backends/ops/standard.h"
#include "strake/platform/internal/printable.h"
#include "strake/platform/status_macros.h"

namespace strake {
namespace {

absl::Status Unknown(std::string_view name) {
  return absl::UnimplementedError(
      absl::StrCat(Printable(name), ": unknown operator"));
}

std::vector<OpSchema> StandardSchemas() {
  using namespace op_internal;  // NOLINT(google-build-using-namespace)
  Schemas all;
  for (const auto family :
       {CopySchemas, ElementwiseSchemas, NormalizationSchemas, PrimitiveSchemas,
        ProductSchemas, ReductionSchemas, ResizeSchemas, ViewSchemas,
        WindowSchemas}) {
    for (OpSchema& schema : family()) all.push_back(std::move(schema));
  }
  return all;
}

}  // namespace

OpSet::OpSet(std::vector<OpSchema> schemas) {
  Table table;
  for (OpSchema& schema : schemas) {
    const auto kept = std::make_shared<const OpSchema>(std::move(schema));
    table.emplace(kept->name, kept);
  }
  schemas_ = std::make_shared<const Table>(std::move(table));
}

const OpSet& OpSet::Standard() {
  // With a destructor, or each unloading of a plugin would leak it.
  static const OpSet standard(StandardSchemas());
  return standard;
}

absl::Status OpSet::Add(OpSchema schema) {
  const std::string name = Printable(schema.name);
  if (name != schema.name || !absl::StrContains(name, '.')) {
    return absl::InvalidArgumentError(absl::StrCat(
        name, ": expected a printable name with a dot, such as acme.Square"));
  }
  if ((!schema.infer && !schema.lower) || schema.dtypes.accepts == nullptr) {
    return absl::InvalidArgumentError(
        absl::StrCat(name, ": expected a rule for dtypes, and infer or lower"));
  }
  const auto kept = std::make_shared<const OpSchema>(std::move(schema));
  Table table = *schemas_;
  if (!table.emplace(kept->name, kept).second) {
    return absl::AlreadyExistsError(name + " is in the set already");
  }
  schemas_ = std::make_shared<const Table>(std::move(table));
  return absl::OkStatus();
}

absl::StatusOr<const OpSchema*> OpSet::Find(std::string_view name) const {
  const auto found = schemas_->find(name);
  if (found == schemas_->end()) return Unknown(name);
  return found->second.get();
}

absl::StatusOr<const OpSchema*> OpSet::FindKernel(std::string_view name) const {
  STRAKE_ASSIGN_OR_RETURN(const OpSchema* schema, Find(name));
  if (!schema->infer) return Unknown(name);
  return schema;
}

std::vector<const OpSchema*> OpSet::schemas() const {
  std::vector<const OpSchema*> all;
  all.reserve(schemas_->size());
  for (const auto& [name, schema] : *schemas_) all.push_back(schema.get());
  return all;
}

absl::Status op_internal::CheckSignature(
    const Op& op, Inputs inputs,
    std::initializer_list<std::string_view> names) {
  if (std::find(names.begin(), names.end(), op.name()) == names.end()) {
    return absl::InvalidArgumentError(absl::StrCat(
        Printable(op.name()), ": expected ", absl::StrJoin(names, " or ")));
  }
  return CheckSignature(op, inputs, **OpSet::Standard().Find(op.name()));
}

std::vector<std::string_view> KnownOpNames() {
  std::vector<std::string_view> names;
  for (const OpSchema* schema : OpSet::Standard().schemas()) {
    if (schema->infer) names.push_back(schema->name);
  }
  return names;
}

absl::Status CheckOpAttributes(const Op& op) {
  const auto schema = OpSet::Standard().FindKernel(op.name());
  return schema.ok() ? (*schema)->CheckAttributes(op) : schema.status();
}

absl::StatusOr<std::vector<TensorType>> InferOutputTypes(
    const Op& op, absl::Span<const TensorType> inputs) {
  const auto schema = OpSet::Standard().FindKernel(op.name());
  return schema.ok() ? (*schema)->Infer(op, inputs) : schema.status();
}

absl::Status CheckOperandTypes(const Op& op,
                               absl::Span<const TensorType> inputs,
                               absl::Span<const TensorType> outputs) {
  const auto schema = OpSet::Standard().FindKernel(op.name());
  return schema.ok() ? (*schema)->CheckOperands(op, inputs, outputs)
                     : schema.status();
}

}  // namespace strake
