// What a plan tells of itself. Part of executor.h.

#ifndef STRAKE_RUNTIME_PLAN_STEP_H_
#define STRAKE_RUNTIME_PLAN_STEP_H_

#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "strake/tensor/layout.h"

namespace strake {

enum class StepKind : uint8_t {
  kInput,     // Copies an input into the context.
  kOperator,  // Launches a node's kernel, or has `builtin` compute it.
  kCopy,      // A node that is a copy, or one part of a Concat.
  kPermute,   // Inserted: a copy changes a layout, dtype or space.
  kReorder,   // Inserted: a backend's kernel changes a layout or dtype.
  kIf,        // The steps of its bodies follow it.
  kLoop,      // Likewise.
  kView,      // Costs nothing: the same memory under another layout.
  kFolded,    // Costs nothing: computed while preparing.
  kOutput,    // Costs nothing.
};

struct PlanStep {
  StepKind kind;
  std::string op;    // "Conv", "Conv+Relu", "Permute", "Upload", "Input".
  std::string name;  // Of the nodes, input or output that it serves.

  // Empty for the steps that run nowhere.
  std::string backend;
  std::string kernel_description;
  bool narrowed_to_f16 = false;

  // Of the first output. Empty if there is none, or its length is open.
  std::optional<Layout> layout;

  // The earlier steps whose results it reads.
  std::vector<size_t> sources;

  // How many Ifs and Loops are around it.
  int depth = 0;
};

// Why a backend did not take an operator that it was asked about.
struct PlanRefusal {
  size_t backend = 0;  // An index into PlanOptions::backends.
  std::string op;
  std::string reason;
  bool needs_f16 = false;  // It would have, with `allow_f16`.

  friend auto operator<=>(const PlanRefusal&, const PlanRefusal&) = default;
};

// What one run moved between a device's own memory and anywhere else. Where the
// host maps that memory, it is what the host wrote and read there.
struct DeviceTraffic {
  size_t backend = 0;  // An index into PlanOptions::backends.
  int64_t bytes_to_device = 0;
  int64_t bytes_from_device = 0;

  friend bool operator==(const DeviceTraffic&, const DeviceTraffic&) = default;
};

struct PlanMemory {
  // Made while preparing, and shared by all contexts.
  int64_t constant_bytes = 0;

  // What each context allocates.
  int64_t activation_bytes = 0;
  int64_t scratch_bytes = 0;

  // What the activations would take if no buffer were reused.
  int64_t summed_activation_bytes = 0;
};

}  // namespace strake

#endif  // STRAKE_RUNTIME_PLAN_STEP_H_
