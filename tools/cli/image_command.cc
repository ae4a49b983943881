#include "strake/tools/cli/image_command.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <span>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/platform/internal/file.h"
#include "strake/platform/internal/printable.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/image_plan.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"
#include "strake/tools/cli/command.h"
#include "strake/tools/cli/image_options.h"
#include "strake/tools/cli/tensor_file.h"

namespace strake::cli {
namespace {

struct ImageArguments {
  std::string in;
  std::string out;
  ImageFlags flags;
};

// A file may end anywhere in the gap after its last row. Any other size shows
// that a flag is wrong, which would scramble the picture without a word.
absl::Status CheckSize(const ImageArguments& arguments, const ImagePlan& plan,
                       int64_t byte_size) {
  const FrameFormat& frame = plan.frame();
  const int64_t pitch =
      std::abs(frame.byte_pitches[plan.plane_bytes().size() - 1]);
  const int64_t gap = (pitch - plan.plane_bytes().back() % pitch) % pitch;
  const int64_t least = plan.frame_bytes();
  if (byte_size >= least && byte_size <= least + gap) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat(arguments.in, ": the file has ", byte_size,
                   " bytes, but a raw ", frame.width, "x", frame.height, " ",
                   arguments.flags.format, " frame with a pitch of ",
                   frame.byte_pitches[0], " takes ", least + gap));
}

absl::StatusOr<HostMapping> ReadFrame(const ImageArguments& arguments,
                                      const ImagePlan& plan) {
  STRAKE_ASSIGN_OR_RETURN(const InputFile file, InputFile::Open(arguments.in));
  STRAKE_RETURN_IF_ERROR(CheckSize(arguments, plan, file.byte_size()));
  STRAKE_ASSIGN_OR_RETURN(const Buffer buffer,
                          Buffer::Allocate(HostMemory(), plan.frame_bytes()));
  STRAKE_ASSIGN_OR_RETURN(HostMapping frame, buffer.Map(Access::kReadWrite));
  STRAKE_RETURN_IF_ERROR(file.ReadAt(0, frame.mutable_bytes()));
  return frame;
}

absl::StatusOr<Tensor> Made(const ImagePlan& plan,
                            std::span<const std::byte> frame) {
  STRAKE_ASSIGN_OR_RETURN(Tensor image,
                          Tensor::Allocate(HostMemory(), plan.destination()));
  STRAKE_ASSIGN_OR_RETURN(const HostMapping to, image.Map(Access::kWrite));
  // The plan leaves gaps and a spare half byte alone, but the file holds them.
  std::ranges::fill(to.mutable_bytes(), std::byte{0});
  STRAKE_RETURN_IF_ERROR(plan.Run(frame, to.mutable_bytes()));
  return image;
}

absl::Status MakeImage(const ImageArguments& arguments, Console& console) {
  if (PromisesAnotherFormat(arguments.out)) {
    return UsageError(absl::StrCat(
        arguments.out,
        ": the name promises a format that is not written here; end it in .npy "
        "for a NumPy file, or in .bin for raw bytes"));
  }
  STRAKE_ASSIGN_OR_RETURN(const ImagePlan plan, ToImagePlan(arguments.flags));
  STRAKE_ASSIGN_OR_RETURN(const HostMapping frame, ReadFrame(arguments, plan));
  STRAKE_ASSIGN_OR_RETURN(const Tensor image, Made(plan, frame.bytes()));
  const std::string& tag = arguments.flags.to;
  STRAKE_RETURN_IF_ERROR(WriteTensorFile(arguments.out, "image", image, tag));
  const ImagePlacement& placement = plan.placement();
  console.out << Printable(arguments.out) << ": " << image.layout() << ", "
              << image.layout().byte_size() << " bytes\n"
              << "picture " << placement.picture.width << "x"
              << placement.picture.height << ", scale " << placement.scale_x()
              << "," << placement.scale_y() << ", offset "
              << placement.picture.x << "," << placement.picture.y << "\n"
              << StandInNote(arguments.out, image, tag);
  return absl::OkStatus();
}

}  // namespace

Command ImageCommand() {
  auto arguments = std::make_shared<ImageArguments>();
  ImageFlags& flags = arguments->flags;
  return {
      .name = "image",
      .summary = "Makes a network's input from a raw camera frame.",
      .example =
          "strake image frame.nv12 input.npy --format nv12 --size 1920x1080 "
          "--resize 640x640 --letterbox 114 --std 255",
      .arguments =
          {
              {"IN", "One raw frame, whose planes follow each other.",
               &arguments->in, kRequired},
              {"OUT",
               "Gets the dims 1x3xHxW, in RGB order: a NumPy file if the name "
               "ends in .npy, else raw bytes.",
               &arguments->out, kRequired},
              {"--format NAME",
               "nv12, nv21, i420, yuyv, uyvy, rgb, bgr, rgba, bgra or grey.",
               &flags.format, kRequired},
              {"--size WxH", "The frame's pixels.", &flags.size, kRequired},
              {"--pitch BYTES",
               "From one row of the first plane to the next; no gap by "
               "default. "
               "I420's chroma has half of it.",
               &flags.pitch},
              {"--crop WxH+X+Y", "The part of the frame to take.", &flags.crop},
              {"--resize WxH", "The size of OUT; that of the crop by default.",
               &flags.resize},
              {"--filter NAME", "nearest, bilinear (the default) or area.",
               &flags.filter},
              {"--letterbox VALUE",
               "Keeps the aspect ratio, and fills the rest with this pixel "
               "value, which is normalised too.",
               &flags.letterbox},
              {"--matrix NAME", "For YUV: bt601 (the default) or bt709.",
               &flags.matrix},
              {"--full-range", "YUV spans 0..255, not the limited range.",
               &flags.full_range},
              {"--mean R,G,B", "Normalises pixels of 0..255: (x - mean) / std.",
               &flags.mean},
              {"--std R,G,B", "That divisor; 255 gives 0..1.",
               &flags.deviation},
              {"--to TAG", "The layout of OUT; nchw by default.", &flags.to},
              {"--dtype TYPE", "The element type of OUT; f32 by default.",
               &flags.dtype},
          },
      .run = [arguments](
                 Console& console) { return MakeImage(*arguments, console); },
  };
}

}  // namespace strake::cli
