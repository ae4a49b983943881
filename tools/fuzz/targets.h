// One function for each parser. Each takes any bytes, and aborts if what the
// parser accepts breaks a promise.

#ifndef STRAKE_TOOLS_FUZZ_TARGETS_H_
#define STRAKE_TOOLS_FUZZ_TARGETS_H_

#include <string_view>

namespace strake::fuzz {

// Each returns whether the parser accepted the input.
bool PlatformText(std::string_view input);
bool LayoutText(std::string_view input);
bool SerialisedLayout(std::string_view input);
bool Npy(std::string_view input);
bool Safetensors(std::string_view input);
bool ShardIndex(std::string_view input);
bool Gguf(std::string_view input);
bool CacheEntry(std::string_view input);
bool Onnx(std::string_view input);

}  // namespace strake::fuzz

#endif  // STRAKE_TOOLS_FUZZ_TARGETS_H_
