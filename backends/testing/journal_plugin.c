// A plugin that writes what happens to it into the file that its first option
// names. A second option makes it fail to start. It is built once for each
// NAME, and its device is called what helper() returns.
//
// It uses the header as released in 1.0, and stands for plugins built then.

#include <stdio.h>
#include <stdlib.h>

#include "strake/backends/testing/abi_1_0/plugin_abi.h"

// NOLINTBEGIN(misc-unused-parameters): C99 cannot leave a parameter unnamed.

#define QUOTED(text) #text
#define TEXT_OF(macro) QUOTED(macro)

// Exported on purpose, like every global of a plugin built with plain `cc`.
const char* helper(void);
#ifdef HELPER_RESULT
const char* helper(void) { return TEXT_OF(HELPER_RESULT); }
#endif

static char journal_path[4096];
static StrakeDevice device;

static void Write(const char* event) {
  FILE* journal = fopen(journal_path, "a");
  if (journal == NULL) return;
  fprintf(journal, "%s;", event);
  fclose(journal);
}

__attribute__((destructor)) static void Close(void) { Write("close"); }

static StrakeStatus Allocate(void* handle, int64_t byte_size, int64_t alignment,
                             void** buffer, StrakeError* error) {
  *buffer = NULL;
  return STRAKE_OK;
}

static void Free(void* handle, void* buffer) { Write("free"); }

static StrakeStatus Upload(void* handle, void* buffer, int64_t byte_offset,
                           const void* from, int64_t byte_size,
                           StrakeError* error) {
  return STRAKE_UNIMPLEMENTED;
}

static StrakeStatus Download(void* handle, void* buffer, int64_t byte_offset,
                             void* to, int64_t byte_size, StrakeError* error) {
  return STRAKE_UNIMPLEMENTED;
}

static StrakeStatus CreateQueue(void* handle, void** queue,
                                StrakeError* error) {
  return STRAKE_OK;
}

static void DestroyQueue(void* handle, void* queue) { Write("destroy_queue"); }

static StrakeStatus WaitEvent(void* handle, void* event, int64_t timeout_ns,
                              int32_t* done, StrakeError* error) {
  *done = 1;
  return STRAKE_OK;
}

static void ReleaseEvent(void* handle, void* event) { Write("release_event"); }

static StrakeStatus Create(const StrakeCreateInfo* info, void** backend,
                           StrakeError* error) {
  static const StrakeMemory kMemory = {.struct_size = sizeof(StrakeMemory),
                                       .allocate = Allocate,
                                       .free = Free,
                                       .upload = Upload,
                                       .download = Download};
  static const StrakeQueues kQueues = {.struct_size = sizeof(StrakeQueues),
                                       .create_queue = CreateQueue,
                                       .destroy_queue = DestroyQueue,
                                       .wait_event = WaitEvent,
                                       .release_event = ReleaseEvent};
#ifdef CRASHES
  abort();
#endif
  if (info->option_count > 0) {
    snprintf(journal_path, sizeof(journal_path), "%s", info->options[0]->value);
  }
  if (info->option_count > 1) {
    error->add_detail(error, "see the log\n", 12);
    return StrakeFail(error, STRAKE_UNAVAILABLE, "no card in slot %d", 3);
  }
  device = (StrakeDevice){.struct_size = sizeof(StrakeDevice),
                          .name = helper(),
                          .memory = &kMemory,
                          .queues = &kQueues};
  Write("create");
  return STRAKE_OK;
}

static void Destroy(void* backend) { Write("destroy"); }

static const StrakeDevice* GetDevice(void* backend, size_t index) {
  return index == 0 ? &device : NULL;
}

static StrakeStatus LoadKernel(void* handle, const StrakeKernelSpec* spec,
                               const void* binary, size_t binary_size,
                               StrakeKernel* kernel, StrakeError* error) {
  return STRAKE_OK;
}

static StrakeStatus Launch(void* handle, const StrakeLaunch* launch,
                           void** event, StrakeError* error) {
  if (launch->argument_count == 2) {  // A matrix and an int.
    const StrakeLayout* matrix = launch->arguments[0]->layout;
    char text[128];
    snprintf(text, sizeof(text),
             "launch dtype %d, dim %d, stride %d, scalar %d, work %d",
             matrix->dtype, (int)matrix->dims[1], (int)matrix->strides[1],
             *(const int*)launch->arguments[1]->value,
             (int)launch->work_size[0]);
    Write(text);
  }
  *event = &device;
  return STRAKE_OK;
}

static void UnloadKernel(void* handle, void* kernel) { Write("unload_kernel"); }

const StrakePlugin* strake_plugin_entry(uint32_t host_abi_major,
                                        uint32_t host_abi_minor) {
  static const StrakePlugin kPlugin = {.struct_size = sizeof(StrakePlugin),
                                       .abi_major = STRAKE_ABI_MAJOR,
                                       .abi_minor = STRAKE_ABI_MINOR,
                                       .name = TEXT_OF(NAME),
                                       .create = Create,
                                       .destroy = Destroy,
                                       .load_kernel = LoadKernel,
                                       .launch = Launch,
                                       .unload_kernel = UnloadKernel,
                                       .get_device = GetDevice};
  return &kPlugin;
}

// NOLINTEND(misc-unused-parameters)
