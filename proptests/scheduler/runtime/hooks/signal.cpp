// Sending, blocking, catching and awaiting signals.

#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "proptests/scheduler/runtime/hooks/thread.hpp"
#include "proptests/scheduler/runtime/kernel/cancellation.hpp"
#include "proptests/scheduler/runtime/kernel/models.hpp"

namespace tidypool::scheduler {
namespace {

constexpr action uses_signals{.code = op::signal, .hides_accesses = true};
constexpr action awaits_signal{
    .code = op::signal, .waits = "waits for a signal", .hides_accesses = true};

struct for_a_signal final : waiting {
  bool is_over(const thread& waiter) const override {
    return engine::active->signals.has_one_for(waiter, waiter.signals.awaited);
  }
  bool is_interruptible() const override { return true; }
  const char* outside() const override {
    return engine::active->family.is_exposed() ? "a wait for a signal" : nullptr;
  }
};
constexpr for_a_signal a_signal_has_come;

void store_set(void* into, signal_set bits) {
  sanitizer::show_write(into, sizeof bits);
  std::memcpy(into, &bits, sizeof bits);
}

/// libc's `sigaction`, which takes its own kind of record.
long change_action(const entry& in, const system_call& call) {
  const int number = call.get<int>(0);
  const auto* const wanted = call.get<const struct sigaction*>(1);
  const bool is_fixed = number == SIGKILL || number == SIGSTOP;
  if (!is_signal(number) || (number > SIGSYS && number < SIGRTMIN) || (is_fixed && wanted)) {
    return failure(EINVAL);
  }
  if (wanted != nullptr && call.is_a_step() && in->live().size() > 1) {
    in->reach({.what = &uses_signals});
  }
  struct sigaction before = signal_table::action_of(number);
  if ((only(number) & fault_signals) != 0 && sanitizer::reports_failures()) {
    process_is_spent = true;
    if (TIDYPOOL_REAL(sigaction)(number, wanted, &before) != 0) return -1;
  }
  if (wanted != nullptr) in->signals.set_action(number, *wanted);
  if (auto* const copy = call.get<struct sigaction*>(2)) {
    sanitizer::show_write(copy, sizeof *copy);
    *copy = before;
  }
  return 0;
}

template <int Flags>
long change_handler(const entry& in, const system_call& call) {
  struct sigaction wanted{}, before{};
  wanted.sa_handler = call.get<void (*)(int)>(1);
  wanted.sa_flags = Flags;
  if (change_action(in, call.with(1, word(&wanted)).with(2, word(&before))) != 0) return -1;
  return reinterpret_cast<long>(before.sa_handler);
}
constexpr int as_system_v = static_cast<int>(SA_RESETHAND | SA_NODEFER);

siginfo_t from_this_process(int number, int code, long value = 0) {
  siginfo_t info{};
  info.si_signo = number;
  info.si_code = code;
  info.si_pid = getpid();
  info.si_uid = getuid();
  std::memcpy(&info.si_value, &value, sizeof info.si_value);
  return info;
}

long send_signal(const entry& in, thread* to, const siginfo_t& info) {
  const int number = info.si_signo;
  if (number != 0 && !is_signal(number)) return failure(EINVAL);
  if (number > SIGSYS && number < SIGRTMIN) {
    in->give_up(reason::unsupported, "libc sends a signal of its own to another thread");
  }
  const bool is_shared = to != &in.self() && in->live().size() > 1;
  if (is_shared) in->reach({.what = &uses_signals});
  if (number == 0) return 0;
  if (in->trace.is_on()) {
    const std::string whom = to != nullptr ? mention(to->number) : "the process";
    in->trace.step("sends " + name_of_signal(number) + " to " + whom, {}, nullptr,
                   line_kind::notification);
  }
  in->signals.send(to, info);
  if (is_shared) in->reach({.what = &uses_signals});
  return 0;
}

/// It may come back, if it is for a group.
long send_to_others(const entry& in, const system_call& call) {
  if (!family::exists() && call.get<int>(1) != 0) in->log().unseen.note(unseen_log::outside);
  const long result = call.make();
  in->signals.collect_real();
  return result;
}

long send_by_id(const entry& in, const system_call& call, pid_t id, const siginfo_t& info) {
  thread* const target = in->find_by_id(id);
  if (target != nullptr) return send_signal(in, target, info);
  const auto had_it = [&](const auto& someone) { return someone->id == id; };
  return std::ranges::any_of(in->threads(), had_it) ? failure(ESRCH) : send_to_others(in, call);
}

siginfo_t as_queued(const system_call& call, std::size_t index) {
  siginfo_t info = *call.get<const siginfo_t*>(index + 1);
  info.si_signo = call.get<int>(index);
  return info;
}

/// For the functions that return an error number.
template <model& Does>
long by_error_number(const entry& in, const system_call& call) {
  const int programs_errno = errno;
  const long error = Does(in, call) < 0 ? errno : 0;
  errno = programs_errno;
  return error;
}

template <int Code>
long send_by_handle(const entry& in, const system_call& call) {
  const long value = Code == SI_QUEUE ? call.arguments[2] : 0;
  return send_signal(in, &thread_of(in, call.get<pthread_t>(0)),
                     from_this_process(call.get<int>(1), Code, value));
}

long send_to_self(const entry& in, const system_call& call) {
  return send_signal(in, &in.self(), from_this_process(call.get<int>(0), SI_TKILL));
}

long queue_signal(const entry& in, const system_call& call) {
  if (call.get<pid_t>(0) != getpid()) return send_to_others(in, call);
  return send_signal(in, nullptr, from_this_process(call.get<int>(1), SI_QUEUE, call.arguments[2]));
}

long wait_for_handler(const entry& in) {
  wait_in_call(in, {.what = &awaits_signal, .waits = &a_signal_has_come}, false);
  return failure(EINTR);
}

/// `sigtimedwait`, which unlike the kernel does not tell `raise` from `kill`.
long take_signal(const entry& in, const system_call& call) {
  const long number = models::rt_sigtimedwait(in, call);
  auto* const info = call.get<siginfo_t*>(1);
  if (number > 0 && info != nullptr && info->si_code == SI_TKILL) info->si_code = SI_USER;
  return number;
}

long take_signal_whenever(const entry& in, const system_call& call) {
  return take_signal(in, call.with(2, 0));
}

long take_signals_number(const entry& in, const system_call& call) {
  long number = -1;
  while (number < 0) number = models::rt_sigtimedwait(in, call.with(1, 0).with(2, 0));
  sanitizer::show_write(call.get<int*>(1), sizeof(int));
  *call.get<int*>(1) = static_cast<int>(number);
  return 0;
}

}  // namespace

long models::rt_sigaction(const entry& in, const system_call& call) {
  struct kernels_action {
    void (*handler)(int);
    unsigned long flags;
    void (*restorer)();
    signal_set mask;
  };
  struct sigaction wanted{}, before{};
  const auto* const given = call.get<const kernels_action*>(1);
  if (given != nullptr) {
    wanted.sa_handler = given->handler;
    wanted.sa_flags = static_cast<int>(given->flags);
    std::memcpy(&wanted.sa_mask, &given->mask, sizeof given->mask);
  }
  if (change_action(in, call.with(1, given ? word(&wanted) : 0).with(2, word(&before))) != 0) {
    return -1;
  }
  if (auto* const copy = call.get<kernels_action*>(2)) {
    *copy = {before.sa_handler, static_cast<unsigned>(before.sa_flags), nullptr,
             set_at(&before.sa_mask)};
  }
  return 0;
}

long models::rt_sigprocmask(const entry& in, const system_call& call) {
  const int how = call.get<int>(0);
  const signal_set before = in.self().signals.mask;
  if (const void* const given = call.get<const void*>(1)) {
    if (how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK) return failure(EINVAL);
    const signal_set some = set_at(given);
    if (call.is_a_step() && signal_table::has_handlers()) in->reach({.what = &goes_on});
    in->signals.set_mask(how == SIG_BLOCK     ? before | some
                         : how == SIG_UNBLOCK ? before & ~some
                                              : some);
  }
  if (void* const copy = call.get<void*>(2)) store_set(copy, before);
  return 0;
}

long models::rt_sigpending(const entry& in, const system_call& call) {
  if (call.is_a_step()) in->reach({.what = &uses_signals});
  ++in.self().pace.reads_in_a_row;
  store_set(call.get<void*>(0), in->signals.blocked_and_pending());
  return 0;
}

long models::sigaltstack(const entry& in, const system_call& call) {
  stack_t& own = in.self().signals.alternate_stack;
  const stack_t before = own;
  if (const auto* const wanted = call.get<const stack_t*>(0)) {
    constexpr std::size_t smallest = 2048;
    const bool disables = (wanted->ss_flags & SS_DISABLE) != 0;
    if (!disables && wanted->ss_size < smallest) return failure(ENOMEM);
    own = disables ? signal_use().alternate_stack : *wanted;
  }
  if (auto* const copy = call.get<stack_t*>(1)) *copy = before;
  return 0;
}

long models::kill(const entry& in, const system_call& call) {
  if (call.get<pid_t>(0) != getpid()) return send_to_others(in, call);
  return send_signal(in, nullptr, from_this_process(call.get<int>(1), SI_USER));
}

long models::tkill(const entry& in, const system_call& call) {
  return send_by_id(in, call, call.get<pid_t>(0), from_this_process(call.get<int>(1), SI_TKILL));
}

long models::tgkill(const entry& in, const system_call& call) {
  return send_by_id(in, call, call.get<pid_t>(1), from_this_process(call.get<int>(2), SI_TKILL));
}

long models::rt_sigqueueinfo(const entry& in, const system_call& call) {
  if (call.get<pid_t>(0) != getpid()) return send_to_others(in, call);
  return send_signal(in, nullptr, as_queued(call, 1));
}

long models::rt_tgsigqueueinfo(const entry& in, const system_call& call) {
  return send_by_id(in, call, call.get<pid_t>(1), as_queued(call, 2));
}

long models::pause(const entry& in, const system_call&) { return wait_for_handler(in); }

long models::rt_sigsuspend(const entry& in, const system_call& call) {
  in->reach({.what = &goes_on});
  const mask_for_a_wait mask(call.get<const void*>(0));
  return wait_for_handler(in);
}

long models::rt_sigtimedwait(const entry& in, const system_call& call) {
  const auto* const limit = call.get<const timespec*>(2);
  if (!is_length(limit)) return failure(EINVAL);
  const instant deadline = deadline_after(limit);
  const signal_set wanted = set_at(call.get<const void*>(0)) & ~(only(SIGKILL) | only(SIGSTOP));
  in->reach({.what = &uses_signals});
  std::optional<siginfo_t> info;
  while (test_cancellation(in), !(info = in->signals.take(wanted))) {
    in.self().signals.awaited = wanted;
    const wait_end how =
        in->reach({.what = &awaits_signal, .waits = &a_signal_has_come, .deadline = deadline});
    in.self().signals.awaited = 0;
    if (how == wait_end::timed_out) return failure(EAGAIN);
    if (how == wait_end::interrupted && !in.self().signals.goes_on(false) &&
        !in->signals.has_one_for(in.self(), wanted)) {
      return failure(EINTR);
    }
  }
  if (in->trace.is_on()) in->trace.step("takes " + name_of_signal(info->si_signo));
  if (auto* const copy = call.get<siginfo_t*>(1)) {
    sanitizer::show_write(copy, sizeof *copy);
    *copy = *info;
  }
  return info->si_signo;
}

long models::signalfd4(const entry& in, const system_call& call) {
  int descriptor = call.get<int>(0);
  const signal_set wanted = set_at(call.get<const void*>(1));
  if (descriptor == -1) {
    descriptor = ::eventfd(0, call.get<int>(3));
    if (descriptor < 0) return -1;
    in->descriptors.add_signal_reader(descriptor, wanted);
  } else if (signal_reader* const reader = in->descriptors.signal_reader_of(descriptor)) {
    reader->wanted = wanted;
  } else {
    return failure(EINVAL);
  }
  in->write(in->descriptors.all);
  in->signals.update_descriptors();
  return descriptor;
}

long models::signalfd(const entry& in, const system_call& call) {
  const bool has_flags = call.from == system_call::origin::function;
  return signalfd4(in, call.with(3, has_flags ? call.arguments[2] : 0));
}

// Real and virtual signals must not mix, so none of these gives way.
TIDYPOOL_FIRM_CALL(int, sigaction, change_action)
TIDYPOOL_FIRM_CALL(long, signal, change_handler<SA_RESTART>)
TIDYPOOL_FIRM_CALL(long, __sysv_signal, change_handler<as_system_v>)
TIDYPOOL_FIRM_CALL(int, sigprocmask, models::rt_sigprocmask)
TIDYPOOL_FIRM_CALL(int, pthread_sigmask, by_error_number<models::rt_sigprocmask>)
TIDYPOOL_FIRM_CALL(int, sigpending, models::rt_sigpending)
TIDYPOOL_FIRM_CALL(int, sigaltstack, models::sigaltstack)
TIDYPOOL_FIRM_CALL(int, kill, models::kill)
TIDYPOOL_FIRM_CALL(int, tgkill, models::tgkill)
TIDYPOOL_FIRM_CALL(int, raise, send_to_self)
TIDYPOOL_FIRM_CALL(int, sigqueue, queue_signal)
TIDYPOOL_FIRM_CALL(int, pthread_kill, by_error_number<send_by_handle<SI_TKILL>>)
TIDYPOOL_FIRM_CALL(int, pthread_sigqueue, by_error_number<send_by_handle<SI_QUEUE>>)
TIDYPOOL_FIRM_CALL(int, pause, models::pause)
TIDYPOOL_FIRM_CALL(int, sigsuspend, models::rt_sigsuspend)
TIDYPOOL_FIRM_CALL(int, sigtimedwait, take_signal)
TIDYPOOL_FIRM_CALL(int, sigwaitinfo, take_signal_whenever)
TIDYPOOL_FIRM_CALL(int, sigwait, by_error_number<take_signals_number>)
TIDYPOOL_FIRM_CALL(int, signalfd, models::signalfd)

}  // namespace tidypool::scheduler
