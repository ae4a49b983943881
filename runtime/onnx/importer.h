// Reads ONNX models into graphs, and ONNX tensors (.pb) into tensors.
//
//   absl::StatusOr<Graph> graph = ReadOnnxModel("mnist/model.onnx");
//   absl::StatusOr<Tensor> digit = ReadOnnxTensor("mnist/input_0.pb");
//
// It knows the operators that docs/models.md lists, and those of an OpSet: Tile
// in the domain com.acme is the set's com.acme.Tile. Any bytes are safe to
// pass: a size that they claim is checked against them before it is allocated.

#ifndef STRAKE_RUNTIME_ONNX_IMPORTER_H_
#define STRAKE_RUNTIME_ONNX_IMPORTER_H_

#include <cstdint>
#include <filesystem>
#include <string_view>

#include "absl/status/statusor.h"
#include "strake/runtime/graph.h"
#include "strake/tensor/tensor.h"

namespace strake {

inline constexpr int64_t kMinOnnxOpset = 7;
inline constexpr int64_t kMaxOnnxOpset = 28;
inline constexpr int64_t kMaxOnnxBytes = int64_t{2} << 30;

// The graph keeps no reference to `bytes`. Its inputs are those of the model
// that have no initializer, in the model's order.
//
//   Unimplemented      The model needs an opset, operators, attributes or types
//                      that Strake lacks, or external data, which only the
//                      functions for files can find. All are listed.
//   InvalidArgument    No ONNX model, a tensor that is not the size it claims,
//                      or what GraphBuilder::Build() refuses.
//   ResourceExhausted  Out of memory, or past kMaxOnnxBytes or
//                      kMaxGraphNesting.
absl::StatusOr<Graph> ParseOnnxModel(std::string_view bytes);
absl::StatusOr<Graph> ParseOnnxModel(std::string_view bytes, const OpSet& ops);

// A TensorProto, row-major in host memory. Fails as above.
absl::StatusOr<Tensor> ParseOnnxTensor(std::string_view bytes);

// The same for files. Every error begins with the path.
//
// External data is read into memory, and does not count towards kMaxOnnxBytes.
// Its location must lead to a file inside the folder of `path`, symbolic links
// included; if not, or if that file is too short, InvalidArgument.
absl::StatusOr<Graph> ReadOnnxModel(const std::filesystem::path& path);
absl::StatusOr<Graph> ReadOnnxModel(const std::filesystem::path& path,
                                    const OpSet& ops);
absl::StatusOr<Tensor> ReadOnnxTensor(const std::filesystem::path& path);

}  // namespace strake

#endif  // STRAKE_RUNTIME_ONNX_IMPORTER_H_
