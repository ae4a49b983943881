// What a kernel is made from, and a kernel that a device has loaded. Part of
// backend.h.

#ifndef STRAKE_BACKENDS_KERNEL_H_
#define STRAKE_BACKENDS_KERNEL_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/backends/op.h"
#include "strake/tensor/layout.h"

namespace strake {

class Device;
class Subgraph;

// An operator with the layout of each operand.
struct BoundOp {
  Op op;
  std::vector<Layout> inputs;
  std::vector<Layout> outputs;

  // The inputs that have the same values at every launch, such as weights.
  std::set<size_t> constant_inputs;

  // What a kSubgraphOp computes; see subgraph.h. A loaded kernel does not keep
  // it. It is not compared, since `op` has its fingerprint.
  std::shared_ptr<const Subgraph> subgraph;

  // The inputs and then the outputs, as a launch takes them.
  size_t operand_count() const { return inputs.size() + outputs.size(); }
  Layout& operand(size_t i) {
    return i < inputs.size() ? inputs[i] : outputs[i - inputs.size()];
  }
  const Layout& operand(size_t i) const {
    return i < inputs.size() ? inputs[i] : outputs[i - inputs.size()];
  }
  std::vector<std::reference_wrapper<Layout>> operands();
  std::vector<std::reference_wrapper<const Layout>> operands() const;

  // For the functions of op.h and op_geometry.h.
  std::vector<TensorType> input_types() const;
  std::vector<TensorType> output_types() const;

  // CheckOperandTypes() on those.
  absl::Status CheckShapes() const;

  // Gives every operand the row-major layout of its dtype and dims.
  absl::Status MakeRowMajor();

  // "Relu(f32[2x3] ab) -> f32[2x3] ab".
  std::string ToString() const;

  friend bool operator==(const BoundOp& a, const BoundOp& b) {
    return a.op == b.op && a.inputs == b.inputs && a.outputs == b.outputs &&
           a.constant_inputs == b.constant_inputs;
  }
};

// `op` on `inputs`, with row-major outputs. Fails as InferOutputTypes() does.
absl::StatusOr<BoundOp> BindOp(Op op, std::vector<Layout> inputs);

// An operator, `{.op = bound}`, or a user's own kernel, `{.name = "saxpy",
// .source = text}`. For a ready-made binary the name is enough.
struct KernelSpec {
  std::optional<BoundOp> op;

  // The entry point and source of a user's kernel. Empty for an operator.
  std::string name;
  std::string source;

  // For the device's compiler, such as "-D TILE=16".
  std::string options;

  // The operator's name, or the entry point.
  const std::string& kernel_name() const { return op ? op->op.name() : name; }
};

struct KernelBinary {
  std::vector<std::byte> bytes;

  // False if the bytes should be kept out of a disk cache.
  bool cacheable = true;
};

struct KernelTraits {
  // The device memory that each launch needs in LaunchOptions::scratch.
  int64_t scratch_bytes = 0;

  // Whether an operator's output may be the very memory of an input that has
  // the same layout. No other overlap with an output is ever allowed.
  bool in_place = false;

  // For people: which implementation this is. May be empty.
  std::string description;
};

// Immutable, so threads and queues may share it. It keeps its device loaded,
// and is unloaded when its last owner and its last launch have gone.
class Kernel {
 public:
  Kernel(const Kernel&) = delete;
  Kernel& operator=(const Kernel&) = delete;
  virtual ~Kernel() = default;

  const Device& device() const { return *device_; }
  const std::string& name() const { return name_; }

  // Empty for a user's kernel.
  const std::optional<BoundOp>& op() const { return op_; }

  const KernelTraits& traits() const { return traits_; }

 protected:
  Kernel(const Device& device, const KernelSpec& spec, KernelTraits traits);

 private:
  std::shared_ptr<const Device> device_;
  std::string name_;
  std::optional<BoundOp> op_;
  KernelTraits traits_;
};

}  // namespace strake

#endif  // STRAKE_BACKENDS_KERNEL_H_
