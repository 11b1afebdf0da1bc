#include "platform.hpp"

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <stdexcept>
#include <thread>
#include <tidypool/options.hpp>

#ifndef _WIN32
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#endif

namespace tidypool::detail {

std::size_t usable_cores() noexcept {
#ifdef __linux__
  cpu_set_t cores[8];  // The kernel's limit of 8,192.
  if (sched_getaffinity(0, sizeof cores, cores) == 0) return CPU_COUNT_S(sizeof cores, cores);
#endif
  return std::max(std::thread::hardware_concurrency(), 1U);
}

std::size_t available_cores() noexcept try {
  return std::min(usable_cores(), cpu_quota(""));
} catch (const std::bad_alloc&) {
  return usable_cores();
}

void name_this_thread([[maybe_unused]] const std::string& name,
                      [[maybe_unused]] std::uint64_t number) noexcept {
#ifdef __linux__
  if (name.empty()) return;
  char whole[16];  // The kernel's limit.
  const int room = std::max(15 - std::snprintf(nullptr, 0, "-%" PRIu64, number), 0);
  auto kept = static_cast<int>(std::min<std::size_t>(name.size(), room));
  while (kept > 0 && (name[kept] & 0xC0) == 0x80) --kept;  // Not within a UTF-8 character.
  if (std::snprintf(whole, sizeof whole, "%.*s-%" PRIu64, kept, name.c_str(), number) > 0) {
    pthread_setname_np(pthread_self(), whole);
  }
#endif
}

thread_settings::thread_settings() noexcept {
#ifdef __linux__
  sched_getaffinity(0, sizeof cores_, reinterpret_cast<cpu_set_t*>(cores_.data()));
#endif
  std::fegetenv(&floating_point_);
}

void thread_settings::lend(const std::function<void()>& make) const {
  struct loan {
    const thread_settings& lent;
    const thread_settings own{};
    ~loan() { own.replace(lent); }
  } const borrower{*this};
  replace(borrower.own);
  make();
}

void thread_settings::adopt() const noexcept {
#ifdef _WIN32
  std::fesetenv(&floating_point_);
#endif
}

// If the process has lost all of those cores meanwhile, the thread stays where it is.
void thread_settings::replace([[maybe_unused]] const thread_settings& present) const noexcept {
#ifdef __linux__
  if (cores_ != present.cores_) {
    sched_setaffinity(0, sizeof cores_, reinterpret_cast<const cpu_set_t*>(cores_.data()));
  }
#endif
  std::fesetenv(&floating_point_);
}

void home_process::refuse() {
  throw std::logic_error(
      "tidypool: this process was forked after threads were started, and has none of them; "
      "make a new pool or timer after the fork");
}

#ifdef _WIN32
void with_signals_blocked(const std::function<void()>& make) { make(); }
#else
void with_signals_blocked(const std::function<void()>& make) {
  struct saved_mask {
    sigset_t signals;
    ~saved_mask() { pthread_sigmask(SIG_SETMASK, &signals, nullptr); }
  } before;
  sigset_t blocked;
  sigfillset(&blocked);
  // A fault whose signal is blocked kills the process, past any crash handler.
  for (const int fault : {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP}) {
    sigdelset(&blocked, fault);
  }
  pthread_sigmask(SIG_BLOCK, &blocked, &before.signals);
  make();
}

// Early, since the constructor of somebody's static may fork.
[[gnu::constructor(101)]] static void count_forks() {
  pthread_atfork(nullptr, nullptr, [] { ++home_process::generation; });
}
#endif

}  // namespace tidypool::detail
