#include "strake/platform/platform_info.h"

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "strake/platform/compile_options.h"
#include "strake/platform/dtype.h"
#include "strake/platform/testing/heap_failure.h"
#include "strake/platform/testing/retype.h"
#include "strake/platform/testing/status.h"

namespace strake {
namespace {

using ::absl_testing::IsOkAndHolds;
using ::absl_testing::StatusIs;
using ::testing::ElementsAre;
using ::testing::FieldsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr std::string_view kTemplate = "examples/platform/Kestrel2.ini";

PlatformInfo Kestrel() { return PlatformInfo::Load(kTemplate).value(); }

PlatformInfo Demo(std::string_view body) {
  return PlatformInfo::Parse(
             absl::StrCat("[version]\nSoC_version=Demo\n", body), "a.ini")
      .value();
}

auto Invalid(const std::string& part) {
  return StatusIs(absl::StatusCode::kInvalidArgument, HasSubstr(part));
}

TEST(PlatformInfoTest, AFailingHeapLosesNothing) {
  FailEachAllocation([](HeapTrial& trial) {
    trial.Run([] {
      Demo(
          "[A]\na=1\nb=2\nc=3\n[AICoreintrinsicDtypeMap]\n0=vadd|s8,f16,f32\n");
    });
  });
}

TEST(PlatformInfoTest, TheTemplateFillsTheTypedView) {
  EXPECT_THAT(PlatformInfo::CheckFile(kTemplate), IsEmpty());
  const PlatformSpec spec = Kestrel().spec();
  EXPECT_THAT(spec.version, FieldsAre("Kestrel2", "Kestrel", "K2-core",
                                      "k2-matrix", "k2-vector", false));
  EXPECT_THAT(spec.soc, FieldsAre(4, 2, std::nullopt, 0, MemoryType::kHbm,
                                  int64_t{8} << 30, L2Type::kCache, 6 << 20, 48,
                                  ElementsAre("AICore", "VectorCore")));
  const PlatformSpec::AiCore& core = spec.ai_core;
  EXPECT_EQ(core.cube_mhz, 1200);
  EXPECT_EQ(core.vector_elements, 64);
  EXPECT_EQ(core.l0_c_bytes, 98304);
  EXPECT_EQ(core.l1_bytes, 786432);
  EXPECT_EQ(core.cube_vector_split, false);
  EXPECT_THAT(core.ub, FieldsAre(163840, 32, 4096, 40, 10, 8));
  EXPECT_THAT(core.rates, FieldsAre(24, 24, 12.5, 96, 96, 48, 48, 12.5));
  EXPECT_THAT(core.local_rates, FieldsAre(384, 192, 96, 192, 96));
  EXPECT_THAT(spec.vector_core,
              FieldsAre(900, 32, 0, FieldsAre(81920, 32, 4096, 20, 5, 8), 64, 8,
                        4, 32, FieldsAre(12, 12, 6, 48, 48, 24, 24, 6)));
  EXPECT_THAT(spec.cpu_cache, FieldsAre(true, false));
}

TEST(PlatformInfoTest, AnotherMakersChipNeedsNoneOfAscendsKeys) {
  constexpr std::string_view kFile = "examples/platform/Heron1.ini";
  for (const PlatformProblem& problem : PlatformInfo::CheckFile(kFile)) {
    ADD_FAILURE() << problem.ToString();
  }
  STRAKE_ASSERT_OK_AND_ASSIGN(const PlatformInfo chip,
                              PlatformInfo::Load(kFile));
  EXPECT_EQ(chip.spec().soc.memory_bytes, 512 << 20);
  EXPECT_THAT(chip.GetInteger("Memory", "memory_size"), IsOkAndHolds(1 << 30));
  EXPECT_THAT(chip.GetBool("Memory", "coherent"), IsOkAndHolds(false));
  EXPECT_THAT(chip.GetBool("DMA", "scatter_gather"), IsOkAndHolds(true));
  EXPECT_TRUE(chip.IntrinsicTakes(CoreType::kAiCore, "mmad", DType::kBF16));
  EXPECT_EQ(chip.Resolve({})->core_count, 6);
  EXPECT_THAT(chip.Resolve({.core_count = 7}), Invalid("expected 1 to 6"));
}

TEST(PlatformInfoTest, IntegersMayBeHexadecimal) {
  const PlatformInfo info = Demo(
      "[X]\na=0X7fffFFFFffffFFFF\nb=-0x10\nc=010\n"
      "d=0x8000000000000000\ne=0x\nf=ff\ng=0x-1\nh=2x2");
  EXPECT_THAT(info.GetInteger("X", "a"), IsOkAndHolds(INT64_MAX));
  EXPECT_THAT(info.GetInteger("X", "b"), IsOkAndHolds(-16));
  EXPECT_THAT(info.GetReal("X", "b"), IsOkAndHolds(-16));
  EXPECT_THAT(info.GetInteger("X", "c"), IsOkAndHolds(10));
  for (const char* key : {"d", "e", "f", "g", "h"}) {
    EXPECT_THAT(info.GetInteger("X", key), Invalid("expected a whole number"));
  }
}

TEST(PlatformInfoTest, PluginsGetATypedNumberInDecimal) {
  const PlatformInfo info = Demo(
      "AIC_version=0x10\n[SoCInfo]\nl2_size=0x10\nown=0x10\n"
      "[DtypeMKN]\nDefault=0x10,2,3");
  EXPECT_EQ(info.GetText("SoCInfo", "l2_size"), "16");
  EXPECT_EQ(info.GetText("DtypeMKN", "Default"), "16,2,3");
  EXPECT_EQ(info.GetText("SoCInfo", "own"), "0x10");
  EXPECT_EQ(info.GetText("version", "AIC_version"), "0x10");
  EXPECT_EQ(PlatformInfo::Parse(info.ToText()).value(), info);
}

TEST(PlatformInfoTest, AnIntrinsicHasOneAnswerUnderBothSpellings) {
  const PlatformInfo info = Demo(
      "[AICoreintrinsicDtypeMap]\n0=a|x\n1=Intrinsic_b|y\n2=c|x\n"
      "3=Intrinsic_c|z\n[X]\na=1");
  for (const std::string prefix : {"", "intrinsic_"}) {
    EXPECT_EQ(info.GetText("AICoreintrinsicDtypeMap", prefix + "a"), "x");
    EXPECT_EQ(info.GetText("AICoreintrinsicDtypeMap", prefix + "b"), "y");
    EXPECT_THAT(info.GetList("AICoreintrinsicDtypeMap", prefix + "c"),
                IsOkAndHolds(ElementsAre("z")));
  }
  EXPECT_EQ(info.GetText("X", "Intrinsic_a"), std::nullopt);
}

TEST(PlatformInfoTest, AMissingFileIsNamed) {
  EXPECT_THAT(PlatformInfo::Load("no/such.ini"),
              StatusIs(absl::StatusCode::kNotFound, HasSubstr("no/such.ini")));
  const std::vector<PlatformProblem> problems =
      PlatformInfo::CheckFile("no/such.ini");
  ASSERT_EQ(problems.size(), 1);
  EXPECT_EQ(problems[0].ToString(),
            PlatformInfo::Load("no/such.ini").status().message());
}

TEST(PlatformInfoTest, GettersCheckTheWholeValue) {
  const PlatformInfo info =
      Demo("[X]\nn=-7\nr=1/4\nyes=TRUE\nno=0\nl=a, b,,c\nkb=32KB\ne=");
  EXPECT_THAT(info.GetInteger("x", "N"), IsOkAndHolds(-7));
  EXPECT_THAT(info.GetReal("X", "r"), IsOkAndHolds(0.25));
  EXPECT_THAT(info.GetBool("X", "yes"), IsOkAndHolds(true));
  EXPECT_THAT(info.GetBool("X", "no"), IsOkAndHolds(false));
  EXPECT_THAT(info.GetList("X", "l"), IsOkAndHolds(ElementsAre("a", "b", "c")));
  EXPECT_THAT(info.GetInteger("X", "kb"),
              Invalid("a.ini:9: kb: found '32KB', expected a whole number"));
  EXPECT_THAT(info.GetReal("X", "kb"), Invalid("expected a number"));
  EXPECT_THAT(info.GetBool("X", "n"), Invalid("expected true, false"));
  for (const char* key : {"e", "absent", ""}) {
    EXPECT_THAT(info.GetInteger("X", key),
                StatusIs(absl::StatusCode::kNotFound, HasSubstr("not stated")));
  }
}

TEST(PlatformInfoTest, TextIsACStringThatLivesAsLongAsAnyCopy) {
  std::optional<PlatformInfo> original = Kestrel();
  const std::string_view items =
      *original->GetText("AICoreintrinsicDtypeMap", "Intrinsic_vmul");
  const PlatformInfo copy = *original;
  original.reset();
  EXPECT_EQ(items.data(),
            copy.GetText("aicoreintrinsicdtypemap", "intrinsic_vmul")->data());
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the promise.
  EXPECT_STREQ(items.data(), "float16,float32");
}

TEST(PlatformInfoTest, IntrinsicsTakeTypesInEitherSpelling) {
  using enum CoreType;
  const PlatformInfo info = Kestrel();
  EXPECT_TRUE(info.IntrinsicTakes(kAiCore, "Intrinsic_vadd", DType::kS32));
  EXPECT_TRUE(info.IntrinsicTakes(kAiCore, "VADD", "f16"));
  EXPECT_TRUE(info.IntrinsicTakes(kAiCore, "vrelu", "int8"));
  EXPECT_TRUE(info.IntrinsicTakes(kVectorCore, "vadd", DType::kBF16));
  EXPECT_FALSE(info.IntrinsicTakes(kAiCore, "vadd", DType::kBF16));
  EXPECT_FALSE(info.IntrinsicTakes(kCubeCore, "vadd", DType::kF16));
  EXPECT_FALSE(info.IntrinsicTakes(kAiCore, "barrier", ""));
  EXPECT_FALSE(info.IntrinsicTakes(kAiCore, "vconv", DType::kF32));

  EXPECT_TRUE(info.IntrinsicTakes(kAiCore, "mmad", "s32s8s8"));
  EXPECT_TRUE(info.IntrinsicTakes(kAiCore, "mmad", DType::kF16));
  EXPECT_FALSE(info.IntrinsicTakes(kAiCore, "mmad", DType::kF32));
  EXPECT_FALSE(info.IntrinsicTakes(kAiCore, "mmad", "s32s8"));
}

TEST(PlatformInfoTest, ASignatureTakesTheTypeOfAllItsOperands) {
  const PlatformInfo info = Demo(
      "[AICoreintrinsicDtypeMap]\n"
      "0=mmad|s32s8s8,F32BF16BF16,s32u8s4,u16s16,bf16f16,f162f32");
  std::vector<DType> taken;
  for (const DType dtype : kAllDTypes) {
    if (info.IntrinsicTakes(CoreType::kAiCore, "intrinsic_mmad", dtype)) {
      taken.push_back(dtype);
    }
  }
  EXPECT_THAT(taken, ElementsAre(DType::kS8, DType::kBF16));
}

TEST(PlatformInfoTest, AnUnlistedTypeUsesTheDefaultBlock) {
  const PlatformInfo info = Demo(
      "[DtypeMKN]\ndefault=1, 2, "
      "3\nDT_INT8=4,5,6\nDT_FLOAT=7,8,9\nDT_INT2=2,2,2");
  EXPECT_EQ(info.MatrixBlockFor(DType::kS8),
            (MatrixBlock{.m = 4, .k = 5, .n = 6}));
  EXPECT_EQ(info.MatrixBlockFor(DType::kF32), (MatrixBlock{7, 8, 9}));
  EXPECT_EQ(info.MatrixBlockFor(DType::kU8), (MatrixBlock{1, 2, 3}));
  EXPECT_EQ(Demo("[DtypeMKN]\nDT_INT8=4,5,6").MatrixBlockFor(DType::kF16),
            std::nullopt);
}

TEST(PlatformInfoTest, RetypedOrWrittenBackItIsTheSame) {
  const PlatformInfo clean = Kestrel();
  for (const std::string& text : {clean.ToText(), Retype(clean.ToText())}) {
    STRAKE_ASSERT_OK_AND_ASSIGN(const PlatformInfo again,
                                PlatformInfo::Parse(text));
    EXPECT_EQ(again.fingerprint(), clean.fingerprint());
    EXPECT_THAT(again.Diff(clean), IsEmpty());
    EXPECT_EQ(again.spec().ai_core.rates.ddr_write_bytes_per_cycle, 12.5);
    EXPECT_THAT(again.warnings(), IsEmpty());
  }
}

TEST(PlatformInfoTest, TheFingerprintSeesValuesAndNotTheirSpelling) {
  EXPECT_EQ(Demo("[AICoreMemoryRates]\nddr_rate=25/2\nl2_rate=\n[Empty]"),
            Demo("[AICoreMemoryRates]\nddr_rate=12.50"));
  const std::vector<std::string_view> different = {
      "",
      "[A]\nx=0",
      "[A]\ny=0",
      "[B]\nx=0",
      "[A]\nx=1\ny=2",
      "[A]\nx=2\ny=1",
      "[A]\nx=a,b",
      "[A]\nx=b,a",
      "[A]\nx=A,b",
      "[A]\nxa=b",
      "[Ax]\na=b",
      "[AICoreintrinsicDtypeMap]\n0=a|",
      "[AICoreintrinsicDtypeMap]\n0=a|b",
      "[AICoreMemoryRates]\nddr_rate=1",
      "[AICoreMemoryRates]\nddr_rate=1.0000000001"};
  std::set<uint64_t> fingerprints;
  for (const std::string_view body : different) {
    fingerprints.insert(Demo(body).fingerprint());
  }
  EXPECT_EQ(fingerprints.size(), different.size());
}

// Kernel caches on disk hold these.
TEST(PlatformInfoTest, FingerprintsNeverChange) {
  EXPECT_EQ(Demo("[SoCInfo]\nl2_size=8\nx=y\n[DtypeMKN]\nDT_INT8=1,2,3\n"
                 "[AICoreintrinsicDtypeMap]\n0=add|a,b")
                .fingerprint(),
            1416797966611645723U);
  EXPECT_EQ((CompileOptions{.soc = "Demo", .core_count = 2}).fingerprint(),
            5590266881162537770U);
}

TEST(PlatformInfoTest, DiffListsChangedRemovedAndAddedValues) {
  const PlatformInfo a = Demo("[A]\nsame=1\nchanged=1\ngone=1\nfilled=");
  const PlatformInfo b = Demo("[B]\nnew=3\n[a]\nCHANGED=2\nsame=1\nfilled=4");
  EXPECT_THAT(a.Diff(b),
              ElementsAre(FieldsAre("A", "changed", "1", "2"),
                          FieldsAre("A", "gone", "1", std::nullopt),
                          FieldsAre("B", "new", std::nullopt, "3"),
                          FieldsAre("a", "filled", std::nullopt, "4")));
}

TEST(CompileOptionsTest, ResolveFillsInTheNameAndAllCores) {
  EXPECT_EQ(Kestrel().Resolve({})->ToString(),
            "soc=Kestrel2 core_type=AICore core_count=4 l1_fusion=off");
  EXPECT_EQ(Kestrel()
                .Resolve({.soc = "KESTREL2",
                          .core_type = CoreType::kVectorCore,
                          .l1_fusion = true})
                ->ToString(),
            "soc=Kestrel2 core_type=VectorCore core_count=2 l1_fusion=on");
  EXPECT_EQ(Kestrel().Resolve({.core_count = 1})->core_count, 1);
  EXPECT_EQ(Demo("[Host]\ncores=6").Resolve({})->core_count, 6);
  EXPECT_EQ(Demo("").Resolve({})->core_count, std::nullopt);
  EXPECT_EQ(Demo("").Resolve({.core_count = 2})->core_count, 2);
}

TEST(CompileOptionsTest, ResolveRefusesWhatTheChipLacks) {
  for (const int count : {-1, 0, 5}) {
    EXPECT_THAT(Kestrel().Resolve({.core_count = count}),
                Invalid(absl::StrCat("is ", count, ", expected 1 to 4")));
  }
  EXPECT_THAT(Kestrel().Resolve({.soc = "Other"}), Invalid("'Other'"));
  EXPECT_THAT(Kestrel().Resolve({.core_type = CoreType::kCubeCore}),
              Invalid("expected AICore or VectorCore"));
  EXPECT_THAT(Demo("").Resolve({.core_count = 0}), Invalid("1 or more"));
  for (const char* body : {"[SoCInfo]\nvector_core_cnt=0", "[Host]\ncores=2"}) {
    EXPECT_THAT(Demo(body).Resolve({.core_type = CoreType::kVectorCore}),
                Invalid("no core of type VectorCore"));
  }
}

TEST(CompileOptionsTest, EveryFieldCountsButTheCaseOfTheName) {
  const std::vector<CompileOptions> all = {{},
                                           {.soc = "a"},
                                           {.core_type = CoreType::kVectorCore},
                                           {.core_count = 0},
                                           {.core_count = 1},
                                           {.l1_fusion = true}};
  for (const CompileOptions& a : all) {
    for (const CompileOptions& b : all) {
      EXPECT_EQ(a == b, &a == &b);
      EXPECT_EQ(a.fingerprint() == b.fingerprint(), &a == &b);
    }
  }
  EXPECT_EQ(CompileOptions{.soc = "A"}, all[1]);
  EXPECT_EQ(CompileOptions{.soc = "A"}.fingerprint(), all[1].fingerprint());
}

}  // namespace
}  // namespace strake
