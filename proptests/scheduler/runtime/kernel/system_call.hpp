#pragma once

// A request to the kernel. It comes by a hook, by `syscall()` or by a trap, and goes to one model.

#include <array>
#include <cerrno>
#include <string_view>
#include <type_traits>

#include "proptests/scheduler/runtime/engine.hpp"
#include "proptests/scheduler/runtime/modules.hpp"
#include "proptests/scheduler/runtime/real.hpp"

namespace tidypool::scheduler {

/// Any function of up to six integers or pointers.
using any_function = long (*)(long, long, long, long, long, long);

struct system_call {
  enum class origin : std::uint8_t {
    function,  // libc's function for it.
    program,   // `syscall()`, or an instruction of the program's own.
    libc,      // An instruction inside libc or the loader.
  };

  template <class T>
  T get(std::size_t index) const {
    if constexpr (std::is_pointer_v<T>) {
      return reinterpret_cast<T>(arguments[index]);  // NOLINT(performance-no-int-to-ptr)
    } else {
      return static_cast<T>(arguments[index]);
    }
  }

  system_call with(std::size_t index, long argument) const {
    system_call changed = *this;
    changed.arguments[index] = argument;
    return changed;
  }

  /// Makes it for real, in a sanitizer's sight. Like a model, it fails by -1 and errno.
  long make() const;

  /// What libc asks of the kernel depends on its version and on its buffers, and it may hold a lock
  /// that the engine needs. So such a call is a scheduling point only if it has to wait.
  bool is_a_step() const { return from != origin::libc; }

  std::array<long, 6> arguments{};
  origin from = origin::function;
  long number = -1;  // Unless it has a function.
  const void* caller = nullptr;
  any_function function = nullptr;
  bool gives_int = false;
};

/// Does a call as the scheduler would have it done.
using model = long(const entry&, const system_call&);

inline long failure(int error) { return errno = error, -1; }

/// A shared sanitizer reads files for its report with its locks held. Those calls are left alone.
inline constinit address_range sanitizers_code{};

/// Does a call by its row in the table.
long take_by_number(const entry&, const system_call&);

/// For a hook whose thread is under control.
long take_by(model&, const system_call&);

/// "openat", or "system call 999".
std::string name_of_call(long number);

}  // namespace tidypool::scheduler

/// Hooks a function whose arguments are those of its model.
#define TIDYPOOL_CALL(result, name, its_model) \
  TIDYPOOL_CALL_AS(TIDYPOOL_WEAK_HOOK, result, name, its_model)
/// One that does not give way, even to a static sanitizer.
#define TIDYPOOL_FIRM_CALL(result, name, its_model) \
  TIDYPOOL_CALL_AS(TIDYPOOL_HOOK, result, name, its_model)

#define TIDYPOOL_CALL_AS(hook, result, name, its_model)                              \
  hook long tidypool_hook_##name(long, long, long, long, long, long) __asm__(#name); \
  __attribute__((no_sanitize("address", "undefined"))) long tidypool_hook_##name(    \
      long a, long b, long c, long d, long e, long f) {                              \
    const auto real = TIDYPOOL_REAL_AS(any_function, #name);                         \
    if (controlled == nullptr) return real(a, b, c, d, e, f);                        \
    return take_by(its_model, {.arguments = {a, b, c, d, e, f},                      \
                               .caller = __builtin_return_address(0),                \
                               .function = real,                                     \
                               .gives_int = sizeof(result) == 4});                   \
  }
