#include "gtest/gtest.h"
#include "strake/platform/testing/subprocess.h"

namespace strake {
namespace {

// The frame shrinks to a third, below 140 rows of fill. White becomes
// round((255 - 123.7) / 58.4 / 0.02) = 112 in red, which the device looks for.
TEST(CameraTest, TheDeviceSeesEachFrameAfterOneWriteBack) {
  const ProcessResult result = RunProcess({"examples/camera"});
  EXPECT_EQ(result.exit_code, 0) << result.err;
  EXPECT_EQ(result.out, R"(frame 0
  returned to the camera
  in the input: x 100..150, y 290..340
  in the frame: x 300..450, y 450..600
frame 1
  returned to the camera
  in the input: x 300..350, y 290..340
  in the frame: x 900..1050, y 450..600
frame 2
  returned to the camera
  in the input: x 500..550, y 290..340
  in the frame: x 1500..1650, y 450..600
device allocations: 1, write-backs: 3, invalidates: 0
)");
}

}  // namespace
}  // namespace strake
