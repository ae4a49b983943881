#include "strake/backends/internal/adapter/plugin_schemas.h"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "strake/backends/internal/adapter/abi_values.h"
#include "strake/backends/internal/adapter/plugin_error.h"
#include "strake/backends/internal/adapter/plugin_instance.h"
#include "strake/backends/internal/adapter/plugin_table.h"
#include "strake/backends/kernel.h"
#include "strake/backends/op.h"
#include "strake/backends/ops/op_set.h"
#include "strake/backends/plugin_abi.h"
#include "strake/platform/dtype.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/layout.h"

namespace strake::adapter {
namespace {

// Stops a get_schema that never returns null.
constexpr size_t kMaxSchemas = 4096;

struct TypeReceiver : StrakeOutputTypes {
  TypeReceiver() : StrakeOutputTypes{sizeof(StrakeOutputTypes), &Add} {}

  static void Add(StrakeOutputTypes* outputs, int32_t number, size_t rank,
                  const int64_t* dims) {
    auto& self = *static_cast<TypeReceiver*>(outputs);
    const std::optional<DType> dtype = DTypeFromNumber(number);
    if (dtype && rank <= kMaxRank && (rank == 0 || dims != nullptr)) {
      self.types.push_back({*dtype, {dims, dims + rank}});
      return;
    }
    self.status.Update(absl::InternalError(absl::StrCat(
        "its shape rule gave an output of dtype ", number, " and rank ", rank,
        ", expected a known one and at most ", kMaxRank, " dims")));
  }

  OpSchema::Types types;
  absl::Status status;
};

absl::StatusOr<OpSchema::Types> Infer(const StrakeSchema& schema, void* device,
                                      const Op& op,
                                      absl::Span<const TensorType> inputs) {
  BoundOp bound = {.op = op};
  for (const auto& [dtype, dims] : inputs) {
    STRAKE_ASSIGN_OR_RETURN(bound.inputs.emplace_back(),
                            Layout::RowMajor(dtype, dims));
  }
  const AbiOp abi_op(bound);
  TypeReceiver outputs;
  PluginError error;
  STRAKE_RETURN_IF_ERROR(error.ToStatus(
      schema.infer(device, abi_op.get(), &outputs, &error), op.name()));
  STRAKE_RETURN_IF_ERROR(WithContext(outputs.status, op.name()));
  return std::move(outputs.types);
}

absl::StatusOr<OpSchema> ReadSchema(
    const std::shared_ptr<const PluginInstance>& plugin, void* device,
    const StrakeSchema& given) {
  STRAKE_RETURN_IF_ERROR(CheckRequired(
      "it", {{"name", given.name != nullptr},
             {"infer", given.infer != nullptr},
             {"attributes",
              given.attribute_count == 0 || given.attributes != nullptr},
             {"a range of inputs", given.min_inputs <= given.max_inputs},
             {"an output", given.max_outputs > 0}}));
  OpSchema schema = {
      .name = given.name,
      .min_inputs = given.min_inputs,
      .max_inputs = given.max_inputs,
      .max_outputs = given.max_outputs,
      .infer = [plugin, device, given](const Op& op,
                                       absl::Span<const TensorType> inputs) {
        return Infer(given, device, op, inputs);
      }};
  schema.dtypes.may_differ = true;
  for (const auto* entry : std::span(given.attributes, given.attribute_count)) {
    const auto rule = entry != nullptr ? Widen(*entry) : StrakeAttributeRule();
    STRAKE_RETURN_IF_ERROR(CheckRequired(
        "an attribute",
        {{"name", rule.name != nullptr},
         {"a known kind", rule.kind >= STRAKE_ATTRIBUTE_INTEGER &&
                              rule.kind <= STRAKE_ATTRIBUTE_STRINGS}}));
    schema.attributes.push_back(
        {rule.name,
         static_cast<AttributeRule::Kind>(rule.kind - STRAKE_ATTRIBUTE_INTEGER),
         rule.required != 0 ? AttributeRule::kRequired
                            : AttributeRule::kOptional});
  }
  return schema;
}

}  // namespace

absl::StatusOr<std::vector<OpSchema>> ReadSchemas(
    const std::shared_ptr<const PluginInstance>& plugin, void* device) {
  std::vector<OpSchema> schemas;
  if (plugin->table().get_schema == nullptr) return schemas;
  OpSet checked;
  while (const StrakeSchema* given =
             plugin->table().get_schema(device, schemas.size())) {
    absl::StatusOr<OpSchema> schema = ReadSchema(plugin, device, Widen(*given));
    absl::Status status = schema.ok() ? checked.Add(*schema) : schema.status();
    if (schemas.size() == kMaxSchemas)
      status = absl::OutOfRangeError("there are too many");
    if (!status.ok()) {
      return absl::FailedPreconditionError(
          absl::StrCat("schema ", schemas.size(), " of ", plugin->name(), ": ",
                       status.message()));
    }
    schemas.push_back(*std::move(schema));
  }
  return schemas;
}

}  // namespace strake::adapter
