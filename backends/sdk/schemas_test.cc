// A plugin's schemas, from the SDK through the ABI to the host and the suite.

#include <cstring>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/backends/conformance.h"
#include "strake/backends/loader.h"
#include "strake/backends/ops/op_set.h"
#include "strake/backends/sdk/plugin.h"
#include "strake/platform/testing/status.h"
#include "strake/tensor/layout.h"

namespace strake {
namespace {

using ::absl::StatusCode;
using ::absl_testing::StatusIs;
using ::testing::HasSubstr;

class Copier final : public sdk::Kernel {
 public:
  explicit Copier(int copies) : copies_(copies) {}

  absl::StatusOr<std::unique_ptr<sdk::Event>> Start(
      const sdk::Launch& launch) override {
    const sdk::Argument& input = launch.arguments[0];
    for (int i = 1; i <= copies_; ++i) {
      std::memcpy(launch.arguments[i].host_bytes(), input.host_bytes(),
                  input.bytes.size);
    }
    return nullptr;
  }

 private:
  int copies_;
};

// Its one operator gives its input twice.
class Twice final : public sdk::Device {
 public:
  explicit Twice(std::string_view fault) : Device({}), fault_(fault) {}

  std::vector<OpSchema> Schemas() override {
    OpSchema schema = {.name = fault_ == "name" ? "Relu" : "acme.Twice",
                       .max_outputs = 2};
    if (fault_ == "rule") return {schema};
    schema.infer = [this](const Op&, auto inputs) {
      OpSchema::Types outputs(2, inputs[0]);
      if (fault_ == "rank") outputs[1].dims.assign(99, 1);
      return outputs;
    };
    return std::vector(fault_ == "repeat" ? 2 : 1, schema);
  }

  absl::Status ChooseLayouts(BoundOp& operation) override {
    return operation.MakeRowMajor();
  }

  absl::StatusOr<std::unique_ptr<sdk::Kernel>> LoadKernel(
      const KernelSpec&, std::string_view) override {
    return std::make_unique<Copier>(fault_ == "lazy" ? 1 : 2);
  }

 private:
  std::string fault_;
};

absl::StatusOr<sdk::Devices> Create(const sdk::Settings& settings) {
  sdk::Devices devices;
  devices.push_back(std::make_unique<Twice>(*settings.Option("fault")));
  return devices;
}

}  // namespace
}  // namespace strake

STRAKE_DEFINE_PLUGIN(TwiceEntry, "twice", "1", strake::Create)

namespace strake {
namespace {

absl::StatusOr<std::shared_ptr<Backend>> Load(const std::string& fault) {
  return BackendLoader().LoadLinked(TwiceEntry,
                                    {.settings = {{"fault", fault}}});
}

std::string Conformance(const std::string& fault) {
  return ConformanceSuite([&] { return Load(fault); })
      .Run("operators/vendors")
      .ToString();
}

TEST(SchemasTest, ABadOneFailsTheLoad) {
  EXPECT_THAT(Load("name"),
              StatusIs(StatusCode::kFailedPrecondition,
                       HasSubstr("schema 0 of twice: Relu: expected")));
  EXPECT_THAT(Load("rule"), StatusIs(StatusCode::kFailedPrecondition,
                                     HasSubstr("lacks infer")));
  EXPECT_THAT(Load("repeat"), StatusIs(StatusCode::kFailedPrecondition,
                                       HasSubstr("in the set already")));
}

TEST(SchemasTest, TheHostChecksOperandsBeforeThePluginSeesThem) {
  const Layout row = *Layout::Parse("f32[3]");
  EXPECT_THAT((*Load(""))->devices()[0]->ChooseLayouts(
                  {Op("acme.Twice"), {row}, {row}}),
              StatusIs(StatusCode::kInvalidArgument,
                       HasSubstr("output count is 1, expected 2")));
}

TEST(SchemasTest, TheSuiteFindsFaults) {
  EXPECT_THAT(Conformance(""), HasSubstr("pass  operators/vendors: 1 of 1"));
  EXPECT_THAT(Conformance("lazy"), HasSubstr("of output 1 is not written"));
  EXPECT_THAT(Conformance("rank"), HasSubstr("rank 99"));
}

}  // namespace
}  // namespace strake
