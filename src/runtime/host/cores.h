#pragma once
#include <cstdint>

namespace heddle {

/// How many threads this process should keep busy: HEDDLE_THREADS, or else its share of the cores that the affinity
/// mask and the cgroup quota allow.
uint32_t usable_cores();

/// Lets this thread run on all of the process's cores, though the thread that started it may be pinned to one.
void use_all_cores();

/// The machine's memory, or the cgroup's limit if that is lower.
uint64_t usable_memory();

}  // namespace heddle
