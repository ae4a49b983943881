// libyuv as a contender. It resizes and converts the colours, and since it
// cannot normalise, CopyPlans then store the picture and the fill.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "absl/log/absl_check.h"
#include "libyuv.h"
#include "strake/benchmarks/image_contenders.h"
#include "strake/platform/dtype.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/image_plan.h"
#include "strake/tensor/layout.h"

namespace strake {
namespace {

using libyuv::kFilterBilinear;

// Copies some rows of the input from 8-bit pixels.
class RowStore {
 public:
  RowStore(const ImageJob& job, int64_t first_row, int64_t rows,
           const DimVector& from_strides)
      : to_(job.to.subspan(first_row * job.to.size() / 3 /
                           job.plan.destination().dims()[2])),
        plan_(Plan(job.plan, rows, from_strides)) {}

  void Run(std::span<const uint8_t> from) const {
    ABSL_CHECK_OK(plan_.Run(std::as_bytes(from), to_));
  }

 private:
  static CopyPlan Plan(const ImagePlan& image, int64_t rows,
                       const DimVector& from_strides) {
    const Layout& to = image.destination();
    const DimVector dims = {1, 3, rows, to.dims()[3]};
    return CopyPlan::Create(*Layout::Strided(DType::kU8, dims, from_strides),
                            *Layout::Strided(to.dtype(), dims, to.strides()),
                            image.options().copy)
        .value();
  }

  std::span<std::byte> to_;
  CopyPlan plan_;
};

class Chains {
 public:
  explicit Chains(const ImageJob& job)
      : frame_(reinterpret_cast<const uint8_t*>(job.frame.data())),
        from_width_(job.plan.frame().width),
        from_height_(job.plan.frame().height),
        top_(job.plan.placement().picture.y),
        width_(job.plan.placement().picture.width),
        height_(job.plan.placement().picture.height),
        fill_(job.plan.options().fill),
        above_(job, 0, top_, {0, 0, 0, 0}),
        below_(job, top_ + height_,
               job.plan.destination().dims()[2] - top_ - height_, {0, 0, 0, 0}),
        from_planes_(job, top_, height_, {0, width_ * height_, width_, 1}),
        from_rgb_(job, top_, height_, {0, 1, 3 * width_, 3}),
        from_bgra_(job, top_, height_, {0, -1, 4 * width_, 4}),
        whole_(4 * from_width_ * from_height_),
        small_(4 * width_ * height_),
        pixels_(4 * width_ * height_) {}

  void Nv12ToRgb() {
    ScaleNv12();
    libyuv::NV12ToRAW(small_.data(), width_, small_.data() + width_ * height_,
                      width_, pixels_.data(), 3 * width_, width_, height_);
    Store(from_rgb_);
  }

  void Nv12ToBgra() {
    ScaleNv12();
    libyuv::NV12ToARGB(small_.data(), width_, small_.data() + width_ * height_,
                       width_, pixels_.data(), 4 * width_, width_, height_);
    Store(from_bgra_);
  }

  void BgrByPlanes() {
    const int size = from_width_ * from_height_;
    uint8_t* const red = whole_.data();
    libyuv::SplitRGBPlane(frame_, 3 * from_width_, red + 2 * size, from_width_,
                          red + size, from_width_, red, from_width_,
                          from_width_, from_height_);
    for (int c = 0; c < 3; ++c) {
      libyuv::ScalePlane(red + c * size, from_width_, from_width_, from_height_,
                         pixels_.data() + c * width_ * height_, width_, width_,
                         height_, kFilterBilinear);
    }
    Store(from_planes_);
  }

  void BgrByBgra() {
    libyuv::RGB24ToARGB(frame_, 3 * from_width_, whole_.data(), 4 * from_width_,
                        from_width_, from_height_);
    libyuv::ARGBScale(whole_.data(), 4 * from_width_, from_width_, from_height_,
                      pixels_.data(), 4 * width_, width_, height_,
                      kFilterBilinear);
    Store(from_bgra_);
  }

 private:
  void ScaleNv12() {
    libyuv::NV12Scale(frame_, from_width_, frame_ + from_width_ * from_height_,
                      from_width_, from_width_, from_height_, small_.data(),
                      width_, small_.data() + width_ * height_, width_, width_,
                      height_, kFilterBilinear);
  }

  void Store(const RowStore& picture) const {
    above_.Run(fill_);
    picture.Run(pixels_);
    below_.Run(fill_);
  }

  const uint8_t* frame_;
  int from_width_, from_height_;
  int top_, width_, height_;  // Of the picture.
  std::vector<uint8_t> fill_;
  RowStore above_, below_, from_planes_, from_rgb_, from_bgra_;
  std::vector<uint8_t> whole_, small_, pixels_;
};

}  // namespace

std::vector<ImageRunner> LibyuvChains(const ImageJob& job) {
  const auto chains = std::make_shared<Chains>(job);
  if (job.plan.frame().pixels == PixelFormat::kBgr) {
    return {std::bind_front(&Chains::BgrByPlanes, chains),
            std::bind_front(&Chains::BgrByBgra, chains)};
  }
  return {std::bind_front(&Chains::Nv12ToRgb, chains),
          std::bind_front(&Chains::Nv12ToBgra, chains)};
}

}  // namespace strake
