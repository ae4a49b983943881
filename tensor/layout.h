// Where the elements of a tensor lie in memory: a dtype, dims, and strides,
// blocks or a backend's opaque format.
//
//   Layout image = *Layout::FromTag(DType::kF32, {1, 24, 56, 56}, "nChw16c");
//   image.padded_dims();           // 1, 32, 56, 56
//   image.byte_size();             // 401408
//   *image.Offset({0, 17, 0, 1});  // 50193
//   image.ToString();              // "f32[1x24x56x56] aBcd16b"
//
// Dims are logical, whatever the order in memory. Strides and offsets count
// elements from the element at index (0, ..., 0); where that one lies in a
// buffer is the tensor's business.
//
// Two layouts are equal when they have the same dtype, dims and padded dims,
// and put every element and every padding position at the same offset. Each
// factory reduces its input to one canonical form, so equal layouts answer
// every question alike, and the accessors may differ from what was passed in:
//
//   - A stride that is never stepped along, as on an axis of size 1, reads as
//     its row-major value. An empty layout is row-major.
//   - Blocks that strides can express are gone: 1x16x5x5 in `nChw16c` is plain
//     `nhwc`. Neighbouring blocks of one axis are merged.
//
// A Layout is an immutable value that threads may share. Up to rank 6 and three
// blocks it uses no heap.

#ifndef STRAKE_TENSOR_LAYOUT_H_
#define STRAKE_TENSOR_LAYOUT_H_

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "absl/base/attributes.h"
#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "strake/platform/dtype.h"

namespace strake {

inline constexpr int kMaxRank = 12;
inline constexpr int kMaxBlocks = 12;

// For building dims, strides and indices.
using DimVector = absl::InlinedVector<int64_t, 6>;

// "1x3x224x224". Rank 0 is the empty string.
std::string FormatDims(absl::Span<const int64_t> dims);

// The reverse, which also takes "1,3,224,224" and "(1, 3, 224, 224)". Returns
// InvalidArgument for anything else.
absl::StatusOr<DimVector> ParseDims(std::string_view text);

struct LayoutView;

class Layout {
 public:
  // One digit of an axis's index. With a block of size 16 and stride 1, index i
  // lies at (i / 16) * strides()[axis] + (i % 16) * 1. Further blocks of the
  // axis are further, less significant digits. An axis is padded to a multiple
  // of the product of its blocks.
  struct Block {
    int axis;
    int64_t size;
    int64_t stride;

    friend bool operator==(const Block&, const Block&) = default;
  };

  // An f32 scalar.
  Layout();

  // The factories return InvalidArgument for a negative dim, parts that do not
  // match, or more than kMaxRank axes or kMaxBlocks blocks. They return
  // OutOfRange unless the padded element count, and the span in bits, fit an
  // int64_t. So no arithmetic on the offsets of a Layout overflows.

  static absl::StatusOr<Layout> RowMajor(DType dtype,
                                         absl::Span<const int64_t> dims);

  // Strides may be negative or zero.
  static absl::StatusOr<Layout> Strided(DType dtype,
                                        absl::Span<const int64_t> dims,
                                        absl::Span<const int64_t> strides);

  // The general form, which rebuilds any layout but an opaque one from its
  // accessors. The blocks of one axis go from outer to inner; those of
  // different axes may come in any order.
  static absl::StatusOr<Layout> Blocked(DType dtype,
                                        absl::Span<const int64_t> dims,
                                        absl::Span<const int64_t> strides,
                                        absl::Span<const Block> blocks);

  // Takes oneDNN's notation ("acdb", "ABcd4b16a4b"), its aliases ("nhwc",
  // "OIhw16i16o"), "NC1HWC0", "FRACTAL_NZ" and "strides:6144,1". See
  // docs/layouts.md.
  static absl::StatusOr<Layout> FromTag(DType dtype,
                                        absl::Span<const int64_t> dims,
                                        std::string_view tag);

  // A format that only the backend named `owner` understands. `data` is any
  // bytes that describe the format to it. Two opaque layouts are equal when all
  // five parts are.
  static absl::StatusOr<Layout> Opaque(DType dtype,
                                       absl::Span<const int64_t> dims,
                                       int64_t byte_size,
                                       std::string_view owner,
                                       std::string_view data);

  // Reads what ToString() writes, with any tag. No tag means row-major.
  static absl::StatusOr<Layout> Parse(std::string_view text);

  // Reads what Serialize() wrote, in this or any earlier release. Returns
  // Unimplemented for a later version, and DataLoss for anything malformed.
  static absl::StatusOr<Layout> Deserialize(std::string_view bytes);

  // The same offsets with another element type. InvalidArgument if opaque.
  absl::StatusOr<Layout> WithDType(DType dtype) const;

  // Views: other layouts for the same memory. A negative axis counts from the
  // last. They return OutOfRange for a bad axis or index, and InvalidArgument
  // for an opaque layout or a result that no layout can express.

  // Every `step`th index of [begin, end). Nothing wraps or is clamped:
  // 0 <= begin <= end <= dim and step >= 1. A blocked axis can be cut only
  // between blocks and with step 1, unless it all lies within one simple block.
  absl::StatusOr<LayoutView> Slice(int axis, int64_t begin, int64_t end,
                                   int64_t step = 1) const;

  // Not for a blocked axis.
  absl::StatusOr<LayoutView> Reverse(int axis) const;

  // Axis i of the result is axis `order[i]` of this layout.
  absl::StatusOr<Layout> Permute(absl::Span<const int> order) const;

  // The same elements in row-major order; one dim may be -1, for "the rest".
  // Axes can be split freely, but merged only if evenly spaced, and a blocked
  // axis must keep its size. Where this fails, Copy() to row-major first.
  absl::StatusOr<Layout> Reshape(absl::Span<const int64_t> dims) const;

  // NumPy's rule: axes align at the end, and new ones and those of size 1
  // repeat.
  absl::StatusOr<Layout> Broadcast(absl::Span<const int64_t> dims) const;

  DType dtype() const { return dtype_; }
  int rank() const { return static_cast<int>(dims().size()); }
  absl::Span<const int64_t> dims() const ABSL_ATTRIBUTE_LIFETIME_BOUND {
    return AxisRow(0);
  }
  int64_t element_count() const { return element_count_; }
  bool empty() const { return element_count_ == 0; }

  // Exactly one of these three is true. A strided layout has no padding.
  bool is_strided() const { return !is_blocked() && !is_opaque(); }
  bool is_blocked() const { return !blocks_.empty(); }
  bool is_opaque() const { return opaque_ != nullptr; }

  // One for each axis. On a blocked axis it leads from one whole block to the
  // next. All zero if opaque.
  absl::Span<const int64_t> strides() const ABSL_ATTRIBUTE_LIFETIME_BOUND {
    return AxisRow(1);
  }

  // Sorted by axis, and within an axis from outer to inner. Sizes are at least
  // 2.
  absl::Span<const Block> blocks() const ABSL_ATTRIBUTE_LIFETIME_BOUND {
    return blocks_;
  }
  absl::Span<const Block> blocks(int axis) const ABSL_ATTRIBUTE_LIFETIME_BOUND;

  // The product of the sizes of the axis's blocks; 1 if it has none.
  int64_t block_size(int axis) const;

  // Each dim rounded up to its block_size(), and their product.
  absl::Span<const int64_t> padded_dims() const ABSL_ATTRIBUTE_LIFETIME_BOUND {
    return AxisRow(2);
  }
  int64_t padded_element_count() const { return padded_element_count_; }
  bool has_padding() const { return padded_element_count_ != element_count_; }

  // Elements and padding lie in [min_offset(), min_offset() + element_span()).
  // min_offset() is 0 unless a stride is negative. Both are 0 if the layout is
  // empty or opaque.
  int64_t min_offset() const { return min_offset_; }
  int64_t element_span() const { return element_span_; }

  // The bytes that hold the span, gaps included; or an opaque layout's size.
  int64_t byte_size() const { return byte_size_; }

  // Row-major, with no gaps and no padding.
  bool is_contiguous() const { return is_contiguous_; }

  // Elements and padding fill the span exactly once, in whatever order. False
  // if opaque.
  bool is_dense() const { return is_dense_; }

  // Whether two positions share an offset, as under a broadcast. Exact, except
  // that strides too entangled to decide within about a millisecond count as
  // overlapping. False if opaque.
  bool OverlapsItself() const;

  // The offset of one element. Returns OutOfRange for an index outside dims(),
  // and InvalidArgument for one of another rank or an opaque layout.
  absl::StatusOr<int64_t> Offset(absl::Span<const int64_t> index) const;

  // One axis's term of that sum, unchecked. Requires: the layout is not opaque,
  // and 0 <= index < padded_dims()[axis].
  int64_t AxisOffset(int axis, int64_t index) const;

  // Empty unless opaque.
  std::string_view opaque_owner() const;
  std::string_view opaque_data() const;

  // The hash of Serialize(): the same in every process and release. Computed
  // once, so this costs nothing.
  uint64_t fingerprint() const { return fingerprint_; }

  // A tag from which FromTag() makes an equal layout: letters if they can
  // express it, else "strides:...". If opaque, "opaque:OWNER:BYTE_SIZE:HEX".
  std::string Tag() const;

  // "f32[1x3x224x224] acdb".
  std::string ToString() const;

  // Versioned bytes that are the same for equal layouts, on every machine.
  std::string Serialize() const;

  friend bool operator==(const Layout& a, const Layout& b) {
    if (a.fingerprint_ != b.fingerprint_ || a.dtype_ != b.dtype_ ||
        a.axes_.size() != b.axes_.size()) {
      return false;
    }
    // Dims and strides; the padded dims follow from the blocks.
    const int64_t* a_words = a.axes_.data();
    const int64_t* b_words = b.axes_.data();
    int64_t difference = 0;
    for (size_t i = 0, end = 2 * a.dims().size(); i < end; i += 2) {
      difference |= a_words[i] ^ b_words[i];
      difference |= a_words[i + 1] ^ b_words[i + 1];
    }
    return difference == 0 &&
           ((a.is_strided() && b.is_strided()) || a.HasSameFormatAs(b));
  }

  template <typename H>
  friend H AbslHashValue(H state, const Layout& layout) {
    return H::combine(std::move(state), layout.fingerprint_);
  }

  template <typename Sink>
  friend void AbslStringify(Sink& sink, const Layout& layout) {
    sink.Append(layout.ToString());
  }

 private:
  struct OpaqueFormat;
  static constexpr size_t kAxisRows = 3;

  Layout(DType dtype, absl::Span<const int64_t> dims);

  absl::Span<const int64_t> AxisRow(size_t row) const {
    const size_t rank = axes_.size() / kAxisRows;
    return {axes_.data() + row * rank, rank};
  }
  bool HasSameFormatAs(const Layout& other) const;
  uint64_t ComputeFingerprint() const;

  uint64_t fingerprint_ = 0;
  DType dtype_;
  bool is_contiguous_ = false;
  bool is_dense_ = false;
  std::shared_ptr<const OpaqueFormat> opaque_;
  // The dims, then the strides, then the padded dims.
  absl::InlinedVector<int64_t, kAxisRows * 6> axes_;
  absl::InlinedVector<Block, 3> blocks_;
  int64_t element_count_ = 0;
  int64_t padded_element_count_ = 0;
  int64_t min_offset_ = 0;
  int64_t element_span_ = 0;
  int64_t byte_size_ = 0;
};

struct LayoutView {
  Layout layout;
  // Where its element (0, ..., 0) lies in the layout that it was taken from.
  int64_t offset = 0;
};

std::ostream& operator<<(std::ostream& out, const Layout& layout);

}  // namespace strake

#endif  // STRAKE_TENSOR_LAYOUT_H_
