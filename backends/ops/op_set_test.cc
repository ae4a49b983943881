#include "strake/backends/ops/op_set.h"

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/status_matchers.h"
#include "absl/types/span.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "strake/backends/op.h"
#include "strake/backends/reference.h"
#include "strake/platform/dtype.h"
#include "strake/platform/testing/status.h"
#include "strake/tensor/layout.h"

namespace strake {
namespace {

using ::absl_testing::StatusIs;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using enum absl::StatusCode;

OpSchema Scaled(std::string name) {
  OpSchema schema = OpSchema::Elementwise(
      std::move(name), 2, DTypeRule::Numbers(), Rounding::kOnce,
      [](const ElementInputs<double>& x) {
        return x[0] + x[1] * x.op.GetOr("gain", 1.0);
      });
  schema.attributes = {{"gain", AttributeRule::kReal}};
  return schema;
}

template <typename T>
ReferenceInput In(const char* layout, const std::vector<T>& values) {
  return {*Layout::Parse(layout), std::as_bytes(std::span(values))};
}

template <typename T>
ReferenceOutput Out(const char* layout, std::vector<T>& values) {
  return {*Layout::Parse(layout), std::as_writable_bytes(std::span(values))};
}

TEST(OpSetTest, AnElementwiseOperatorIsOneRow) {
  OpSet ops;
  STRAKE_ASSERT_OK(ops.Add(Scaled("acme.Axpy")));
  const Op axpy("acme.Axpy", {{"gain", 10.0}});
  const std::vector<float> x = {1, 2};
  std::vector<float> y(4);
  STRAKE_ASSERT_OK(RunReference(ops, axpy, {In("f32[2]", x), In("f32[2x1]", x)},
                                {Out("f32[2x2]", y)}));
  EXPECT_THAT(y, ElementsAre(11, 12, 21, 22));

  EXPECT_THAT(RunReference(ops, axpy, {In("s32[2]", x), In("s32[2]", x)},
                           {Out("s32[2]", y)}),
              StatusIs(kUnimplemented, HasSubstr("no reference for integers")));
  EXPECT_THAT(
      (*ops.Find("acme.Axpy"))->CheckAttributes(Op("acme.Axpy", {{"gain", 1}})),
      StatusIs(kInvalidArgument, HasSubstr("expected a real")));
  EXPECT_THAT(OpSet().Find("acme.Axpy"), StatusIs(kUnimplemented));
}

TEST(OpSetTest, AnOperatorMayHaveSeveralOutputs) {
  OpSet ops;
  STRAKE_ASSERT_OK(ops.Add(
      {.name = "acme.Largest",
       .max_outputs = 2,
       .infer =
           [](const Op&, absl::Span<const TensorType> inputs) {
             return OpSchema::Types{{inputs[0].dtype, {}}, {DType::kS64, {}}};
           },
       .reals =
           [](const ReferenceProblem<double>& problem) {
             const auto best = std::ranges::max_element(problem.inputs[0]);
             problem.outputs[0][0] = *best;
             problem.outputs[1][0] =
                 static_cast<double>(best - problem.inputs[0].begin());
           }}));
  const std::vector<float> x = {1, 7, 3};
  std::vector<float> value(1);
  std::vector<int64_t> index(1);
  STRAKE_ASSERT_OK(RunReference(ops, Op("acme.Largest"), {In("f32[3]", x)},
                                {Out("f32[]", value), Out("s64[]", index)}));
  EXPECT_THAT(value, ElementsAre(7));
  EXPECT_THAT(index, ElementsAre(1));

  const OpSchema& schema = **ops.Find("acme.Largest");
  STRAKE_EXPECT_OK(schema.CheckNode(Op("acme.Largest"), {{true}, 2}));
  EXPECT_THAT(schema.CheckNode(Op("acme.Largest"), {{true}, 3}),
              StatusIs(kInvalidArgument, HasSubstr("output count is 3")));
}

TEST(OpSetTest, RefusesSchemasThatItCannotKeep) {
  OpSet ops;
  STRAKE_ASSERT_OK(ops.Add(Scaled("acme.Axpy")));
  EXPECT_THAT(ops.Add(Scaled("acme.Axpy")), StatusIs(kAlreadyExists));
  EXPECT_THAT(ops.Add(Scaled("Axpy")),
              StatusIs(kInvalidArgument, HasSubstr("dot")));
  EXPECT_THAT(ops.Add(Scaled("a.\x1b")),
              StatusIs(kInvalidArgument, HasSubstr("\\x1b")));
  EXPECT_THAT(ops.Add({.name = "acme.Empty"}),
              StatusIs(kInvalidArgument, HasSubstr("infer or lower")));
}

TEST(OpSetTest, OnlyAGraphSeesViewsAndTheirAttributes) {
  const OpSet& ops = OpSet::Standard();
  STRAKE_EXPECT_OK(ops.Find("Reshape").status());
  EXPECT_THAT(CheckOpAttributes(Op("Reshape")), StatusIs(kUnimplemented));
  const Op old("BatchNormalization", {{"spatial", 0}});
  STRAKE_EXPECT_OK((*ops.Find(old.name()))->CheckNode(old));
  EXPECT_THAT(CheckOpAttributes(old), StatusIs(kInvalidArgument));
}

}  // namespace
}  // namespace strake
