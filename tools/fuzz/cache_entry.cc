#include "strake/runtime/internal/cache_entry.h"

#include <algorithm>
#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "absl/log/absl_check.h"
#include "strake/tools/fuzz/targets.h"

namespace strake::fuzz {
namespace {

using cache_internal::DecodeEntry;

std::vector<std::byte> Encode(const cache_internal::CacheEntry& entry) {
  const auto header = cache_internal::EncodeEntryHeader(entry);
  const auto key = std::as_bytes(std::span(entry.key));
  std::vector<std::byte> file(header.begin(), header.end());
  file.insert(file.end(), key.begin(), key.end());
  file.insert(file.end(), entry.binary.begin(), entry.binary.end());
  return file;
}

}  // namespace

bool CacheEntry(std::string_view input) {
  const auto bytes = std::as_bytes(std::span(input));

  // A fuzzer cannot guess a checksum, so the input also serves as the content
  // of an entry, which is then damaged.
  if (!input.empty()) {
    const size_t choice = std::to_integer<size_t>(bytes[0]);
    const size_t key_size = choice % input.size();
    std::vector<std::byte> file =
        Encode({input.substr(0, key_size), bytes.subspan(key_size)});
    ABSL_CHECK_EQ(DecodeEntry(file).value().key, input.substr(0, key_size));
    file[choice % file.size()] ^= bytes.back() | std::byte{1};
    ABSL_CHECK(!DecodeEntry(file).ok());
  }

  const auto entry = DecodeEntry(bytes);
  if (!entry.ok()) return false;
  const std::vector<std::byte> file = Encode(*entry);
  ABSL_CHECK(std::equal(file.begin(), file.end(), bytes.begin(), bytes.end()));
  return true;
}

}  // namespace strake::fuzz
