// A class is a kind of layouts and a kind of types, which are drawn apart.

#include "strake/benchmarks/copy_sweep.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <random>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "strake/benchmarks/copy_cases.h"
#include "strake/platform/dtype.h"
#include "strake/tensor/layout.h"

namespace strake {
namespace {

using enum DType;

class Dice {
 public:
  explicit Dice(uint64_t seed) : random_(seed) {}

  template <typename T>
  T Pick(std::initializer_list<T> values) {
    return values.begin()[random_() % values.size()];
  }

  // Two that differ.
  template <typename T>
  std::pair<T, T> PickTwo(std::initializer_list<T> values) {
    const uint64_t first = random_() % values.size();
    const uint64_t second = first + 1 + random_() % (values.size() - 1);
    return {values.begin()[first], values.begin()[second % values.size()]};
  }

 private:
  std::mt19937_64 random_;
};

using Tag = std::string_view;

struct Shape {
  DimVector dims;
  std::string from;
  std::string to;
  int channel_axis;
};

Shape Activations(Dice& dice) {
  const int64_t side = dice.Pick({7, 13, 14, 20, 28, 40, 56, 80, 112});
  const int64_t channels =
      std::min<int64_t>(dice.Pick({16, 24, 32, 64, 96, 255, 256, 512, 1280}),
                        (2 << 20) / (side * side) / 8 * 8);
  const int64_t batch = 1 + (200 << 10) / (channels * side * side);
  const auto [from, to] = dice.PickTwo<Tag>(
      {"nchw", "nhwc", "nChw4c", "nChw8c", "nChw16c", "NC1HWC0"});
  return {{batch, channels, side, side}, std::string(from), std::string(to), 1};
}

Shape Weights(Dice& dice) {
  const int64_t side = dice.Pick({1, 3, 3, 5});
  const int64_t scale = side == 1 ? 4 : 1;
  return {{scale * dice.Pick({96, 128, 256, 320}),
           scale * dice.Pick({64, 128, 192, 256}), side, side},
          std::string(dice.Pick<Tag>({"oihw", "oihw", "ohwi"})),
          std::string(dice.Pick<Tag>({"hwio", "OIhw8i8o", "OIhw16i16o",
                                      "OIhw8i16o2i", "OIhw4i16o4i"})),
          0};
}

Shape Matrices(Dice& dice) {
  return {{dice.Pick({197, 512, 768, 1000, 1024}),
           dice.Pick({320, 768, 999, 1024, 2048})},
          "ab",
          std::string(dice.Pick<Tag>(
              {"ba", "ba", "FRACTAL_NZ", "AB4a16b", "BA16b4a", "Ab8a"})),
          dice.Pick({0, 1})};
}

Shape Heads(Dice& dice) {
  const auto [from, to] = dice.PickTwo<Tag>({"abcd", "acbd", "abdc"});
  return {{1, dice.Pick({8, 12, 32}), dice.Pick({197, 256, 512}),
           dice.Pick({40, 64, 80, 128})},
          std::string(from),
          std::string(to),
          1};
}

// Cropped, mirrored, turned or constant, with the channels in either order.
Shape Pixels(Dice& dice) {
  const auto [height, width] = dice.Pick<std::pair<int64_t, int64_t>>(
      {{224, 224}, {480, 640}, {600, 601}, {720, 960}});
  const int64_t channels = dice.Pick({2, 3, 3, 3, 4});
  const int64_t pixel = dice.Pick<int64_t>({channels, 4});
  const int64_t pitch = std::max(height, width) * pixel + dice.Pick({0, 64});
  const auto [down, across] =
      dice.Pick<std::pair<int64_t, int64_t>>({{width * pixel, pixel},
                                              {pitch, pixel},
                                              {-pitch, pixel},
                                              {pitch, -pixel},
                                              {-pixel, pitch},
                                              {0, 0}});
  return {
      {1, channels, height, width},
      absl::StrCat("strides:0,", dice.Pick({1, -1}), ",", down, ",", across),
      std::string(dice.Pick<Tag>({"nhwc", "nhwc", "nchw", "nChw4c"})),
      1};
}

Shape Rows(Dice& dice) {
  const int64_t columns = dice.Pick({24, 100, 768, 1001, 4096});
  return {{(1 << 20) / columns, columns},
          absl::StrCat("strides:", columns + dice.Pick({0, 0, 32}), ",1"),
          "ab",
          dice.Pick({0, 1})};
}

struct Types {
  DType from;
  DType to;
  bool is_scaled = false;
};

Types Same(Dice& dice) {
  const DType dtype = dice.Pick({kU8, kS8, kF16, kBF16, kF32, kF32, kS64});
  return {dtype, dtype};
}

Types Floats(Dice& dice) {
  const auto [from, to] =
      dice.PickTwo({kF32, kF16, kBF16, dice.Pick({kF8E4M3FN, kF8E5M2})});
  return {from, to};
}

Types Quantised(Dice& dice) {
  const DType real = dice.Pick({kF32, kF32, kF16, kBF16});
  const DType code = dice.Pick({kS8, kU8});
  return dice.Pick<Types>({{real, code, true},
                           {code, real, true},
                           {code, real, true},
                           {dice.Pick({kU8, kS32}), kS8, true}});
}

Types FourBit(Dice& dice) {
  const DType real = dice.Pick({kF32, kF16, kBF16});
  const DType code = dice.Pick({kS4, kU4});
  return dice.Pick<Types>(
      {{real, code, true}, {code, real, true}, {code, code}, {code, kS8}});
}

Types Wide(Dice& dice) {
  const auto [from, to] =
      dice.PickTwo({kS32, kS64, kF64, kF32, dice.Pick({kF16, kU8, kBool})});
  return {from, to};
}

constexpr auto kShapes =
    std::to_array<std::pair<std::string_view, Shape (*)(Dice&)>>(
        {{"activations", Activations},
         {"weights", Weights},
         {"matrices", Matrices},
         {"heads", Heads},
         {"pixels", Pixels},
         {"rows", Rows}});

constexpr auto kTypes =
    std::to_array<std::pair<std::string_view, Types (*)(Dice&)>>(
        {{"same", Same},
         {"floats", Floats},
         {"quantised", Quantised},
         {"4bit", FourBit},
         {"wide", Wide}});

}  // namespace

std::vector<CopyCase> RandomCopyCases(int count, uint64_t seed) {
  Dice dice(seed);
  std::vector<CopyCase> cases;
  for (int turn = 0; std::ssize(cases) < count; ++turn) {
    const auto& [shape_name, make_shape] = kShapes[turn % kShapes.size()];
    const auto& [types_name, make_types] =
        kTypes[turn / kShapes.size() % kTypes.size()];
    // No picture has four-bit channels.
    if (make_shape == Pixels && make_types == FourBit) continue;
    const Shape shape = make_shape(dice);
    const Types types = make_types(dice);
    CopyCase& what = cases.emplace_back();
    what.group = absl::StrCat(shape_name, "_", types_name);
    what.name = absl::StrCat(what.group, "_", cases.size());
    what.from = Layout::FromTag(types.from, shape.dims, shape.from).value();
    what.to = Layout::FromTag(types.to, shape.dims, shape.to).value();
    if (!types.is_scaled) continue;
    what.scale = dice.Pick({0.125f, 0.0472f});
    if (dice.Pick({false, true})) what.scale_axis = shape.channel_axis;
  }
  return cases;
}

}  // namespace strake
