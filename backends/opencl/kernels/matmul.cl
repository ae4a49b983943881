// MatMul, with broadcast batches. Follows tiled_product.cl.

typedef struct {
  Product product;
  Broadcast batches;  // Its strides count whole matrices.
} Shape;

struct Right {
  __global const float* values;
  uint row_length;
};

float LoadRight(const Right* right, uint row, uint column) {
  return right->values[row * right->row_length + column];
}

OPERATOR void matmul(__constant Shape* shape,  //
                     __global float* result, ulong result_start,
                     __global const float* a, ulong a_start,
                     __global const float* b, ulong b_start) {
  __local Staging staging;
  __constant Product* size = &shape->product;
  const int batch = get_group_id(0) / size->tile_count;
  const int tile = get_group_id(0) % size->tile_count;
  const int2 matrices = BroadcastOffsets(&shape->batches, batch);
  const Right right = {b + b_start + matrices.y * size->k * size->n, size->n};
  MultiplyTile(size, tile, a + a_start + matrices.x * size->k * size->m, &right,
               0, result + result_start + batch * size->m * size->n, &staging);
}
