#include "strake/platform/internal/process_mark.h"

#include <pthread.h>

#include <cstdint>

namespace strake {
namespace {

// Written only in a new child, which has one thread.
uint64_t fork_depth = 0;

}  // namespace

ProcessMark::ProcessMark() : fork_depth_(fork_depth) {
  [[maybe_unused]] static const int registered =
      pthread_atfork(nullptr, nullptr, [] { ++fork_depth; });
}

bool ProcessMark::InForkedChild() const { return fork_depth_ != fork_depth; }

}  // namespace strake
