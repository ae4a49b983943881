// The checks, in groups. Each group is the source file of its name.

#ifndef STRAKE_BACKENDS_CONFORMANCE_CHECKS_H_
#define STRAKE_BACKENDS_CONFORMANCE_CHECKS_H_

#include <vector>

#include "strake/backends/conformance/check.h"

namespace strake::conformance {

std::vector<Check> MemoryChecks();
std::vector<Check> CoherenceChecks();
std::vector<Check> ArgumentChecks();
std::vector<Check> EventChecks();
std::vector<Check> TransferChecks();
std::vector<Check> LifetimeChecks();
std::vector<Check> ThreadChecks();
std::vector<Check> UserKernelChecks();
std::vector<Check> SubgraphChecks();
std::vector<Check> OperatorChecks();
std::vector<Check> SchemaChecks();

}  // namespace strake::conformance

#endif  // STRAKE_BACKENDS_CONFORMANCE_CHECKS_H_
