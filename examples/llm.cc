// Tells a story with a Llama from a GGUF file, always taking the likeliest
// token.
//
//   tools/bazel run //examples:llm -- MODEL.gguf [--tokens N] [--ids]
//
// Strake moves the bytes. The weights stay in the mapped file, of whatever
// type, and are dequantised a strip at a time. Keys and values are kept as f16,
// in pages from a pool. The arithmetic is all here, and is plain rather than
// fast.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "strake/platform/dtype.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/bound_copy.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/quantized_tensor.h"
#include "strake/tensor/tensor.h"
#include "strake/tensor/tensor_file.h"

namespace strake {
namespace {

using Vector = std::vector<float>;

// A tensor that borrows `values`.
absl::StatusOr<Tensor> View(std::span<float> values, const DimVector& dims) {
  STRAKE_ASSIGN_OR_RETURN(const Buffer buffer,
                          Buffer::WrapHost(std::as_writable_bytes(values)));
  STRAKE_ASSIGN_OR_RETURN(const Layout layout,
                          Layout::RowMajor(DType::kF32, dims));
  return Tensor::Create(buffer, layout);
}

absl::StatusOr<Vector> Dequantize(const QuantizedTensor& weights) {
  const DimVector dims = weights.dims();
  Vector values(dims.size() == 1 ? dims[0] : dims[0] * dims[1]);
  STRAKE_ASSIGN_OR_RETURN(const Tensor view, View(values, dims));
  STRAKE_RETURN_IF_ERROR(Copy(weights, view));
  return values;
}

// The model, as its file describes it.

struct Layer {
  QuantizedTensor attention_norm, query, key, value, attention_output;
  QuantizedTensor feed_forward_norm, gate, up, down;
};

struct Model {
  int64_t width, hidden_width, heads, kv_heads, head_width, context;
  int64_t kv_width() const { return kv_heads * head_width; }

  double norm_epsilon;
  // In radians a position, for each pair of a head's elements that is rotated.
  std::vector<double> frequencies;

  QuantizedTensor embedding, output_norm, output;
  std::vector<Layer> layers;
};

// Keeps the first error, so that a model's parts can simply be listed.
class Loader {
 public:
  explicit Loader(TensorFile file) : file_(std::move(file)) {}

  template <typename T>
  T Get(std::string_view key, std::optional<T> fallback = {}) {
    const absl::StatusOr<T> value =
        file_.GetMetadata<T>(key, std::move(fallback));
    status_.Update(value.status());
    return value.value_or(T());
  }

  int64_t Size(std::string_view key, std::optional<int64_t> fallback = {}) {
    const int64_t size = Get<int64_t>(key, fallback);
    const bool is_sane = size > 0 && size <= 1 << 24;
    Require(is_sane, absl::StrCat(key, " is ", size, ", expected 1 to 2^24"));
    return is_sane ? size : 1;
  }

  QuantizedTensor Weights(const std::string& name, const DimVector& dims) {
    const absl::StatusOr<QuantizedTensor> weights = file_.MapQuantized(name);
    status_.Update(weights.status());
    if (!weights.ok()) return {};
    Require(weights->dims() == dims,
            absl::StrCat(name, " is ", FormatDims(weights->dims()),
                         ", expected ", FormatDims(dims)));
    ++used_tensors_;
    return *weights;
  }

  void Require(bool condition, std::string_view problem) {
    if (!condition) status_.Update(absl::InvalidArgumentError(problem));
  }

  const absl::Status& status() const { return status_; }
  bool used_all() const { return used_tensors_ == file_.tensors().size(); }

 private:
  TensorFile file_;
  absl::Status status_;
  size_t used_tensors_ = 0;
};

absl::StatusOr<Model> LoadModel(const TensorFile& file, int64_t vocabulary) {
  Loader load(file);
  load.Require(load.Get<std::string>("general.architecture") == "llama",
               "general.architecture is not \"llama\"");
  Model model;
  const int64_t width = model.width = load.Size("llama.embedding_length");
  const int64_t hidden = model.hidden_width =
      load.Size("llama.feed_forward_length");
  model.context = load.Size("llama.context_length");
  model.heads = load.Size("llama.attention.head_count");
  model.kv_heads = load.Size("llama.attention.head_count_kv", model.heads);
  model.head_width =
      load.Size("llama.attention.key_length", width / model.heads);
  model.norm_epsilon =
      load.Get<double>("llama.attention.layer_norm_rms_epsilon");
  load.Require(model.heads % model.kv_heads == 0,
               "the heads cannot share the key heads evenly");

  const int64_t query_width = model.heads * model.head_width;
  const int64_t layer_count = load.Size("llama.block_count");
  for (int64_t i = 0; i < layer_count && load.status().ok(); ++i) {
    const auto weights = [&](std::string_view part, const DimVector& dims) {
      return load.Weights(absl::StrCat("blk.", i, ".", part, ".weight"), dims);
    };
    model.layers.push_back({
        .attention_norm = weights("attn_norm", {width}),
        .query = weights("attn_q", {query_width, width}),
        .key = weights("attn_k", {model.kv_width(), width}),
        .value = weights("attn_v", {model.kv_width(), width}),
        .attention_output = weights("attn_output", {width, query_width}),
        .feed_forward_norm = weights("ffn_norm", {width}),
        .gate = weights("ffn_gate", {hidden, width}),
        .up = weights("ffn_up", {hidden, width}),
        .down = weights("ffn_down", {width, hidden}),
    });
  }
  model.embedding = load.Weights("token_embd.weight", {vocabulary, width});
  model.output_norm = load.Weights("output_norm.weight", {width});
  model.output = file.Find("output.weight")
                     ? load.Weights("output.weight", {vocabulary, width})
                     : model.embedding;

  // Long contexts slow the rotations down: all alike, or each by its own
  // factor.
  const int64_t pairs =
      load.Size("llama.rope.dimension_count", model.head_width) / 2;
  const auto base = load.Get<double>("llama.rope.freq_base", 10000);
  const auto scaling =
      load.Get<std::string>("llama.rope.scaling.type", "linear");
  const auto factor = load.Get<double>("llama.rope.scaling.factor", 1);
  load.Require(2 * pairs <= model.head_width,
               "more is rotated than a head has");
  load.Require(scaling == "linear" || scaling == "none",
               "llama.rope.scaling.type is neither \"linear\" nor \"none\"");
  Vector factors(pairs, 1);
  if (file.Find("rope_freqs.weight")) {
    const QuantizedTensor stored = load.Weights("rope_freqs.weight", {pairs});
    STRAKE_RETURN_IF_ERROR(load.status());
    STRAKE_ASSIGN_OR_RETURN(factors, Dequantize(stored));
  }
  for (int64_t i = 0; i < pairs; ++i) {
    model.frequencies.push_back(
        std::pow(base, -1.0 * i / pairs) / factors[i] /
        (scaling == "linear" && factor > 0 ? factor : 1));
  }
  load.Require(load.used_all(), "there are tensors that a plain Llama lacks");
  STRAKE_RETURN_IF_ERROR(load.status());
  return model;
}

// The keys and values of the tokens so far. It takes a page from the pool when
// the last one is full. The copies are bound then, so a token plans nothing.
class PagedCache {
 public:
  PagedCache(const Model& model, int64_t max_tokens, MemoryPool& pool)
      : pool_(pool),
        layers_(std::ssize(model.layers)),
        entry_(2 * model.kv_width()),
        history_((max_tokens + kPageTokens) * entry_.size()) {}

  // Adds one layer's key and value for the token at `position`. Returns that
  // layer's entries up to there, each a key and then a value.
  absl::StatusOr<std::span<const float>> Extend(int64_t layer, int64_t position,
                                                const Vector& key,
                                                const Vector& value) {
    if (position == std::ssize(pages_) * kPageTokens) {
      STRAKE_RETURN_IF_ERROR(AddPage());
    }
    std::copy(value.begin(), value.end(),
              std::copy(key.begin(), key.end(), entry_.begin()));
    const int64_t slot = layer * kPageTokens + position % kPageTokens;
    STRAKE_RETURN_IF_ERROR(pages_.back().append.Run({.to = {slot}}));
    for (Page& page : pages_) {
      STRAKE_RETURN_IF_ERROR(page.read.Run({.from = {layer}}));
    }
    return std::span(history_).first((position + 1) * entry_.size());
  }

 private:
  static constexpr int64_t kPageTokens = 16;

  // They keep the page's memory, which returns to the pool with them.
  struct Page {
    BoundCopy append;  // From `entry_` to a slot.
    BoundCopy read;  // From a layer's slots to this page's part of `history_`.
  };

  absl::Status AddPage() {
    const int64_t width = std::ssize(entry_);
    STRAKE_ASSIGN_OR_RETURN(
        const Layout layout,
        Layout::RowMajor(DType::kF16, {layers_, kPageTokens, width}));
    STRAKE_ASSIGN_OR_RETURN(const Tensor page, Tensor::Allocate(pool_, layout));
    STRAKE_ASSIGN_OR_RETURN(const Tensor slots, page.Reshape({-1, width}));
    STRAKE_ASSIGN_OR_RETURN(const Tensor entry, View(entry_, {1, width}));
    STRAKE_ASSIGN_OR_RETURN(
        const Tensor history,
        View(std::span(history_).subspan(pages_.size() * kPageTokens * width),
             {1, kPageTokens, width}));
    STRAKE_ASSIGN_OR_RETURN(
        BoundCopy append,
        BoundCopy::Create(entry, slots, IndexedAxis::Scatter(0)));
    STRAKE_ASSIGN_OR_RETURN(
        BoundCopy read,
        BoundCopy::Create(page, history, IndexedAxis::Gather(0)));
    pages_.push_back({std::move(append), std::move(read)});
    return absl::OkStatus();
  }

  MemoryPool& pool_;
  const int64_t layers_;
  Vector entry_;
  Vector history_;
  std::vector<Page> pages_;
};

// The arithmetic.

float Dot(const float* a, const float* b, int64_t count) {
  return std::transform_reduce(a, a + count, b, 0.0F);
}

absl::StatusOr<Vector> Multiply(const QuantizedTensor& matrix,
                                const Vector& x) {
  constexpr int64_t kStripRows = 32;  // Few enough to stay in the cache.
  const int64_t rows = matrix.dims()[0];
  const int64_t columns = std::ssize(x);
  Vector strip(kStripRows * columns);
  Vector y(rows);
  for (int64_t first = 0; first < rows; first += kStripRows) {
    const int64_t count = std::min(kStripRows, rows - first);
    STRAKE_ASSIGN_OR_RETURN(const QuantizedTensor from,
                            matrix.Slice(0, first, first + count));
    STRAKE_ASSIGN_OR_RETURN(const Tensor to, View(strip, {count, columns}));
    STRAKE_RETURN_IF_ERROR(Copy(from, to));
    for (int64_t i = 0; i < count; ++i) {
      y[first + i] = Dot(&strip[i * columns], x.data(), columns);
    }
  }
  return y;
}

absl::Status AddProduct(const QuantizedTensor& matrix, const Vector& x,
                        Vector& sum) {
  STRAKE_ASSIGN_OR_RETURN(const Vector y, Multiply(matrix, x));
  for (size_t i = 0; i < y.size(); ++i) sum[i] += y[i];
  return absl::OkStatus();
}

absl::StatusOr<Vector> Normalize(const Model& model, const Vector& x,
                                 const QuantizedTensor& weights) {
  STRAKE_ASSIGN_OR_RETURN(Vector y, Dequantize(weights));
  const double mean_square = Dot(x.data(), x.data(), model.width) / model.width;
  const double scale = 1 / std::sqrt(mean_square + model.norm_epsilon);
  for (size_t i = 0; i < y.size(); ++i) y[i] *= x[i] * scale;
  return y;
}

void Rotate(const Model& model, int64_t position, Vector& heads) {
  for (size_t pair = 0; pair < model.frequencies.size(); ++pair) {
    const double cos = std::cos(position * model.frequencies[pair]);
    const double sin = std::sin(position * model.frequencies[pair]);
    for (size_t i = 2 * pair; i < heads.size(); i += model.head_width) {
      const float first = heads[i];
      heads[i] = first * cos - heads[i + 1] * sin;
      heads[i + 1] = first * sin + heads[i + 1] * cos;
    }
  }
}

Vector Attend(const Model& model, const Vector& query,
              std::span<const float> history) {
  const int64_t width = model.head_width;
  const int64_t entry_width = 2 * model.kv_width();
  Vector scores(history.size() / entry_width);
  Vector y(query.size());
  for (int64_t head = 0; head < model.heads; ++head) {
    const float* keys = &history[head / (model.heads / model.kv_heads) * width];
    const float* values = keys + model.kv_width();
    for (size_t t = 0; t < scores.size(); ++t) {
      scores[t] = Dot(&query[head * width], keys + t * entry_width, width) /
                  std::sqrt(width);
    }
    const float highest = *std::max_element(scores.begin(), scores.end());
    for (float& score : scores) score = std::exp(score - highest);
    const float total = std::reduce(scores.begin(), scores.end());
    for (size_t t = 0; t < scores.size(); ++t) {
      const float share = scores[t] / total;
      for (int64_t i = 0; i < width; ++i) {
        y[head * width + i] += share * values[t * entry_width + i];
      }
    }
  }
  return y;
}

// Takes the embedding `x` of the token at `position`, and gives the next token.
absl::StatusOr<int64_t> Predict(const Model& model, PagedCache& cache,
                                int64_t position, Vector x) {
  for (int64_t index = 0; const Layer& layer : model.layers) {
    STRAKE_ASSIGN_OR_RETURN(Vector in,
                            Normalize(model, x, layer.attention_norm));
    STRAKE_ASSIGN_OR_RETURN(Vector query, Multiply(layer.query, in));
    STRAKE_ASSIGN_OR_RETURN(Vector key, Multiply(layer.key, in));
    STRAKE_ASSIGN_OR_RETURN(const Vector value, Multiply(layer.value, in));
    Rotate(model, position, query);
    Rotate(model, position, key);
    STRAKE_ASSIGN_OR_RETURN(const std::span<const float> history,
                            cache.Extend(index++, position, key, value));
    STRAKE_RETURN_IF_ERROR(
        AddProduct(layer.attention_output, Attend(model, query, history), x));

    STRAKE_ASSIGN_OR_RETURN(in, Normalize(model, x, layer.feed_forward_norm));
    STRAKE_ASSIGN_OR_RETURN(const Vector gate, Multiply(layer.gate, in));
    STRAKE_ASSIGN_OR_RETURN(Vector up, Multiply(layer.up, in));
    for (size_t i = 0; i < up.size(); ++i) {
      up[i] *= gate[i] / (1 + std::exp(-gate[i]));
    }
    STRAKE_RETURN_IF_ERROR(AddProduct(layer.down, up, x));
  }
  STRAKE_ASSIGN_OR_RETURN(x, Normalize(model, x, model.output_norm));
  STRAKE_ASSIGN_OR_RETURN(const Vector logits, Multiply(model.output, x));
  return std::max_element(logits.begin(), logits.end()) - logits.begin();
}

// The text.

// SentencePiece writes a space as U+2581, and a lone byte as in "<0x0A>".
std::string SentencePieceText(std::string_view piece) {
  int byte = 0;
  if (piece.size() == 6 && piece.starts_with("<0x") &&
      absl::SimpleHexAtoi(piece.substr(3, 2), &byte)) {
    return {static_cast<char>(byte)};
  }
  return absl::StrReplaceAll(piece, {{"\u2581", " "}});
}

// GPT-2's vocabularies, as of Llama 3, write each byte as a character of
// Latin-1, and those that would not be visible as the characters from U+0100
// on.
std::string Gpt2Text(std::string_view piece) {
  std::string text;
  for (size_t i = 0; i < piece.size(); ++i) {
    int code = static_cast<uint8_t>(piece[i]);
    if (code >= 0xC0 && ++i < piece.size()) {
      code = (code & 0x1F) << 6 | (piece[i] & 0x3F);
    }
    if (code >= 0x100)
      code = code <= 0x120 ? code - 0x100 : code <= 0x142 ? code - 0xA2 : 0xAD;
    text += static_cast<char>(code);
  }
  return text;
}

// Leaves out the controls with which a model could steer the terminal.
void Print(std::string_view text, char& previous) {
  for (const char byte : text) {
    const bool is_c1 = previous == '\xC2' && static_cast<uint8_t>(byte) < 0xA0;
    if (is_c1 || (absl::ascii_iscntrl(byte) && byte != '\n' && byte != '\t'))
      continue;
    std::cout << (previous = byte);
  }
}

struct Options {
  std::filesystem::path model;
  std::optional<int64_t> tokens;
  bool ids = false;
};

absl::Status TellStory(const Options& options) {
  STRAKE_ASSIGN_OR_RETURN(const TensorFile file,
                          TensorFile::Open(options.model));
  Loader load(file);
  const auto pieces =
      load.Get<std::vector<std::string>>("tokenizer.ggml.tokens");
  const bool is_gpt2 =
      load.Get<std::string>("tokenizer.ggml.model", "") == "gpt2";
  const auto start = load.Get<int64_t>("tokenizer.ggml.bos_token_id", 1);
  const auto end = load.Get<int64_t>("tokenizer.ggml.eos_token_id", 2);
  load.Require(start >= 0, "the start token is negative");
  STRAKE_RETURN_IF_ERROR(load.status());
  STRAKE_ASSIGN_OR_RETURN(const Model model,
                          LoadModel(file, std::ssize(pieces)));
  const int64_t count =
      options.tokens.value_or(std::min<int64_t>(model.context, 256));
  if (count > model.context) {
    return absl::OutOfRangeError(absl::StrCat(
        "--tokens is ", count, ", but the context holds ", model.context));
  }

  STRAKE_ASSIGN_OR_RETURN(MemoryPool pool, MemoryPool::Create(HostMemory()));
  PagedCache cache(model, count, pool);
  Vector x(model.width);
  STRAKE_ASSIGN_OR_RETURN(const Tensor row, View(x, {1, model.width}));
  STRAKE_ASSIGN_OR_RETURN(
      BoundCopy embed,
      BoundCopy::Create(model.embedding, row, IndexedAxis::Gather(0)));

  int64_t token = start;
  char previous = 0;
  for (int64_t position = 0; position < count; ++position) {
    STRAKE_RETURN_IF_ERROR(embed.Run({.from = {token}}));
    STRAKE_ASSIGN_OR_RETURN(token, Predict(model, cache, position, x));
    if (options.ids) {
      std::cout << (position == 0 ? "" : " ") << token;
    } else if (token == end || token == start) {
      break;
    } else {
      const std::string text =
          (is_gpt2 ? Gpt2Text : SentencePieceText)(pieces[token]);
      Print(position == 0 ? absl::StripLeadingAsciiWhitespace(text) : text,
            previous);
    }
    std::cout.flush();
  }
  std::cout << '\n';
  return absl::OkStatus();
}

std::optional<Options> ParseOptions(
    const std::vector<std::string_view>& words) {
  Options options;
  for (size_t i = 0; i < words.size(); ++i) {
    if (words[i] == "--ids") {
      options.ids = true;
    } else if (words[i] == "--tokens" && i + 1 < words.size()) {
      ++i;
      if (!absl::SimpleAtoi(words[i], &options.tokens.emplace())) return {};
    } else if (!words[i].starts_with('-') && options.model.empty()) {
      // `bazel run` starts in another folder than the user's.
      const char* folder = std::getenv("BUILD_WORKING_DIRECTORY");
      options.model = std::filesystem::path(folder ? folder : "") / words[i];
    } else {
      return {};
    }
  }
  if (options.model.empty() || options.tokens.value_or(0) < 0) return {};
  return options;
}

}  // namespace
}  // namespace strake

int main(int argc, char** argv) {
  const auto options = strake::ParseOptions({argv + 1, argv + argc});
  if (!options) {
    std::cerr << "usage: llm MODEL.gguf [--tokens N] [--ids]\n";
    return 2;
  }
  const absl::Status status = strake::TellStory(*options);
  if (!status.ok()) std::cerr << "llm: " << status.message() << '\n';
  return status.ok() ? 0 : 1;
}
