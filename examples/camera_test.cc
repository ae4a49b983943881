#include "gtest/gtest.h"
#include "strake/platform/testing/subprocess.h"

namespace strake {
namespace {

// The last pixel is (255, 255, 100 * frame). Its red becomes
// round((255 - 123.7) / 58.4 / 0.02) = 112, and a zero pads the block.
TEST(CameraTest, TheDeviceSeesEachFrameAfterOneWriteBack) {
  const ProcessResult result = RunProcess({"examples/camera"});
  EXPECT_EQ(result.exit_code, 0) << result.err;
  EXPECT_EQ(result.out, R"(frame 0
  returned to the camera
  s8[1x3x480x640] aBcd4b ends with 112 121 -90 0
frame 1
  returned to the camera
  s8[1x3x480x640] aBcd4b ends with 112 121 -3 0
frame 2
  returned to the camera
  s8[1x3x480x640] aBcd4b ends with 112 121 84 0
device allocations: 1, write-backs: 3, invalidates: 0
)");
}

}  // namespace
}  // namespace strake
