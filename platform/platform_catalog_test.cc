#include "strake/platform/platform_catalog.h"

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/platform/dtype.h"
#include "strake/platform/platform_info.h"
#include "strake/platform/testing/status.h"
#include "strake/platform/testing/temp_dir.h"

namespace strake {
namespace {

using ::absl::StatusCode;
using ::absl_testing::IsOkAndHolds;
using ::absl_testing::StatusIs;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Property;

auto Named(const std::string& name) {
  return Property(&PlatformInfo::name, name);
}

//
// How many blocks of s8 weights fit one core's L1 buffer.
absl::StatusOr<int64_t> BlocksInL1(const std::filesystem::path& folder) {
  absl::StatusOr<PlatformCatalog> catalog = PlatformCatalog::Load(folder);
  if (!catalog.ok()) return catalog.status();
  absl::StatusOr<PlatformInfo> chip = catalog->Find("Kestrel2");
  if (!chip.ok()) return chip.status();

  if (!chip->IntrinsicTakes(CoreType::kAiCore, "mmad", "s32s8s8")) return 0;
  std::optional<int64_t> l1_bytes = chip->spec().ai_core.l1_bytes;
  std::optional<MatrixBlock> block = chip->MatrixBlockFor(DType::kS8);
  if (!l1_bytes || !block) return absl::NotFoundError("sizes are not stated");
  return *l1_bytes / (block->k * block->n);
}

TEST(PlatformExampleTest, SizesATileFromTheTemplate) {
  EXPECT_THAT(BlocksInL1("examples/platform"), IsOkAndHolds(1536));
}

class PlatformCatalogTest : public ::testing::Test {
 protected:
  PlatformCatalogTest() {
    Write("1.ini", "Ascend910A", "Ascend910");
    Write("2.ini", "Wren", "Bird");
    Write("3.INI", "Wren1", "Wren");
    Write("4.ini", "Finch", "bird");
  }

  void Write(std::string_view file, std::string_view name,
             std::string_view family = "") {
    dir_.Write(absl::StrCat("chips/", file),
               absl::StrCat("[version]\nSoC_version=", name,
                            "\nShort_SoC_version=", family,
                            "\n[SoCInfo]\nai_core_cnt=4"));
  }

  PlatformCatalog Load(const PlatformCatalog::Aliases& aliases = {}) {
    return PlatformCatalog::Load(dir_.path() / "chips", aliases).value();
  }

  TempDir dir_;
};

TEST_F(PlatformCatalogTest, ListsIniFilesByTheirSocName) {
  for (const char* other :
       {"LICENSE", "1.ini.bak", "._1.ini", "sub.ini/5.ini"}) {
    dir_.Write(absl::StrCat("chips/", other), "no description");
  }
  const PlatformCatalog catalog = Load();
  EXPECT_THAT(catalog.errors(), IsEmpty());
  EXPECT_THAT(catalog.platforms(),
              ElementsAre(Named("Ascend910A"), Named("Finch"), Named("Wren"),
                          Named("Wren1")));
  EXPECT_THAT(catalog.Find("WREN"), IsOkAndHolds(Named("Wren")));
  EXPECT_THAT(catalog.Find("2"), StatusIs(StatusCode::kNotFound));
}

TEST_F(PlatformCatalogTest, RefusesAPathThatTheSystemWouldMisread) {
  EXPECT_THAT(PlatformCatalog::Load(""),
              StatusIs(StatusCode::kInvalidArgument, HasSubstr("empty")));
  EXPECT_THAT(PlatformCatalog::Load(dir_.path().native() + '\0' + "/chips"),
              StatusIs(StatusCode::kInvalidArgument, HasSubstr("NUL")));
}

TEST_F(PlatformCatalogTest, FollowsAliases) {
  EXPECT_THAT(Load().Find("ascend910"), IsOkAndHolds(Named("Ascend910A")));
  const PlatformCatalog catalog = Load({{"Old", "Ascend910"},
                                        {"ASCEND910", "finch"},
                                        {"Wren", "Finch"},
                                        {"Lost", "Dodo"},
                                        {"a", "b"},
                                        {"b", "a"}});
  EXPECT_THAT(catalog.Find("old"), IsOkAndHolds(Named("Finch")));
  EXPECT_THAT(catalog.Find("Wren"), IsOkAndHolds(Named("Wren")));
  EXPECT_THAT(catalog.Find("Lost"),
              StatusIs(StatusCode::kNotFound, HasSubstr("alias of 'Dodo'")));
  EXPECT_THAT(catalog.Find("a"),
              StatusIs(StatusCode::kInvalidArgument, HasSubstr("circle")));
}

TEST_F(PlatformCatalogTest, AMissSaysWhatThereIs) {
  const PlatformCatalog catalog = Load();
  const auto miss = [&](std::string_view name) {
    const absl::Status status = catalog.Find(name).status();
    EXPECT_EQ(status.code(), StatusCode::kNotFound);
    return std::string(status.message());
  };
  EXPECT_THAT(miss("Wern1"), EndsWith("near names: Wren1, Wren"));
  EXPECT_THAT(miss("910a"), EndsWith("near names: Ascend910A"));
  EXPECT_THAT(miss("BIRD"), EndsWith("the family of Finch, Wren"));
  EXPECT_THAT(miss("Albatross"),
              EndsWith("has Ascend910A, Finch, Wren, Wren1"));
  EXPECT_THAT(miss(""), HasSubstr("there is no default"));
}

TEST_F(PlatformCatalogTest, ABrokenFileIsReportedAndHidesNoOther) {
  dir_.Write("chips/Crow.ini", "[version]\nSoC_version=Crow\noops");
  std::filesystem::create_symlink("nowhere", dir_.path() / "chips/link.ini");
  const PlatformCatalog catalog = Load();
  const auto broken =
      StatusIs(StatusCode::kInvalidArgument, HasSubstr("Crow.ini:3"));
  EXPECT_THAT(catalog.errors(),
              ElementsAre(broken, StatusIs(StatusCode::kNotFound,
                                           HasSubstr("link.ini"))));
  EXPECT_EQ(catalog.platforms().size(), 4);
  EXPECT_THAT(catalog.Find("crow"), broken);
  EXPECT_THAT(catalog.Find("Raven"),
              StatusIs(StatusCode::kNotFound, HasSubstr("did not load")));
}

TEST_F(PlatformCatalogTest, TwoFilesWithOneNameAreBothNamed) {
  Write("copy.ini", "FINCH");
  const PlatformCatalog catalog = Load();
  const auto clash = StatusIs(StatusCode::kAlreadyExists,
                              AllOf(HasSubstr("4.ini"), HasSubstr("copy.ini")));
  EXPECT_THAT(catalog.errors(), ElementsAre(clash));
  EXPECT_THAT(catalog.Find("Finch"), clash);
  EXPECT_EQ(catalog.platforms().size(), 3);
}

TEST_F(PlatformCatalogTest, SelectsWithCheckedOptions) {
  const PlatformCatalog catalog = Load();
  STRAKE_ASSERT_OK_AND_ASSIGN(const PlatformSelection chosen,
                              catalog.Select({.soc = "Ascend910"}));
  EXPECT_EQ(chosen.platform.name(), "Ascend910A");
  EXPECT_EQ(chosen.options.soc, "Ascend910A");
  EXPECT_EQ(chosen.options.core_count, 4);
  EXPECT_EQ(catalog.Select("wren", {.core_count = 3})->options.core_count, 3);
  EXPECT_THAT(catalog.Select("Wren", {.core_count = 5}),
              StatusIs(StatusCode::kInvalidArgument, HasSubstr("1 to 4")));
  EXPECT_THAT(catalog.Select("Wren", {.soc = "Finch"}),
              StatusIs(StatusCode::kInvalidArgument, HasSubstr("Finch")));
  EXPECT_THAT(catalog.Select({}), StatusIs(StatusCode::kNotFound));
}

TEST_F(PlatformCatalogTest, LoadsBesideABinaryOrItsTarget) {
  const std::filesystem::path library = dir_.Write("libchip.so", "");
  const std::filesystem::path link = dir_.path() / "elsewhere/libchip.so";
  std::filesystem::create_directory(link.parent_path());
  std::filesystem::create_symlink(library, link);
  const auto count = [](const std::filesystem::path& binary) {
    return PlatformCatalog::LoadBeside(binary, "chips")
        .value()
        .platforms()
        .size();
  };
  EXPECT_EQ(count(library), 4);
  EXPECT_EQ(count(link), 4);
  dir_.Write("elsewhere/chips/a.ini", "[version]\nSoC_version=A");
  EXPECT_EQ(count(link), 1);

  // The link's own folder always exists, and yet has no description.
  Write("../beside.ini", "Crow");
  EXPECT_THAT(PlatformCatalog::LoadBeside(link, ".").value().platforms(),
              ElementsAre(Named("Crow")));

  EXPECT_THAT(PlatformCatalog::LoadBeside(library, "none"),
              StatusIs(StatusCode::kNotFound, HasSubstr("none")));
  EXPECT_THAT(PlatformCatalog::LoadBeside(dir_.path() / "no.so", "chips"),
              StatusIs(StatusCode::kNotFound, HasSubstr("no.so")));
}

}  // namespace
}  // namespace strake
