#include "strake/backends/sdk/schema_table.h"

#include <cstdint>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/strip.h"
#include "strake/backends/kernel.h"
#include "strake/backends/ops/op_set.h"
#include "strake/backends/plugin_abi.h"

namespace strake::sdk::internal {

void SchemaTable::Add(OpSchema schema, decltype(StrakeSchema::infer) infer) {
  Row& row = rows_.emplace_back();
  row.schema = std::move(schema);
  for (const AttributeRule& rule : row.schema.attributes) {
    row.rules.push_back(
        {.struct_size = sizeof(StrakeAttributeRule),
         .name = rule.name.c_str(),
         .kind = STRAKE_ATTRIBUTE_INTEGER + static_cast<int32_t>(rule.kind),
         .required = rule.use == AttributeRule::kRequired ? 1 : 0});
    row.rule_pointers.push_back(&row.rules.back());
  }
  row.described = {.struct_size = sizeof(StrakeSchema),
                   .name = row.schema.name.c_str(),
                   .min_inputs = row.schema.min_inputs,
                   .max_inputs = row.schema.max_inputs,
                   .max_outputs = row.schema.max_outputs,
                   .attribute_count = row.rule_pointers.size(),
                   .attributes = row.rule_pointers.data(),
                   .infer = row.schema.infer ? infer : nullptr};
}

absl::Status SchemaTable::Infer(const BoundOp& op,
                                StrakeOutputTypes* outputs) const {
  for (const Row& row : rows_) {
    if (row.schema.name != op.op.name()) continue;
    const auto types = row.schema.Infer(op.op, op.input_types());
    if (!types.ok()) {
      // The host puts the name in front.
      return {types.status().code(),
              absl::StripPrefix(types.status().message(), op.op.name() + ": ")};
    }
    for (const auto& [dtype, dims] : *types) {
      outputs->add(outputs, static_cast<int32_t>(dtype), dims.size(),
                   dims.data());
    }
    return absl::OkStatus();
  }
  return absl::UnimplementedError("it has no schema");
}

}  // namespace strake::sdk::internal
