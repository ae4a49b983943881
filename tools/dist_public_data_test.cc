#include <filesystem>
#include <vector>

#include "strake/platform/testing/public_data.h"
#include "strake/platform/testing/status.h"
#include "strake/tensor/npy.h"
#include "strake/tensor/tensor.h"
#include "strake/tools/testing/unpacked_dist.h"

namespace strake {
namespace {

using ::testing::FloatNear;
using ::testing::Pointwise;

using DistPublicDataTest = UnpackedDist;

TEST_F(DistPublicDataTest, RunsMnist) {
  const std::filesystem::path mnist = PublicDataDir() / "models/mnist";
  Strake({"run", mnist / "model.onnx", mnist / "input_0.npy", "--output-dir",
          dir_.path()});
  const auto scores = [](const std::filesystem::path& folder) {
    const auto elements =
        ReadNpy(folder / "output_0.npy").value().Read<float>();
    return std::vector(elements.value().span().begin(), elements->span().end());
  };
  // The largest score is over 6000.
  EXPECT_THAT(scores(dir_.path()), Pointwise(FloatNear(0.6), scores(mnist)));
}

}  // namespace
}  // namespace strake
