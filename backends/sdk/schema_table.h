// A device's schemas in the ABI's terms. Not for the plugins themselves.

#ifndef STRAKE_BACKENDS_SDK_SCHEMA_TABLE_H_
#define STRAKE_BACKENDS_SDK_SCHEMA_TABLE_H_

#include <cstddef>
#include <deque>
#include <vector>

#include "absl/status/status.h"
#include "strake/backends/kernel.h"
#include "strake/backends/ops/op_set.h"
#include "strake/backends/plugin_abi.h"

namespace strake::sdk::internal {

class SchemaTable {
 public:
  // `infer` is the entry that calls Infer().
  void Add(OpSchema schema, decltype(StrakeSchema::infer) infer);

  // Null past the last.
  const StrakeSchema* Get(size_t index) const {
    return index < rows_.size() ? &rows_[index].described : nullptr;
  }

  absl::Status Infer(const BoundOp& op, StrakeOutputTypes* outputs) const;

 private:
  struct Row {
    OpSchema schema;
    std::deque<StrakeAttributeRule> rules;
    std::vector<const StrakeAttributeRule*> rule_pointers;
    StrakeSchema described;
  };

  std::deque<Row> rows_;  // They point into themselves, and so must stay.
};

}  // namespace strake::sdk::internal

#endif  // STRAKE_BACKENDS_SDK_SCHEMA_TABLE_H_
