// The backend as each chip in the public set of platform descriptions.

#include <filesystem>
#include <iostream>

#include "strake/backends/backend.h"
#include "strake/backends/loader.h"
#include "strake/backends/op.h"
#include "strake/backends/sdk/check_conformance.h"
#include "strake/platform/dtype.h"
#include "strake/platform/platform_info.h"
#include "strake/platform/testing/public_data.h"
#include "strake/platform/testing/status.h"
#include "strake/tensor/layout.h"

namespace strake {
namespace {

constexpr const char* kPlugin = "backends/sim/libstrake_sim.so";

TEST(RealChipsTest, EachConformsAndMultipliesInItsOwnTypes) {
  const Layout matrix = *Layout::Parse("f32[20x20]");
  int chips = 0;
  int chips_with_f32 = 0;
  for (const auto& file :
       std::filesystem::directory_iterator(PublicDataDir() / "platform")) {
    if (file.path().extension() != ".ini") continue;
    SCOPED_TRACE(file.path());
    STRAKE_ASSERT_OK_AND_ASSIGN(const PlatformInfo chip,
                                PlatformInfo::Load(file.path()));
    STRAKE_EXPECT_OK(sdk::CheckConformance(
        std::cout, kPlugin,
        {"Add", "Conv", "MatMul", "MaxPool", "Mul", "Relu", "Reorder"},
        {.platform = chip}));

    STRAKE_ASSERT_OK_AND_ASSIGN(
        const auto sim, BackendLoader().LoadFile(kPlugin, {.platform = chip}));
    STRAKE_ASSERT_OK_AND_ASSIGN(const BoundOp product,
                                sim->devices()[0]->ChooseLayouts(
                                    *BindOp(Op("MatMul"), {matrix, matrix})));
    const bool has_f32 =
        chip.IntrinsicTakes(CoreType::kAiCore, "mmad", "f32f32f32");
    EXPECT_EQ(product.inputs[0],
              *Layout::FromTag(has_f32 ? DType::kF32 : DType::kF16,
                               matrix.dims(), "FRACTAL_NZ"));
    ++chips;
    if (has_f32) ++chips_with_f32;
  }
  EXPECT_EQ(chips, 24);
  EXPECT_EQ(chips_with_f32, 9);
}

}  // namespace
}  // namespace strake
