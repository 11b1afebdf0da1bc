#pragma once

#include <sys/types.h>

#include <array>

namespace tidypool::harness {

/// Some or all of a process's children, and then zeros.
using child_list = std::array<pid_t, 256>;

/// Those of this process, dead ones too. It is safe in a signal handler.
child_list own_children();

}  // namespace tidypool::harness
