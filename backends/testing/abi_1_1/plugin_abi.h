// The interface between Strake (the host) and a backend plugin. It is C99, and
// the only header that a plugin needs. docs/writing-a-backend.md is the guide,
// and examples/plugin a complete plugin to copy. For C++ there is sdk/plugin.h.
//
// A plugin is a shared library named libstrake_NAME.so that defines
// strake_plugin_entry(), at the end of this file. These rules hold throughout.
//
// Growth. A struct begins with its size, set by whoever owns it, and later
// minor versions add fields only beyond that size, never in its tail padding.
// Check STRAKE_HAS_FIELD before you touch a field that is newer than 1.0 in the
// other side's struct. Lists of such structs are arrays of pointers. Zero or
// null is always a field's default. Ignore flags that you do not know, and
// refuse kinds that you do not know with STRAKE_UNIMPLEMENTED.
//
// Errors. An entry that can fail returns STRAKE_OK or another status code, and
// explains itself in a StrakeError. An entry that fails has made nothing that
// needs releasing. No exception or longjmp may leave an entry.
//
// Lifetimes. Arguments, and all that they point to, are valid during the call
// only, unless it says otherwise. An array of no elements may be null. Whoever
// allocates frees. The host releases every event, kernel, queue and buffer
// before it calls destroy, and calls destroy before it closes the library.
// Handles are the plugin's own: the host passes them back and never reads
// through them.
//
// Threads. Any entry may be called from any thread, and several at once, also
// for one kernel, buffer or event. Only calls on one queue never overlap.

#ifndef STRAKE_BACKENDS_PLUGIN_ABI_H_
#define STRAKE_BACKENDS_PLUGIN_ABI_H_

// NOLINTBEGIN(modernize-*,performance-enum-size): this is C.
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

// A host loads any plugin of its own major version, whatever the minor one.
#define STRAKE_ABI_MAJOR 1
#define STRAKE_ABI_MINOR 1

// Whether the struct at `pointer` is long enough to hold `field`.
#define STRAKE_HAS_FIELD(type, pointer, field) \
  ((pointer)->struct_size >= offsetof(type, field) + sizeof((pointer)->field))

// ---- Errors ----------------------------------------------------------------

// The numbers of absl::StatusCode.
typedef int32_t StrakeStatus;
enum {
  STRAKE_OK = 0,
  STRAKE_CANCELLED = 1,
  STRAKE_UNKNOWN = 2,
  STRAKE_INVALID_ARGUMENT = 3,
  STRAKE_DEADLINE_EXCEEDED = 4,
  STRAKE_NOT_FOUND = 5,
  STRAKE_ALREADY_EXISTS = 6,
  STRAKE_PERMISSION_DENIED = 7,
  STRAKE_RESOURCE_EXHAUSTED = 8,
  STRAKE_FAILED_PRECONDITION = 9,
  STRAKE_ABORTED = 10,
  STRAKE_OUT_OF_RANGE = 11,
  STRAKE_UNIMPLEMENTED = 12,
  STRAKE_INTERNAL = 13,
  STRAKE_UNAVAILABLE = 14,
  STRAKE_DATA_LOSS = 15,
  STRAKE_UNAUTHENTICATED = 16
};

// The host's, and never null. It is read only if the entry fails.
typedef struct StrakeError StrakeError;
struct StrakeError {
  size_t struct_size;
  // Receives the cause, NUL-terminated. The capacity is at least 512 bytes.
  char* message;
  size_t message_capacity;
  // Appends text of any length, such as a build log, to show below the message.
  void (*add_detail)(StrakeError* error, const char* text, size_t size);
};

// Writes the message as printf would, and returns `status`.
#if defined(__GNUC__)
__attribute__((format(printf, 3, 4)))
#endif
static inline StrakeStatus StrakeFail(StrakeError* error, StrakeStatus status,
                                      const char* format, ...) {
  va_list values;
  va_start(values, format);
  (void)vsnprintf(error->message, error->message_capacity, format, values);
  va_end(values);
  return status;
}

// ---- Layouts ---------------------------------------------------------------

// Four-bit types pack two to a byte, low half first. A bool takes one byte.
enum {
  STRAKE_DTYPE_BOOL = 1,
  STRAKE_DTYPE_S4 = 2,
  STRAKE_DTYPE_U4 = 3,
  STRAKE_DTYPE_S8 = 4,
  STRAKE_DTYPE_U8 = 5,
  STRAKE_DTYPE_S16 = 6,
  STRAKE_DTYPE_U16 = 7,
  STRAKE_DTYPE_S32 = 8,
  STRAKE_DTYPE_U32 = 9,
  STRAKE_DTYPE_S64 = 10,
  STRAKE_DTYPE_U64 = 11,
  STRAKE_DTYPE_F8E4M3FN = 12,
  STRAKE_DTYPE_F8E5M2 = 13,
  STRAKE_DTYPE_F16 = 14,
  STRAKE_DTYPE_BF16 = 15,
  STRAKE_DTYPE_F32 = 16,
  STRAKE_DTYPE_F64 = 17,
  STRAKE_DTYPE_F4E2M1 = 18,  // Since 1.1.
  STRAKE_DTYPE_F8E8M0 = 19   // Since 1.1.
};

// The host always gives the first of these that describes a layout.
enum {
  STRAKE_LAYOUT_ROW_MAJOR = 0,  // No gaps and no padding.
  STRAKE_LAYOUT_STRIDED = 1,    // Strides may be negative or zero.
  STRAKE_LAYOUT_BLOCKED = 2,
  STRAKE_LAYOUT_OPAQUE = 3  // A format that only one backend understands.
};

// One digit of an axis's index. With a block of size 16 and stride 1, index i
// lies at (i / 16) * strides[axis] + (i % 16) * 1. Further blocks of the axis
// are further, less significant digits. The axis is padded to a multiple of the
// product of its blocks: kernels write padding as zero, and never read it as
// data. This is a plain value that never grows.
typedef struct StrakeBlock {
  int32_t axis;
  int64_t size;
  int64_t stride;
} StrakeBlock;

// Dims are logical, whatever the order in memory, and strides count elements.
// The host's layouts are canonical: blocks that strides can express are gone,
// so 1x16x5x5 in "aBcd16b" arrives as STRIDED. In a layout that a plugin gives
// the host, only the fields that its kind needs are read.
typedef struct StrakeLayout {
  size_t struct_size;
  int32_t kind;   // STRAKE_LAYOUT_*.
  int32_t dtype;  // STRAKE_DTYPE_*.
  size_t rank;
  const int64_t* dims;
  // The host gives them for every kind but OPAQUE.
  const int64_t* strides;
  // BLOCKED: sorted by axis, and within an axis from outer to inner.
  size_t block_count;
  const StrakeBlock* blocks;
  // The bytes that the layout spans, gaps and padding included. Needed from a
  // plugin for OPAQUE only.
  int64_t byte_size;
  // OPAQUE: bytes that describe the format. Equal formats must give equal
  // bytes, so let no pointer or struct padding in. They need not be aligned.
  // The owner is always this plugin: the host shows it no other's format.
  const void* opaque_data;
  size_t opaque_size;
} StrakeLayout;

// ---- Operators -------------------------------------------------------------

enum {
  STRAKE_ATTRIBUTE_INTEGER = 1,
  STRAKE_ATTRIBUTE_REAL = 2,
  STRAKE_ATTRIBUTE_STRING = 3,
  STRAKE_ATTRIBUTE_INTEGERS = 4,
  STRAKE_ATTRIBUTE_REALS = 5,
  STRAKE_ATTRIBUTE_STRINGS = 6
};

// The array that matches `kind` holds `count` values; 1 unless it is a list.
typedef struct StrakeAttribute {
  size_t struct_size;
  const char* name;
  int32_t kind;  // STRAKE_ATTRIBUTE_*.
  size_t count;
  const int64_t* integers;
  const double* reals;
  const char* const* strings;
} StrakeAttribute;

// An input that has the same values at every launch, such as a weight. It is
// converted once, so the layout that it has now should not sway the choice.
enum { STRAKE_OPERAND_CONSTANT = 1 };

typedef struct StrakeOperand {
  size_t struct_size;
  const StrakeLayout* layout;
  uint32_t flags;  // STRAKE_OPERAND_*.
} StrakeOperand;

typedef struct StrakeSubgraph StrakeSubgraph;

// An operator on operands of known layouts. Names and meanings are ONNX's. If
// the host knows the operator, it has checked the attributes and the dims.
typedef struct StrakeOp {
  size_t struct_size;
  const char* name;
  size_t attribute_count;
  const StrakeAttribute* const* attributes;  // Sorted by name.
  size_t input_count;
  size_t output_count;
  // The inputs, then the outputs. Absent optional inputs are left off the end.
  const StrakeOperand* const* operands;
  // Since 1.1. Null, but for a part that the plugin has claimed: see below.
  const StrakeSubgraph* subgraph;
} StrakeOp;

// Receives the layouts that a plugin wants, and copies them. `operand` indexes
// StrakeOp::operands. A choice keeps the operand's dims, but may have another
// dtype, such as f16 for f32. An operand with no choice is wanted row-major, in
// the dtype that it has. A bad choice fails the query, with the host's message.
typedef struct StrakeLayoutChoice StrakeLayoutChoice;
struct StrakeLayoutChoice {
  size_t struct_size;
  // To take an operand as it is, pass its own layout.
  void (*choose)(StrakeLayoutChoice* choice, size_t operand,
                 const StrakeLayout* layout);
  // For a tag in oneDNN's notation, such as "acdb" or "aBcd16b".
  void (*choose_tag)(StrakeLayoutChoice* choice, size_t operand, int32_t dtype,
                     const char* tag);
};

// ---- Subgraphs, since 1.1 --------------------------------------------------

enum {
  // It is the same at every run, and `data` holds its elements, not always
  // aligned. A node's result may be one too, as dequantised weights are.
  STRAKE_VALUE_CONSTANT = 1,
  STRAKE_VALUE_OUTPUT = 2  // A node makes it, and something outside needs it.
};

typedef struct StrakeValue {
  size_t struct_size;
  const StrakeLayout* layout;  // Row-major.
  const void* data;
  uint32_t flags;  // STRAKE_VALUE_*.
} StrakeValue;

// A node as ONNX has it, so that a Reshape has its shape as an input.
typedef struct StrakeNode {
  size_t struct_size;
  const StrakeOp* op;  // The name and attributes, with no operands.
  size_t input_count;
  size_t output_count;
  // The inputs, then the outputs, as indices of values; -1 for one left out.
  const int32_t* operands;
} StrakeNode;

// Each node comes after those that it depends on.
struct StrakeSubgraph {
  size_t struct_size;
  size_t value_count;
  const StrakeValue* const* values;
  size_t node_count;
  const StrakeNode* const* nodes;
};

// The kernel is given its constants' values when it is compiled and loaded, and
// keeps what it needs. They are part of its key in the host's caches. Without
// this they are inputs of each launch.
enum { STRAKE_CLAIM_BAKES_CONSTANTS = 1 };

// Receives the sets of nodes that a plugin would run as single kernels, the
// most wanted first. The host drops one that overlaps an earlier one, or would
// make a cycle. Each other comes back, from choose_layouts on, as an operator
// named "Subgraph" whose `subgraph` is just that part. Its inputs are the
// values that are neither made there nor constant, one for each time that a
// node reads one, and its outputs those so flagged, both in the values' order.
typedef struct StrakeClaims StrakeClaims;
struct StrakeClaims {
  size_t struct_size;
  void (*claim)(StrakeClaims* claims, size_t node_count, const int32_t* nodes,
                uint32_t flags);  // STRAKE_CLAIM_*.
};

// ---- Schemas, since 1.1 ----------------------------------------------------

typedef struct StrakeAttributeRule {
  size_t struct_size;
  const char* name;
  int32_t kind;      // STRAKE_ATTRIBUTE_*.
  int32_t required;  // 0 or 1.
} StrakeAttributeRule;

// Receives the type of each output in turn, and copies it.
typedef struct StrakeOutputTypes StrakeOutputTypes;
struct StrakeOutputTypes {
  size_t struct_size;
  void (*add)(StrakeOutputTypes* outputs, int32_t dtype, size_t rank,
              const int64_t* dims);
};

// An operator of the plugin's own, which a model may then hold. The host checks
// each StrakeOp of this name against it, also in the dtypes that the plugin has
// chosen.
typedef struct StrakeSchema {
  size_t struct_size;
  const char* name;  // With a dot: an ONNX node's domain, then its type.
  size_t min_inputs;
  size_t max_inputs;
  size_t max_outputs;
  size_t attribute_count;
  const StrakeAttributeRule* const* attributes;
  // The shape rule. `op` has row-major inputs and no outputs, and keeps to the
  // fields above. A launch has all the outputs that this adds.
  StrakeStatus (*infer)(void* device, const StrakeOp* op,
                        StrakeOutputTypes* outputs, StrakeError* error);
} StrakeSchema;

// ---- Kernels ---------------------------------------------------------------

// What a kernel is: an operator, or a user's own.
typedef struct StrakeKernelSpec {
  size_t struct_size;
  // Null for a user's kernel. Otherwise choose_layouts has accepted exactly
  // this, and wanted no layout changed.
  const StrakeOp* op;
  // The entry point of a user's kernel, or the operator's name.
  const char* name;
  // In whatever language the device takes. Empty for an operator or a
  // ready-made binary. A NUL follows the last byte.
  const char* source;
  size_t source_size;
  // For the device's compiler, such as "-D TILE=16". May be empty.
  const char* options;
} StrakeKernelSpec;

// The binary means something in this process only, or is quicker to make again
// than to read. It is kept out of the disk cache.
enum { STRAKE_BINARY_NOT_CACHEABLE = 1 };

// Receives a compiler's output, which may be empty.
typedef struct StrakeBinary StrakeBinary;
struct StrakeBinary {
  size_t struct_size;
  void (*append)(StrakeBinary* binary, const void* bytes, size_t size);
  uint32_t flags;  // STRAKE_BINARY_*, for the plugin to set.
};

// An output may be the very memory of an input that has the same layout.
// Otherwise the host lets no output of an operator overlap another operand.
enum { STRAKE_KERNEL_IN_PLACE = 1 };

// Zeroed by the host, for load_kernel to fill.
typedef struct StrakeKernel {
  size_t struct_size;
  void* handle;
  // The device memory that each launch needs besides its arguments.
  int64_t scratch_bytes;
  // For people: which implementation this is. Null, or valid until the kernel
  // is unloaded.
  const char* description;
  uint32_t flags;  // STRAKE_KERNEL_*.
} StrakeKernel;

// ---- Launching -------------------------------------------------------------

enum { STRAKE_ACCESS_READ = 1, STRAKE_ACCESS_WRITE = 2 };

enum {
  STRAKE_ARGUMENT_BUFFER = 1,
  STRAKE_ARGUMENT_SCALAR = 2,
  STRAKE_ARGUMENT_LOCAL = 3  // Memory that the items of one work group share.
};

typedef struct StrakeArgument {
  size_t struct_size;
  int32_t kind;  // STRAKE_ARGUMENT_*.

  // BUFFER. The handle is a whole allocation's, or an address where the device
  // uses host memory. It may be null if the layout is empty. Element (0, ...,
  // 0) lies `byte_offset` into it, and the host has checked that all the others
  // lie within it too. A buffer with no layout of its own comes as u8[size].
  uint32_t access;  // STRAKE_ACCESS_*.
  void* buffer;
  int64_t byte_offset;
  const StrakeLayout* layout;

  // SCALAR: `value_size` bytes at `value`, of one `dtype`, or 0 for a struct or
  // a vector. LOCAL: `value_size` alone.
  const void* value;
  size_t value_size;
  int32_t dtype;
} StrakeArgument;

typedef struct StrakeLaunch {
  size_t struct_size;
  void* kernel;
  void* queue;  // Null if the device has no queues.

  // For an operator: its operands, as buffers in the layouts that it was loaded
  // for. For a user's kernel: whatever the user gave, for the plugin to check.
  size_t argument_count;
  const StrakeArgument* const* arguments;

  // A buffer of at least the kernel's scratch_bytes, or null if that is 0. Its
  // content is undefined.
  const StrakeArgument* scratch;

  // The work items along each of `work_rank` axes, none negative; rank 0 if the
  // user gave none. `group_size` is null if the choice is the plugin's.
  size_t work_rank;
  const int64_t* work_size;
  const int64_t* group_size;
} StrakeLaunch;

// What a device can do with another of the same instance. Since 1.1.
enum {
  STRAKE_PEER_WAIT = 1,  // Its queue_wait takes the other's events.
  STRAKE_PEER_COPY = 2   // Its transfers reach the other's buffers, both ways.
};

// A device's queues and events. Work on one queue runs in order. The first four
// entries are required.
typedef struct StrakeQueues {
  size_t struct_size;

  StrakeStatus (*create_queue)(void* device, void** queue, StrakeError* error);
  // The host has waited for all the queue's work, and released its events.
  void (*destroy_queue)(void* device, void* queue);

  // Waits up to `timeout_ns`: 0 polls, and a negative value never gives up.
  // Returns STRAKE_OK with `*done` set to 1 once the launch has succeeded, or
  // to 0 if it has not yet ended. Any other status is the launch's failure, and
  // promises that the device has let go of its buffers. Asked again, it gives
  // the same result. Polling alone must be enough for work to progress.
  StrakeStatus (*wait_event)(void* device, void* event, int64_t timeout_ns,
                             int32_t* done, StrakeError* error);
  // Called once for each event, after wait_event has said that it has ended.
  void (*release_event)(void* device, void* event);

  // Without blocking, makes later work on `queue` start only after `event`, of
  // another queue of this device, has ended. The event may be released before
  // `queue` gets that far. If it fails, the later work must still end, either
  // way: the host passes the failure on. Null: the host blocks instead.
  StrakeStatus (*queue_wait)(void* device, void* queue, void* event,
                             StrakeError* error);

  // -- Since 1.1. --

  // When the work of an event that has succeeded began and ended on the device,
  // in nanoseconds of the host's CLOCK_MONOTONIC.
  StrakeStatus (*event_times)(void* device, void* event, int64_t* start_ns,
                              int64_t* end_ns, StrakeError* error);

  // The driver's own object, such as a cl_command_queue or a cl_event, or null.
  // It stays the plugin's, and is valid while the queue or event is.
  void* (*native_queue)(void* device, void* queue);
  void* (*native_event)(void* device, void* event);

  // STRAKE_PEER_*, always the same for one pair. `other` is a device's handle.
  uint32_t (*peer_abilities)(void* device, void* other);
} StrakeQueues;

// ---- Memory ----------------------------------------------------------------

enum {
  STRAKE_IMPORT_HOST_ADDRESS = 1,
  STRAKE_IMPORT_FILE_DESCRIPTOR = 2,  // A dma-buf or memfd.
  STRAKE_IMPORT_NATIVE_HANDLE = 3     // The driver's own, such as a cl_mem.
};

// The pages may be write-protected, as those of a mapped file are, so nothing
// may store to them, not even the bytes that they hold. The host asks for no
// write, but may still call write_back, since the owner can change the memory,
// and invalidate. Since 1.1.
enum { STRAKE_IMPORT_FLAG_READ_ONLY = 1 };

// Memory that somebody else owns, and keeps until the buffer has been freed.
typedef struct StrakeImport {
  size_t struct_size;
  int32_t kind;  // STRAKE_IMPORT_*.
  int32_t file_descriptor;
  void* pointer;  // The host address or the native handle.
  int64_t byte_size;
  uint32_t flags;  // STRAKE_IMPORT_FLAG_*. Since 1.1.
} StrakeImport;

// The driver tracks whole buffers, as OpenCL does. While a launch uses any part
// of one, the host lets nothing else use any part, unless both only read or a
// queue orders them.
enum { STRAKE_MEMORY_CLAIMS_WHOLE_BUFFERS = 1 };

// A device's memory. A buffer is a handle, and need have no address. The host
// tracks coherence, and calls these primitives when they are due: ranges lie
// within the buffer, are never empty, and are in use by no launch that
// conflicts, although other ranges of the buffer may be. All are synchronous.
//
// allocate and free are required, and so is one of the pairs begin_host_access
// and end_host_access, or upload and download. Given both, the host maps.
typedef struct StrakeMemory {
  size_t struct_size;

  // A power of two: the host's cache line where write_back and invalidate are
  // needed, and the alignment of the offsets at which a buffer may be split
  // into independent parts. 0 means 64.
  int64_t line_bytes;

  // `byte_size` is positive, and `alignment` a power of two. The content is
  // undefined. Running out is STRAKE_RESOURCE_EXHAUSTED.
  StrakeStatus (*allocate)(void* device, int64_t byte_size, int64_t alignment,
                           void** buffer, StrakeError* error);
  // For imported buffers too.
  void (*free)(void* device, void* buffer);
  StrakeStatus (*import_memory)(void* device, const StrakeImport* memory,
                                void** buffer, StrakeError* error);

  // Where the device sees the buffer's first byte. Null if it has no addresses.
  uint64_t (*device_address)(void* device, void* buffer);

  // Maps a range, and gives the address of the range's first byte. Bytes that
  // the host does not write keep their values, whatever `access` is. Several
  // mappings of one buffer may be live; each is ended once, with the same
  // arguments and the address that it was given, even if that call fails.
  StrakeStatus (*begin_host_access)(void* device, void* buffer,
                                    int64_t byte_offset, int64_t byte_size,
                                    uint32_t access, void** address,
                                    StrakeError* error);
  StrakeStatus (*end_host_access)(void* device, void* buffer,
                                  int64_t byte_offset, int64_t byte_size,
                                  uint32_t access, void* address,
                                  StrakeError* error);

  // Make the host's writes visible to the device, and the device's to the host,
  // over whole lines, mapped or not. Null where memory is coherent.
  StrakeStatus (*write_back)(void* device, void* buffer, int64_t byte_offset,
                             int64_t byte_size, StrakeError* error);
  StrakeStatus (*invalidate)(void* device, void* buffer, int64_t byte_offset,
                             int64_t byte_size, StrakeError* error);

  // Copy to and from the bytes that the device sees.
  StrakeStatus (*upload)(void* device, void* buffer, int64_t byte_offset,
                         const void* from, int64_t byte_size,
                         StrakeError* error);
  StrakeStatus (*download)(void* device, void* buffer, int64_t byte_offset,
                           void* to, int64_t byte_size, StrakeError* error);

  // Copies on the device, between ranges that do not overlap.
  StrakeStatus (*copy)(void* device, void* from, int64_t from_byte_offset,
                       void* to, int64_t to_byte_offset, int64_t byte_size,
                       StrakeError* error);

  uint32_t flags;  // STRAKE_MEMORY_*.

  // Since 1.1; both or neither. Host memory that transfers reach fastest, which
  // the host stages through. The arguments are as for allocate.
  StrakeStatus (*allocate_pinned)(void* device, int64_t byte_size,
                                  int64_t alignment, void** address,
                                  StrakeError* error);
  void (*free_pinned)(void* device, void* address);
} StrakeMemory;

// ---- Transfers, since 1.1 --------------------------------------------------

// Everything here counts bytes. These two are plain values that never grow.
typedef struct StrakeCopyLoop {
  int64_t count;        // At least 1.
  int64_t from_stride;  // Never negative.
  int64_t to_stride;
} StrakeCopyLoop;

// Moves `run_bytes` contiguous bytes, at least 1, at each index of the loops.
typedef struct StrakeCopyNest {
  int64_t from_offset;
  int64_t to_offset;
  int64_t run_bytes;
  size_t loop_count;
  const StrakeCopyLoop* loops;  // Outermost first.
  // 1: writes zeros and reads nothing. Never with the host as the destination.
  int32_t fill;
} StrakeCopyNest;

// An upload, a download or a copy, of the bytes that the device sees. At least
// one side is this device's. The nests write no byte twice and none that they
// read, so they may run in any order.
typedef struct StrakeTransfer {
  size_t struct_size;
  void* queue;  // Null if the device has no queues.

  // A device's handle and one of its buffers; or null and a host address, of
  // any alignment and pinned or not. If all nests fill, `from` may be null.
  void* from_device;
  void* from;
  void* to_device;
  void* to;

  size_t nest_count;  // At least 1.
  const StrakeCopyNest* nests;
} StrakeTransfer;

// Each side is rows within slices, as in OpenCL's rectangles: the innermost
// stride is at least the run, and each other is a multiple of the next one in
// and at least its count times as long.
enum { STRAKE_ENGINE_PITCHED = 1 };

// A DMA engine. The host cuts every nest to its limits, and moves what is
// misaligned for it with the entries of StrakeMemory.
typedef struct StrakeEngine {
  size_t struct_size;

  // Required. As launch: either finishes the work and leaves `*event` null, or
  // starts it behind the queue's earlier work and sets `*event`. Then the host
  // keeps both sides' memory until the event has ended, but not `transfer` or
  // its nests.
  StrakeStatus (*start_transfer)(void* device, const StrakeTransfer* transfer,
                                 void** event, StrakeError* error);

  int32_t max_loops;  // Besides the run, so a "3-D" engine has 2.
  uint32_t flags;     // STRAKE_ENGINE_*.

  // 0 means no limit.
  int64_t max_count;
  int64_t max_run_bytes;
  int64_t max_stride;
  int64_t alignment;  // Of offsets, strides and runs, on both sides.
} StrakeEngine;

// ---- Devices and the plugin ------------------------------------------------

// The plugin's. It and all that it points to are valid until destroy.
typedef struct StrakeDevice {
  size_t struct_size;
  void* handle;  // What entries receive as `device`.
  // The model, and the driver with its version. Both are part of the key of a
  // cached binary, as is all that create was given, so between them they must
  // tell apart any two devices whose binaries differ.
  const char* name;
  const char* driver;
  int64_t memory_bytes;        // 0 if unknown.
  const StrakeMemory* memory;  // Null: the device uses host memory.
  const StrakeQueues* queues;  // Null: launches are synchronous.
  // Since 1.1, and only with `memory`. Null: for a queued transfer the host
  // waits for the queue, and then uses the entries of `memory`.
  const StrakeEngine* engine;
  // Since 1.1. Is shown a run of a model's nodes. Null: it claims nothing.
  StrakeStatus (*choose_claims)(void* device, const StrakeSubgraph* run,
                                StrakeClaims* claims, StrakeError* error);
} StrakeDevice;

// What the host lends. It is valid until destroy has returned.
typedef struct StrakeHost StrakeHost;
struct StrakeHost {
  size_t struct_size;
  uint32_t abi_major;
  uint32_t abi_minor;

  // How many tasks can run at once; at least 1.
  int32_t concurrency;
  // Calls task(context, i) once for each i below `task_count`, on any threads,
  // and returns when all have finished. Calls may overlap and nest. Tasks must
  // not wait for each other.
  void (*parallel_for)(const StrakeHost* host, int64_t task_count,
                       void (*task)(void* context, int64_t index),
                       void* context);

  // The text of a value in the platform description, or null if it is not
  // stated or there is no description. In an intrinsic section the key is the
  // intrinsic's name, and the value its items joined by commas.
  const char* (*platform_value)(const StrakeHost* host, const char* section,
                                const char* key);
};

typedef struct StrakeOption {
  size_t struct_size;
  const char* key;
  const char* value;
} StrakeOption;

enum { STRAKE_CORE_AI = 0, STRAKE_CORE_VECTOR = 1 };

typedef struct StrakeCreateInfo {
  size_t struct_size;
  const StrakeHost* host;

  // The SoC's name, or null if the user gave no platform description.
  const char* platform;
  // The compile options.
  int32_t core_type;   // STRAKE_CORE_*.
  int32_t core_count;  // 0 for all.
  int32_t l1_fusion;   // 0 or 1.

  // The plugin's own options, sorted by key. Refuse a key that you do not know.
  size_t option_count;
  const StrakeOption* const* options;
} StrakeCreateInfo;

// The plugin's table, valid while the library is open.
typedef struct StrakePlugin {
  size_t struct_size;
  uint32_t abi_major;  // STRAKE_ABI_MAJOR.
  uint32_t abi_minor;  // STRAKE_ABI_MINOR.
  // Up to 64 lower-case letters, digits, '_' and '-': the NAME in the file's.
  const char* name;
  // Any text. Change it whenever the compiler's output changes, since it is
  // part of the key of a cached binary.
  const char* version;

  // -- Required. --

  // One process may hold several instances, so keep state in `*backend` and
  // none in globals. If create fails, destroy is not called.
  StrakeStatus (*create)(const StrakeCreateInfo* info, void** backend,
                         StrakeError* error);
  // Must also stop the threads that the instance started.
  void (*destroy)(void* backend);

  // `binary` is the user's or compile's, perhaps of an earlier process, and may
  // be anything: check it. If one from the disk cache is refused, the host
  // compiles again. The bytes stay where they are until the kernel is unloaded.
  StrakeStatus (*load_kernel)(void* device, const StrakeKernelSpec* spec,
                              const void* binary, size_t binary_size,
                              StrakeKernel* kernel, StrakeError* error);

  // Either finishes the work and leaves `*event` null or, on a device with
  // queues, starts it and sets `*event`. Then the host keeps the kernel and the
  // buffers until the event has ended, but not `launch` or what it points to.
  StrakeStatus (*launch)(void* device, const StrakeLaunch* launch, void** event,
                         StrakeError* error);

  // No launch of the kernel is still running.
  void (*unload_kernel)(void* device, void* kernel);

  // -- Optional: null, or beyond struct_size. --

  // The device at `index`, or null past the last. Without this there is one
  // device, whose handle is `backend`, with host memory and no queues.
  const StrakeDevice* (*get_device)(void* backend, size_t index);

  // Whatever else a backend offers to programs that know it, such as its
  // driver's context. Returns a pointer that is valid until destroy, or null
  // for a name that it does not know. Begin such names with the plugin's.
  const void* (*find_extension)(void* device, const char* name);

  // Says whether the device runs `op`, and in which layouts. The operands come
  // with the layouts that the inputs have now, and that the caller would like
  // for the outputs. Returns STRAKE_UNIMPLEMENTED, with the reason, for an
  // operator, attribute, dtype or shape that it does not take. Asked about the
  // layouts that it chose, it must choose them again. Without this the backend
  // has no operators.
  StrakeStatus (*choose_layouts)(void* device, const StrakeOp* op,
                                 StrakeLayoutChoice* choice,
                                 StrakeError* error);

  // Makes a binary for load_kernel. A backend whose operators need none returns
  // an empty one, marked STRAKE_BINARY_NOT_CACHEABLE. Without this the backend
  // takes only ready-made binaries.
  StrakeStatus (*compile)(void* device, const StrakeKernelSpec* spec,
                          StrakeBinary* binary, StrakeError* error);

  // Since 1.1. The device's schema at `index`, or null past the last. It and
  // all that it points to are valid until destroy.
  const StrakeSchema* (*get_schema)(void* device, size_t index);
} StrakePlugin;

// The one symbol that a plugin exports. It is told the host's version, and
// returns its table, or null if it cannot work with that host. It should do
// nothing else: starting up is create's job.
//
// To link several plugins into one program, compile each with
// -Dstrake_plugin_entry=ANOTHER_NAME.
#if defined(__GNUC__)
__attribute__((visibility("default")))
#endif
const StrakePlugin* strake_plugin_entry(uint32_t host_abi_major,
                                        uint32_t host_abi_minor);

typedef const StrakePlugin* (*StrakePluginEntry)(uint32_t host_abi_major,
                                                 uint32_t host_abi_minor);

#ifdef __cplusplus
}  // extern "C"
#endif
// NOLINTEND(modernize-*,performance-enum-size)

#endif  // STRAKE_BACKENDS_PLUGIN_ABI_H_
