#include "proptests/scheduler/process/tripwire.hpp"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <ucontext.h>

#include <cerrno>
#include <cstring>

#include "proptests/scheduler/runtime/kernel/dispatch.hpp"
#include "proptests/scheduler/runtime/real.hpp"

#if defined(__x86_64__) && !defined(__ILP32__)

namespace tidypool::scheduler {
namespace {

bool dispatch_calls(volatile char* while_set) {
  constexpr long user_dispatch = 59;  // PR_SET_SYSCALL_USER_DISPATCH, since Linux 5.11.
  return real_syscall(SYS_prctl, user_dispatch, 1, 0, 0, word(while_set)) == 0;
}

bool protect(address_range range, int access) {
  return real_syscall(SYS_mprotect, static_cast<long>(range.start),
                      static_cast<long>(range.end - range.start), access) == 0;
}

}  // namespace

void tripwire::set(std::span<const address_range> memory, std::span<const address_range> open) {
  if (!dispatch_calls(&stops_calls_)) return;
  memory_ = memory;
  // The handler of another signal might block these two, and they would then end the process.
  usual_mask_ = real_signal_mask();
  set_real_signal_mask(~(1ULL << (SIGSEGV - 1) | 1ULL << (SIGSYS - 1)));
  struct sigaction action{};
  action.sa_sigaction = trip;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  TIDYPOOL_REAL(sigaction)(SIGSEGV, &action, &usual_on_write_);
  TIDYPOOL_REAL(sigaction)(SIGSYS, &action, &usual_on_call_);

  bool whole = true;
  for (const address_range& range : memory) {
    around(open, range, [&](address_range part) { whole = whole && protect(part, PROT_READ); });
  }
  if (whole) {
    stops_calls_ = 1;
  } else {
    take_down();
    set_real_signal_mask(usual_mask_);
  }
}

void tripwire::take_down() {
  stops_calls_ = 0;
  for (const address_range& range : memory_) protect(range, PROT_READ | PROT_WRITE);
  TIDYPOOL_REAL(sigaction)(SIGSEGV, &usual_on_write_, nullptr);
  TIDYPOOL_REAL(sigaction)(SIGSYS, &usual_on_call_, nullptr);
  dispatch::guard_with(&dispatch::shared_gate);
}

// A fault that is the program's own comes again, and then goes to the usual handler.
void tripwire::trip(int signal, siginfo_t* cause, void* context) {
  const int programs_errno = errno;
  only_->take_down();
  ucontext_t& resumed = *static_cast<ucontext_t*>(context);
  std::memcpy(&resumed.uc_sigmask, &only_->usual_mask_, sizeof usual_mask_);
  constexpr int dispatched = 2, size_of_a_call = 2;  // SYS_USER_DISPATCH, and `syscall` in bytes.
  if (signal == SIGSYS && cause->si_code == dispatched) {
    resumed.uc_mcontext.gregs[REG_RIP] -= size_of_a_call;
  }
  errno = programs_errno;
}

}  // namespace tidypool::scheduler

#else

void tidypool::scheduler::tripwire::set(std::span<const address_range>,
                                        std::span<const address_range>) {}

#endif
