// Vendors' real files. tools/checks/platform_files.py compares every generic
// value in them with another parser's.

#include <optional>
#include <string>

#include "strake/platform/dtype.h"
#include "strake/platform/internal/file.h"
#include "strake/platform/platform_catalog.h"
#include "strake/platform/platform_info.h"
#include "strake/platform/testing/public_data.h"
#include "strake/platform/testing/retype.h"
#include "strake/platform/testing/status.h"

namespace strake {
namespace {

using ::testing::HasSubstr;
using ::testing::IsEmpty;

class PlatformFilesTest : public ::testing::Test {
 protected:
  PlatformInfo Find(const char* name) const {
    return catalog_.Find(name).value();
  }

  const PlatformCatalog catalog_ =
      PlatformCatalog::Load(PublicDataDir() / "platform").value();
};

TEST_F(PlatformFilesTest, AllParseAndNoNameIsTakenForASlip) {
  EXPECT_THAT(catalog_.errors(), IsEmpty());
  EXPECT_EQ(catalog_.platforms().size(), 24);
  for (const PlatformInfo& platform : catalog_.platforms()) {
    for (const PlatformProblem& problem :
         PlatformInfo::CheckFile(platform.file())) {
      EXPECT_THAT(problem.ToString(), HasSubstr("dropped an empty item"));
    }
    EXPECT_TRUE(platform.IntrinsicTakes(CoreType::kAiCore, "mmad", "f16f16f16"))
        << platform.name();
  }
}

TEST_F(PlatformFilesTest, RetypedOrWrittenBackEachIsTheSame) {
  for (const PlatformInfo& clean : catalog_.platforms()) {
    SCOPED_TRACE(clean.name());
    STRAKE_ASSERT_OK_AND_ASSIGN(const std::string original,
                                ReadFile(clean.file(), 1 << 20));
    for (const std::string& text : {Retype(original), clean.ToText()}) {
      STRAKE_ASSERT_OK_AND_ASSIGN(const PlatformInfo again,
                                  PlatformInfo::Parse(text));
      EXPECT_EQ(again.fingerprint(), clean.fingerprint());
      EXPECT_THAT(again.Diff(clean), IsEmpty());
      EXPECT_EQ(again.spec().ai_core.ub.bytes, clean.spec().ai_core.ub.bytes);
      EXPECT_EQ(again.MatrixBlockFor(DType::kS4), (MatrixBlock{16, 64, 16}));
    }
  }
}

TEST_F(PlatformFilesTest, TypedValuesAreThoseOfTheFiles) {
  const PlatformSpec edge = Find("Ascend310P3").spec();
  EXPECT_EQ(edge.soc.ai_core_count, 8);
  EXPECT_EQ(edge.soc.vector_core_count, 7);
  EXPECT_EQ(edge.soc.memory_bytes, std::nullopt);
  EXPECT_EQ(edge.ai_core.cube_mhz, 1060);
  EXPECT_EQ(edge.vector_core.rates.l2_bytes_per_cycle, 57);

  const PlatformSpec server = Find("Ascend910B1").spec();
  EXPECT_EQ(server.soc.cube_core_count, 24);
  EXPECT_EQ(server.soc.vector_core_count, 48);
  EXPECT_EQ(server.vector_core.mhz, std::nullopt);
  EXPECT_EQ(Find("Ascend310B1").spec().vector_core.vector_register_bytes, 256);
}

TEST_F(PlatformFilesTest, FamiliesAreNotDerivedFromNames) {
  EXPECT_EQ(Find("Ascend910B").spec().version.family, "Ascend910");
  EXPECT_EQ(Find("Ascend910B1").spec().version.family, "Ascend910B");
  EXPECT_EQ(Find("Ascend910").name(), "Ascend910A");
  EXPECT_THAT(catalog_.Find("Ascend310B").status().message(),
              HasSubstr("family of Ascend310B1, Ascend310B2, Ascend310B3"));
}

}  // namespace
}  // namespace strake
