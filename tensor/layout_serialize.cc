// The serialised form, which docs/layouts.md specifies. Fingerprints are hashes
// of it and are stored in caches, so version 1 never changes.

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/platform/dtype.h"
#include "strake/platform/fingerprint.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/layout.h"

namespace strake {
namespace {

static_assert(std::endian::native == std::endian::little,
              "words are stored as they lie in memory");

constexpr std::array<char, 3> kMagic = {'S', 'L', 'Y'};
constexpr uint8_t kVersion = 1;

struct Header {
  std::array<char, 3> magic;
  uint8_t version;
  DType dtype;
  uint8_t rank;
  uint8_t block_count;
  uint8_t is_opaque;
};

// Everything but an opaque layout's two strings, on the stack.
class Words {
 public:
  explicit Words(const Layout& layout) {
    Add(std::bit_cast<int64_t>(Header{
        .magic = kMagic,
        .version = kVersion,
        .dtype = layout.dtype(),
        .rank = static_cast<uint8_t>(layout.rank()),
        .block_count = static_cast<uint8_t>(layout.blocks().size()),
        .is_opaque = static_cast<uint8_t>(layout.is_opaque()),
    }));
    for (const int64_t dim : layout.dims()) Add(dim);
    if (layout.is_opaque()) {
      Add(layout.byte_size());
      Add(std::ssize(layout.opaque_owner()));
      Add(std::ssize(layout.opaque_data()));
      return;
    }
    for (const int64_t stride : layout.strides()) Add(stride);
    for (const Layout::Block& block : layout.blocks()) {
      Add(block.axis);
      Add(block.size);
      Add(block.stride);
    }
  }

  std::string_view bytes() const {
    return {reinterpret_cast<const char*>(words_.data()),
            count_ * sizeof(int64_t)};
  }

 private:
  void Add(int64_t word) { words_[count_++] = word; }

  std::array<int64_t, 1 + 2 * kMaxRank + 3 * kMaxBlocks> words_;
  size_t count_ = 0;
};

// Takes fields from the front of the bytes.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  absl::StatusOr<std::string_view> Take(uint64_t byte_count) {
    if (byte_count > rest_.size())
      return absl::DataLossError("it is cut short");
    const std::string_view taken = rest_.substr(0, byte_count);
    rest_.remove_prefix(byte_count);
    return taken;
  }

  absl::StatusOr<DimVector> TakeWords(size_t count) {
    STRAKE_ASSIGN_OR_RETURN(const std::string_view bytes,
                            Take(count * sizeof(int64_t)));
    DimVector words(count);
    std::memcpy(words.data(), bytes.data(), bytes.size());
    return words;
  }

 private:
  std::string_view rest_;
};

absl::StatusOr<Layout> ReadBody(const Header& header, Reader reader) {
  STRAKE_ASSIGN_OR_RETURN(const DimVector dims, reader.TakeWords(header.rank));
  if (header.is_opaque != 0) {
    STRAKE_ASSIGN_OR_RETURN(const DimVector sizes, reader.TakeWords(3));
    STRAKE_ASSIGN_OR_RETURN(const std::string_view owner,
                            reader.Take(sizes[1]));
    STRAKE_ASSIGN_OR_RETURN(const std::string_view data, reader.Take(sizes[2]));
    return Layout::Opaque(header.dtype, dims, sizes[0], owner, data);
  }
  STRAKE_ASSIGN_OR_RETURN(const DimVector strides,
                          reader.TakeWords(header.rank));
  std::vector<Layout::Block> blocks;
  for (int i = 0; i < header.block_count; ++i) {
    STRAKE_ASSIGN_OR_RETURN(const DimVector block, reader.TakeWords(3));
    blocks.push_back({static_cast<int>(block[0]), block[1], block[2]});
  }
  return Layout::Blocked(header.dtype, dims, strides, blocks);
}

absl::Status Malformed(std::string_view reason) {
  return absl::DataLossError(absl::StrCat("not a serialised layout: ", reason));
}

}  // namespace

std::string Layout::Serialize() const {
  return absl::StrCat(Words(*this).bytes(), opaque_owner(), opaque_data());
}

uint64_t Layout::ComputeFingerprint() const {
  return is_opaque() ? Fingerprint(Serialize())
                     : Fingerprint(Words(*this).bytes());
}

absl::StatusOr<Layout> Layout::Deserialize(std::string_view bytes) {
  Header header;
  if (bytes.size() < sizeof header) return Malformed("it is cut short");
  std::memcpy(&header, bytes.data(), sizeof header);
  if (header.magic != kMagic) return Malformed("it does not begin with SLY");
  if (header.version > kVersion) {
    return absl::UnimplementedError(
        absl::StrCat("serialised layout has version ", header.version,
                     ", expected at most ", kVersion));
  }
  absl::StatusOr<Layout> layout =
      ReadBody(header, Reader(bytes.substr(sizeof header)));
  if (!layout.ok()) return Malformed(layout.status().message());
  // This also catches trailing bytes, and fields that were narrowed on reading.
  if (layout->Serialize() != bytes) {
    return Malformed("it is not in canonical form");
  }
  return layout;
}

}  // namespace strake
