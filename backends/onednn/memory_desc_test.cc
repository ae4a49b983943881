#include "strake/backends/onednn/memory_desc.h"

#include <cstdint>
#include <map>
#include <numeric>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/status_matchers.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "oneapi/dnnl/dnnl.hpp"
#include "oneapi/dnnl/dnnl_debug.h"
#include "strake/platform/dtype.h"
#include "strake/platform/testing/status.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/layout.h"

namespace strake {
namespace {

using ::absl_testing::StatusIs;
using ::testing::HasSubstr;
using Desc = dnnl::memory::desc;
using Dims = dnnl::memory::dims;
using Tag = dnnl::memory::format_tag;
using Type = dnnl::memory::data_type;

TEST(MemoryDescTest, KeepsEveryTypeThatBothHave) {
  const std::map<DType, std::string> renamed = {{DType::kBool, "boolean"},
                                                {DType::kF8E4M3FN, "f8_e4m3"},
                                                {DType::kF8E5M2, "f8_e5m2"},
                                                {DType::kF8E8M0, "e8m0"},
                                                {DType::kF4E2M1, "f4_e2m1"}};
  std::map<std::string, Desc> theirs;
  for (int number = 1; number < 32; ++number) {
    const Desc desc({2, 4}, static_cast<Type>(number), Tag::ab, true);
    if (desc && !desc.is_zero()) {
      theirs[dnnl_dt2str(static_cast<dnnl_data_type_t>(number))] = desc;
    }
  }
  ASSERT_TRUE(theirs.contains("bf16"));
  for (const DType dtype : kAllDTypes) {
    const Layout layout = *Layout::RowMajor(dtype, {2, 4});
    const auto found =
        theirs.find(renamed.contains(dtype) ? renamed.at(dtype)
                                            : std::string(DTypeName(dtype)));
    if (found == theirs.end()) {
      EXPECT_THAT(LayoutToOneDnn(layout).status(),
                  StatusIs(absl::StatusCode::kUnimplemented));
      continue;
    }
    STRAKE_ASSERT_OK_AND_ASSIGN(const Desc desc, LayoutToOneDnn(layout));
    EXPECT_TRUE(desc == found->second) << layout;
    STRAKE_ASSERT_OK_AND_ASSIGN(const LayoutView back, LayoutFromOneDnn(desc));
    EXPECT_EQ(back.layout, layout);
  }
}

TEST(MemoryDescTest, ACopyIntoEachTagGivesTheBytesOfOneDnnsReorder) {
  const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  dnnl::stream stream(engine);
  const Dims dims = {5, 19, 2, 3};
  const Desc plain(dims, Type::f32, Tag::abcd);
  std::vector<float> values(plain.get_size() / sizeof(float));
  std::iota(values.begin(), values.end(), 1.0F);
  dnnl::memory from(plain, engine, values.data());
  int tags = 0;
  for (int tag = dnnl_a; tag < dnnl_format_tag_last; ++tag) {
    const Desc desc(dims, Type::f32, static_cast<Tag>(tag), true);
    if (!desc || desc.is_zero()) continue;
    ++tags;
    SCOPED_TRACE(dnnl_fmt_tag2str(static_cast<dnnl_format_tag_t>(tag)));
    std::vector<float> theirs(desc.get_size() / sizeof(float));
    std::vector<float> ours(theirs.size());
    dnnl::memory to(desc, engine, theirs.data());
    dnnl::reorder(from, to).execute(stream, from, to);
    stream.wait();

    STRAKE_ASSERT_OK_AND_ASSIGN(const LayoutView view, LayoutFromOneDnn(desc));
    STRAKE_ASSERT_OK_AND_ASSIGN(
        const CopyPlan plan,
        CopyPlan::Create(LayoutFromOneDnn(plain)->layout, view.layout));
    STRAKE_ASSERT_OK(plan.Run(std::as_bytes(std::span(values)),
                              std::as_writable_bytes(std::span(ours))));
    EXPECT_TRUE(ours == theirs);
    STRAKE_ASSERT_OK_AND_ASSIGN(const Desc back, LayoutToOneDnn(view.layout));
    EXPECT_EQ(LayoutFromOneDnn(back)->layout, view.layout);
  }
  EXPECT_GT(tags, 50);
}

TEST(MemoryDescTest, KeepsGapsAndOffsets) {
  const Desc whole({6, 10}, Type::u8, Tag::ab);
  for (const int64_t row : {0, 2}) {
    STRAKE_ASSERT_OK_AND_ASSIGN(
        const LayoutView window,
        LayoutFromOneDnn(whole.submemory_desc({3, 4}, {row, 0})));
    EXPECT_EQ(window.layout, *Layout::Strided(DType::kU8, {3, 4}, {10, 1}));
    EXPECT_EQ(window.offset, row * 10);
    EXPECT_EQ(LayoutToOneDnn(window.layout)->get_strides(), (Dims{10, 1}));
  }
}

TEST(MemoryDescTest, TakesScalarsEmptyTensorsAndTheBackendsOpaqueLayouts) {
  EXPECT_EQ(LayoutToOneDnn(Layout())->get_dims(), Dims{1});
  const Layout empty = *Layout::RowMajor(DType::kF32, {2, 0});
  EXPECT_EQ(LayoutFromOneDnn(*LayoutToOneDnn(empty))->layout, empty);
  EXPECT_TRUE(*LayoutToOneDnn(*Layout::Opaque(DType::kF32, {1, 3, 2, 2}, 128,
                                              "onednn", "aBcd8b")) ==
              Desc({1, 3, 2, 2}, Type::f32, Tag::aBcd8b));
}

TEST(MemoryDescTest, RefusesWhatTheOtherSideCannotSay) {
  EXPECT_THAT(LayoutFromOneDnn(Desc()).status(),
              StatusIs(absl::StatusCode::kInvalidArgument, HasSubstr("empty")));
  EXPECT_THAT(LayoutFromOneDnn(Desc({2}, Type::f32, Tag::any)).status(),
              StatusIs(absl::StatusCode::kInvalidArgument, HasSubstr("any")));
  EXPECT_THAT(
      LayoutFromOneDnn(Desc({DNNL_RUNTIME_DIM_VAL, 2}, Type::f32, Tag::ab))
          .status(),
      StatusIs(absl::StatusCode::kInvalidArgument, HasSubstr("run-time")));
  for (const Layout& layout :
       {*Layout::Strided(DType::kF32, {4}, {-1}),
        *Layout::Strided(DType::kF32, {4, 2}, {0, 1}),
        *Layout::FromTag(DType::kF32, {14, 20}, "aB7b"),
        *Layout::Opaque(DType::kF32, {4}, 16, "other", "a")}) {
    EXPECT_THAT(LayoutToOneDnn(layout).status(),
                StatusIs(absl::StatusCode::kUnimplemented,
                         HasSubstr(layout.ToString())));
  }
}

// Whether these weights have compensation depends on the processor.
TEST(MemoryDescTest, NeverDropsTheCompensationOfInt8Weights) {
  const dnnl::convolution_forward::primitive_desc convolution(
      dnnl::engine(dnnl::engine::kind::cpu, 0),
      dnnl::prop_kind::forward_inference, dnnl::algorithm::convolution_direct,
      Desc({1, 64, 8, 8}, Type::s8, Tag::any),
      Desc({64, 64, 3, 3}, Type::s8, Tag::any),
      Desc({1, 64, 6, 6}, Type::s8, Tag::any), {1, 1}, {0, 0}, {0, 0});
  const Desc weights = convolution.weights_desc();
  EXPECT_EQ(LayoutFromOneDnn(weights).ok(),
            weights.get_size() == size_t{64} * 64 * 3 * 3);
}

}  // namespace
}  // namespace strake
