// Four f32 operators, one for each kind of layout: Add is row-major, Relu has
// blocks of 8 channels, and Mul is opaque, which needs the fourth, Reorder. The
// opaque format is row-major backwards. There is also one user's kernel, scale,
// whose OpenCL C it recognises.

#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "strake/backends/plugin_abi.h"
#include "strake/backends/testing/faulty/device.h"

namespace strake::faulty {
namespace {

constexpr int64_t kScratchBytes = 100;

// What becomes of scale without its compile option.
constexpr const char* kIdleScale = "scale, idle";

struct Operand {
  float At(size_t i) const { return origin[offsets[i % offsets.size()]]; }

  float* origin = nullptr;
  int64_t span = 0;
  std::vector<int64_t> offsets;  // Of the elements, in row-major order.
};

struct Kernel {
  std::string op;
  std::vector<Operand> latest;  // Of the last launch.
  float factor = 0;             // Likewise.
};

int64_t ElementCount(const StrakeLayout& layout) {
  int64_t count = 1;
  for (size_t axis = 0; axis < layout.rank; ++axis) count *= layout.dims[axis];
  return count;
}

// Requires: no axis has more than one block.
int64_t OffsetOf(const StrakeLayout& layout, int64_t position) {
  if (layout.kind == STRAKE_LAYOUT_OPAQUE) {
    return ElementCount(layout) - 1 - position;
  }
  if (layout.kind == STRAKE_LAYOUT_ROW_MAJOR) return position;
  int64_t offset = 0;
  for (auto axis = static_cast<int32_t>(layout.rank) - 1; axis >= 0; --axis) {
    int64_t index = position % layout.dims[axis];
    position /= layout.dims[axis];
    for (size_t i = 0; i < layout.block_count; ++i) {
      if (layout.blocks[i].axis != axis) continue;
      offset += index % layout.blocks[i].size * layout.blocks[i].stride;
      index /= layout.blocks[i].size;
    }
    offset += index * layout.strides[axis];
  }
  return offset;
}

Operand Locate(const Device& device, const StrakeArgument& argument) {
  Operand operand = {.span = argument.layout->byte_size / 4};
  operand.origin = reinterpret_cast<float*>(
      Buffer::Of(argument.buffer).on_device +
      (device.Has("ignores_byte_offset") ? 0 : argument.byte_offset));
  StrakeLayout counted = *argument.layout;
  if (device.Has("counts_five_axes")) {
    counted.rank = std::min<size_t>(counted.rank, 5);
  }
  operand.offsets.resize(ElementCount(counted));
  for (int64_t i = 0; i < std::ssize(operand.offsets); ++i) {
    operand.offsets[i] = OffsetOf(*argument.layout, i);
  }
  return operand;
}

float Rectify(const Device& device, float value) {
  return device.Has("loses_nan") ? std::max(0.0F, value)
                                 : std::max(value, 0.0F);
}

void Run(const Device& device, std::string_view op,
         const std::vector<Operand>& operands) {
  const Operand& output = operands.back();
  const auto clear = [&] { std::fill_n(output.origin, output.span, 0.0F); };
  if (device.Has("is_not_in_place")) clear();
  const bool loses_precision = device.Has("loses_precision");
  std::vector<float> results(output.offsets.size());
  for (size_t i = 0; i < results.size(); ++i) {
    const float a = operands[0].At(i);
    const float b = operands[1].At(i);
    results[i] = op == "Add"    ? a + b
                 : op == "Mul"  ? a * b
                 : op == "Relu" ? Rectify(device, a)
                                : a;
    if (loses_precision) {
      results[i] = std::bit_cast<float>(std::bit_cast<int>(results[i]) & ~0xFF);
    }
  }
  if (op == "Mul" && device.Has("drops_last_product")) results.back() = 0;
  if (device.Has("copies_padding") && output.span == operands[0].span) {
    std::memmove(output.origin, operands[0].origin, 4 * output.span);
  } else if (!device.Has("leaves_padding")) {
    clear();
  }
  for (size_t i = 0; i < results.size(); ++i) {
    output.origin[output.offsets[i]] = results[i];
  }
  if (device.Has("overruns_output")) output.origin[output.span] = 0;
  if (device.Has("writes_input")) operands[0].origin[0] = 0;
}

std::string BinaryFor(const Device& device, const char* op) {
  const auto instance = reinterpret_cast<uintptr_t>(&device);
  return op + (device.Has("binary_holds_pointer") ? std::to_string(instance)
                                                  : std::string());
}

StrakeStatus LaunchScale(Device& device, const StrakeLaunch& launch,
                         void** event, StrakeError* error) {
  const StrakeArgument* const* arguments = launch.arguments;
  const size_t count = launch.argument_count;
  if (count < 2 || (count > 2 && !device.Has("ignores_extra_argument")) ||
      arguments[0]->kind != STRAKE_ARGUMENT_BUFFER ||
      arguments[1]->kind != STRAKE_ARGUMENT_SCALAR ||
      (arguments[1]->dtype != STRAKE_DTYPE_F32 &&
       !device.Has("trusts_scalar"))) {
    return StrakeFail(error, STRAKE_INVALID_ARGUMENT,
                      "expected a tensor and an f32");
  }
  Kernel& kernel = *static_cast<Kernel*>(launch.kernel);
  std::memcpy(&kernel.factor, arguments[1]->value, sizeof(float));
  *event = Enqueue(
      device, launch.queue,
      [&device, &kernel, values = Locate(device, *arguments[0]),
       factor = kernel.factor] {
        for (int64_t i = 0; i < values.span && kernel.op == "scale"; ++i) {
          values.origin[i] *=
              device.Has("reads_scalar_late") ? kernel.factor : factor;
        }
      });
  return STRAKE_OK;
}

}  // namespace

StrakeStatus ChooseLayouts(void* handle, const StrakeOp* op,
                           StrakeLayoutChoice* choice, StrakeError* error) {
  const Device& device = Device::Of(handle);
  const std::string_view name = op->name;
  if (name == "Subgraph") return STRAKE_OK;
  if (name != "Add" && name != "Mul" && name != "Relu" &&
      (name != "Reorder" || device.Has("has_no_reorder"))) {
    if (device.Has("claims_everything")) return STRAKE_OK;
    if (device.Has("refuses_silently")) return STRAKE_UNIMPLEMENTED;
    return StrakeFail(error, STRAKE_UNIMPLEMENTED, "no such operator");
  }
  const StrakeLayout& first = *op->operands[0]->layout;
  for (size_t i = 0; i <= op->input_count; ++i) {
    const StrakeLayout& layout = *op->operands[i]->layout;
    const int64_t count = ElementCount(layout);
    const bool unchecked =
        i == op->input_count && device.Has("compares_input_sizes_only");
    const bool has_rank =
        layout.rank == 4 || (layout.rank == 6 && name == "Add");
    if (layout.dtype != STRAKE_DTYPE_F32 || !has_rank || count == 0 ||
        (count != ElementCount(first) && !unchecked)) {
      return StrakeFail(error,
                        device.Has("refusal_is_an_error")
                            ? STRAKE_INVALID_ARGUMENT
                            : STRAKE_UNIMPLEMENTED,
                        "f32 images of one size only");
    }
    if (name == "Relu") {
      const bool fickle = device.Has("changes_its_mind") &&
                          layout.kind == STRAKE_LAYOUT_BLOCKED;
      choice->choose_tag(choice, i, layout.dtype, fickle ? "abcd" : "aBcd8b");
    } else if (name == "Mul" ||
               (name == "Reorder" && layout.kind == STRAKE_LAYOUT_OPAQUE)) {
      StrakeLayout opaque = layout;
      opaque.kind = STRAKE_LAYOUT_OPAQUE;
      opaque.byte_size = 4 * count;
      opaque.opaque_data = "reversed";
      opaque.opaque_size = 8;
      choice->choose(choice, i, &opaque);
    }
  }
  return STRAKE_OK;
}

StrakeStatus Compile(void* handle, const StrakeKernelSpec* spec,
                     StrakeBinary* binary, StrakeError* error) {
  Device& device = Device::Of(handle);
  const char* program = spec->name;
  if (spec->op == nullptr) {
    if (std::strstr(spec->source, "__kernel void scale(") == nullptr) {
      if (device.Has("compile_fails_silently")) return STRAKE_INVALID_ARGUMENT;
      return StrakeFail(error, STRAKE_INVALID_ARGUMENT, "syntax error");
    }
    const bool defined = std::strstr(spec->options, "-D MULTIPLY") != nullptr &&
                         !device.Has("ignores_compile_options");
    program = defined ? "scale" : kIdleScale;
  }
  const std::string bytes = BinaryFor(device, program);
  binary->append(binary, bytes.data(), bytes.size());
  return device.Has("compile_races") ? device.turnstile.Pass(error) : STRAKE_OK;
}

StrakeStatus LoadKernel(void* handle, const StrakeKernelSpec* spec,
                        const void* binary, size_t binary_size,
                        StrakeKernel* kernel, StrakeError* error) {
  Device& device = Device::Of(handle);
  const std::string_view bytes(static_cast<const char*>(binary), binary_size);
  const bool trusts = device.Has("trusts_binary") || bytes == kIdleScale ||
                      device.Has("ignores_entry_point");
  if (!trusts && bytes != BinaryFor(device, spec->name)) {
    return StrakeFail(error, STRAKE_INVALID_ARGUMENT, "not our binary");
  }
  kernel->handle = new Kernel{trusts ? std::string(bytes) : spec->name};
  kernel->scratch_bytes = kScratchBytes;
  kernel->flags = STRAKE_KERNEL_IN_PLACE;
  device.module_loaded = true;
  return STRAKE_OK;
}

StrakeStatus Launch(void* handle, const StrakeLaunch* launch, void** event,
                    StrakeError* error) {
  Device& device = Device::Of(handle);
  Kernel& kernel = *static_cast<Kernel*>(launch->kernel);
  if (kernel.op.starts_with("scale")) {
    return LaunchScale(device, *launch, event, error);
  }
  if (kernel.op == "Subgraph") {
    const StrakeArgument& output =
        *launch->arguments[launch->argument_count - 1];
    *event = Enqueue(
        device, launch->queue,
        [to = Buffer::Of(output.buffer).on_device + output.byte_offset,
         size = device.Has("subgraph_is_idle") ? 0 : output.layout->byte_size] {
          std::memset(to, 0, size);
        });
    return STRAKE_OK;
  }
  if (kernel.op == "Mul" && device.Has("crashes_in_mul")) std::abort();
  if (kernel.op == "Mul" && device.Has("exits_in_mul")) _exit(0);
  while (kernel.op == "Mul" && device.Has("hangs_in_mul")) pause();
  if (device.Has("launch_races") && device.turnstile.Pass(error) != 0) {
    return STRAKE_INTERNAL;
  }
  if (device.Has("kernels_share_a_module") && !device.module_loaded) {
    return StrakeFail(error, STRAKE_INTERNAL, "the module has been unloaded");
  }

  std::vector<Operand> operands;
  operands.reserve(launch->argument_count);
  for (size_t i = 0; i < launch->argument_count; ++i) {
    operands.push_back(Locate(device, *launch->arguments[i]));
  }
  std::byte* scratch = Buffer::Of(launch->scratch->buffer).on_device +
                       launch->scratch->byte_offset;
  const bool reads_late = device.Has("reads_arguments_late");
  if (reads_late) kernel.latest = operands;
  *event = Enqueue(
      device, launch->queue, [&device, &kernel, operands, scratch, reads_late] {
        if (device.Has("remembers_result") && !kernel.latest.empty() &&
            kernel.latest[0].origin == operands[0].origin) {
          return;
        }
        Run(device, kernel.op, reads_late ? kernel.latest : operands);
        if (device.Has("remembers_result")) kernel.latest = operands;
        std::memset(scratch, 0,
                    kScratchBytes + (device.Has("overruns_scratch") ? 4 : 0));
      });
  return STRAKE_OK;
}

void UnloadKernel(void* device, void* kernel) {
  Device::Of(device).module_loaded = false;
  delete static_cast<Kernel*>(kernel);
}

}  // namespace strake::faulty
