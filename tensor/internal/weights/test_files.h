// The bytes of weight files, good and bad, for tests.

#ifndef STRAKE_TENSOR_INTERNAL_WEIGHTS_TEST_FILES_H_
#define STRAKE_TENSOR_INTERNAL_WEIGHTS_TEST_FILES_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace strake::weights_testing {

template <typename... T>
std::string Bytes(T... values) {
  std::string bytes;
  (bytes.append(reinterpret_cast<const char*>(&values), sizeof values), ...);
  return bytes;
}

// Text after its length, as both formats have it.
inline std::string Counted(std::string_view text) {
  return Bytes<uint64_t>(text.size()).append(text);
}

// GGUF's numbers for the types of metadata and of tensors.
enum ValueType : uint32_t {
  kU8,
  kS8,
  kU16,
  kS16,
  kU32,
  kS32,
  kF32,
  kBool,
  kString,
  kArray,
  kU64,
  kS64,
  kF64,
};
inline constexpr uint32_t kGgmlF32 = 0;
inline constexpr uint32_t kGgmlQ4_0 = 2;
inline constexpr uint32_t kGgmlQ8_0 = 8;
inline constexpr uint32_t kGgmlIq4Nl = 20;
inline constexpr uint32_t kGgmlS8 = 24;
inline constexpr uint32_t kGgmlS32 = 26;

struct GgufBuilder {
  GgufBuilder& Key(std::string_view key, uint32_t type,
                   std::string_view value) {
    keys += Counted(key).append(Bytes(type)).append(value);
    ++key_count;
    return *this;
  }

  // `dims` are outermost first.
  GgufBuilder& Record(std::string_view name, const std::vector<uint64_t>& dims,
                      uint32_t type, uint64_t offset) {
    records += Counted(name) + Bytes<uint32_t>(dims.size());
    for (auto dim = dims.rbegin(); dim != dims.rend(); ++dim) {
      records += Bytes(*dim);
    }
    records += Bytes(type, offset);
    ++tensor_count;
    return *this;
  }

  // A record and its data.
  GgufBuilder& Add(std::string_view name, const std::vector<uint64_t>& dims,
                   uint32_t type, std::string_view bytes) {
    data = Padded(data);
    Record(name, dims, type, data.size());
    data += bytes;
    return *this;
  }

  std::string Header() const {
    return "GGUF" + Bytes(version, tensor_count, key_count) + keys + records;
  }
  std::string Build() const { return Padded(Header()) + data; }

  std::string Padded(std::string bytes) const {
    bytes.resize((bytes.size() + alignment - 1) / alignment * alignment);
    return bytes;
  }

  uint32_t version = 3;
  uint64_t alignment = 32;
  uint64_t tensor_count = 0;
  uint64_t key_count = 0;
  std::string keys;
  std::string records;
  std::string data;
};

}  // namespace strake::weights_testing

#endif  // STRAKE_TENSOR_INTERNAL_WEIGHTS_TEST_FILES_H_
