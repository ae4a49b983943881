// Which of a graph's inputs each value is computed from. A set is an input or
// the union of two earlier sets, so the sets of all values together take room
// in proportion to the graph, however many inputs it has.

#ifndef STRAKE_RUNTIME_INTERNAL_PLAN_PROVENANCE_H_
#define STRAKE_RUNTIME_INTERNAL_PLAN_PROVENANCE_H_

#include <cstddef>
#include <optional>
#include <set>
#include <vector>

#include "strake/runtime/internal/plan/program.h"

namespace strake::plan_internal {

class Provenance {
 public:
  InputSet OfInput(size_t index, bool is_float);
  InputSet Union(InputSet a, InputSet b);

  bool HasFloatInput(InputSet set) const { return sets_[set].has_float; }

  // Adds the members of `set` to wanted().
  void Want(InputSet set);
  const std::set<size_t>& wanted() const { return wanted_; }

 private:
  struct Set {
    std::optional<size_t> input;
    InputSet a = kNoInputs;
    InputSet b = kNoInputs;
    bool has_float = false;
    bool wanted = false;
  };

  InputSet Add(const Set& set);

  std::vector<Set> sets_ = {Set()};  // The first is kNoInputs.
  std::set<size_t> wanted_;
};

}  // namespace strake::plan_internal

#endif  // STRAKE_RUNTIME_INTERNAL_PLAN_PROVENANCE_H_
