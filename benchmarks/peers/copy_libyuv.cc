// libyuv as a contender. It has no threads, and few types but bytes.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "libyuv/convert_from_argb.h"
#include "libyuv/planar_functions.h"
#include "libyuv/rotate.h"
#include "libyuv/rotate_argb.h"
#include "strake/benchmarks/copy_contenders.h"
#include "strake/benchmarks/peers/image_copy.h"
#include "strake/platform/dtype.h"
#include "strake/platform/status_macros.h"

namespace strake {
namespace {

using enum ImageCopy::Kind;

// Copies one picture. Null if libyuv cannot.
using Copier = std::function<void(const uint8_t* from, uint8_t* to)>;

Copier FindMove(const ImageCopy& copy, int element_bytes) {
  const int width = copy.width;
  const int height = copy.height;
  const int in = copy.from_pitch;
  const int out = copy.to_pitch;
  const int pixel_bytes = copy.channels * element_bytes;
  const auto call = [&](auto function, int length) -> Copier {
    return [=](const uint8_t* from, uint8_t* to) {
      function(from, in, to, out, length, height);
    };
  };
  if (copy.kind == kCopy) return call(libyuv::CopyPlane, width * pixel_bytes);
  if (copy.kind == kTranspose && pixel_bytes == 4) {
    // Upside down, and then turned.
    return [=](const uint8_t* from, uint8_t* to) {
      libyuv::ARGBRotate(from, in, to, out, height, -width, libyuv::kRotate90);
    };
  }
  if (element_bytes != 1) return nullptr;
  if (copy.kind == kTranspose && pixel_bytes == 1) {
    return [=](const uint8_t* from, uint8_t* to) {
      libyuv::TransposePlane(from, in, to, out, height, width);
    };
  }
  if (copy.kind == kSplit && height == 3) {
    return [=](const uint8_t* from, uint8_t* to) {
      libyuv::SplitRGBPlane(from, 0, to, 0, to + out, 0, to + 2 * out, 0, width,
                            1);
    };
  }
  if (pixel_bytes != 3) return nullptr;
  if (copy.kind == kMerge) {
    return [=](const uint8_t* from, uint8_t* to) {
      libyuv::MergeRGBPlane(from, 0, from + in, 0, from + 2 * in, 0, to, 0,
                            width, 1);
    };
  }
  if (copy.kind == kSwapChannels) return call(libyuv::RAWToRGB24, width);
  if (copy.kind == kDropAlpha) return call(libyuv::ARGBToRGB24, width);
  if (copy.kind == kMirror) return call(libyuv::RGB24Mirror, width);
  return nullptr;
}

Copier FindBytesToFloats(const ImageCopy& copy, float scale) {
  if (copy.kind != kSplit || copy.height != 3) return nullptr;
  return [scale, width = copy.width, pitch = copy.to_pitch](const uint8_t* from,
                                                            uint8_t* to) {
    alignas(64) uint8_t planes[3][kChainedPixels];
    for (int x = 0; x < width; x += kChainedPixels) {
      const int count = std::min(kChainedPixels, width - x);
      libyuv::SplitRGBPlane(from + 3 * x, 0, planes[0], 0, planes[1], 0,
                            planes[2], 0, count, 1);
      for (int c = 0; c < 3; ++c) {
        libyuv::ByteToFloat(planes[c],
                            reinterpret_cast<float*>(to + c * pitch) + x, scale,
                            count);
      }
    }
  };
}

}  // namespace

absl::StatusOr<CopyRunner> PrepareLibyuv(const CopyJob& job) {
  STRAKE_ASSIGN_OR_RETURN(const ImageCopy copy, AsImageCopy(job.what));
  const DType from = job.what.from.dtype();
  const DType to = job.what.to.dtype();
  Copier copier;
  if (from == to && !job.what.scale) {
    copier = FindMove(copy, BitWidth(from) / 8);
  } else if (from == DType::kU8 && to == DType::kF32) {
    copier = FindBytesToFloats(copy, job.what.scale.value_or(1));
  }
  if (!copier) return absl::UnimplementedError("no function for this");
  return [job, copier, pictures = copy.pictures] {
    for (const ImageCopy::Start& start : pictures) {
      copier(reinterpret_cast<const uint8_t*>(&job.from[start.from]),
             reinterpret_cast<uint8_t*>(&job.to[start.to]));
    }
  };
}

}  // namespace strake
