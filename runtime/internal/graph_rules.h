// What a graph demands of each node, short of shapes and types.

#ifndef STRAKE_RUNTIME_INTERNAL_GRAPH_RULES_H_
#define STRAKE_RUNTIME_INTERNAL_GRAPH_RULES_H_

#include "absl/status/status.h"
#include "strake/runtime/graph.h"

namespace strake::graph_internal {

// CheckGraphOp(), and the numbers of inputs, outputs and bodies.
absl::Status CheckNode(const Graph::Node& node);

}  // namespace strake::graph_internal

#endif  // STRAKE_RUNTIME_INTERNAL_GRAPH_RULES_H_
