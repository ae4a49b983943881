#include "strake/tensor/internal/copy/copy_checker.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <random>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "strake/platform/dtype.h"
#include "strake/platform/number.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/layout.h"

namespace strake::copy_internal {
namespace {

template <typename T>
T Factor(const std::vector<T>& list, int axis, const DimVector& index) {
  if (list.size() == 1) return list[0];
  return list[index[axis < 0 ? axis + std::ssize(index) : axis]];
}

ElementBits ConvertElement(DType from, ElementBits bits, DType to,
                           const CopyOptions& options, const DimVector& index) {
  if (const auto& step = options.source_scaling) {
    bits = FromDouble(
        DType::kF32,
        Dequantize(from, bits, Factor(step->scales, step->axis, index),
                   Factor(step->offsets, step->axis, index)));
    from = DType::kF32;
  }
  const auto& step = options.destination_scaling;
  if (!step) return Convert(from, bits, to);
  return Quantize(to, ToFloat(from, bits),
                  Factor(step->scales, step->axis, index),
                  Factor(step->zero_points, step->axis, index));
}

int64_t PlaceInSpan(const Layout& layout, const DimVector& index,
                    bool starts_mid_byte) {
  int64_t offset = (starts_mid_byte ? 1 : 0) - layout.min_offset();
  for (int axis = 0; axis < layout.rank(); ++axis) {
    offset += layout.AxisOffset(axis, index[axis]);
  }
  return offset;
}

int64_t ElementsIn(DType dtype, std::span<const std::byte> bytes) {
  return std::ssize(bytes) * 8 / BitWidth(dtype);
}

// A tame one is never NaN or huge, either of which sends all around it down a
// slower way.
ElementBits RandomElement(DType dtype, bool is_tame, std::mt19937_64& random) {
  const uint64_t bits = random();
  const double sign = bits % 2 == 0 ? 1 : -1;
  if (is_tame && bits >> 63 != 0) {
    const int exponent = static_cast<int>((bits >> 8) % 24) - 24;
    return FromDouble(
        dtype, std::ldexp(sign * static_cast<double>(bits >> 52), exponent));
  }
  switch (is_tame ? 0 : bits >> 62) {
    case 0:  // Small, and often half-way between two integers.
      return FromDouble(dtype, sign * static_cast<double>(bits % 1200) / 4);
    case 1: {  // Next to a power of two, where each type's range ends.
      const int exponent = static_cast<int>((bits >> 8) % 100) - 30;
      return FromDouble(dtype, std::ldexp(sign, exponent)) + (bits >> 32) % 3 -
             1;
    }
    default:
      return random();
  }
}

std::vector<std::byte> MakeSource(const CopyCheck& check, int64_t size) {
  std::vector<std::byte> source(size);
  const DType dtype = check.from.dtype();
  if (check.source.empty()) {
    std::mt19937_64 random(check.seed);
    const int64_t count = ElementsIn(dtype, source);
    const uint64_t wild_one_in = random() % 2 == 0 ? 1 : count;
    for (int64_t i = 0; i < count; ++i) {
      const bool is_tame = random() % wild_one_in != 0;
      StoreElement(dtype, source.data(), i,
                   RandomElement(dtype, is_tame, random));
    }
    return source;
  }
  for (size_t i = 0; i < source.size(); ++i) {
    source[i] = check.source[i % check.source.size()];
  }
  return source;
}

absl::Status Compare(const CopyCheck& check, std::span<const std::byte> found,
                     std::span<const std::byte> wanted) {
  if (found.empty() ||
      std::memcmp(found.data(), wanted.data(), found.size()) == 0) {
    return absl::OkStatus();
  }
  const DType dtype = check.to.dtype();
  const bool converts = dtype != check.from.dtype() ||
                        check.options.source_scaling ||
                        check.options.destination_scaling;
  for (int64_t i = 0; i < ElementsIn(dtype, found); ++i) {
    const ElementBits a = LoadElement(dtype, found.data(), i);
    const ElementBits b = LoadElement(dtype, wanted.data(), i);
    if (a == b || (converts && std::isnan(ToDouble(dtype, a)) &&
                   std::isnan(ToDouble(dtype, b)))) {
      continue;
    }
    return absl::DataLossError(absl::StrCat("offset ", i, " holds bits ",
                                            absl::Hex(a), ", expected ",
                                            absl::Hex(b)));
  }
  return absl::OkStatus();
}

}  // namespace

void ReferenceCopy(const Layout& from, const Layout& to,
                   const CopyOptions& options,
                   std::span<const std::byte> source,
                   std::span<std::byte> destination) {
  const ElementBits padding = FromDouble(to.dtype(), options.padding_value);
  DimVector index(to.rank(), 0);
  for (int64_t i = 0; i < to.padded_element_count(); ++i) {
    ElementBits bits = padding;
    if (std::ranges::equal(index, to.dims(), std::ranges::less())) {
      bits =
          LoadElement(from.dtype(), source.data(),
                      PlaceInSpan(from, index, options.source_starts_mid_byte));
      bits = ConvertElement(from.dtype(), bits, to.dtype(), options, index);
    }
    StoreElement(to.dtype(), destination.data(),
                 PlaceInSpan(to, index, options.destination_starts_mid_byte),
                 bits);
    for (int axis = to.rank() - 1; axis >= 0; --axis) {
      if (++index[axis] < to.padded_dims()[axis]) break;
      index[axis] = 0;
    }
  }
}

GuardedBytes::GuardedBytes(int64_t size, End end) {
  const int64_t page = sysconf(_SC_PAGESIZE);
  const int64_t usable = (size + page - 1) / page * page;
  void* const address =
      mmap(nullptr, usable + 2 * page, PROT_NONE,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (address == MAP_FAILED) return;
  mapping_ = std::span(static_cast<std::byte*>(address), usable + 2 * page);
  if (mprotect(&mapping_[page], usable, PROT_READ | PROT_WRITE) != 0) return;
  bytes_ =
      mapping_.subspan(end == End::kFront ? page : page + usable - size, size);
}

GuardedBytes::~GuardedBytes() {
  if (!mapping_.empty()) munmap(mapping_.data(), mapping_.size());
}

absl::Status CheckCopy(const CopyCheck& check) {
  constexpr std::byte kUntouched{0x5A};
  CopyOptions options = check.options;
  STRAKE_ASSIGN_OR_RETURN(CopyPlan plan,
                          CopyPlan::Create(check.from, check.to, options));
  const std::vector<std::byte> source = MakeSource(check, plan.source_bytes());
  std::vector<std::byte> wanted(plan.destination_bytes(), kUntouched);
  ReferenceCopy(check.from, check.to, options, source, wanted);

  using enum GuardedBytes::End;
  for (const auto& [end, skew] :
       {std::pair(kFront, 0), std::pair(kBack, 0),
        std::pair(kFront, check.seed % 4 == 0 ? 8 : 1 + int(check.seed % 63)),
        std::pair(kFront, 16 + 16 * int(check.seed % 3))}) {
    const GuardedBytes from_pages(plan.source_bytes() + skew, end);
    const GuardedBytes to_pages(plan.destination_bytes() + skew, end);
    const std::span<std::byte> from = from_pages.bytes().subspan(skew);
    const std::span<std::byte> to = to_pages.bytes().subspan(skew);
    std::ranges::copy(source, from.begin());
    for (const std::string_view target : CopyPlan::SimdTargets()) {
      options.simd_target = target;
      STRAKE_ASSIGN_OR_RETURN(plan,
                              CopyPlan::Create(check.from, check.to, options));
      std::ranges::fill(to, kUntouched);
      STRAKE_RETURN_IF_ERROR(plan.Run(from, to, check.parallel_for));
      if (absl::Status status = Compare(check, to, wanted); !status.ok()) {
        return WithContext(status,
                           absl::StrCat(check.from, " to ", check.to, ", seed ",
                                        check.seed, "\n", plan.Describe()));
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace strake::copy_internal
