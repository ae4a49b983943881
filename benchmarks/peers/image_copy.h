// Sees a copy as calls to a library for images, which works on one plane or
// picture at a time.

#ifndef STRAKE_BENCHMARKS_PEERS_IMAGE_COPY_H_
#define STRAKE_BENCHMARKS_PEERS_IMAGE_COPY_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "strake/benchmarks/copy_cases.h"

namespace strake {

// Pitches and starts count bytes.
struct ImageCopy {
  enum class Kind : uint8_t {
    kCopy,
    kTranspose,
    kSplit,  // One row of pixels into `height` planes.
    kMerge,  // `channels` planes, `from_pitch` apart, into one row of pixels.
    kSwapChannels,
    kDropAlpha,
    kMirror,
    kRotateLeft,
  };

  // The lowest addresses of one picture.
  struct Start {
    int64_t from;
    int64_t to;
  };

  Kind kind;
  int channels = 1;
  int width;  // Of the destination.
  int height;
  int from_pitch;
  int to_pitch;
  std::vector<Start> pictures;
};

// Returns Unimplemented if the case is none of the kinds.
absl::StatusOr<ImageCopy> AsImageCopy(const CopyCase& what);

// A chain of two calls takes this many pixels at a time, so that what passes
// between them stays in the cache.
inline constexpr int kChainedPixels = 8192;

}  // namespace strake

#endif  // STRAKE_BENCHMARKS_PEERS_IMAGE_COPY_H_
