#ifndef STRAKE_BACKENDS_OPENCL_OPERATORS_H_
#define STRAKE_BACKENDS_OPENCL_OPERATORS_H_

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/backends/opencl/context.h"
#include "strake/backends/opencl/driver.h"
#include "strake/backends/opencl/operator_plan.h"
#include "strake/backends/sdk/plugin.h"

namespace strake::opencl {

// One device's operators. A program serves every shape, so it is built once,
// from source or from the first binary that arrives, and kept. Thread-safe.
class Operators {
 public:
  // `context` must outlive this object.
  explicit Operators(Context& context);

  // As in sdk::Device.
  absl::Status ChooseLayouts(BoundOp& operation) const;
  absl::StatusOr<std::string> Compile(const KernelSpec& spec);
  absl::StatusOr<std::unique_ptr<sdk::Kernel>> Load(const KernelSpec& spec,
                                                    std::string_view binary);

 private:
  struct Program {
    std::mutex mutex;    // Held to build it.
    OwnedProgram built;  // Null until then.
    std::string packed;
    int side = 0;  // Its work groups have this many items, squared.
  };

  Program& ProgramOf(const OperatorProgram& program, const KernelSpec& spec);

  // Makes `built` the program, unless its kernel cannot run groups that large.
  absl::Status KeepIfItFits(OwnedProgram built, const char* kernel_name,
                            int side, Program& program) const;

  Context& context_;
  const int max_side_;
  std::mutex mutex_;
  // By the kernel's name and the user's options.
  std::map<std::pair<std::string, std::string>, Program> programs_;
};

}  // namespace strake::opencl

#endif  // STRAKE_BACKENDS_OPENCL_OPERATORS_H_
