// Reductions and normalisations. A line that is contiguous is read a vector at
// a time; lines that lie side by side get a lane each.

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "strake/backends/host/simd.h"
#include "strake/tensor/internal/copy/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/host/simd_lines.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "strake/backends/host/vector_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace strake::host::HWY_NAMESPACE {
namespace {

// The first `count` lanes, or all. The others hold `fill`.
HWY_INLINE FloatVector Read(const float* from, int64_t count, float fill = 0) {
  return count >= kLanes ? hn::LoadU(Floats(), from)
                         : hn::LoadNOr(All(fill), Floats(), from, count);
}

HWY_INLINE void Write(FloatVector values, float* to, int64_t count) {
  if (count >= kLanes) {
    hn::StoreU(values, Floats(), to);
  } else {
    hn::StoreN(values, Floats(), to, count);
  }
}

template <bool kMaximum>
HWY_INLINE FloatVector Combine(FloatVector a, FloatVector b) {
  return kMaximum ? Larger(a, b) : hn::Add(a, b);
}

template <bool kMaximum>
constexpr float kNeutral = kMaximum ? -kInfinity : 0;

template <bool kMaximum>
HWY_INLINE FloatVector FoldRow(const float* x, int64_t size) {
  FloatVector parts[4];
  HWY_UNROLL(4)
  for (FloatVector& part : parts) part = All(kNeutral<kMaximum>);
  int64_t i = 0;
  for (; i + 4 * kLanes <= size; i += 4 * kLanes) {
    HWY_UNROLL(4)
    for (int j = 0; j < 4; ++j) {
      parts[j] =
          Combine<kMaximum>(parts[j], hn::LoadU(Floats(), x + i + j * kLanes));
    }
  }
  for (; i < size; i += kLanes) {
    parts[0] =
        Combine<kMaximum>(parts[0], Read(x + i, size - i, kNeutral<kMaximum>));
  }
  if (size < 4 * kLanes) return parts[0];
  return Combine<kMaximum>(Combine<kMaximum>(parts[0], parts[1]),
                           Combine<kMaximum>(parts[2], parts[3]));
}

// Blocks of this many are added in f32 and their sums in f64, so that the error
// does not grow with a row's length.
constexpr int64_t kSumBlock = 2048;

double SumOfRow(const float* x, int64_t size) {
  double sum = 0;
  for (int64_t i = 0; i < size; i += kSumBlock) {
    sum += hn::ReduceSum(Floats(),
                         FoldRow<false>(x + i, std::min(kSumBlock, size - i)));
  }
  return sum;
}

float MaximumOfRow(const float* x, int64_t size) {
  const FloatVector largest = FoldRow<true>(x, size);
  return hn::AllFalse(Floats(), hn::IsNaN(largest))
             ? hn::ReduceMax(Floats(), largest)
             : std::nanf("");
}

// A few rows at a time, so that each is read along its length.
template <bool kMaximum>
void FoldColumns(const Lines& lines, float* out) {
  constexpr int64_t kRows = 16;
  for (int64_t top = 0; top < lines.size; top += kRows) {
    const int64_t bottom = std::min(lines.size, top + kRows);
    for (int64_t i = 0; i < lines.count; i += kLanes) {
      const int64_t left = lines.count - i;
      FloatVector part = All(kNeutral<kMaximum>);
      for (int64_t row = top; row < bottom; ++row) {
        part = Combine<kMaximum>(part,
                                 Read(lines.x + row * lines.stride + i, left));
      }
      if (top > 0) part = Combine<kMaximum>(part, Read(out + i, left));
      Write(part, out + i, left);
    }
  }
}

void Sum(const Lines& lines, double divisor, float* out) {
  if (lines.stride == 1) {
    for (int64_t i = 0; i < lines.count; ++i) {
      out[i] = static_cast<float>(
          SumOfRow(lines.x + i * lines.size, lines.size) / divisor);
    }
    return;
  }
  FoldColumns<false>(lines, out);
  for (int64_t i = 0; i < lines.count && divisor != 1; i += kLanes) {
    const int64_t left = lines.count - i;
    Write(hn::Div(Read(out + i, left), All(static_cast<float>(divisor))),
          out + i, left);
  }
}

void Maximum(const Lines& lines, float* out) {
  if (lines.stride != 1) {
    FoldColumns<true>(lines, out);
    return;
  }
  for (int64_t i = 0; i < lines.count; ++i) {
    out[i] = MaximumOfRow(lines.x + i * lines.size, lines.size);
  }
}

int64_t ArgMaxOfRow(const float* x, int64_t size, bool last) {
  const FloatVector largest = All(MaximumOfRow(x, size));
  int64_t found = 0;
  for (int64_t i = 0; i < size; i += kLanes) {
    const FloatVector values = Read(x + i, size - i);
    const auto hits =
        hn::And(hn::Or(hn::Eq(values, largest), hn::IsNaN(values)),
                hn::FirstN(Floats(), std::min(kLanes, size - i)));
    if (hn::AllFalse(Floats(), hits)) continue;
    if (!last) return i + hn::FindKnownFirstTrue(Floats(), hits);
    found = i + hn::FindKnownLastTrue(Floats(), hits);
  }
  return found;
}

void ArgMax(const Lines& lines, bool last, int64_t* out) {
  if (lines.stride == 1) {
    for (int64_t i = 0; i < lines.count; ++i) {
      out[i] = ArgMaxOfRow(lines.x + i * lines.size, lines.size, last);
    }
    return;
  }
  const hn::RebindToSigned<Floats> d;
  for (int64_t i = 0; i < lines.count; i += kLanes) {
    const int64_t left = std::min(kLanes, lines.count - i);
    FloatVector best = All(-kInfinity);
    auto rows = hn::Set(d, last ? static_cast<int32_t>(lines.size - 1) : 0);
    for (int64_t step = 0; step < lines.size; ++step) {
      const int64_t row = last ? lines.size - 1 - step : step;
      const FloatVector values = Read(lines.x + row * lines.stride + i, left);
      const auto wins = hn::AndNot(hn::Le(values, best), hn::Eq(best, best));
      best = hn::IfThenElse(wins, values, best);
      rows = hn::IfThenElse(hn::RebindMask(d, wins),
                            hn::Set(d, static_cast<int32_t>(row)), rows);
    }
    HWY_ALIGN int32_t found[kLanes];
    hn::Store(rows, d, found);
    std::copy_n(found, left, out + i);
  }
}

void SoftmaxOfRow(const float* x, int64_t size, bool log, float* out) {
  const FloatVector largest = All(MaximumOfRow(x, size));
  double sum = 0;
  for (int64_t first = 0; first < size; first += kSumBlock) {
    FloatVector part = All(0);
    for (int64_t i = first; i < std::min(size, first + kSumBlock);
         i += kLanes) {
      const FloatVector shifted = hn::Sub(Read(x + i, size - i), largest);
      // Lanes past the end stay at 0, far from where Exp is slow.
      const auto used = hn::FirstN(Floats(), std::min(kLanes, size - i));
      const FloatVector power = Exp(hn::IfThenElseZero(used, shifted));
      part = hn::Add(part, hn::IfThenElseZero(used, power));
      Write(log ? shifted : power, out + i, size - i);
    }
    sum += hn::ReduceSum(Floats(), part);
  }
  const FloatVector total = All(static_cast<float>(log ? std::log(sum) : sum));
  for (int64_t i = 0; i < size; i += kLanes) {
    const FloatVector y = Read(out + i, size - i);
    Write(log ? hn::Sub(y, total) : hn::Div(y, total), out + i, size - i);
  }
}

void Softmax(const Lines& lines, bool log, float* out) {
  if (lines.stride == 1) {
    for (int64_t i = 0; i < lines.count * lines.size; i += lines.size) {
      SoftmaxOfRow(lines.x + i, lines.size, log, out + i);
    }
    return;
  }
  for (int64_t i = 0; i < lines.count; i += kLanes) {
    const int64_t left = lines.count - i;
    const int64_t end = i + lines.size * lines.stride;
    FloatVector largest = All(-kInfinity);
    for (int64_t at = i; at < end; at += lines.stride) {
      largest = Larger(largest, Read(lines.x + at, left));
    }
    FloatVector total = All(0);
    for (int64_t at = i; at < end; at += lines.stride) {
      const FloatVector shifted = hn::Sub(Read(lines.x + at, left), largest);
      const FloatVector power = Exp(shifted);
      total = hn::Add(total, power);
      Write(log ? shifted : power, out + at, left);
    }
    if (log) total = Log(total);
    for (int64_t at = i; at < end; at += lines.stride) {
      const FloatVector y = Read(out + at, left);
      Write(log ? hn::Sub(y, total) : hn::Div(y, total), out + at, left);
    }
  }
}

void NormalizeRow(const float* x, int64_t size, double epsilon,
                  const float* scale, const float* bias, float* out) {
  const auto count = static_cast<double>(size);
  const FloatVector mean = All(static_cast<float>(SumOfRow(x, size) / count));
  for (int64_t i = 0; i < size; i += kLanes) {
    const FloatVector offset = hn::Sub(Read(x + i, size - i), mean);
    Write(hn::Mul(offset, offset), out + i, size - i);
  }
  const FloatVector gain = All(
      static_cast<float>(1 / std::sqrt(SumOfRow(out, size) / count + epsilon)));
  for (int64_t i = 0; i < size; i += kLanes) {
    const int64_t left = size - i;
    const FloatVector y = hn::Mul(hn::Sub(Read(x + i, left), mean), gain);
    Write(hn::MulAdd(y, Read(scale + i, left),
                     bias != nullptr ? Read(bias + i, left) : All(0)),
          out + i, left);
  }
}

LineLoops Loops() { return {Sum, Maximum, ArgMax, Softmax, NormalizeRow}; }

}  // namespace
}  // namespace strake::host::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace strake::host {

HWY_EXPORT(Loops);

LineLoops LineLoopsOf(int64_t target) {
  return ForTarget(HWY_DISPATCH_TABLE(Loops), target)();
}

}  // namespace strake::host
#endif
