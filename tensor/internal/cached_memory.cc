#include "strake/tensor/internal/cached_memory.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <optional>

#include "strake/tensor/access.h"

namespace strake::memory_internal {

std::optional<CachedMemory> CachedMemory::Create(int64_t byte_size,
                                                 int64_t line_bytes,
                                                 int64_t alignment) {
  CachedMemory memory;
  for (Bytes* bytes : {&memory.device_, &memory.cache_, &memory.clean_}) {
    void* pointer = nullptr;
    if (posix_memalign(&pointer, std::max<int64_t>(alignment, 64), byte_size) !=
        0) {
      return std::nullopt;
    }
    bytes->reset(static_cast<std::byte*>(pointer));
  }
  std::memset(memory.device_.get(), 0xFF, byte_size);
  memory.byte_size_ = byte_size;
  memory.line_bytes_ = line_bytes;
  memory.lines_.assign(byte_size / line_bytes, Line::kAbsent);
  return memory;
}

template <typename Visit>
void CachedMemory::ForEachLine(ByteRange range, Visit visit) {
  if (range.empty()) return;
  for (int64_t line = range.offset / line_bytes_;
       line * line_bytes_ < range.end(); ++line) {
    visit(lines_[line], line * line_bytes_);
  }
}

std::byte* CachedMemory::Map(ByteRange range, Access access) {
  mappings_.push_back(range);
  Prefetch(range);
  if (Writes(access)) {
    ForEachLine(range,
                [](Line& line, int64_t /*offset*/) { line = Line::kDirty; });
  }
  return cache_.get() + range.offset;
}

bool CachedMemory::Unmap(ByteRange range) {
  const auto mapping = std::find(mappings_.begin(), mappings_.end(), range);
  if (mapping == mappings_.end()) return false;
  mappings_.erase(mapping);
  return true;
}

void CachedMemory::WriteBack(ByteRange range) {
  ForEachLine(range, [this](Line& line, int64_t offset) {
    if (line == Line::kAbsent) return;
    const std::byte* cached = cache_.get() + offset;
    if (line == Line::kDirty ||
        std::memcmp(cached, clean_.get() + offset, line_bytes_) != 0) {
      std::memcpy(device_.get() + offset, cached, line_bytes_);
      std::memcpy(clean_.get() + offset, cached, line_bytes_);
      line = Line::kLoaded;
    }
  });
}

void CachedMemory::Invalidate(ByteRange range) {
  ForEachLine(range,
              [](Line& line, int64_t /*offset*/) { line = Line::kAbsent; });
  // Loads through a pointer cannot be watched either, so a line that is mapped
  // comes back at once, as a prefetch might bring it.
  for (const ByteRange mapping : mappings_) Prefetch(mapping);
}

void CachedMemory::Prefetch(ByteRange range) {
  ForEachLine(range, [this](Line& line, int64_t offset) {
    if (line != Line::kAbsent) return;
    std::memcpy(cache_.get() + offset, device_.get() + offset, line_bytes_);
    std::memcpy(clean_.get() + offset, device_.get() + offset, line_bytes_);
    line = Line::kLoaded;
  });
}

}  // namespace strake::memory_internal
