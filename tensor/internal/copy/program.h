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
#include "strake/tensor/internal/copy/stages.h"
#include "strake/tensor/internal/copy/tiling.h"

namespace strake::copy_internal {

class Program {
 public:
  // Keeps no reference to `layouts` or `conversion`.
  Program(const Kernels& kernels, const LayoutPair& layouts,
          const Conversion& conversion, double padding_value, Reach reach);

  // The passes point into it.
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program();

  // The factors must cover every place that the layouts' strides reach. They
  // are read where they lie.
  void Run(const Operands& operands, ParallelFor* parallel_for) const {
    if (irregular_ != nullptr) return RunEachElement(operands);
    for (const Pass& pass : passes_) {
      if (pass.is_fill()) {
        pass.Run(ForFilling(operands), parallel_for);
      } else {
        pass.Run(operands, parallel_for);
      }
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
  void RunEachElement(const Operands& operands) const;

  Operands ForFilling(const Operands& operands) const {
    return {reinterpret_cast<const std::byte*>(&elements_.padding_pattern),
            operands.to, operands.factors};
  }

  int64_t destination_bytes_ = 0;
  Elements elements_;
  std::unique_ptr<const Irregular> irregular_;
  absl::InlinedVector<Pass, 1> passes_;
};

}  // namespace strake::copy_internal

#endif  // STRAKE_TENSOR_INTERNAL_COPY_PROGRAM_H_
