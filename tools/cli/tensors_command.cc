#include "strake/tools/cli/tensors_command.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <ostream>
#include <span>
#include <string>
#include <string_view>
#include <variant>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "strake/platform/internal/byte_size.h"
#include "strake/platform/internal/printable.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/internal/weights/json.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/tensor_file.h"
#include "strake/tools/cli/command.h"

namespace strake::cli {
namespace {

using weights_internal::Describe;
using weights_internal::ToJson;

struct TensorsArguments {
  std::string file;
  bool json = false;
};

// One line, even for a vocabulary or a chat template.
std::string Summary(const MetadataValue& value) {
  constexpr size_t kShownItems = 6;
  const auto* items = std::get_if<MetadataValue::Array>(&value.value);
  if (items == nullptr) return Describe(value);
  const auto shown =
      std::span(*items).first(std::min(items->size(), kShownItems));
  const auto append = [](std::string* out, const MetadataValue& item) {
    out->append(Describe(item));
  };
  return absl::StrCat("[", absl::StrJoin(shown, ", ", append),
                      shown.size() == items->size()
                          ? "]"
                          : absl::StrCat(", ...] (", items->size(), " items)"));
}

void PrintText(const TensorFile& file, std::ostream& out) {
  constexpr size_t kWidestColumn = 80;
  int64_t bytes = 0;
  size_t name_width = 0;
  for (const TensorInfo& tensor : file.tensors()) {
    bytes += tensor.byte_size;
    name_width = std::max(
        name_width, std::min(Printable(tensor.name).size(), kWidestColumn));
  }
  out << file.format() << ": " << file.tensors().size()
      << (file.tensors().size() == 1 ? " tensor, " : " tensors, ")
      << FormatByteSize(bytes);
  if (file.paths().size() > 1)
    out << ", in " << file.paths().size() << " files";
  out << "\n";

  if (!file.metadata().empty()) out << "\nMetadata\n";
  for (const auto& [key, value] : file.metadata()) {
    out << "  " << Printable(key) << " = " << Summary(value) << "\n";
  }
  if (!file.tensors().empty()) out << "\nTensors\n";
  for (const TensorInfo& tensor : file.tensors()) {
    out << absl::StrFormat(
        "  %-*s  %-8s %-16s %10s%s\n", name_width, Printable(tensor.name),
        tensor.type, tensor.dims.empty() ? "scalar" : FormatDims(tensor.dims),
        FormatByteSize(tensor.byte_size),
        tensor.dtype || tensor.blocks ? "" : "  (bytes only)");
  }
}

// Line by line, as a tree of a large vocabulary would take many times its size.
void PrintJson(const TensorFile& file, std::ostream& out) {
  out << "{\n  \"format\": " << ToJson(file.format()) << ",\n  \"metadata\": {";
  std::string_view separator = "\n";
  for (const auto& [key, value] : file.metadata()) {
    out << separator << "    " << ToJson(key) << ": " << ToJson(value);
    separator = ",\n";
  }
  out << "\n  },\n  \"tensors\": [";
  separator = "\n";
  for (const TensorInfo& tensor : file.tensors()) {
    out << separator
        << absl::StrFormat(
               R"(    {"name": %s, "type": %s, "dims": [%s], "decodable": %v, )"
               R"("file": %s, "byte_offset": %d, "byte_size": %d})",
               ToJson(tensor.name), ToJson(tensor.type),
               absl::StrJoin(tensor.dims, ", "), tensor.dtype || tensor.blocks,
               ToJson(file.paths()[tensor.file].native()), tensor.byte_offset,
               tensor.byte_size);
    separator = ",\n";
  }
  out << "\n  ]\n}\n";
}

absl::Status List(const TensorsArguments& arguments, Console& console) {
  STRAKE_ASSIGN_OR_RETURN(const TensorFile file,
                          TensorFile::Open(arguments.file));
  (arguments.json ? PrintJson : PrintText)(file, console.out);
  return absl::OkStatus();
}

}  // namespace

Command TensorsCommand() {
  auto arguments = std::make_shared<TensorsArguments>();
  return {
      .name = "tensors",
      .summary = "Lists the tensors and metadata of a weight file.",
      .example = "strake tensors model.gguf",
      .arguments =
          {
              {"FILE",
               "A safetensors file, an index of them, or a whole GGUF file or "
               "any part of one.",
               &arguments->file, kRequired},
              {"--json", "Prints JSON, with every value in full.",
               &arguments->json},
          },
      .run =
          [arguments](Console& console) { return List(*arguments, console); },
  };
}

}  // namespace strake::cli
