// Reorder between any two layouts, with one item for each element or padding
// position of the result. Values move as integers, so every bit survives.

// One axis of a layout. Its blocks go from inner to outer.
typedef struct {
  int stride, first_block, block_count;
} Digits;

typedef struct {
  int size, padded_size;
  Digits from, to;
} Axis;

typedef struct {
  int size, stride;
} Block;

typedef struct {
  int item_count, rank;
  Axis axes[12];     // In the order in which items step through them.
  Block blocks[24];  // Of both layouts.
} Shape;

int AxisOffset(__constant Shape* shape, __constant Digits* digits, uint index) {
  int offset = 0;
  for (int i = 0; i < digits->block_count; ++i) {
    const Block block = shape->blocks[digits->first_block + i];
    offset += (int)(index % block.size) * block.stride;
    index /= block.size;
  }
  return offset + (int)index * digits->stride;
}

OPERATOR void reorder(__constant Shape* shape,  //
                      __global uint* result, ulong result_start,
                      __global const uint* source, ulong source_start) {
  uint rest = get_global_id(0);
  if (rest >= shape->item_count) return;
  int from = 0;
  int to = 0;
  bool is_padding = false;
  for (int i = 0; i < shape->rank; ++i) {
    __constant Axis* axis = &shape->axes[i];
    const uint index = rest % axis->padded_size;
    rest /= axis->padded_size;
    to += AxisOffset(shape, &axis->to, index);
    if (index < axis->size) {
      from += AxisOffset(shape, &axis->from, index);
    } else {
      is_padding = true;
    }
  }
  (result + result_start)[to] = is_padding ? 0 : (source + source_start)[from];
}
