// The examples on weight files. llm_public_data_test.cc runs a trained model.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "strake/platform/testing/status.h"
#include "strake/platform/testing/subprocess.h"
#include "strake/platform/testing/temp_dir.h"
#include "strake/tensor/internal/weights/test_files.h"

namespace strake::weights_testing {
namespace {

using ::testing::EndsWith;
using ::testing::HasSubstr;

constexpr uint64_t kWidth = 32;

// A row of Q8_0 that is 1 at `index`, if it has one, and 0 elsewhere.
std::string UnitRow(uint64_t index) {
  std::string codes(kWidth, '\0');
  if (index < kWidth) codes[index] = 1;
  return Bytes<uint16_t>(0x3C00) + codes;
}

// Its layer adds nothing, and each token is followed by the next, in a ring.
GgufBuilder CountingLlama(std::string_view tokenizer,
                          const std::vector<std::string>& pieces) {
  const uint64_t count = pieces.size();
  std::string texts, embedding, output, zeros, ones;
  for (uint64_t i = 0; i < count; ++i) {
    texts += Counted(pieces[i]);
    embedding += UnitRow(i);
    output += UnitRow((i + count - 1) % count);
  }
  for (uint64_t i = 0; i < kWidth; ++i) {
    zeros += UnitRow(kWidth);
    ones += Bytes(1.0F);
  }
  GgufBuilder gguf;
  gguf.Key("general.architecture", kString, Counted("llama"))
      .Key("llama.embedding_length", kU64, Bytes(kWidth))
      .Key("llama.feed_forward_length", kU64, Bytes(kWidth))
      .Key("llama.context_length", kU32, Bytes(20))
      .Key("llama.block_count", kU32, Bytes(1))
      .Key("llama.attention.head_count", kU32, Bytes(2))
      .Key("llama.attention.layer_norm_rms_epsilon", kF32, Bytes(1e-5F))
      .Key("tokenizer.ggml.model", kString, Counted(tokenizer))
      .Key("tokenizer.ggml.tokens", kArray, Bytes(kString, count) + texts)
      .Key("tokenizer.ggml.eos_token_id", kU32, Bytes(0))
      .Add("token_embd.weight", {count, kWidth}, kGgmlQ8_0, embedding)
      .Add("output.weight", {count, kWidth}, kGgmlQ8_0, output);
  for (const char* norm : {"output", "blk.0.attn", "blk.0.ffn"}) {
    gguf.Add(absl::StrCat(norm, "_norm.weight"), {kWidth}, kGgmlF32, ones);
  }
  for (const char* matrix : {"attn_q", "attn_k", "attn_v", "attn_output",
                             "ffn_gate", "ffn_up", "ffn_down"}) {
    gguf.Add(absl::StrCat("blk.0.", matrix, ".weight"), {kWidth, kWidth},
             kGgmlQ8_0, zeros);
  }
  return gguf;
}

class LlmTest : public testing::Test {
 protected:
  ProcessResult Run(const GgufBuilder& gguf,
                    std::vector<std::string> flags = {}) {
    flags.insert(flags.begin(),
                 {"examples/llm", dir_.Write("m.gguf", gguf.Build())});
    return RunProcess(flags);
  }

  TempDir dir_;
  const GgufBuilder model_ = CountingLlama(
      "llama", {"</s>", "<s>", "▁One", "<0x0A>", "<0x1B>", "▁two"});
};

TEST_F(LlmTest, PrintsTextUpToTheEndToken) {
  EXPECT_EQ(Run(model_).out, "One\n two\n");
  EXPECT_EQ(Run(CountingLlama("gpt2", {"end", "start", "cafÃ©", "ĊĠâĢĶ"})).out,
            "café\n —\n");
}

TEST_F(LlmTest, PrintsAsManyIdsAsAskedFor) {
  EXPECT_EQ(Run(model_, {"--ids", "--tokens", "18"}).out,
            "2 3 4 5 0 1 2 3 4 5 0 1 2 3 4 5 0 1\n");
}

TEST_F(LlmTest, RefusesWhatItWouldGetWrong) {
  using G = GgufBuilder;
  EXPECT_EQ(Run(model_, {"--tokens"}).exit_code, 2);
  EXPECT_THAT(Run(model_, {"--tokens", "21"}).err, HasSubstr("holds 20"));
  EXPECT_THAT(Run({}).err, HasSubstr("no metadata \"tokenizer.ggml.tokens\""));
  EXPECT_THAT(
      Run(G(model_).Key("llama.attention.head_count_kv", kU32, Bytes(1))).err,
      HasSubstr("attn_k.weight is 32x32, expected 16x32"));
  EXPECT_THAT(Run(G(model_).Add("blk.0.attn_q.bias", {1}, kGgmlS8, "x")).err,
              HasSubstr("a plain Llama lacks"));
}

TEST_F(LlmTest, TheWeightsExampleSavesATensorAsF16) {
  const ProcessResult result =
      RunProcess({"examples/weights", dir_.Write("m.gguf", model_.Build()),
                  "output.weight", dir_.path() / "out"});
  ASSERT_EQ(result.exit_code, 0) << result.err;
  // The last row is 1 at index 4.
  EXPECT_THAT(dir_.Read("out"),
              EndsWith(Bytes<uint16_t>(0x3C00) + std::string(2 * 27, '\0')));
}

}  // namespace
}  // namespace strake::weights_testing
