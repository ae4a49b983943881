// MaxPool, with one item for each output. A NaN wins.

typedef struct {
  int item_count;
  Window window;
} Shape;

OPERATOR void max_pool(__constant Shape* shape,  //
                       __global float* result, ulong result_start,
                       __global const float* images, ulong images_start) {
  const uint item = get_global_id(0);
  if (item >= shape->item_count) return;
  __constant Window* window = &shape->window;
  Pixel at;
  FindPixel(window, item, &at);
  images += images_start;
  float best = -INFINITY;
  for (int i = 0; i < window->z.kernel_size; ++i) {
    const int z = InputIndex(&window->z, at.z, i);
    for (int j = 0; z >= 0 && j < window->y.kernel_size; ++j) {
      const int y = InputIndex(&window->y, at.y, j);
      if (y < 0) continue;
      const int row =
          (at.plane * window->z.input_size + z) * window->y.input_size + y;
      for (int k = 0; k < window->x.kernel_size; ++k) {
        const int x = InputIndex(&window->x, at.x, k);
        if (x < 0) continue;
        const float value = images[row * window->x.input_size + x];
        if (best < value || isnan(value)) best = value;
      }
    }
  }
  result[result_start + item] = best;
}
