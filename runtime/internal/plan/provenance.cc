#include "strake/runtime/internal/plan/provenance.h"

#include <cstddef>
#include <utility>
#include <vector>

#include "strake/runtime/internal/plan/program.h"

namespace strake::plan_internal {

InputSet Provenance::Add(const Set& set) {
  sets_.push_back(set);
  return sets_.size() - 1;
}

InputSet Provenance::OfInput(size_t index, bool is_float) {
  return Add({.input = index, .has_float = is_float});
}

InputSet Provenance::Union(InputSet a, InputSet b) {
  if (a == kNoInputs || a == b) return b;
  if (b == kNoInputs) return a;
  return Add(
      {.a = a, .b = b, .has_float = HasFloatInput(a) || HasFloatInput(b)});
}

void Provenance::Want(InputSet set) {
  for (std::vector<InputSet> pending = {set}; !pending.empty();) {
    Set& next = sets_[pending.back()];
    pending.pop_back();
    if (std::exchange(next.wanted, true)) continue;
    if (next.input) wanted_.insert(*next.input);
    pending.insert(pending.end(), {next.a, next.b});
  }
}

}  // namespace strake::plan_internal
