// A complete backend to copy. It needs only the ABI header:
//
//   cc -std=c99 -shared -fPIC -I INCLUDE_DIR starter.c -o libstrake_starter.so
//   printf scale > scale.bin
//   strake conformance libstrake_starter.so --kernel-binary scale.bin
//
// Its device has memory that the host cannot map, the operators Add and Relu,
// and one kernel for users, "scale". Lines marked DRIVER are where the calls to
// your own driver go. docs/writing-a-backend.md is the guide.

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "strake/backends/plugin_abi.h"

// NOLINTBEGIN(misc-unused-parameters): C99 cannot leave a parameter unnamed.

// ---- Memory ----------------------------------------------------------------

static StrakeStatus Allocate(void* device, int64_t byte_size, int64_t alignment,
                             void** buffer, StrakeError* error) {
  *buffer = malloc((size_t)byte_size);  // DRIVER: any handle will do.
  if (*buffer != NULL) return STRAKE_OK;
  return StrakeFail(error, STRAKE_RESOURCE_EXHAUSTED, "out of device memory");
}

static void Free(void* device, void* buffer) { free(buffer); }  // DRIVER

static StrakeStatus Upload(void* device, void* buffer, int64_t byte_offset,
                           const void* from, int64_t byte_size,
                           StrakeError* error) {
  memcpy((char*)buffer + byte_offset, from, (size_t)byte_size);  // DRIVER
  return STRAKE_OK;
}

static StrakeStatus Download(void* device, void* buffer, int64_t byte_offset,
                             void* to, int64_t byte_size, StrakeError* error) {
  memcpy(to, (char*)buffer + byte_offset, (size_t)byte_size);  // DRIVER
  return STRAKE_OK;
}

static const StrakeMemory kMemory = {
    .struct_size = sizeof(StrakeMemory),
    .allocate = Allocate,
    .free = Free,
    .upload = Upload,
    .download = Download,
};

// ---- The instance and its device -------------------------------------------

// All state goes here, since one process may create several instances.
typedef struct Backend {
  StrakeDevice device;
} Backend;

static StrakeStatus Create(const StrakeCreateInfo* info, void** handle,
                           StrakeError* error) {
  if (info->option_count > 0) {
    return StrakeFail(error, STRAKE_INVALID_ARGUMENT, "unknown option \"%s\"",
                      info->options[0]->key);
  }
  Backend* backend = malloc(sizeof(Backend));  // DRIVER: open the device.
  if (backend == NULL) {
    return StrakeFail(error, STRAKE_RESOURCE_EXHAUSTED, "out of memory");
  }
  backend->device = (StrakeDevice){.struct_size = sizeof(StrakeDevice),
                                   .handle = backend,
                                   .name = "Starter accelerator",
                                   .driver = "none",
                                   .memory = &kMemory};
  *handle = backend;
  return STRAKE_OK;
}

static void Destroy(void* backend) { free(backend); }  // DRIVER: close it.

static const StrakeDevice* GetDevice(void* backend, size_t index) {
  return index == 0 ? &((Backend*)backend)->device : NULL;
}

// ---- Kernels ---------------------------------------------------------------

typedef enum Program { kAdd, kRelu, kScale, kProgramCount } Program;

// Here a program's binary is just its name.
static const char* const kNames[kProgramCount] = {"Add", "Relu", "scale"};

static int HaveSameDims(const StrakeLayout* a, const StrakeLayout* b) {
  if (a->rank != b->rank) return 0;
  for (size_t axis = 0; axis < a->rank; ++axis) {
    if (a->dims[axis] != b->dims[axis]) return 0;
  }
  return 1;
}

// Choosing nothing asks for row-major operands. To ask for another layout:
//   choice->choose_tag(choice, 0, STRAKE_DTYPE_F16, "aBcd16b");
static StrakeStatus ChooseLayouts(void* device, const StrakeOp* op,
                                  StrakeLayoutChoice* choice,
                                  StrakeError* error) {
  if (strcmp(op->name, "Add") != 0 && strcmp(op->name, "Relu") != 0) {
    return StrakeFail(error, STRAKE_UNIMPLEMENTED, "it has only Add and Relu");
  }
  for (size_t i = 0; i < op->input_count + op->output_count; ++i) {
    const StrakeLayout* layout = op->operands[i]->layout;
    if (layout->dtype != STRAKE_DTYPE_F32) {
      return StrakeFail(error, STRAKE_UNIMPLEMENTED, "it takes only f32");
    }
    if (!HaveSameDims(layout, op->operands[0]->layout)) {
      return StrakeFail(error, STRAKE_UNIMPLEMENTED, "it does not broadcast");
    }
  }
  return STRAKE_OK;
}

static StrakeStatus Compile(void* device, const StrakeKernelSpec* spec,
                            StrakeBinary* binary, StrakeError* error) {
  if (spec->op == NULL) {
    return StrakeFail(error, STRAKE_UNIMPLEMENTED, "it has no source language");
  }
  binary->append(binary, spec->name, strlen(spec->name));  // DRIVER
  return STRAKE_OK;
}

static StrakeStatus LoadKernel(void* device, const StrakeKernelSpec* spec,
                               const void* binary, size_t binary_size,
                               StrakeKernel* kernel, StrakeError* error) {
  // Only an operator's arguments are checked by the host.
  const Program first = spec->op != NULL ? kAdd : kScale;
  for (Program program = first; program < kProgramCount; ++program) {
    const char* name = kNames[program];
    if (strcmp(spec->name, name) == 0 && binary_size == strlen(name) &&
        memcmp(binary, name, binary_size) == 0) {
      kernel->handle = (void*)(uintptr_t)program;  // DRIVER: load the code.
      kernel->flags = STRAKE_KERNEL_IN_PLACE;
      return STRAKE_OK;
    }
  }
  return StrakeFail(error, STRAKE_INVALID_ARGUMENT,
                    "the binary holds no such kernel");
}

static void UnloadKernel(void* device, void* kernel) {}  // DRIVER

// ---- Launching -------------------------------------------------------------

static float* Floats(const StrakeArgument* argument) {
  return (float*)((char*)argument->buffer + argument->byte_offset);
}

static int FitsScale(const StrakeLaunch* launch) {
  if (launch->argument_count != 2) return 0;
  const StrakeArgument* values = launch->arguments[0];
  const StrakeArgument* factor = launch->arguments[1];
  return values->kind == STRAKE_ARGUMENT_BUFFER &&
         values->access == (STRAKE_ACCESS_READ | STRAKE_ACCESS_WRITE) &&
         values->layout->kind == STRAKE_LAYOUT_ROW_MAJOR &&
         values->layout->dtype == STRAKE_DTYPE_F32 &&
         factor->kind == STRAKE_ARGUMENT_SCALAR &&
         factor->dtype == STRAKE_DTYPE_F32;
}

// The work is done on return, so there is no event. DRIVER: all of it.
static StrakeStatus Launch(void* device, const StrakeLaunch* launch,
                           void** event, StrakeError* error) {
  const Program program = (Program)(uintptr_t)launch->kernel;
  if (program == kScale && !FitsScale(launch)) {
    return StrakeFail(error, STRAKE_INVALID_ARGUMENT,
                      "expected a row-major f32 tensor as InOut, and an f32");
  }
  const StrakeArgument* const* arguments = launch->arguments;
  const int64_t count = arguments[0]->layout->byte_size / 4;
  if (count == 0) return STRAKE_OK;  // The buffers may be null.

  float* x = Floats(arguments[0]);
  if (program == kAdd) {
    const float* y = Floats(arguments[1]);
    float* sum = Floats(arguments[2]);
    for (int64_t i = 0; i < count; ++i) sum[i] = x[i] + y[i];
  } else if (program == kRelu) {
    float* y = Floats(arguments[1]);
    for (int64_t i = 0; i < count; ++i) y[i] = x[i] < 0 ? 0 : x[i];
  } else {
    float factor;
    memcpy(&factor, arguments[1]->value, sizeof(factor));
    for (int64_t i = 0; i < count; ++i) x[i] *= factor;
  }
  return STRAKE_OK;
}

// ---- The table -------------------------------------------------------------

const StrakePlugin* strake_plugin_entry(uint32_t host_abi_major,
                                        uint32_t host_abi_minor) {
  static const StrakePlugin kPlugin = {
      .struct_size = sizeof(StrakePlugin),
      .abi_major = STRAKE_ABI_MAJOR,
      .abi_minor = STRAKE_ABI_MINOR,
      .name = "starter",  // The NAME in libstrake_NAME.so.
      .version = "1.0",
      .create = Create,
      .destroy = Destroy,
      .load_kernel = LoadKernel,
      .launch = Launch,
      .unload_kernel = UnloadKernel,
      .get_device = GetDevice,
      .choose_layouts = ChooseLayouts,
      .compile = Compile,
  };
  return &kPlugin;
}

// NOLINTEND(misc-unused-parameters)
