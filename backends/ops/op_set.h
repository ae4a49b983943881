// Operators by name: Strake's own, and those that you add.
//
//   OpSet ops;
//   absl::Status added = ops.Add(OpSchema::Elementwise(
//       "acme.Square", 1, DTypeRule::Floats(), Rounding::kOnce,
//       [](const ElementInputs<double>& x) { return x[0] * x[0]; }));
//   const OpSchema& square = **ops.Find("acme.Square");
//   square.Infer(Op("acme.Square"), {{DType::kF32, {3}}});  // {f32[3]}
//
// The functions of op.h use Standard(). GraphBuilder and the ONNX importer take
// any set.

#ifndef STRAKE_BACKENDS_OPS_OP_SET_H_
#define STRAKE_BACKENDS_OPS_OP_SET_H_

#include <map>
#include <memory>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/backends/ops/schema.h"  // IWYU pragma: export

namespace strake {

// Copies are cheap, and independent. Threads may read one at once.
class OpSet {
 public:
  // Starts with Strake's own operators.
  OpSet() : OpSet(Standard()) {}
  static const OpSet& Standard();

  // A move copies, so that no set is ever left without a table.
  OpSet(const OpSet&) = default;
  OpSet& operator=(const OpSet&) = default;

  // Returns InvalidArgument for a name without a dot, since those are kept for
  // Strake, or one that is not printable, and for a schema with neither `infer`
  // nor `lower`; AlreadyExists for a name that is taken.
  absl::Status Add(OpSchema schema);

  // Valid while any set holds it. Unimplemented for an unknown name.
  absl::StatusOr<const OpSchema*> Find(std::string_view name) const;

  // The same among the operators that have kernels, which a view has not.
  absl::StatusOr<const OpSchema*> FindKernel(std::string_view name) const;

  // In alphabetical order.
  std::vector<const OpSchema*> schemas() const;

 private:
  explicit OpSet(std::vector<OpSchema> schemas);

  using Table = std::map<std::string_view, std::shared_ptr<const OpSchema>>;
  std::shared_ptr<const Table> schemas_;
};

}  // namespace strake

#endif  // STRAKE_BACKENDS_OPS_OP_SET_H_
