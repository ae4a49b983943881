// The element-wise operators, each one row of a table. A row's loop sees only
// whole vectors. What repeats, and what is left at the end, reaches it through
// buffers, by code that all rows of one width share: so a row compiles quickly.

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "strake/backends/host/simd.h"
#include "strake/platform/dtype.h"
#include "strake/tensor/internal/copy/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/host/simd_rows.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "strake/backends/host/vector_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace strake::host::HWY_NAMESPACE {
namespace {

// Whole vectors of each operand. Steps are in bytes.
struct Vectors {
  const std::byte* inputs[3];
  int64_t steps[3];
  std::byte* out;
  int64_t count;
};
using VectorLoop = void (*)(const Row&, Vectors);

// Points `vectors` at `count` elements from `first` on: where they lie, or else
// one vector of them in `buffer`.
template <typename T, size_t kCount>
HWY_INLINE void Supply(const Row& row, int input, int64_t first, int64_t count,
                       std::byte* buffer, Vectors& vectors) {
  const hn::CappedTag<T, kCount> d;
  const auto& [data, repeats] = row.inputs[input];
  const T* const elements = static_cast<const T*>(data);
  vectors.inputs[input] = buffer;
  vectors.steps[input] = 0;
  if (repeats) {
    T value;
    hwy::CopyBytes<sizeof(T)>(elements, &value);
    hn::Store(hn::Set(d, value), d, reinterpret_cast<T*>(buffer));
  } else if (count < int64_t{kCount}) {
    hn::Store(hn::LoadN(d, elements + first, count), d,
              reinterpret_cast<T*>(buffer));
  } else {
    vectors.inputs[input] =
        reinterpret_cast<const std::byte*>(elements + first);
    vectors.steps[input] = kCount * sizeof(T);
  }
}

// The types are unsigned ones of the operands' widths.
template <typename First, typename T, typename Out>
HWY_NOINLINE void Drive(const Row& row, int input_count, VectorLoop loop) {
  constexpr int64_t kCount = hn::MaxLanes(hn::ScalableTag<T>());
  HWY_ALIGN std::byte buffers[4][kCount * sizeof(T)];
  for (int64_t first = 0; first < row.count;) {
    const int64_t left = row.count - first;
    Out* const out = static_cast<Out*>(row.out) + first;
    Vectors vectors = {.out = reinterpret_cast<std::byte*>(out),
                       .count = left / kCount};
    Supply<First, kCount>(row, 0, first, left, buffers[0], vectors);
    for (int i = 1; i < input_count; ++i) {
      Supply<T, kCount>(row, i, first, left, buffers[i], vectors);
    }
    if (left < kCount) {
      vectors.out = buffers[3];
      vectors.count = 1;
    }
    loop(row, vectors);
    if (left < kCount) {
      const hn::CappedTag<Out, kCount> d;
      hn::StoreN(hn::Load(d, reinterpret_cast<Out*>(buffers[3])), d, out, left);
    }
    first += vectors.count * kCount;
  }
}

// What a row of the table computes with.
template <typename T>
struct Lanes {
  hn::Vec<hn::ScalableTag<T>> x, y, z, zero;
  FloatVector alpha, beta;
  bool approximate;
};

// Which operands are bools.
enum class Bools : uint8_t { kNone, kFirstInput, kOutput };

template <typename T, int kInputs, Bools kBools, typename Function>
void Loop(const Row& row, Vectors vectors) {
  using Tag = hn::ScalableTag<T>;
  const Tag d;
  const hn::Rebind<uint8_t, Tag> bytes;
  const hn::RebindToUnsigned<Tag> bits;
  const auto at = [&](int i) {
    return reinterpret_cast<const T*>(vectors.inputs[i]);
  };
  Lanes<T> v = {hn::Zero(d),    hn::Zero(d),   hn::Zero(d),    hn::Zero(d),
                All(row.alpha), All(row.beta), row.approximate};
  for (int64_t i = 0; i < vectors.count; ++i) {
    if constexpr (kBools == Bools::kFirstInput && sizeof(T) > 1) {
      v.x = hn::PromoteTo(
          bits, hn::LoadU(bytes, reinterpret_cast<const uint8_t*>(at(0))));
    } else {
      v.x = hn::LoadU(d, at(0));
    }
    if constexpr (kInputs > 1) v.y = hn::LoadU(d, at(1));
    if constexpr (kInputs > 2) v.z = hn::LoadU(d, at(2));
    HWY_UNROLL(3)
    for (int j = 0; j < kInputs; ++j) vectors.inputs[j] += vectors.steps[j];

    const auto result = Function()(v);
    if constexpr (kBools == Bools::kOutput) {
      const auto ones =
          hn::IfThenElseZero(hn::RebindMask(bits, result), hn::Set(bits, 1));
      uint8_t* const out =
          reinterpret_cast<uint8_t*>(vectors.out) + i * hn::MaxLanes(d);
      if constexpr (sizeof(T) > 1) {
        hn::StoreU(hn::TruncateTo(bytes, ones), bytes, out);
      } else {
        hn::StoreU(ones, bytes, out);
      }
    } else {
      hn::StoreU(result, d,
                 reinterpret_cast<T*>(vectors.out) + i * hn::MaxLanes(d));
    }
  }
}

template <typename T, int kInputs, Bools kBools, typename Function>
void Run(const Row& row) {
  using Bits = hwy::MakeUnsigned<T>;
  Drive<std::conditional_t<kBools == Bools::kFirstInput, uint8_t, Bits>, Bits,
        std::conditional_t<kBools == Bools::kOutput, uint8_t, Bits>>(
      row, kInputs, Loop<T, kInputs, kBools, Function>);
}

// The types that a row has loops for.
enum class Types : uint8_t {
  kF32,
  kFloats,
  kNumbers,
  kWrapping,  // Numbers, where an integer's sign makes no difference.
  kBits,      // Numbers, of which only the width matters.
  kBool,
};

template <Types kTypes, int kInputs, Bools kBools, typename Function>
RowFunction Find(DType dtype) {
  RowFunction found = nullptr;
  const auto offer = [&]<typename T>(T) {
    constexpr bool kUnsigned =
        kTypes == Types::kBits ||
        (kTypes == Types::kWrapping && std::is_integral_v<T>);
    using Lane = std::conditional_t<kUnsigned, hwy::MakeUnsigned<T>, T>;
    if (dtype == kDTypeOf<T>) found = Run<Lane, kInputs, kBools, Function>;
  };
  if constexpr (kTypes >= Types::kNumbers) {
    if (dtype == DType::kBool) dtype = DType::kU8;
    offer(uint8_t{});
  }
  if constexpr (kTypes != Types::kBool) {
    offer(float{});
    if constexpr (kTypes != Types::kF32) offer(double{});
    if constexpr (kTypes >= Types::kNumbers) {
      offer(int8_t{});
      offer(int16_t{});
      offer(uint16_t{});
      offer(int32_t{});
      offer(uint32_t{});
      offer(int64_t{});
      offer(uint64_t{});
    }
  }
  return found;
}

template <Types kTypes, int kInputs, Bools kBools = Bools::kNone,
          typename Function>
constexpr auto On(Function) {
  return Find<kTypes, kInputs, kBools, Function>;
}

// These two keep the sign of a float's zero right, and let integers wrap.
template <typename V>
HWY_INLINE V Negative(V x) {
  if constexpr (hwy::IsFloat<hn::TFromV<V>>()) {
    return hn::Neg(x);
  } else {
    return hn::Sub(hn::Zero(hn::DFromV<V>()), x);
  }
}
template <typename V>
HWY_INLINE V Magnitude(V x) {
  if constexpr (hwy::IsUnsigned<hn::TFromV<V>>()) {
    return x;
  } else {
    return hn::Abs(x);
  }
}

HWY_INLINE FloatVector HardSigmoid(FloatVector x, FloatVector alpha,
                                   FloatVector beta) {
  return Smaller(All(1), Larger(All(0), hn::MulAdd(x, alpha, beta)));
}

RowFunction FindRowFunction(std::string_view name, DType dtype) {
  using enum Bools;
  using enum Types;
  struct Entry {
    std::string_view name;
    RowFunction (*find)(DType);
  };
  // A lambda needs the target's attribute of its own.
#define STRAKE_LANES(result) [](const auto& v) HWY_ATTR { return result; }
  const Entry table[] = {
      {"Abs", On<kNumbers, 1>(STRAKE_LANES(Magnitude(v.x)))},
      {"Add", On<kWrapping, 2>(STRAKE_LANES(hn::Add(v.x, v.y)))},
      {"Clip", On<kNumbers, 3>(STRAKE_LANES(Smaller(Larger(v.x, v.y), v.z)))},
      {"Div", On<kFloats, 2>(STRAKE_LANES(hn::Div(v.x, v.y)))},
      {"Equal", On<kWrapping, 2, kOutput>(STRAKE_LANES(hn::Eq(v.x, v.y)))},
      {"Erf", On<kF32, 1>(STRAKE_LANES(Erf(v.x)))},
      {"Exp", On<kF32, 1>(STRAKE_LANES(Exp(v.x)))},
      {"Floor", On<kFloats, 1>(STRAKE_LANES(hn::Floor(v.x)))},
      {"Gelu",
       On<kF32, 1>(STRAKE_LANES(v.approximate ? TanhGelu(v.x) : Gelu(v.x)))},
      {"Greater", On<kNumbers, 2, kOutput>(STRAKE_LANES(hn::Lt(v.y, v.x)))},
      {"HardSigmoid",
       On<kF32, 1>(STRAKE_LANES(HardSigmoid(v.x, v.alpha, v.beta)))},
      {"HardSwish", On<kF32, 1>(STRAKE_LANES(hn::Mul(
                        v.x, HardSigmoid(v.x, All(1.0F / 6), All(0.5F)))))},
      {"LeakyRelu", On<kF32, 1>(STRAKE_LANES(hn::IfThenElse(
                        hn::Lt(v.x, v.zero), hn::Mul(v.x, v.alpha), v.x)))},
      {"Less", On<kNumbers, 2, kOutput>(STRAKE_LANES(hn::Lt(v.x, v.y)))},
      {"Log", On<kF32, 1>(STRAKE_LANES(Log(v.x)))},
      {"Max", On<kNumbers, 2>(STRAKE_LANES(Larger(v.x, v.y)))},
      {"Min", On<kNumbers, 2>(STRAKE_LANES(Smaller(v.x, v.y)))},
      {"Mul", On<kWrapping, 2>(STRAKE_LANES(hn::Mul(v.x, v.y)))},
      {"Neg", On<kWrapping, 1>(STRAKE_LANES(Negative(v.x)))},
      {"Not", On<kBool, 1, kOutput>(STRAKE_LANES(hn::Eq(v.x, v.zero)))},
      {"PRelu", On<kNumbers, 2>(STRAKE_LANES(hn::IfThenElse(
                    hn::Lt(v.x, v.zero), hn::Mul(v.x, v.y), v.x)))},
      {"Pow", On<kF32, 2>(STRAKE_LANES(Pow(v.x, v.y)))},
      {"Reciprocal", On<kF32, 1>(STRAKE_LANES(hn::Div(All(1), v.x)))},
      {"Relu", On<kNumbers, 1>(
                   STRAKE_LANES(hn::IfThenZeroElse(hn::Lt(v.x, v.zero), v.x)))},
      {"Sigmoid", On<kF32, 1>(STRAKE_LANES(Sigmoid(v.x)))},
      {"Softplus", On<kF32, 1>(STRAKE_LANES(Softplus(v.x)))},
      {"Sqrt", On<kFloats, 1>(STRAKE_LANES(hn::Sqrt(v.x)))},
      {"Sub", On<kWrapping, 2>(STRAKE_LANES(hn::Sub(v.x, v.y)))},
      {"Sum", On<kFloats, 2>(STRAKE_LANES(hn::Add(v.x, v.y)))},
      {"Tanh", On<kF32, 1>(STRAKE_LANES(Tanh(v.x)))},
      {"Where", On<kBits, 3, kFirstInput>(STRAKE_LANES(
                    hn::IfThenElse(hn::Eq(v.x, v.zero), v.z, v.y)))},
  };
#undef STRAKE_LANES
  for (const Entry& entry : table) {
    if (entry.name == name) return entry.find(dtype);
  }
  return nullptr;
}

void ApplyMask(const uint8_t* mask, void* bytes, int64_t count) {
  const auto both = [](const auto& v) HWY_ATTR { return hn::And(v.x, v.y); };
  Run<uint8_t, 2, Bools::kNone, decltype(both)>(
      {.inputs = {{{mask}, {bytes}}}, .out = bytes, .count = count});
}

void Normalize(const float* x, float mean, float scale, float bias, float* out,
               int64_t count) {
  const auto line = [](const auto& v) HWY_ATTR {
    return hn::MulAdd(hn::Sub(v.x, v.y), v.alpha, v.beta);
  };
  Run<float, 2, Bools::kNone, decltype(line)>({.inputs = {{{x}, {&mean, true}}},
                                               .out = out,
                                               .count = count,
                                               .alpha = scale,
                                               .beta = bias});
}

RowLoops Loops() { return {FindRowFunction, ApplyMask, Normalize}; }

}  // namespace
}  // namespace strake::host::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace strake::host {

HWY_EXPORT(Loops);

RowLoops RowLoopsOf(int64_t target) {
  return ForTarget(HWY_DISPATCH_TABLE(Loops), target)();
}

}  // namespace strake::host
#endif
