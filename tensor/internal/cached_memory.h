// One simulated allocation: the device's bytes and the host's cache of them.
// Ranges are widened to whole lines, as hardware does. Not thread-safe.

#ifndef STRAKE_TENSOR_INTERNAL_CACHED_MEMORY_H_
#define STRAKE_TENSOR_INTERNAL_CACHED_MEMORY_H_

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "strake/tensor/access.h"

namespace strake::memory_internal {

class CachedMemory {
 public:
  // Empty if the heap is full. Requires: `byte_size` is whole lines.
  static std::optional<CachedMemory> Create(int64_t byte_size,
                                            int64_t line_bytes,
                                            int64_t alignment);

  int64_t byte_size() const { return byte_size_; }
  std::span<std::byte> DeviceBytes(ByteRange range) const {
    return {device_.get() + range.offset, static_cast<size_t>(range.size)};
  }

  // Loads the lines. A write makes them dirty even if it stores the bytes that
  // were there.
  std::byte* Map(ByteRange range, Access access);

  // False if no such mapping is open.
  bool Unmap(ByteRange range);

  void WriteBack(ByteRange range);
  void Invalidate(ByteRange range);
  void Prefetch(ByteRange range);
  void Evict(ByteRange range) {
    WriteBack(range);
    Invalidate(range);
  }

 private:
  enum class Line : uint8_t { kAbsent, kLoaded, kDirty };

  struct FreeBytes {
    void operator()(std::byte* bytes) const { std::free(bytes); }
  };
  using Bytes = std::unique_ptr<std::byte, FreeBytes>;

  CachedMemory() = default;

  // Calls `visit(state, offset)` for each line that `range` touches.
  template <typename Visit>
  void ForEachLine(ByteRange range, Visit visit);

  int64_t byte_size_ = 0;
  int64_t line_bytes_ = 0;
  Bytes device_;
  Bytes cache_;
  // Each line as it was loaded or last written back. Stores through a pointer
  // cannot be watched, so this shows the ones made since.
  Bytes clean_;
  std::vector<Line> lines_;
  std::vector<ByteRange> mappings_;
};

}  // namespace strake::memory_internal

#endif  // STRAKE_TENSOR_INTERNAL_CACHED_MEMORY_H_
