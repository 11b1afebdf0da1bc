#pragma once

// Makes scheduling points of the locked instructions and the spins in code that was not built for
// the scheduler. A search works the patches out once, and its child processes inherit them.

#include <cstdint>
#include <mutex>
#include <span>

namespace tidypool::scheduler::patching {

/// The scope of a search. If no other thread could be running the code, the patches are in place
/// throughout, which spares each child the work. Afterwards the code is as it was.
class prepared {
 public:
  explicit prepared(bool under_debugger);
  prepared(const prepared&) = delete;
  prepared& operator=(const prepared&) = delete;
  ~prepared();
};

/// For a process that is to run schedules. Returns whether every locked instruction is in sight.
bool apply();

/// The jump that closes a loop which spins on plain loads becomes a scheduling point: in later
/// children, or at once in a process that has the patches in place.
void add_loop(std::uintptr_t jump);

/// Whether that is in a patch or a stub, and so no instruction of the program as it came.
bool is_own_code(std::uintptr_t);

/// A fork under this lock finds no patch half made.
[[nodiscard]] std::unique_lock<std::mutex> hold_still();

/// No search of this process patches a library whose file's name begins so.
void leave_alone(const char* library);

/// Sends a function to a hook.
struct detour {
  const void* function;
  const void* hook;
  /// Does what the function did. It stays null if there is no room for the jump.
  void* original = nullptr;
};

/// At once and for good. All the functions are of one module.
void make_detours(std::span<detour>);

}  // namespace tidypool::scheduler::patching
