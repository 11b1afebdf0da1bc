#include "proptests/scheduler/runtime/kernel/signals.hpp"

#include <sys/syscall.h>
#include <ucontext.h>

#include <algorithm>
#include <cstring>

#include "proptests/scheduler/runtime/engine.hpp"
#include "proptests/scheduler/runtime/real.hpp"

namespace tidypool::scheduler {
namespace {

constexpr int first_queued_signal = 32;
constexpr signal_set libcs_signals = only(32) | only(33);
constexpr signal_set unblockable = only(SIGKILL) | only(SIGSTOP);
/// The scheduler has real handlers for these.
constexpr signal_set caught_for_real = fault_signals | only(SIGPIPE) | only(SIGSYS);
constexpr signal_set let_through = caught_for_real | libcs_signals | only(SIGTSTP);
/// No schedule stops, so the signals that would stop it are among them.
constexpr signal_set harmless_by_default = only(SIGCHLD) | only(SIGURG) | only(SIGWINCH) |
                                           only(SIGCONT) | only(SIGSTOP) | only(SIGTSTP) |
                                           only(SIGTTIN) | only(SIGTTOU);

// The rollback of memory undoes what a schedule does to these.
constinit struct sigaction actions[65] = {};
constinit signal_set mask_at_first = 0;
constinit bool has_had_handlers = false;

constinit struct sigaction action_on_broken_pipes = {};

bool is_handler(const struct sigaction& action) {
  return action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN;
}

void set_real_action(int number, void (*handler)(int)) {
  struct sigaction action{};
  action.sa_handler = handler;
  TIDYPOOL_REAL(sigaction)(number, &action, nullptr);
}

/// It comes on the way back from a write, by a hook or not.
void on_broken_pipe(int, siginfo_t* cause, void*) {
  const entry in;
  if (engine* const schedule = engine::active) schedule->signals.send(&schedule->running(), *cause);
}

}  // namespace

signal_set set_at(const void* set) {
  signal_set bits = 0;
  std::memcpy(&bits, set, sizeof bits);
  return bits;
}

std::string name_of_signal(int number) {
  const char* const name = sigabbrev_np(number);
  return name != nullptr ? std::string("SIG") + name : "signal " + std::to_string(number);
}

// A test framework's handlers for faults would carry on as if in the parent, so they are dropped.
void signal_table::take_over() {
  for (int number = 1; is_signal(number); ++number) {
    if ((only(number) & (fault_signals | libcs_signals)) != 0) continue;
    TIDYPOOL_REAL(sigaction)(number, nullptr, &actions[number]);
  }
  mask_at_first = real_signal_mask();
  action_on_broken_pipes.sa_sigaction = on_broken_pipe;
  action_on_broken_pipes.sa_flags = SA_SIGINFO;
  take_back();
}

signal_set signal_table::held_back() { return ~let_through; }

signal_set signal_table::first_mask() { return mask_at_first; }

void signal_table::hand_back(signal_set mask, bool with_handlers) {
  for (int number = 1; is_signal(number); ++number) {
    const signal_set one = only(number);
    if ((one & (libcs_signals | unblockable)) != 0) continue;
    if (!with_handlers && (one & caught_for_real & ~only(SIGPIPE)) != 0) continue;
    if ((one & fault_signals) != 0 && sanitizer::reports_failures()) continue;
    if (with_handlers || !is_handler(actions[number])) {
      TIDYPOOL_REAL(sigaction)(number, &actions[number], nullptr);
    } else {
      // Nothing that comes before the exec is for the new program.
      TIDYPOOL_REAL(sigaction)(number, &action_on_broken_pipes, nullptr);
    }
  }
  set_real_signal_mask(mask);
}

void signal_table::take_back() {
  set_real_signal_mask(held_back());
  TIDYPOOL_REAL(sigaction)(SIGPIPE, &action_on_broken_pipes, nullptr);
}

void signal_table::die_of(int number) {
  const auto raise_it = [&] {
    set_real_signal_mask(~only(number));
    real_syscall(SYS_tgkill, real_syscall(SYS_getpid), real_syscall(SYS_gettid), number);
  };
  dispatch::guard_with(nullptr);
  if ((only(number) & fault_signals) != 0 && sanitizer::reports_failures()) raise_it();
  set_real_action(number, SIG_DFL);
  raise_it();
  end_process();
}

const struct sigaction& signal_table::action_of(int number) { return actions[number]; }

bool signal_table::is_ignored(int number) {
  const auto handler = actions[number].sa_handler;
  return handler == SIG_IGN || (handler == SIG_DFL && (only(number) & harmless_by_default) != 0);
}

bool signal_table::is_lethal(int number) {
  return actions[number].sa_handler == SIG_DFL && !is_ignored(number);
}

bool signal_table::has_handlers() { return has_had_handlers; }

void signal_table::set_action(int number, const struct sigaction& wanted) {
  engine_.write(shared_);
  engine_.release(&actions[number]);
  const struct sigaction before = std::exchange(actions[number], wanted);
  has_had_handlers |= is_handler(wanted) && (only(number) & fault_signals) == 0;
  if (is_ignored(number)) {
    std::erase_if(pending_, [&](const pending_signal& one) { return one.info.si_signo == number; });
    update_descriptors();
  }
  // It is the kernel that leaves no zombies.
  const auto reaps = [](const struct sigaction& action) {
    return action.sa_handler == SIG_IGN || (action.sa_flags & SA_NOCLDWAIT) != 0;
  };
  if (number != SIGCHLD || reaps(wanted) == reaps(before)) return;
  process_is_spent = true;
  set_real_action(SIGCHLD, reaps(wanted) ? SIG_IGN : SIG_DFL);
}

void signal_table::set_mask(signal_set mask) {
  thread& self = engine_.running();
  engine_.read(shared_);
  self.signals.mask = mask & ~(unblockable | libcs_signals);
  if (pending_.empty()) return;
  engine_.write_in_place(shared_);
  pass_on(self, self.signals.mask & ~self.signals.awaited);
  if (has_one_for(self, self.signals.deliverable())) self.is_interrupted = true;
}

void signal_table::send(thread* to, const siginfo_t& info) {
  const int number = info.si_signo;
  engine_.write_in_place(shared_);
  engine_.read_everything();  // It may come before any step of its target.
  if (engine_.live().empty() || (to != nullptr && to->has_ended())) return;
  const signal_use& first = (to != nullptr ? to : engine_.live().front())->signals;
  if (is_ignored(number) && ((first.mask | first.awaited) & only(number)) == 0) return;
  engine_.release(&actions[number]);
  const auto is_the_same = [&](const pending_signal& one) {
    return one.info.si_signo == number && (one.is_for_the_process ? nullptr : one.target) == to;
  };
  if (number < first_queued_signal && std::ranges::any_of(pending_, is_the_same)) return;
  aim(pending_.emplace_back(pending_signal{info, to, to == nullptr}));
  update_descriptors();
}

/// Any thread that does not block it may get a signal for the process. Linux tries the first first.
void signal_table::aim(pending_signal& signal) {
  const signal_set one = only(signal.info.si_signo);
  std::vector<thread*> takers;
  for (thread* someone : engine_.live()) {
    const bool takes = ((~someone->signals.mask | someone->signals.awaited) & one) != 0;
    if (takes && (signal.is_for_the_process || someone == signal.target)) takers.push_back(someone);
  }
  if (takers.empty()) return;
  thread& taker =
      *takers[takers.size() == 1 ? 0 : engine_.ask(topic::recipient, takers.size(), false)];
  signal.target = &taker;
  if ((taker.signals.awaited & one) != 0) return engine_.resume(taker, intent(taker.next));
  if (is_lethal(signal.info.si_signo)) kill_the_process(signal.info.si_signo);
  engine_.interrupt(taker);
}

void signal_table::pass_on(const thread& from, signal_set unwanted) {
  for (pending_signal& one : pending_) {
    if (!one.is_for_the_process || one.target != &from || !one.is_for(from, unwanted)) continue;
    one.target = nullptr;
    engine_.read_everything();
    aim(one);
  }
}

void signal_table::collect_real() {
  const int programs_errno = errno;
  const signal_set wanted = held_back();
  const timespec at_once{};
  for (siginfo_t info{};
       real_syscall(SYS_rt_sigtimedwait, word(&wanted), word(&info), word(&at_once), 8) > 0;) {
    send(nullptr, info);
  }
  errno = programs_errno;
}

bool signal_table::is_pending(int number, int timer) const {
  return std::ranges::any_of(pending_, [&](const pending_signal& one) {
    const bool is_its_own = one.info.si_code == SI_TIMER && one.info.si_timerid == timer;
    return one.info.si_signo == number && (number < first_queued_signal || is_its_own);
  });
}

signal_set signal_table::blocked_and_pending() {
  engine_.read(shared_);
  const thread& self = engine_.running();
  signal_set all = 0;
  for (const pending_signal& one : pending_) {
    if (one.is_for(self, self.signals.mask)) all |= only(one.info.si_signo);
  }
  return all;
}

bool signal_table::has_one_for(const thread& someone, signal_set among) const {
  return std::ranges::any_of(pending_, [&](auto& one) { return one.is_for(someone, among); });
}

std::optional<siginfo_t> signal_table::take(signal_set among) {
  engine_.read(shared_);
  const auto rank = [](const pending_signal& one) {
    return std::pair(one.is_for_the_process, one.info.si_signo);
  };
  auto first = pending_.end();
  for (auto next = pending_.begin(); next != pending_.end(); ++next) {
    if (!next->is_for(engine_.running(), among)) continue;
    if (first == pending_.end() || rank(*next) < rank(*first)) first = next;
  }
  if (first == pending_.end()) return std::nullopt;
  const siginfo_t info = first->info;
  pending_.erase(first);
  engine_.write(shared_);
  engine_.acquire(&actions[info.si_signo]);
  update_descriptors();
  return info;
}

void signal_table::update_descriptors() {
  signal_set all = 0;
  for (const pending_signal& one : pending_) all |= only(one.info.si_signo);
  engine_.descriptors.show_signals(all);
}

resumption signal_table::run_handlers() {
  thread& self = engine_.running();
  resumption how = resumption::always;
  self.is_interrupted = false;
  while (std::optional<siginfo_t> info = take(self.signals.deliverable())) {
    const int number = info->si_signo;
    if (is_ignored(number)) continue;
    if (is_lethal(number)) kill_the_process(number);
    const bool restarts = (actions[number].sa_flags & SA_RESTART) != 0;
    if (how == resumption::always) how = restarts ? resumption::if_it_can : resumption::no;
    ucontext_t context{};
    std::memcpy(&context.uc_sigmask, &self.signals.mask, sizeof self.signals.mask);
    run_handler(*info, &context);
    self.is_interrupted = false;
  }
  return how;
}

// Linux stacks up the frames of all that are due, so the last one's handler runs first.
void signal_table::run_handler(siginfo_t& info, void* context) {
  thread& self = engine_.running();
  const int number = info.si_signo;
  const struct sigaction action = actions[number];
  const signal_use before = self.signals;
  if ((action.sa_flags & SA_RESETHAND) != 0) actions[number].sa_handler = SIG_DFL;
  self.signals.awaited = 0;
  self.signals.has_mask_for_a_wait = false;
  set_mask(before.mask | set_at(&action.sa_mask) |
           ((action.sa_flags & SA_NODEFER) != 0 ? 0 : only(number)));
  if (self.is_interrupted) run_handlers();
  if (engine_.trace.is_on()) {
    engine_.trace.step("handles " + name_of_signal(number), {}, nullptr, line_kind::notification);
  }
  {
    const program_code out(self);
    (action.sa_flags & SA_SIGINFO) != 0 ? action.sa_sigaction(number, &info, context)
                                        : action.sa_handler(number);
  }
  self.signals.awaited = before.awaited;
  self.signals.has_mask_for_a_wait = before.has_mask_for_a_wait;
  set_mask(before.mask);
}

void signal_table::attend() {
  const int programs_errno = errno;
  run_handlers();
  errno = programs_errno;
}

bool signal_table::handle_fault(siginfo_t& info, void* context) {
  const bool is_blocked = (engine_.running().signals.mask & only(info.si_signo)) != 0;
  if (is_blocked || !is_handler(actions[info.si_signo])) return false;
  run_handler(info, context);
  return true;
}

// No thread can tell when another has entered the kernel, unless it has given it time to.
bool signal_table::comes_before_the_wait() {
  const thread& self = engine_.running();
  if (engine_.clock.peek() - self.clock.wait_began >= millisecond ||
      !has_one_for(self, self.signals.deliverable()) ||
      engine_.ask(topic::early_signal, 2, false) == 0) {
    return false;
  }
  engine_.trace.step("gets a signal just before that wait", {}, nullptr, line_kind::cause);
  return true;
}

void signal_table::kill_the_process(int number) {
  const bool is_a_fault = (only(number) & fault_signals) != 0;
  engine_.trace.add(
      engine_.running(), line_kind::failure,
      is_a_fault ? "crashes here" : "is here when " + name_of_signal(number) + " comes");
  engine_.family.before_dying_of(number);
  die_of(number);
}

void signal_table::on_start(thread& self) {
  if (self.is_interrupted || !pending_.empty()) attend();
}

void signal_table::on_end(thread& ended) {
  if (pending_.empty()) return;
  engine_.write_in_place(shared_);
  pass_on(ended, ~signal_set{0});
  std::erase_if(pending_, [&](const pending_signal& one) { return one.target == &ended; });
}

void signal_table::after_fork() { pending_.clear(); }

mask_for_a_wait::mask_for_a_wait(const void* mask) {
  if (mask == nullptr) return;
  signal_use& own = engine::active->running().signals;
  before_ = own.mask;
  own.has_mask_for_a_wait = true;
  engine::active->signals.set_mask(set_at(mask));
}

mask_for_a_wait::~mask_for_a_wait() {
  if (!before_) return;
  engine::active->running().signals.has_mask_for_a_wait = false;
  engine::active->signals.set_mask(*before_);
}

}  // namespace tidypool::scheduler
