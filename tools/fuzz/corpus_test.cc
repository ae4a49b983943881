// Replays the fuzzers' seeds, and the inputs with which they have found faults.

#include <filesystem>
#include <string>
#include <string_view>

#include "absl/strings/match.h"
#include "strake/platform/internal/file.h"
#include "strake/platform/testing/status.h"
#include "strake/tools/fuzz/targets.h"

namespace strake::fuzz {
namespace {

// An input's name says what must happen to it: "bad_" is refused, and any other
// is accepted.
void Replay(std::string_view corpus, bool (*target)(std::string_view)) {
  int inputs = 0;
  for (const auto& file : std::filesystem::directory_iterator(
           std::filesystem::path("tools/fuzz/corpus") / corpus)) {
    STRAKE_ASSERT_OK_AND_ASSIGN(const std::string input,
                                ReadFile(file.path(), 1 << 20));
    EXPECT_EQ(target(input),
              !absl::StartsWith(file.path().filename().native(), "bad_"))
        << file.path();
    ++inputs;
  }
  EXPECT_GT(inputs, 0);
}

TEST(CorpusTest, PlatformText) { Replay("platform_text", PlatformText); }
TEST(CorpusTest, LayoutText) { Replay("layout_text", LayoutText); }
TEST(CorpusTest, SerialisedLayout) {
  Replay("serialised_layout", SerialisedLayout);
}
TEST(CorpusTest, Npy) { Replay("npy", Npy); }
TEST(CorpusTest, Safetensors) { Replay("safetensors", Safetensors); }
TEST(CorpusTest, ShardIndex) { Replay("shard_index", ShardIndex); }
TEST(CorpusTest, Gguf) { Replay("gguf", Gguf); }
TEST(CorpusTest, CacheEntry) { Replay("cache_entry", CacheEntry); }
TEST(CorpusTest, Onnx) { Replay("onnx", Onnx); }

}  // namespace
}  // namespace strake::fuzz
