// All that the pool asks of the system beyond the standard library.
#pragma once

#include <array>
#include <atomic>
#include <cfenv>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

namespace tidypool::detail {

inline constexpr std::size_t cache_line = 64;

std::size_t usable_cores() noexcept;  // Those that this thread may run on.
// The tightest CPU quota of this process's cgroups and their parents, in cores, rounded up.
// SIZE_MAX if there is none. /proc and /sys are looked for under `root`.
std::size_t cpu_quota(const std::string& root);

void name_this_thread(const std::string& name, std::uint64_t number) noexcept;
// A thread inherits its maker's mask, so one that `make` starts is never open to a signal.
void with_signals_blocked(const std::function<void()>& make);

// The affinity and the floating-point environment of the thread that made this.
class thread_settings {
 public:
  thread_settings() noexcept;
  // The caller takes them on while it calls `make`, so a new thread has them from its birth, and a
  // thread factory that sets its own has the last word.
  void lend(const std::function<void()>& make) const;
  void adopt() const noexcept;  // For a new thread to call, since on Windows it inherits nothing.

 private:
  void replace(const thread_settings& present) const noexcept;

  std::array<std::uint64_t, 128> cores_{};  // The kernel's limit of 8,192. None: unknown.
  std::fenv_t floating_point_{};
};

// The process to which an object and its threads belong. A forked child has none of the threads,
// and one of them may have held a lock, so the child must ask here before it takes any.
class home_process {
 public:
  void note_thread() { threads_in_ = generation; }
  bool has_lost_threads() const { return born_in_ != generation && threads_in_ != 0 && !is_here(); }
  void refuse_if_forked() const {
    if (has_lost_threads()) refuse();
  }
  // A child may adopt an object that has no thread, by starting one.
  bool is_here() const { return threads_in_ == generation || born_in_ == generation; }

  // One more than the parent's. It changes only while the process has a single thread.
  static inline constinit unsigned generation = 1;

 private:
  [[noreturn, gnu::noinline]] static void refuse();

  const unsigned born_in_ = generation;
  std::atomic<unsigned> threads_in_ = 0;
};

}  // namespace tidypool::detail
