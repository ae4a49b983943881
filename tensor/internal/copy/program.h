// What a CopyPlan holds: the passes of a copy, and what they share.

#ifndef STRAKE_TENSOR_INTERNAL_COPY_PROGRAM_H_
#define STRAKE_TENSOR_INTERNAL_COPY_PROGRAM_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "absl/container/inlined_vector.h"
#include "strake/platform/parallel_for.h"
#include "strake/tensor/internal/copy/converter.h"
#include "strake/tensor/internal/copy/kernels.h"
#include "strake/tensor/internal/copy/nest.h"
#include "strake/tensor/internal/copy/pass.h"
#include "strake/tensor/internal/copy/route.h"
#include "strake/tensor/internal/copy/tiling.h"

namespace strake::copy_internal {

struct Program {
 public:
  // Keeps no reference to `layouts` or `conversion`.
  Program(const Kernels& kernels, const LayoutPair& layouts,
          const Conversion& conversion, double padding_value, Reach reach);

  // The passes point into it.
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program();

  // `from` and `to` are the starts of the two spans.
  void Run(const std::byte* from, std::byte* to,
           ParallelFor* parallel_for) const {
    if (irregular_ != nullptr) return RunEachElement(from, to);
    for (const Pass& pass : passes_) {
      pass.Run(pass.is_fill() ? PaddingElement() : from, to, parallel_for);
    }
  }

  const Kernels& kernels() const { return *elements_.kernels; }
  int64_t source_bytes() const { return elements_.source_bytes; }
  int64_t destination_bytes() const { return destination_bytes_; }

  std::string Describe() const;

 private:
  // Layouts whose blocks are too unlike for a short list of nests.
  struct Irregular;

  void AddPass(Nest& nest, Reach reach);
  void RunEachElement(const std::byte* from, std::byte* to) const;

  const std::byte* PaddingElement() const {
    return reinterpret_cast<const std::byte*>(&elements_.padding_pattern);
  }

  int64_t destination_bytes_ = 0;
  Elements elements_;
  std::unique_ptr<const Irregular> irregular_;
  absl::InlinedVector<Pass, 1> passes_;
  std::unique_ptr<const Converter> converter_;
};

}  // namespace strake::copy_internal

#endif  // STRAKE_TENSOR_INTERNAL_COPY_PROGRAM_H_
