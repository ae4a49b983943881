#include <string>

#include "strake/platform/testing/status.h"
#include "strake/platform/testing/subprocess.h"
#include "strake/platform/testing/temp_dir.h"
#include "strake/runtime/testing/graph_runs.h"
#include "strake/runtime/testing/onnx_writer.h"
#include "strake/tensor/npy.h"

namespace strake::onnx_writer {
namespace {

TEST(RunModelTest, ClassifiesEachInputWithOnePlan) {
  TempDir folder;
  folder.Write("m.onnx", Model(Input("x", kFloat, {"3"}) +
                               Node("Mul", {"x", "x"}, {"y"}) + Output("y")));
  const std::string a = folder.path() / "a.npy";
  const std::string b = folder.path() / "b.npy";
  STRAKE_ASSERT_OK(WriteNpy(a, MakeTensor("f32[3]", {1, -3, 2})));
  STRAKE_ASSERT_OK(WriteNpy(b, MakeTensor("f32[3]", {1, 0, 2})));
  const ProcessResult result =
      RunProcess({"examples/run_model", "lib/strake/libstrake_cpu.so",
                  folder.path() / "m.onnx", a, b});
  EXPECT_EQ(result.exit_code, 0) << result.err;
  EXPECT_EQ(result.out, "class 1\nclass 2\n");
}

}  // namespace
}  // namespace strake::onnx_writer
