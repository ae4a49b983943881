// Writes ONNX messages for tests. A message is its fields, joined with `+`.

#ifndef STRAKE_RUNTIME_TESTING_ONNX_WRITER_H_
#define STRAKE_RUNTIME_TESTING_ONNX_WRITER_H_

#include <cstdint>
#include <string>
#include <vector>

#include "protozero/pbf_writer.hpp"

namespace strake::onnx_writer {

inline constexpr int64_t kFloat = 1;
inline constexpr int64_t kString = 8;

inline std::string Bytes(uint32_t tag, const std::string& bytes) {
  std::string field;
  protozero::pbf_writer(field).add_string(tag, bytes);
  return field;
}

inline std::string Integers(uint32_t tag, const std::vector<int64_t>& numbers) {
  std::string fields;
  protozero::pbf_writer writer(fields);
  for (const int64_t number : numbers) writer.add_int64(tag, number);
  return fields;
}

inline std::string Floats(uint32_t tag, const std::vector<float>& numbers) {
  std::string field;
  protozero::pbf_writer(field).add_packed_float(tag, numbers.begin(),
                                                numbers.end());
  return field;
}

// A TensorProto without its data.
inline std::string TensorHeader(int64_t type,
                                const std::vector<int64_t>& dims) {
  return Integers(1, dims) + Integers(2, {type});
}

// Fields of a NodeProto. `value` is fields of an AttributeProto.
inline std::string Attribute(const std::string& name,
                             const std::string& value) {
  return Bytes(5, Bytes(1, name) + value);
}
inline std::string Attribute(const std::string& name, int64_t value) {
  return Attribute(name, Integers(3, {value}));
}

// Fields of a GraphProto.
inline std::string Node(const std::string& op,
                        const std::vector<std::string>& inputs,
                        const std::vector<std::string>& outputs,
                        std::string more = "") {
  for (const std::string& input : inputs) more += Bytes(1, input);
  for (const std::string& output : outputs) more += Bytes(2, output);
  return Bytes(1, Bytes(4, op) + more);
}
inline std::string Initializer(const std::string& name,
                               const std::string& tensor) {
  return Bytes(5, Bytes(8, name) + tensor);
}
// Each dim is a number or a name.
inline std::string Input(const std::string& name, int64_t type,
                         const std::vector<std::string>& dims) {
  std::string shape;
  for (const std::string& dim : dims) {
    shape += Bytes(
        1, dim[0] <= '9' ? Integers(1, {std::stoll(dim)}) : Bytes(2, dim));
  }
  return Bytes(11, Bytes(1, name) + Bytes(2, Bytes(1, Integers(1, {type}) +
                                                          Bytes(2, shape))));
}
inline std::string Output(const std::string& name) {
  return Bytes(12, Bytes(1, name));
}

inline std::string Model(const std::string& graph, int64_t opset = 17) {
  return Bytes(7, graph) + Bytes(8, Integers(2, {opset}));
}

}  // namespace strake::onnx_writer

#endif  // STRAKE_RUNTIME_TESTING_ONNX_WRITER_H_
