// Conv on up to two axes, as one product for each image and channel group: the
// weights times a matrix that has a row for each channel and tap, and a column
// for each output pixel. That matrix is gathered tile by tile and never stored.
// Follows tiled_product.cl.

typedef struct {
  Product product;
  int groups, group_inputs;
  Window window;
} Shape;

struct Right {
  __global const float* image;  // The group's first channel.
  __constant Window* window;
};

float LoadRight(const Right* right, uint row, uint column) {
  __constant WindowAxis* ys = &right->window->y;
  __constant WindowAxis* xs = &right->window->x;
  const uint tap_row = row / xs->kernel_size;
  const int channel = tap_row / ys->kernel_size;
  const int y =
      InputIndex(ys, column / xs->output_size, tap_row % ys->kernel_size);
  const int x = InputIndex(xs, column % xs->output_size, row % xs->kernel_size);
  if (y < 0 || x < 0) return 0.0f;
  return right->image[(channel * ys->input_size + y) * xs->input_size + x];
}

OPERATOR void tiled_conv(__constant Shape* shape,  //
                         __global float* result, ulong result_start,
                         __global const float* images, ulong images_start,
                         __global const float* weights, ulong weights_start,
                         __global const float* bias, ulong bias_start) {
  __local Staging staging;
  __constant Product* size = &shape->product;
  __constant Window* window = &shape->window;
  const int product = get_group_id(0) / size->tile_count;
  const int tile = get_group_id(0) % size->tile_count;
  const int first_output = product % shape->groups * size->m;
  const int first_plane = product * shape->group_inputs;
  const Right right = {
      images + images_start +
          (long)first_plane * window->y.input_size * window->x.input_size,
      window};
  MultiplyTile(size, tile, weights + weights_start + first_output * size->k,
               &right, bias ? bias + bias_start + first_output : 0,
               result + result_start + product * size->m * size->n, &staging);
}
