#include "proptests/scheduler/runtime/kernel/dispatch.hpp"

#include <sched.h>
#include <sys/syscall.h>
#include <ucontext.h>

#include <csignal>

#include "proptests/scheduler/runtime/kernel/system_call.hpp"
#include "proptests/scheduler/runtime/modules.hpp"

#if defined(__x86_64__) && !defined(__ILP32__)

namespace tidypool::scheduler::dispatch {
namespace {

/// libc's code that returns from a handler, whose own call must get through. 0 while this is off.
constinit long handlers_return = 0;
constinit address_range libcs_code{}, loaders_code{};

bool set_gate(volatile char* gate) {
  constexpr long user_dispatch = 59;  // PR_SET_SYSCALL_USER_DISPATCH
  constexpr long size_of_the_return = 10;
  if (gate == nullptr) return real_syscall(SYS_prctl, user_dispatch, 0) == 0;
  return real_syscall(SYS_prctl, user_dispatch, 1, handlers_return, size_of_the_return,
                      word(gate)) == 0;
}

/// Whether it goes on with another stack or other registers, which a handler cannot do for it.
bool must_be_made_in_place(const system_call& call) {
  if (call.number != SYS_clone) return call.number == SYS_clone3 || call.number == SYS_rt_sigreturn;
  return (call.arguments[0] & CLONE_VM) != 0 || call.arguments[1] != 0;
}

// It runs on the thread's own stack with no signal blocked, so it may wait as any hook does.
void on_trapped_call(int, siginfo_t* cause, void* context) {
  constexpr int dispatched = 2, size_of_a_call = 2;  // SYS_USER_DISPATCH, and `syscall` in bytes.
  const entry in;
  if (!in || cause->si_code != dispatched) signal_table::die_of(SIGSYS);
  greg_t* const registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  const auto place = static_cast<std::uintptr_t>(registers[REG_RIP]);
  const bool is_libcs = libcs_code.holds(place) || loaders_code.holds(place);
  const system_call call{
      .arguments = {registers[REG_RDI], registers[REG_RSI], registers[REG_RDX], registers[REG_R10],
                    registers[REG_R8], registers[REG_R9]},
      .from = is_libcs ? system_call::origin::libc : system_call::origin::program,
      .number = cause->si_syscall,
      .caller = cause->si_call_addr};
  const int programs_errno = errno;
  if (must_be_made_in_place(call)) {
    in->log().unseen.note_call(call.number);
    in->log().unseen.note(unseen_log::inner_calls);
    in->family.expose();
    set_gate(nullptr);
    handlers_return = 0;
    registers[REG_RIP] -= size_of_a_call;
  } else {
    const long result = take_by_number(in, call);
    registers[REG_RAX] = result == -1 ? -errno : result;
  }
  errno = programs_errno;
}

}  // namespace

void start() {
  if (sanitizer::makes_its_own_system_calls()) return;
  struct sigaction action{};
  action.sa_sigaction = on_trapped_call;
  action.sa_flags = SA_SIGINFO | SA_NODEFER;
  sigaction(SIGSYS, &action, nullptr);
  sigaction(SIGSYS, nullptr, &action);
  handlers_return = reinterpret_cast<long>(action.sa_restorer);
  libcs_code = extent_of_module(reinterpret_cast<void*>(action.sa_restorer));
  loaders_code = extent_of_the_loader();
  if (!set_gate(&shared_gate)) handlers_return = 0;
}

bool is_on() { return handlers_return != 0; }

void guard_with(volatile char* gate) { set_gate(is_on() ? gate : nullptr); }

}  // namespace tidypool::scheduler::dispatch

#else

namespace tidypool::scheduler::dispatch {

void start() {}
bool is_on() { return false; }
void guard_with(volatile char*) {}

}  // namespace tidypool::scheduler::dispatch

#endif
