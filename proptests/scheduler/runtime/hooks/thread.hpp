#pragma once

#include "proptests/scheduler/runtime/engine.hpp"

namespace tidypool::scheduler {

/// The verdict is undecided if the schedule has not started it.
thread& thread_of(const entry&, pthread_t);

// For a thread that brings its own stack. libc's record of the thread stays on the seat, which
// outlives the program's memory.

bool can_change_stacks();
void* call_on_stack(void* argument, void* (*routine)(void*),
                    char* top) __asm__("tidypool_call_on_stack");

}  // namespace tidypool::scheduler
