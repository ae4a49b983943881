#include "strake/runtime/onnx/importer.h"

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <random>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "strake/platform/testing/status.h"
#include "strake/platform/testing/temp_dir.h"
#include "strake/runtime/executor.h"
#include "strake/runtime/graph.h"
#include "strake/runtime/testing/graph_runs.h"
#include "strake/runtime/testing/onnx_writer.h"
#include "strake/tensor/tensor.h"

namespace strake::onnx_writer {
namespace {

using ::absl::StatusCode;
using ::absl_testing::StatusIs;
using ::testing::AllOf;
using ::testing::HasSubstr;

std::string Parsed(const std::string& bytes) {
  const absl::StatusOr<Tensor> tensor = ParseOnnxTensor(bytes);
  return tensor.ok() ? Show({&*tensor, 1}) : tensor.status().ToString();
}

std::string IntegerList(const std::string& name,
                        const std::vector<int64_t>& list) {
  return Attribute(name, Integers(8, list));
}

TEST(ImporterTest, ReadsEachFormOfTensorData) {
  EXPECT_EQ(Parsed(TensorHeader(kFloat, {2}) + Floats(4, {1.5, -2})),
            "f32[2] 1.5 -2");
  EXPECT_EQ(Parsed(TensorHeader(2, {1, 2}) + Bytes(9, "\x01\xff")),
            "u8[1x2] 1 255");
  EXPECT_EQ(Parsed(TensorHeader(3, {2}) + Integers(5, {-3, 4})), "s8[2] -3 4");
  EXPECT_EQ(Parsed(TensorHeader(7, {}) + Integers(7, {-9})), "s64[] -9");
  EXPECT_EQ(Parsed(TensorHeader(12, {2}) + Bytes(11, "\x05\x81\x01")),
            "u32[2] 5 129");
  EXPECT_EQ(Parsed(TensorHeader(10, {1}) + Integers(5, {0xC000})), "f16[1] -2");
  EXPECT_EQ(Parsed(TensorHeader(22, {3}) + Integers(5, {0xF1, 0x07})),
            "s4[3] 1 -1 7");
  EXPECT_EQ(Parsed(TensorHeader(9, {0, 4})), "bool[0x4]");
}

TEST(ImporterTest, RefusesSizesThatLie) {
  EXPECT_THAT(
      Parsed(TensorHeader(kFloat, {1'000'000, 1'000'000}) + Floats(4, {1})),
      HasSubstr("holds 4 bytes, expected 4000000000000"));
  EXPECT_THAT(Parsed(TensorHeader(2, {1}) + Bytes(9, "ab")),
              HasSubstr("holds 2 bytes, expected 1"));
  EXPECT_THAT(Parsed(TensorHeader(2, {-1})), HasSubstr("INVALID_ARGUMENT"));
  EXPECT_THAT(Parsed(TensorHeader(2, {int64_t{1} << 40, int64_t{1} << 40})),
              HasSubstr("OUT_OF_RANGE"));
  EXPECT_THAT(Parsed(TensorHeader(kFloat, {1}) + Bytes(4, "abc")),
              HasSubstr("cut short"));
}

TEST(ImporterTest, FreeDimsComeFromTheInputs) {
  // As in old models, the initializer is listed as an input too.
  const auto graph = ParseOnnxModel(
      Model(Input("w", kFloat, {"1"}) + Input("a", kFloat, {"N", "-1"}) +
            Input("b", kFloat, {"N", "1"}) +
            Initializer("w", TensorHeader(kFloat, {1}) + Floats(4, {10})) +
            Node("Sum", {"a", "b", "w"}, {"y"}) + Output("y")));
  const Tensor column = MakeTensor("f32[2x1]", {1, 2});
  EXPECT_EQ(Outcome(graph, {column, column}), "f32[2x1] 12 14");
  EXPECT_THAT(Outcome(graph, {column, MakeTensor("f32[1x1]", {1})}),
              HasSubstr("where \"N\" is 2"));
  EXPECT_THAT(Outcome(graph, {column}),
              HasSubstr(R"(expected 2: "a" f32[N x ?], "b" f32[N x 1])"));
}

TEST(ImporterTest, SoftmaxChangedAtOpset13) {
  const std::string graph = Input("x", kFloat, {"1", "2", "2"}) +
                            Node("Softmax", {"x"}, {"y"}) + Output("y");
  const Tensor x = MakeTensor("f32[1x2x2]", {3, 3, 3, 3});
  EXPECT_EQ(Outcome(ParseOnnxModel(Model(graph, 12)), {x}),
            "f32[1x2x2] 0.25 0.25 0.25 0.25");
  EXPECT_EQ(Outcome(ParseOnnxModel(Model(graph, 13)), {x}),
            "f32[1x2x2] 0.5 0.5 0.5 0.5");
}

std::string ModelOfOpset7() {
  return Model(Input("x", kFloat, {"3"}) +
                   Node("Constant", {}, {"one"},
                        Attribute("value", Bytes(5, TensorHeader(kFloat, {1}) +
                                                        Floats(4, {1})))) +
                   Node("Slice", {"x"}, {"a"},
                        IntegerList("starts", {1}) + IntegerList("ends", {9})) +
                   Node("Unsqueeze", {"a"}, {"b"}, IntegerList("axes", {1})) +
                   Node("BatchNormalization", {"b", "one", "one", "one", "one"},
                        {"c", ""},
                        Attribute("spatial", 1) +
                            Attribute("epsilon", Integers(20, {1}))) +
                   Node("ReduceSum", {"c"}, {"y"}, IntegerList("axes", {0})) +
                   Output("y"),
               7);
}

TEST(ImporterTest, TakesTheAttributesOfOldOpsets) {
  EXPECT_EQ(Outcome(ParseOnnxModel(ModelOfOpset7()),
                    {MakeTensor("f32[3]", {1, 2, 3})}),
            "f32[1x1] 5");
}

TEST(ImporterTest, NormalisesEachElementIfNotSpatial) {
  const auto graph = ParseOnnxModel(Model(
      Input("x", kFloat, {"N", "2", "2"}) + Input("scale", kFloat, {"2", "W"}) +
          Initializer("zero",
                      TensorHeader(kFloat, {2, 2}) + Floats(4, {0, 0, 0, 0})) +
          Initializer("one",
                      TensorHeader(kFloat, {2, 2}) + Floats(4, {1, 1, 1, 1})) +
          Node("BatchNormalization", {"x", "scale", "zero", "zero", "one"},
               {"y"},
               Attribute("spatial", 0) +
                   Attribute("epsilon", Integers(20, {1}))) +
          Output("y"),
      8));
  const Tensor x = MakeTensor("f32[2x2x2]", {1, 2, 3, 4, 1, 1, 1, 1});
  EXPECT_EQ(Outcome(graph, {x, MakeTensor("f32[2x2]", {1, 2, 3, 4})}),
            "f32[2x2x2] 1 4 9 16 1 2 3 4");
  EXPECT_THAT(
      Outcome(graph, {x, MakeTensor("f32[2x1]", {1, 2})}),
      HasSubstr("input 1 is f32[2x1], expected f32[2x2] since spatial"));
}

TEST(ImporterTest, ReadsOpset28) {
  const std::string graph =
      Input("x", kFloat, {"2"}) + Node("Relu", {"x"}, {"y"}) + Output("y");
  EXPECT_EQ(Outcome(ParseOnnxModel(Model(graph, 28)),
                    {MakeTensor("f32[2]", {-1, 2})}),
            "f32[2] 0 2");
}

TEST(ImporterTest, ReadsEachFormOfConstant) {
  const std::string graph =
      Node("Constant", {}, {"a"}, Attribute("value_int", 4)) +
      Node("Constant", {}, {"b"}, IntegerList("value_ints", {1, 2})) +
      Node("Constant", {}, {"c"}, Attribute("value_floats", Floats(7, {0.5}))) +
      Node("ConstantOfShape", {"b"}, {"d"},
           Attribute("value",
                     Bytes(5, TensorHeader(6, {1}) + Integers(5, {7})))) +
      Output("a") + Output("c") + Output("d");
  EXPECT_EQ(Outcome(ParseOnnxModel(Model(graph, 27))),
            "s64[] 4; f32[1] 0.5; s32[1x2] 7 7");
}

TEST(ImporterTest, OneMessageListsAllThatIsMissing) {
  const std::string branch = Bytes(6, Node("Cosh", {"x"}, {"t"}) + Output("t"));
  const auto graph = ParseOnnxModel(Model(
      Input("x", kString, {}) +
          Initializer("w", TensorHeader(kFloat, {9}) + Integers(14, {1})) +
          Node("Det", {"x"}, {"a"}) + Node("Det", {"x"}, {"b"}) +
          Node("Relu", {"x"}, {"c"}, Bytes(7, "com.example")) +
          Node("Reorder", {"x"}, {"d"}) +
          Node("Add", {"x", "x"}, {"e"},
               Attribute("axis", 1) + Attribute("broadcast", 1)) +
          Node("MaxPool", {"x"}, {"f", "g"}, IntegerList("kernel_shape", {1})) +
          Node("Resize", {"x"}, {"h"}, Attribute("mode", Bytes(4, "cubic"))) +
          Node("If", {"x"}, {"i"},
               Attribute("then_branch", branch) +
                   Attribute("else_branch", branch)),
      29));
  EXPECT_EQ(graph.status(), absl::UnimplementedError(
                                R"(it needs what Strake does not support:
  Add: unknown attribute axis, expected none (node "e")
  Add: unknown attribute broadcast, expected none (node "e")
  MaxPool: the indices output is not supported (node "f")
  Resize: mode cubic is not supported (node "h")
  external data (tensor "w")
  operator Cosh (node "t")
  operator Det (node "a")
  operator Reorder (node "d")
  operator com.example.Relu (node "c")
  opset 29, expected 7 to 28
  type string (input "x"))"));
}

TEST(ImporterTest, LimitsNesting) {
  const auto nested = [](int depth) {
    std::string graph = Output("x");
    for (int i = 0; i < depth; ++i) {
      graph = Node("If", {"x"}, {"y"},
                   Attribute("then_branch", Bytes(6, graph)) +
                       Attribute("else_branch", Bytes(6, Output("x")))) +
              Output("y");
    }
    return ParseOnnxModel(Model(Input("x", 9, {}) + graph));
  };
  EXPECT_EQ(Outcome(nested(64), {MakeTensor("bool[]", {1})}), "bool[] 1");
  for (const int depth : {65, 3000}) {
    EXPECT_THAT(nested(depth), StatusIs(StatusCode::kResourceExhausted,
                                        HasSubstr("limit of 64")));
  }
}

TEST(ImporterTest, FileErrorsNameTheFile) {
  const TempDir folder;
  EXPECT_THAT(ReadOnnxModel(folder.Write("empty.onnx", "")),
              StatusIs(StatusCode::kInvalidArgument,
                       HasSubstr("empty.onnx: not an ONNX model")));
  const std::filesystem::path huge = folder.Write("huge.onnx", "");
  std::filesystem::resize_file(huge, kMaxOnnxBytes + 1);  // Sparse.
  EXPECT_THAT(ReadOnnxModel(huge),
              StatusIs(StatusCode::kResourceExhausted,
                       AllOf(HasSubstr("huge.onnx"), HasSubstr("2 GiB"))));
}

TEST(ImporterTest, DamagedModelsFailOrRun) {
  const std::string whole = ModelOfOpset7();
  for (size_t size = 0; size < whole.size(); ++size) {
    EXPECT_FALSE(ParseOnnxModel(whole.substr(0, size)).ok()) << size;
  }
  const PlanOptions options = OnBackends({"cpu"});
  const Tensor x = MakeTensor("f32[3]", {1, 2, 3});
  std::mt19937 random(9);  // NOLINT(bugprone-random-generator-seed)
  int ran = 0;
  for (int i = 0; i < 5000; ++i) {
    std::string damaged = whole;
    damaged[random() % whole.size()] = static_cast<char>(random());
    if (absl::StartsWith(Outcome(ParseOnnxModel(damaged), {x}, options),
                         "f32[")) {
      ++ran;
    }
  }
  EXPECT_GT(ran, 0);
  EXPECT_LT(ran, 2500);
}

}  // namespace
}  // namespace strake::onnx_writer
