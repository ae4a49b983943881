// oneDNN reorders numbered elements into each of its tags, and every one must
// arrive where Layout says it lies.

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "oneapi/dnnl/dnnl.hpp"
#include "oneapi/dnnl/dnnl_debug.h"
#include "strake/platform/dtype.h"
#include "strake/platform/testing/status.h"
#include "strake/tensor/layout.h"

namespace strake {
namespace {

using Tag = dnnl::memory::format_tag;
constexpr auto kF32 = dnnl::memory::data_type::f32;

// Small enough to stay quick, and large enough to cross a block or two.
dnnl::memory::dims RandomDims(std::string_view tag, std::mt19937& random) {
  const std::string_view outer = tag.substr(0, tag.find_first_of("123456789"));
  dnnl::memory::dims dims(outer.size());
  for (const char letter : outer) {
    const int limit = absl::ascii_isupper(letter) ? 70 : 3;
    dims[absl::ascii_tolower(letter) - 'a'] =
        1 + static_cast<int64_t>(random() % limit);
  }
  return dims;
}

// The numbers 1, 2, 3, ... in row-major order, as oneDNN stores them in `tag`.
std::vector<float> StoredByOneDnn(const Layout& row_major, Tag tag) {
  const dnnl::memory::dims dims(row_major.dims().begin(),
                                row_major.dims().end());
  const dnnl::memory::dims strides(row_major.strides().begin(),
                                   row_major.strides().end());
  const dnnl::memory::desc stored_desc(dims, kF32, tag);
  std::vector<float> numbers(row_major.element_count());
  std::iota(numbers.begin(), numbers.end(), 1.0F);
  std::vector<float> stored(stored_desc.get_size() / sizeof(float));

  const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  dnnl::stream stream(engine);
  dnnl::memory from({dims, kF32, strides}, engine, numbers.data());
  dnnl::memory to(stored_desc, engine, stored.data());
  dnnl::reorder(from, to).execute(stream, from, to);
  stream.wait();
  return stored;
}

std::vector<float> StoredByLayout(const Layout& layout) {
  std::vector<float> stored(layout.element_span());
  DimVector index(layout.rank());
  for (int64_t number = 1; number <= layout.element_count(); ++number) {
    stored.at(layout.Offset(index).value()) = static_cast<float>(number);
    for (size_t axis = index.size(); axis-- > 0;) {
      if (++index[axis] < layout.dims()[axis]) break;
      index[axis] = 0;
    }
  }
  return stored;
}

void ExpectAgreement(std::string_view name, Tag tag,
                     const dnnl::memory::dims& dims) {
  SCOPED_TRACE(absl::StrCat(name, " ", FormatDims(dims)));
  STRAKE_ASSERT_OK_AND_ASSIGN(const Layout layout,
                              Layout::FromTag(DType::kF32, dims, name));
  EXPECT_TRUE(StoredByLayout(layout) ==
              StoredByOneDnn(*Layout::RowMajor(DType::kF32, dims), tag));
}

const char* NameOf(Tag tag) {
  return dnnl_fmt_tag2str(static_cast<dnnl_format_tag_t>(tag));
}

TEST(LayoutOneDnnTest, OffsetsAgreeOnItsTags) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  int checked = 0;
  for (int number = dnnl_a; number < dnnl_format_tag_last; ++number) {
    const auto tag = static_cast<Tag>(number);
    const std::string name = NameOf(tag);
    if (name.starts_with("unknown")) continue;
    ExpectAgreement(name, tag, RandomDims(name, random));
    ++checked;
  }
  EXPECT_GT(checked, 400);
}

TEST(LayoutOneDnnTest, AliasesMeanTheSame) {
  struct Alias {
    std::string_view name;
    Tag tag;
  };
  std::mt19937 random(2);  // NOLINT(bugprone-random-generator-seed)
  for (const auto& [name, tag] : {
           Alias{"x", Tag::x},
           {"cn", Tag::cn},
           {"nwc", Tag::nwc},
           {"chwn", Tag::chwn},
           {"ndhwc", Tag::ndhwc},
           {"nChw16c", Tag::nChw16c},
           {"NChw16n16c", Tag::NChw16n16c},
           {"io", Tag::io},
           {"wio", Tag::wio},
           {"hwio", Tag::hwio},
           {"dhwio", Tag::dhwio},
           {"OIhw4i16o4i", Tag::OIhw4i16o4i},
           {"wigo", Tag::wigo},
           {"gOIhw16i16o", Tag::gOIhw16i16o},
           {"Goidhw16g", Tag::Goidhw16g},
           {"nt", Tag::nt},
           {"ntc", Tag::ntc},
           {"ldnc", Tag::ldnc},
           {"ldoi", Tag::ldoi},
           {"ldgo", Tag::ldgo},
           {"ldgoi", Tag::ldgoi},
       }) {
    for (int trial = 0; trial < 4; ++trial) {
      ExpectAgreement(name, tag, RandomDims(NameOf(tag), random));
    }
  }
}

// oneDNN's headers give six aliases a tag that their letters do not spell. We
// follow the letters; docs/layouts.md has this table.
TEST(LayoutOneDnnTest, SixAliasesAreNotWhatTheySpell) {
  struct Alias {
    std::string_view name;
    Tag tag;
    std::string_view spelling_of_tag;
    std::vector<int64_t> dims;
  };
  for (const auto& [name, tag, spelling_of_tag, dims] : {
           Alias{"gIOhw2i8o16i2o",
                 Tag::gIOhw2i8o16i2o,
                 "gOIhw2i8o16i2o",
                 {2, 40, 70, 2, 3}},
           {"gIOdhw2i8o16i2o",
            Tag::gIOdhw2i8o16i2o,
            "gOIdhw2i8o16i2o",
            {2, 40, 70, 2, 1, 3}},
           {"OhwI24o", Tag::OhwI24o, "Ohwi24o", {40, 5, 2, 3}},
           {"OhwI32o", Tag::OhwI32o, "Ohwi32o", {40, 5, 2, 3}},
           {"gOhwI24o", Tag::gOhwI24o, "gOhwi24o", {2, 40, 5, 2, 3}},
           {"gOhwI32o", Tag::gOhwI32o, "gOhwi32o", {2, 40, 5, 2, 3}},
       }) {
    ExpectAgreement(spelling_of_tag, tag, dims);
    const auto ours = Layout::FromTag(DType::kF32, dims, name);
    if (name.starts_with("gIO")) {
      STRAKE_ASSERT_OK(ours);
      EXPECT_GT(ours->strides()[2], ours->strides()[1]) << name;
      EXPECT_NE(*ours, *Layout::FromTag(DType::kF32, dims, spelling_of_tag));
    } else {
      EXPECT_THAT(ours.status().message(),
                  testing::HasSubstr("'I' is a capital, but has no block"));
    }
  }
}

}  // namespace
}  // namespace strake
