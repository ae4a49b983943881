// Conv with one item for each output: for three axes, and where a group has too
// few output channels to fill a tile, as in a depthwise convolution.

typedef struct {
  int item_count, output_channels, group_outputs, group_inputs;
  Window window;
} Shape;

// One input channel's share of an output.
float SumOverTaps(__constant Window* window, Pixel at, int plane, int filter,
                  __global const float* images, __global const float* weights) {
  float sum = 0.0f;
  for (int i = 0; i < window->z.kernel_size; ++i) {
    const int z = InputIndex(&window->z, at.z, i);
    for (int j = 0; z >= 0 && j < window->y.kernel_size; ++j) {
      const int y = InputIndex(&window->y, at.y, j);
      if (y < 0) continue;
      const int row = (plane * window->z.input_size + z) * window->y.input_size + y;
      const int tap_row =
          (filter * window->z.kernel_size + i) * window->y.kernel_size + j;
      for (int k = 0; k < window->x.kernel_size; ++k) {
        const int x = InputIndex(&window->x, at.x, k);
        if (x < 0) continue;
        sum += images[row * window->x.input_size + x] *
               weights[tap_row * window->x.kernel_size + k];
      }
    }
  }
  return sum;
}

OPERATOR void direct_conv(__constant Shape* shape,  //
                          __global float* result, ulong result_start,
                          __global const float* images, ulong images_start,
                          __global const float* weights, ulong weights_start,
                          __global const float* bias, ulong bias_start) {
  const uint item = get_global_id(0);
  if (item >= shape->item_count) return;
  Pixel at;
  FindPixel(&shape->window, item, &at);
  const int channel = at.plane % shape->output_channels;
  const int first_plane = at.plane / shape->group_outputs * shape->group_inputs;
  float sum = bias ? bias[bias_start + channel] : 0.0f;
  for (int i = 0; i < shape->group_inputs; ++i) {
    sum += SumOverTaps(&shape->window, at, first_plane + i,
                       channel * shape->group_inputs + i, images + images_start,
                       weights + weights_start);
  }
  result[result_start + item] = sum;
}
