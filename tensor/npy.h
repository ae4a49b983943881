// NumPy's .npy files.
//
//   absl::StatusOr<Tensor> image = ReadNpy("image.npy");
//   if (!image.ok()) return image.status();
//   return WriteNpy("mirrored.npy", *image->Reverse(/*axis=*/-1));
//
// NumPy has no bf16, 8-bit float or four-bit type. They are stored as unsigned
// integers of their width, and four-bit ones as packed bytes: the last dim is
// halved or, if it is odd, the array has one axis. NpyReadOptions::dtype reads
// them back.
//
// Every error begins with the path.

#ifndef STRAKE_TENSOR_NPY_H_
#define STRAKE_TENSOR_NPY_H_

#include <filesystem>
#include <optional>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/platform/dtype.h"
#include "strake/tensor/tensor.h"

namespace strake {

struct NpyReadOptions {
  // What the bits in the file mean; nothing is converted. The file must hold
  // this type, or integers or untyped items (as ml_dtypes saves them) of its
  // width.
  //
  // A four-bit type takes one-byte items. uint8 packs two values, so the last
  // dim doubles. int8 and untyped items hold one each, which must be in range.
  std::optional<DType> dtype;
};

// Reads format versions 1 to 3, in either byte order, into host memory. The
// result is row-major, or column-major if the file is in Fortran order. As in
// numpy.load(), the item type may be a code or a name ('<f4', 'f', 'float32'),
// and whatever follows the first array is not read.
//
// Returns InvalidArgument for a file that is no .npy or is past a limit (a
// header of 1 MiB, rank 12); Unimplemented for complex, text, date, object and
// structured arrays; and DataLoss if the data is shorter than the header says,
// which is checked before anything is allocated.
absl::StatusOr<Tensor> ReadNpy(const std::filesystem::path& path,
                               const NpyReadOptions& options = {});

// Writes the tensor's logical array, from any memory space and any layout but
// an opaque one. A column-major tensor is written in Fortran order. The file
// appears whole or not at all.
absl::Status WriteNpy(const std::filesystem::path& path, const Tensor& tensor);

}  // namespace strake

#endif  // STRAKE_TENSOR_NPY_H_
