#include "strake/tools/cli/convert_model.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <iostream>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/platform/dtype.h"
#include "strake/platform/internal/byte_size.h"
#include "strake/platform/internal/printable.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/internal/weights/header.h"
#include "strake/tensor/internal/weights/json.h"
#include "strake/tensor/quantized_tensor.h"
#include "strake/tensor/tensor.h"
#include "strake/tensor/tensor_file.h"
#include "strake/tools/cli/command.h"
#include "strake/tools/cli/convert_tensor.h"

namespace strake::cli {
namespace {

using weights_internal::AboutTensor;

// One line on a terminal, which is cleared at the end. It bypasses the Console,
// which would escape its controls, and so holds no text from the file.
class Progress {
 public:
  explicit Progress(const TensorFile& file) : tensors_(file.tensors().size()) {
    for (const TensorInfo& tensor : file.tensors()) bytes_ += tensor.byte_size;
  }
  ~Progress() { Show(""); }

  void Begin(const TensorInfo& tensor) {
    Show(absl::StrCat(100 * bytes_done_ / std::max<int64_t>(bytes_, 1), "% of ",
                      FormatByteSize(bytes_), ", tensor ", ++tensors_begun_,
                      " of ", tensors_));
    bytes_done_ += tensor.byte_size;
  }

 private:
  void Show(std::string_view line) const {
    if (is_terminal_) std::cerr << absl::StrCat("\r", line, "\33[K");
  }

  const bool is_terminal_ = isatty(STDERR_FILENO) == 1;
  const size_t tensors_;
  size_t tensors_begun_ = 0;
  int64_t bytes_ = 0;
  int64_t bytes_done_ = 0;
};

// Holds back the signals that would end the process, so that the unfinished
// file, which may be huge, is removed first.
class DeferredInterrupts {
 public:
  DeferredInterrupts() {
    for (size_t i = 0; i < kSignals.size(); ++i) {
      before_[i] =
          std::signal(kSignals[i], [](int number) { caught_ = number; });
      if (before_[i] == SIG_IGN) std::signal(kSignals[i], SIG_IGN);
    }
  }
  ~DeferredInterrupts() {
    for (size_t i = 0; i < kSignals.size(); ++i) {
      std::signal(kSignals[i], before_[i]);
    }
    if (caught()) std::raise(caught_);
  }

  static bool caught() { return caught_ != 0; }

 private:
  static constexpr std::array<int, 3> kSignals = {SIGINT, SIGTERM, SIGHUP};
  static inline volatile std::sig_atomic_t caught_ = 0;
  std::array<void (*)(int), kSignals.size()> before_;
};

absl::StatusOr<DType> OutputType(const TensorInfo& tensor,
                                 std::optional<DType> dtype) {
  if (tensor.dtype) {
    return IsFloat(*tensor.dtype) && dtype ? *dtype : *tensor.dtype;
  }
  if (!tensor.blocks) {
    return absl::UnimplementedError(
        absl::StrCat("is ", tensor.type, ", which Strake cannot decode"));
  }
  if (dtype) return *dtype;
  return UsageError(absl::StrCat("is ", tensor.type,
                                 ", and needs --dtype to be dequantised"));
}

// safetensors holds only text, so any other value becomes its JSON.
std::map<std::string, std::string> MetadataAsText(const TensorFile& file) {
  // These say how the old files were stored, and would be wrong in the new one.
  constexpr auto kStale = std::to_array<std::string_view>(
      {"total_size", "general.alignment", "general.file_type",
       "general.quantization_version", "split.no", "split.count",
       "split.tensors.count"});
  std::map<std::string, std::string> texts;
  for (const auto& [key, value] : file.metadata()) {
    const auto* text = std::get_if<std::string>(&value.value);
    if (text != nullptr && weights_internal::IsUtf8(*text)) {
      texts[key] = *text;
    } else if (std::find(kStale.begin(), kStale.end(), key) == kStale.end()) {
      texts[key] = weights_internal::ToJson(value);
    }
  }
  return texts;
}

absl::Status Write(const TensorFile& file, const std::string& out,
                   const std::vector<TensorDeclaration>& declarations) {
  const DeferredInterrupts interrupts;
  Progress progress(file);
  const auto produce = [&](size_t index) -> absl::StatusOr<Tensor> {
    if (DeferredInterrupts::caught())
      return absl::CancelledError("interrupted");
    const TensorInfo& tensor = file.tensors()[index];
    progress.Begin(tensor);
    const DType dtype = declarations[index].dtype;
    if (tensor.dtype == dtype) return file.Map(tensor.name);
    STRAKE_ASSIGN_OR_RETURN(const QuantizedTensor values,
                            file.MapQuantized(tensor.name));
    absl::StatusOr<Tensor> converted = Converted(values, dtype);
    STRAKE_RETURN_IF_ERROR(AboutTensor(tensor.name, converted.status()));
    return converted;
  };
  return WriteSafetensors(out, declarations, produce, MetadataAsText(file));
}

}  // namespace

absl::Status ConvertModel(const std::string& in, const TensorFile& file,
                          const std::string& out, std::optional<DType> dtype,
                          Console& console) {
  STRAKE_RETURN_IF_ERROR(
      CheckNothingIsLost(in, file, out, file.tensors().size()));
  std::vector<TensorDeclaration> declarations;
  int64_t kept_count = 0;
  for (const TensorInfo& tensor : file.tensors()) {
    const absl::StatusOr<DType> type = OutputType(tensor, dtype);
    STRAKE_RETURN_IF_ERROR(
        WithContext(AboutTensor(tensor.name, type.status()), in));
    declarations.push_back({tensor.name, *type, tensor.dims});
    kept_count += dtype && *type != *dtype ? 1 : 0;
  }
  STRAKE_RETURN_IF_ERROR(Write(file, out, declarations));
  console.out << Printable(out) << ": " << declarations.size()
              << (declarations.size() == 1 ? " tensor" : " tensors");
  if (kept_count > 0) {
    console.out << "; integers and bools, in " << kept_count
                << " of them, keep their types";
  }
  console.out << "\n";
  return absl::OkStatus();
}

absl::Status CheckNothingIsLost(const std::string& in, const TensorFile& file,
                                const std::string& out, size_t kept_tensors) {
  const auto is_out = [&out](const std::filesystem::path& path) {
    std::error_code out_is_absent;
    return std::filesystem::equivalent(path, out, out_is_absent);
  };
  const auto paths = file.paths();
  const bool is_safe =
      is_out(in) ? paths.size() == 1 && kept_tensors == file.tensors().size()
                 : std::none_of(paths.begin(), paths.end(), is_out);
  if (is_safe) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat(
      out,
      ": is part of the model that is read, whose other tensors would be "
      "lost; write to another file"));
}

}  // namespace strake::cli
