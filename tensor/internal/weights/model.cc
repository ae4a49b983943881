#include "strake/tensor/internal/weights/model.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <variant>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "strake/platform/internal/file.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/internal/weights/gguf.h"
#include "strake/tensor/internal/weights/header.h"
#include "strake/tensor/internal/weights/json.h"
#include "strake/tensor/internal/weights/safetensors.h"
#include "strake/tensor/tensor_file_info.h"

namespace strake::weights_internal {
namespace {

namespace fs = std::filesystem;

enum class FileKind : uint8_t { kGguf, kSafetensors, kShardIndex };

// Names say little: the caches of Hugging Face and Ollama use hashes.
absl::StatusOr<FileKind> Recognise(const InputFile& file) {
  std::string start(std::min<int64_t>(file.byte_size(), 256), '\0');
  STRAKE_RETURN_IF_ERROR(
      file.ReadAt(0, std::as_writable_bytes(std::span(start))));
  if (start.starts_with(kGgufMagic)) return FileKind::kGguf;
  // A header's length may begin with any byte, but it ends with zeros.
  const std::string_view zeros("\0\0\0\0", 4);
  if (start.size() < 8 || start.substr(4, 4) == zeros) {
    return FileKind::kSafetensors;
  }
  const std::string_view text = absl::StripPrefix(start, "\uFEFF");
  if (absl::StripLeadingAsciiWhitespace(text).starts_with('{')) {
    return FileKind::kShardIndex;
  }
  // An absurd length is still one, unless it is just text before a brace.
  const auto is_text = [](char c) {
    return absl::ascii_isgraph(c) || absl::ascii_isspace(c);
  };
  if (start.size() > 8 && start[8] == '{' &&
      !std::all_of(start.begin(), start.begin() + 8, is_text)) {
    return FileKind::kSafetensors;
  }
  if (start.starts_with("version https://git-lfs")) {
    return absl::InvalidArgumentError(
        "is a Git LFS pointer; `git lfs pull` fetches the weights");
  }
  return absl::InvalidArgumentError(
      absl::StrCat("begins with ", Quoted(start.substr(0, 16)),
                   ", expected safetensors, an index of them, or GGUF"));
}

// Joins the files of a model. Its errors do not name the model.
class Joiner {
 public:
  using ReadHeader = absl::StatusOr<Header> (*)(const InputFile&);

  Joiner(std::string_view format, ReadHeader read_header)
      : model_{.format = format}, read_header_(read_header) {}

  // Opens the next file. Its header is for Add().
  absl::StatusOr<Header> Open(const fs::path& path) {
    STRAKE_ASSIGN_OR_RETURN(InputFile file, InputFile::Open(path));
    absl::StatusOr<Header> header = read_header_(file);
    STRAKE_RETURN_IF_ERROR(WithContext(header.status(), path.native()));
    model_.paths.push_back(path);
    model_.files.push_back(std::move(file));
    return header;
  }

  // Of two values for one key, the first stays.
  absl::Status Add(Header header) {
    Header& all = model_.header;
    all.metadata.merge(header.metadata);
    STRAKE_RETURN_IF_ERROR(kMetadataKeys.Check(all.metadata.size()));
    STRAKE_RETURN_IF_ERROR(
        kTensors.Check(all.tensors.size() + header.tensors.size()));
    for (TensorInfo& tensor : header.tensors) {
      if (!names_.insert(tensor.name).second) {
        return absl::InvalidArgumentError(
            absl::StrCat(model_.paths.back().native(), ": tensor ",
                         Quoted(tensor.name), " is in an earlier file too"));
      }
      tensor.file = static_cast<int>(model_.files.size()) - 1;
      all.tensors.push_back(std::move(tensor));
    }
    return absl::OkStatus();
  }

  bool Has(const std::string& name) const { return names_.contains(name); }
  Model Finish() && { return std::move(model_); }

 private:
  Model model_;
  ReadHeader read_header_;
  std::set<std::string> names_;
};

// A link may end in the index's folder or, if the index is a link too, where
// that one ends: Hugging Face's cache links every file into one folder.
absl::Status CheckLinksStayInside(const fs::path& index,
                                  const fs::path& shard) {
  std::error_code error;
  const fs::path target = fs::canonical(shard, error);
  if (error) return absl::OkStatus();  // Opening it will say why.
  for (const fs::path& folder :
       {fs::canonical(index.parent_path() / ".", error),
        fs::canonical(index, error).parent_path()}) {
    const fs::path way = target.lexically_relative(folder);
    if (!way.empty() && *way.begin() != "..") return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      absl::StrCat(Quoted(shard.native()), " is a link to ",
                   Quoted(target.native()), ", outside the index's folder"));
}

absl::StatusOr<Model> OpenShards(const fs::path& path, const InputFile& file) {
  STRAKE_RETURN_IF_ERROR(kHeaderBytes.Check(file.byte_size()));
  std::string text(file.byte_size(), '\0');
  STRAKE_RETURN_IF_ERROR(
      file.ReadAt(0, std::as_writable_bytes(std::span(text))));
  STRAKE_ASSIGN_OR_RETURN(ShardIndex index, ParseShardIndex(text));
  std::set<std::string_view> shards;
  for (const auto& [name, shard] : index.files) shards.insert(shard);
  STRAKE_RETURN_IF_ERROR(kFiles.Check(shards.size()));

  Joiner joiner("safetensors", ReadSafetensorsHeader);
  STRAKE_RETURN_IF_ERROR(joiner.Add({.metadata = std::move(index.metadata)}));
  for (const std::string_view shard : shards) {
    const fs::path shard_path = path.parent_path() / shard;
    STRAKE_RETURN_IF_ERROR(CheckLinksStayInside(path, shard_path));
    STRAKE_ASSIGN_OR_RETURN(Header header, joiner.Open(shard_path));
    std::erase_if(header.tensors, [&](const TensorInfo& tensor) {
      const auto entry = index.files.find(tensor.name);
      return entry != index.files.end() && entry->second != shard;
    });
    STRAKE_RETURN_IF_ERROR(joiner.Add(std::move(header)));
  }
  for (const auto& [name, shard] : index.files) {
    if (joiner.Has(name)) continue;
    return absl::InvalidArgumentError(absl::StrCat("tensor ", Quoted(name),
                                                   " is not in ", Quoted(shard),
                                                   ", where the index has it"));
  }
  return std::move(joiner).Finish();
}

// What each part of a split GGUF model says of itself.
struct Split {
  int64_t number = 0;  // From 0.
  int64_t count = 0;
  int64_t tensors = 0;

  static absl::StatusOr<Split> Of(const Metadata& metadata) {
    Split split;
    for (const auto& [key, field] : {std::pair("split.count", &split.count),
                                     {"split.no", &split.number},
                                     {"split.tensors.count", &split.tensors}}) {
      const auto entry = metadata.find(key);
      const bool is_there = entry != metadata.end();
      const int64_t* value =
          is_there ? std::get_if<int64_t>(&entry->second.value) : nullptr;
      if (value != nullptr && *value >= 0) {
        *field = *value;
      } else if (is_there || split.count > 1) {
        return absl::InvalidArgumentError(absl::StrCat(
            key, " is ", is_there ? Describe(entry->second) : "missing",
            ", expected an integer from 0"));
      }
    }
    STRAKE_RETURN_IF_ERROR(kFiles.Check(split.count));
    if (split.count <= 1 || split.number < split.count) return split;
    return absl::InvalidArgumentError(absl::StrCat(
        "split.no is ", split.number, ", expected less than ", split.count));
  }

  std::string Label() const {
    return absl::StrCat("-", absl::Dec(number + 1, absl::kZeroPad5), "-of-",
                        absl::Dec(count, absl::kZeroPad5));
  }

  std::string ToString() const {
    if (count <= 1) return "a whole model";
    return absl::StrCat("part ", number + 1, " of ", count, " of a model of ",
                        tensors, " tensors");
  }

  bool operator==(const Split&) const = default;
};

absl::StatusOr<Model> OpenParts(const fs::path& path, const Split& opened) {
  std::string name = path.filename();
  const size_t label_start = name.rfind(opened.Label());
  if (label_start == std::string::npos) {
    return absl::InvalidArgumentError(
        absl::StrCat("is ", opened.ToString(), ", so its name needs ",
                     opened.Label(), " for the others to be found"));
  }
  Joiner joiner("gguf", ReadGgufHeader);
  Split part = opened;
  for (part.number = 0; part.number < part.count; ++part.number) {
    name.replace(label_start, part.Label().size(), part.Label());
    STRAKE_ASSIGN_OR_RETURN(Header header,
                            joiner.Open(path.parent_path() / name));
    const absl::StatusOr<Split> found = Split::Of(header.metadata);
    STRAKE_RETURN_IF_ERROR(WithContext(found.status(), name));
    if (*found != part) {
      return absl::InvalidArgumentError(absl::StrCat(
          name, " is ", found->ToString(), ", expected ", part.ToString()));
    }
    if (part.number > 0) header.metadata.clear();
    STRAKE_RETURN_IF_ERROR(joiner.Add(std::move(header)));
  }
  Model model = std::move(joiner).Finish();
  if (std::ssize(model.header.tensors) == opened.tensors) return model;
  return absl::InvalidArgumentError(
      absl::StrCat("the parts hold ", model.header.tensors.size(),
                   " tensors, but split.tensors.count is ", opened.tensors));
}

absl::StatusOr<Model> OpenFrom(const fs::path& path, InputFile file) {
  STRAKE_ASSIGN_OR_RETURN(const FileKind kind, Recognise(file));
  if (kind == FileKind::kShardIndex) return OpenShards(path, file);

  const bool is_gguf = kind == FileKind::kGguf;
  Model model = {.format = is_gguf ? "gguf" : "safetensors", .paths = {path}};
  STRAKE_ASSIGN_OR_RETURN(model.header, is_gguf ? ReadGgufHeader(file)
                                                : ReadSafetensorsHeader(file));
  if (is_gguf) {
    STRAKE_ASSIGN_OR_RETURN(const Split split,
                            Split::Of(model.header.metadata));
    if (split.count > 1) return OpenParts(path, split);
  }
  model.files.push_back(std::move(file));
  return model;
}

}  // namespace

absl::StatusOr<Model> OpenModel(const fs::path& path) {
  STRAKE_ASSIGN_OR_RETURN(InputFile file, InputFile::Open(path));
  absl::StatusOr<Model> model = OpenFrom(path, std::move(file));
  STRAKE_RETURN_IF_ERROR(WithContext(model.status(), path.native()));
  return model;
}

}  // namespace strake::weights_internal
