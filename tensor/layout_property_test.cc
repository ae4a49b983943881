// Compares Layout with a model that keeps its input as spelled and lists every
// offset. The inputs are tiny, so that many spellings mean the same.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <numeric>
#include <random>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "strake/platform/dtype.h"
#include "strake/platform/testing/status.h"
#include "strake/tensor/layout.h"

namespace strake {
namespace {

using Numbers = std::vector<int64_t>;

struct Spelling {
  Numbers dims;
  Numbers strides;
  std::vector<Layout::Block> blocks;
  std::string tag;  // If the strides are those of a tag.
};

// The dims, the padded dims, and the offset of each padded position.
using Meaning = std::vector<Numbers>;

// Every sum of one term from each axis, in row-major order.
template <typename Term>
Numbers AllOffsets(const Numbers& extents, const Term& term) {
  Numbers offsets = {0};
  for (int axis = 0; axis < std::ssize(extents); ++axis) {
    Numbers next;
    for (const int64_t base : offsets) {
      for (int64_t i = 0; i < extents[axis]; ++i) {
        next.push_back(base + term(axis, i));
      }
    }
    offsets = std::move(next);
  }
  return offsets;
}

int64_t BlockSize(const Spelling& spelling, int axis) {
  int64_t size = 1;
  for (const Layout::Block& block : spelling.blocks) {
    if (block.axis == axis) size *= block.size;
  }
  return size;
}

Meaning MeaningOf(const Spelling& spelling) {
  Numbers padded = spelling.dims;
  if (std::count(padded.begin(), padded.end(), 0) == 0) {
    for (int axis = 0; axis < std::ssize(padded); ++axis) {
      while (padded[axis] % BlockSize(spelling, axis) != 0) ++padded[axis];
    }
  }
  const auto term = [&spelling](int axis, int64_t index) {
    int64_t unit = BlockSize(spelling, axis);
    int64_t offset = index / unit * spelling.strides[axis];
    for (const Layout::Block& block : spelling.blocks) {
      if (block.axis != axis) continue;
      index %= unit;
      unit /= block.size;
      offset += index / unit * block.stride;
    }
    return offset;
  };
  return {spelling.dims, padded, AllOffsets(padded, term)};
}

Meaning MeaningOf(const Layout& layout) {
  const Numbers padded(layout.padded_dims().begin(),
                       layout.padded_dims().end());
  return {Numbers(layout.dims().begin(), layout.dims().end()), padded,
          AllOffsets(padded, [&layout](int axis, int64_t index) {
            return layout.AxisOffset(axis, index);
          })};
}

class LayoutPropertyTest : public testing::Test {
 protected:
  int Between(int low, int high) {
    return low + static_cast<int>(random_() % (high - low + 1));
  }

  // Half are tags, and half have any strides.
  Spelling RandomSpelling() {
    Spelling spelling;
    const int rank = Between(0, 20) == 0 ? 0 : Between(1, 3);
    for (int axis = 0; axis < rank; ++axis) {
      spelling.dims.push_back(Between(0, 30) == 0 ? 0
                                                  : Between(1, 8 / rank + 1));
      spelling.strides.push_back(Between(-4, 12));
    }
    for (int count = rank == 0 ? 0 : Between(0, 3); count > 0; --count) {
      spelling.blocks.push_back(
          {Between(0, rank - 1), Between(1, 4), Between(-2, 4)});
    }
    if (Between(0, 1) == 0) MakeTag(spelling);
    return spelling;
  }

  void MakeTag(Spelling& spelling) {
    int64_t stride = 1;
    std::set<int> blocked;
    for (size_t i = spelling.blocks.size(); i-- > 0;) {
      Layout::Block& block = spelling.blocks[i];
      block.stride = std::exchange(stride, stride * block.size);
      blocked.insert(block.axis);
      spelling.tag.insert(0, 1, static_cast<char>('a' + block.axis));
      spelling.tag.insert(0, absl::StrCat(block.size));
    }
    std::vector<int> axes(spelling.dims.size());
    std::iota(axes.begin(), axes.end(), 0);
    std::shuffle(axes.begin(), axes.end(), random_);
    for (const int axis : axes) {
      const int64_t size = BlockSize(spelling, axis);
      spelling.strides[axis] = stride;
      stride *= (spelling.dims[axis] + size - 1) / size;
      spelling.tag.insert(
          0, 1, static_cast<char>((blocked.contains(axis) ? 'A' : 'a') + axis));
    }
  }

  static Layout Build(const Spelling& spelling) {
    return (spelling.tag.empty()
                ? Layout::Blocked(DType::kU8, spelling.dims, spelling.strides,
                                  spelling.blocks)
                : Layout::FromTag(DType::kU8, spelling.dims, spelling.tag))
        .value();
  }

 private:
  std::mt19937 random_{1};  // NOLINT(bugprone-random-generator-seed)
};

TEST_F(LayoutPropertyTest, EqualExactlyWhenOffsetsAndPaddingAre) {
  std::map<Meaning, Layout> by_meaning;
  std::set<uint64_t> fingerprints;
  Layout previous;
  int repeats = 0;
  for (int trial = 0; trial < 20'000; ++trial) {
    const Spelling spelling = RandomSpelling();
    const Layout layout = Build(spelling);
    const Meaning meaning = MeaningOf(spelling);
    ASSERT_EQ(MeaningOf(layout), meaning) << layout;

    const auto [known, is_new] = by_meaning.emplace(meaning, layout);
    ASSERT_EQ(layout, known->second);
    ASSERT_EQ(layout.Serialize(), known->second.Serialize());
    ASSERT_EQ(fingerprints.insert(layout.fingerprint()).second, is_new);
    ASSERT_FALSE(is_new && layout == previous);
    previous = layout;
    repeats += is_new ? 0 : 1;
  }
  EXPECT_GT(repeats, 5'000);
  EXPECT_GT(by_meaning.size(), 5'000);
}

TEST_F(LayoutPropertyTest, QueriesAgreeWithTheOffsets) {
  for (int trial = 0; trial < 10'000; ++trial) {
    const Spelling spelling = RandomSpelling();
    const Layout layout = Build(spelling);
    const Meaning meaning = MeaningOf(spelling);
    const Numbers& offsets = meaning[2];
    if (offsets.empty()) continue;
    const std::set<int64_t> distinct(offsets.begin(), offsets.end());
    const int64_t span = *distinct.rbegin() - *distinct.begin() + 1;
    const bool overlaps = distinct.size() < offsets.size();
    const bool dense = !overlaps && span == std::ssize(offsets);
    const bool padded = meaning[0] != meaning[1];

    ASSERT_EQ(layout.min_offset(), *distinct.begin()) << layout;
    ASSERT_EQ(layout.element_span(), span) << layout;
    ASSERT_EQ(layout.has_padding(), padded) << layout;
    ASSERT_EQ(layout.OverlapsItself(), overlaps) << layout;
    ASSERT_EQ(layout.is_dense(), dense) << layout;
    ASSERT_EQ(
        layout.is_contiguous(),
        dense && !padded && std::is_sorted(offsets.begin(), offsets.end()))
        << layout;
  }
}

TEST_F(LayoutPropertyTest, OverlapIsExactForEntangledStrides) {
  int overlapping = 0;
  for (int trial = 0; trial < 2'000; ++trial) {
    Spelling spelling;
    for (int rank = Between(2, 5); rank > 0; --rank) {
      spelling.dims.push_back(Between(2, 4));
      spelling.strides.push_back(Between(-200, 200));
    }
    const Numbers offsets = MeaningOf(spelling)[2];
    const bool overlaps =
        std::set(offsets.begin(), offsets.end()).size() < offsets.size();
    ASSERT_EQ(Build(spelling).OverlapsItself(), overlaps) << Build(spelling);
    overlapping += overlaps ? 1 : 0;
  }
  EXPECT_GT(overlapping, 200);
  EXPECT_LT(overlapping, 1'800);
}

TEST_F(LayoutPropertyTest, SurvivesTextBytesAndPlainParts) {
  for (int trial = 0; trial < 10'000; ++trial) {
    const Spelling spelling = RandomSpelling();
    const Layout layout = Build(spelling);
    ASSERT_EQ(Layout::Parse(layout.ToString()).value(), layout);
    ASSERT_EQ(Layout::Deserialize(layout.Serialize()).value(), layout);
    ASSERT_EQ(Layout::Blocked(layout.dtype(), layout.dims(), layout.strides(),
                              layout.blocks())
                  .value(),
              layout);
    ASSERT_TRUE(spelling.tag.empty() || !layout.Tag().starts_with("strides:"))
        << spelling.tag << " prints as " << layout;
  }
}

}  // namespace
}  // namespace strake
