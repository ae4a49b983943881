// The terms in which a use of memory is declared.

#ifndef STRAKE_TENSOR_ACCESS_H_
#define STRAKE_TENSOR_ACCESS_H_

#include <algorithm>
#include <array>
#include <cstdint>

namespace strake {

// A write keeps the bytes that it does not store to.
enum class Access : uint8_t { kRead = 1, kWrite = 2, kReadWrite = 3 };

constexpr bool Writes(Access access) { return access != Access::kRead; }

struct ByteRange {
  int64_t offset = 0;
  int64_t size = 0;

  constexpr int64_t end() const { return offset + size; }
  constexpr bool empty() const { return size == 0; }
  constexpr bool Overlaps(ByteRange other) const {
    return std::max(offset, other.offset) < std::min(end(), other.end());
  }

  friend constexpr bool operator==(ByteRange, ByteRange) = default;
};

// Says that of every `period` bytes of a range, counted from its start, only
// the first `width` are used. Says nothing unless 0 < width < period.
struct Stripe {
  int64_t period = 0;
  int64_t width = 0;
};

// All hold at once. A block of columns has one, and a stack of tiles two.
using Stripes = std::array<Stripe, 3>;

// A place in the order of one device queue.
struct QueuePosition {
  // Any number that no other queue has, such as the address of your object.
  uint64_t queue = 0;

  // Grows with each piece of work that the queue is given. It matters only to
  // queues that wait for this one.
  uint64_t sequence = 0;
};

// Only memory that the host and a device share is ever anything but clean.
enum class Coherence : uint8_t {
  kClean,          // The host and the device see the same bytes.
  kHostDirty,      // The device needs a write-back first.
  kDeviceWritten,  // The host needs an invalidate first.
};

enum class CoherenceMode : uint8_t {
  kAutomatic,
  // You call WriteBack() and Invalidate(). An access for which one is missing
  // returns FailedPrecondition and names it.
  kManual,
};

}  // namespace strake

#endif  // STRAKE_TENSOR_ACCESS_H_
