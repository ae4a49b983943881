// Comes before every operator's program.
//
// A program has one kernel, and serves every shape: the shape is an argument.
// operator_plan.cc writes it as a run of ints, in the order of the kernel's
// struct, and keeps every index below 2^30. After it come the output and the
// inputs, each as a buffer and the index of element (0, ..., 0) in it. An
// absent input is null.
//
// The work is one-dimensional, in groups of SIDE * SIDE items. The host defines
// SIDE to suit the device.

#define GROUP_SIZE (SIDE * SIDE)
#define OPERATOR __kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1)))

// How two operands advance along one axis of a result.
typedef struct {
  int size, a_stride, b_stride;
} BroadcastAxis;

typedef struct {
  int rank;
  BroadcastAxis axes[12];  // Innermost first.
} Broadcast;

// Where the operands' parts of the result's part `index` begin.
int2 BroadcastOffsets(__constant Broadcast* broadcast, uint index) {
  int2 offsets = 0;
  for (int i = 0; i < broadcast->rank; ++i) {
    __constant BroadcastAxis* axis = &broadcast->axes[i];
    const int position = index % axis->size;
    index /= axis->size;
    offsets += position * (int2)(axis->a_stride, axis->b_stride);
  }
  return offsets;
}

// As in op_geometry.h.
typedef struct {
  int input_size, output_size, kernel_size, stride, dilation, pad_begin;
} WindowAxis;

typedef struct {
  WindowAxis z, y, x;
} Window;

// Negative for a tap that falls on padding.
int InputIndex(__constant WindowAxis* axis, int output_index, int tap) {
  const int index =
      output_index * axis->stride + tap * axis->dilation - axis->pad_begin;
  return index < axis->input_size ? index : -1;
}

typedef struct {
  int plane, z, y, x;
} Pixel;

// Takes apart a row-major index into the output. Returning the struct would make
// Clang emit an intrinsic that Oclgrind lacks, once it is inlined.
void FindPixel(__constant Window* window, uint index, Pixel* pixel) {
  pixel->x = index % window->x.output_size;
  index /= window->x.output_size;
  pixel->y = index % window->y.output_size;
  index /= window->y.output_size;
  pixel->z = index % window->z.output_size;
  pixel->plane = index / window->z.output_size;
}
