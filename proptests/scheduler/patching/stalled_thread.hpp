#pragma once

// A look from outside at a child's thread that has come to no scheduling point for a while. It is
// by ptrace, so the program can block or handle any signal. Where that is not allowed, and on any
// processor but x86-64, nothing is found.

#include <sys/types.h>

#include <cstdint>
#include <optional>

namespace tidypool::scheduler::patching {

/// Steps the thread for a moment. If it is in a loop that only another thread's store can end, it
/// has the child patch that loop, and gives the address of the jump that closes it. A loop whose
/// course depends on a value that does not come round again is a computation, and is left as it is.
std::optional<std::uintptr_t> give_way_if_spinning(pid_t thread, std::size_t instructions_to_watch);

/// Has the thread write its stack into the trace, and end its process. False if it cannot be asked.
bool ask_for_last_stack(pid_t thread);

}  // namespace tidypool::scheduler::patching
