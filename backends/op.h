// An operator as a value, and the shape rules of the standard ones.
//
//   Op pool("MaxPool", {{"kernel_shape", Op::Ints{2, 2}},
//                       {"strides", Op::Ints{2, 2}}});
//   TensorType image = {DType::kF32, {1, 8, 28, 28}};
//   InferOutputTypes(pool, {image});  // {f32[1x8x14x14]}
//
// Names, attributes and meanings are those of ONNX's latest opset, except that
// what decides a shape (ReduceSum's `axes`) is always an attribute. An Op may
// have any name, since a backend may offer operators of its own; only the
// functions at the end of this file need one from the table, which is
// OpSet::Standard() in ops/op_set.h.
//
// op_geometry.h resolves attributes into the numbers that a kernel needs.

#ifndef STRAKE_BACKENDS_OP_H_
#define STRAKE_BACKENDS_OP_H_

#include <cstdint>
#include <functional>
#include <iosfwd>
#include <map>
#include <optional>
#include <ostream>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "strake/platform/dtype.h"

namespace strake {

// A name with attributes. Copyable, and safe to read from several threads.
class Op {
 public:
  using Ints = std::vector<int64_t>;
  using Reals = std::vector<double>;
  using Strings = std::vector<std::string>;
  using Attribute =
      std::variant<int64_t, double, std::string, Ints, Reals, Strings>;
  using Attributes = std::map<std::string, Attribute, std::less<>>;

  Op() = default;
  explicit Op(std::string name, Attributes attributes = {});

  const std::string& name() const { return name_; }
  const Attributes& attributes() const { return attributes_; }

  // Adds or replaces an attribute.
  Op& Set(std::string name, Attribute value);

  // The attribute, or null if it is absent or is no T.
  template <typename T>
  const T* Find(std::string_view name) const {
    const auto found = attributes_.find(name);
    return found == attributes_.end() ? nullptr
                                      : std::get_if<T>(&found->second);
  }

  // The attribute, or `fallback` if it is absent or is no T.
  template <typename T>
  T GetOr(std::string_view name, const T& fallback) const {
    const T* value = Find<T>(name);
    return value == nullptr ? fallback : *value;
  }

  // Covers the name and every attribute. The same in every process and release.
  uint64_t fingerprint() const;

  // For people: `Relu`, `Conv(group=2, strides=[2,2])`.
  std::string ToString() const;

  // Reals are compared by their bits, as fingerprint() hashes them: a NaN
  // equals itself, and 0 differs from -0.
  friend bool operator==(const Op& a, const Op& b);

  friend std::ostream& operator<<(std::ostream& out, const Op& op);
  template <typename Sink>
  friend void AbslStringify(Sink& sink, const Op& op) {
    sink.Append(op.ToString());
  }

 private:
  std::string name_;
  Attributes attributes_;
};

// What a shape rule knows of an operand: no layout and no values.
struct TensorType {
  DType dtype = DType::kF32;
  std::vector<int64_t> dims;

  // `f32[1x8x28x28]`, or `f32[]` for a scalar.
  std::string ToString() const;

  friend bool operator==(const TensorType&, const TensorType&) = default;
  friend std::ostream& operator<<(std::ostream& out, const TensorType& type);
  template <typename Sink>
  friend void AbslStringify(Sink& sink, const TensorType& type) {
    sink.Append(type.ToString());
  }
};

// The operators in the table, in alphabetical order.
std::vector<std::string_view> KnownOpNames();

// Checks what needs no operands. Returns Unimplemented for an operator that is
// not in the table or a feature that Strake lacks (training mode), and
// InvalidArgument for an attribute that is unknown, missing or of the wrong
// kind.
absl::Status CheckOpAttributes(const Op& op);

// The types that `op` makes of `inputs`. Optional inputs that are absent are
// left off the end. Returns what CheckOpAttributes() does, InvalidArgument if
// the inputs or the attributes' values do not fit, Unimplemented for more than
// three spatial axes, and OutOfRange if a size overflows. Every message begins
// with the operator's name.
absl::StatusOr<std::vector<TensorType>> InferOutputTypes(
    const Op& op, absl::Span<const TensorType> inputs);

// As above, and InvalidArgument unless `outputs` are the inferred types.
// Reorder's output alone may have any dtype: it converts as a copy does.
absl::Status CheckOperandTypes(const Op& op,
                               absl::Span<const TensorType> inputs,
                               absl::Span<const TensorType> outputs);

// ONNX's TensorProto.DataType numbers, which Cast's `to` holds:
//
//   Op("Cast", {{"to", OnnxTypeNumber(DType::kS8)}})
int64_t OnnxTypeNumber(DType dtype);
std::optional<DType> DTypeFromOnnxNumber(int64_t number);

}  // namespace strake

#endif  // STRAKE_BACKENDS_OP_H_
