// What the header of a weight file says. tensor_file.h opens one.

#ifndef STRAKE_TENSOR_TENSOR_FILE_INFO_H_
#define STRAKE_TENSOR_TENSOR_FILE_INFO_H_

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "strake/platform/dtype.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/quantized_blocks.h"

namespace strake {

struct TensorInfo {
  // As in the file. A GGUF name need not be UTF-8.
  std::string name;

  // The name of `dtype`; or else the format's own in lower case, as in "q4_k",
  // "iq2_xs" and "c64"; or "type_99" for a GGUF number that is new to us.
  std::string type;

  // One is set if Strake can read the values, and neither if it cannot.
  std::optional<DType> dtype;
  std::optional<GgufType> blocks;

  // Outermost first, as in NumPy. GGUF lists them the other way round.
  DimVector dims;

  // Where the bytes are: an index into TensorFile::paths(), and a range of that
  // file. A GGUF type of unknown size reaches to the next tensor.
  int file = 0;
  int64_t byte_offset = 0;
  int64_t byte_size = 0;
};

struct MetadataValue {
  using Array = std::vector<MetadataValue>;

  // An integer of any width is an int64_t, unless only a uint64_t can hold it.
  std::variant<bool, int64_t, uint64_t, float, double, std::string, Array>
      value;
};

using Metadata = std::map<std::string, MetadataValue, std::less<>>;

}  // namespace strake

#endif  // STRAKE_TENSOR_TENSOR_FILE_INFO_H_
