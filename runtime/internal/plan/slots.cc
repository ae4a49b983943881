// A linear scan. A block lives from the first step that touches it to the last,
// and takes the smallest free slot that holds it, or else enlarges the largest.
// Slots are whole buffers, not parts of an arena, so a device's limit on one
// allocation applies only to one tensor.

#include "strake/runtime/internal/plan/slots.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <limits>
#include <map>
#include <optional>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "strake/platform/internal/checked_math.h"
#include "strake/runtime/internal/plan/program.h"
#include "strake/runtime/internal/plan/program_builder.h"
#include "strake/runtime/plan_step.h"

namespace strake::plan_internal {
namespace {

struct Lifetime {
  size_t first;
  size_t last;
};
using Lifetimes = std::vector<std::optional<Lifetime>>;

Lifetimes FindLifetimes(const Program& program) {
  Lifetimes lifetimes(program.blocks.size());
  std::vector<Lifetime> loops;  // Around the present step, outermost first.
  for (size_t at = 0; at < program.steps.size(); ++at) {
    const Step& step = program.steps[at];
    while (!loops.empty() && loops.back().last <= at) loops.pop_back();
    if (step.kind == StepKind::kLoop) loops.push_back({at, step.control->end});
    const auto touch = [&](const ValueRefs& values) {
      for (const ValueRef value : values) {
        if (value == kNone || program.values[value].block == kNone) continue;
        auto& life = lifetimes[program.values[value].block];
        if (!life) life = {at, at};
        life->last = std::max(life->last, at);
        // What a loop did not make itself must last for all its trips.
        const auto loop = absl::c_find_if(
            loops, [&](Lifetime each) { return life->first <= each.first; });
        if (loop != loops.end()) life->last = std::max(life->last, loop->last);
      }
    };
    touch(step.inputs);
    touch(step.outputs);
    if (step.control != nullptr) {
      touch(step.control->parameters);
      touch(step.control->results);
    }
  }
  return lifetimes;
}

// An input's block that step `at` may overwrite with its output, or kNone.
int BlockToOverwrite(const Program& program, const Lifetimes& lifetimes,
                     size_t at, int output_block) {
  const Step& step = program.steps[at];
  if (step.kernel == nullptr || !step.kernel->traits().in_place ||
      step.outputs.size() != 1) {
    return kNone;
  }
  const Value& output = program.values[step.outputs[0]];
  if (output.block != output_block) return kNone;
  for (const ValueRef input : step.inputs) {
    const int block = program.values[input].block;
    const auto is_apart_or_alike = [&](ValueRef other) {
      const Value& value = program.values[other];
      return value.block != block || (value.layout == output.layout &&
                                      value.byte_offset == output.byte_offset);
    };
    if (!program.blocks[block].constant && lifetimes[block]->last == at &&
        absl::c_all_of(step.inputs, is_apart_or_alike)) {
      return block;
    }
  }
  return kNone;
}

int64_t Saturated(CheckedInt bytes) {
  return bytes.value().value_or(std::numeric_limits<int64_t>::max());
}

absl::Status CountMemory(Program& program) {
  program.scratch_bytes.assign(program.spaces.size(), 0);
  for (const Step& step : program.steps) {
    if (step.kernel == nullptr) continue;
    int64_t& bytes =
        program.scratch_bytes[program.space_of_backend[step.backend]];
    bytes = std::max(bytes, step.kernel->traits().scratch_bytes);
  }
  CheckedInt scratch = 0;
  CheckedInt slots = 0;
  CheckedInt blocks = 0;
  for (const int64_t bytes : program.scratch_bytes) scratch += bytes;
  for (const Slot& slot : program.slots) slots += slot.byte_size;
  for (const Block& block : program.blocks) {
    if (block.slot != kNone) blocks += block.byte_size;
  }
  program.memory.scratch_bytes = Saturated(scratch);
  program.memory.activation_bytes = Saturated(slots);
  program.memory.summed_activation_bytes = Saturated(blocks);
  return CheckByteLimit(program, Saturated(slots + scratch));
}

}  // namespace

absl::Status AssignSlots(Program& program) {
  const Lifetimes lifetimes = FindLifetimes(program);
  std::vector<std::vector<int>> born(program.steps.size() + 1);
  std::vector<std::vector<int>> dying(program.steps.size() + 1);
  for (int block = 0; block < std::ssize(program.blocks); ++block) {
    if (!lifetimes[block]) {
      program.blocks[block].constant.reset();
    } else if (!program.blocks[block].constant) {
      born[lifetimes[block]->first].push_back(block);
      dying[lifetimes[block]->last].push_back(block);
    }
  }

  // For each space, its free slots by size.
  std::vector<std::multimap<int64_t, int>> free_slots(program.spaces.size());
  for (size_t at = 0; at < program.steps.size(); ++at) {
    for (const int index : born[at]) {
      Block& block = program.blocks[index];
      auto& candidates = free_slots[block.space];
      const int overwritten = BlockToOverwrite(program, lifetimes, at, index);
      if (block.is_output || (overwritten == kNone && candidates.empty())) {
        block.slot = static_cast<int>(program.slots.size());
        program.slots.push_back({.space = block.space});
      } else if (overwritten != kNone) {
        block.slot = program.blocks[overwritten].slot;
        std::erase(dying[at], overwritten);
      } else {
        auto best = candidates.lower_bound(block.byte_size);
        if (best == candidates.end()) --best;
        block.slot = best->second;
        candidates.erase(best);
      }
      int64_t& size = program.slots[block.slot].byte_size;
      size = std::max(size, block.byte_size);
    }
    for (const int index : dying[at]) {
      const Block& block = program.blocks[index];
      if (block.is_output) continue;
      free_slots[block.space].emplace(program.slots[block.slot].byte_size,
                                      block.slot);
    }
  }
  return CountMemory(program);
}

}  // namespace strake::plan_internal
