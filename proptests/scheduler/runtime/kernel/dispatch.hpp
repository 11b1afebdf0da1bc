#pragma once

// Syscall user dispatch: while the program's code runs, the kernel turns each system call into a
// signal. That shows the calls that no hook can, inside libc or by an inline instruction.

namespace tidypool::scheduler::dispatch {

/// For fibers, which are one thread to the kernel. It traps calls while this is 1.
inline constinit volatile char shared_gate = 0;

/// Begins it for this process and the calling thread. It takes x86-64, Linux 5.11 and no sanitizer.
void start();
bool is_on();

/// The calling thread's calls are trapped while its gate is 1, or never if that is null.
void guard_with(volatile char* gate);

}  // namespace tidypool::scheduler::dispatch
