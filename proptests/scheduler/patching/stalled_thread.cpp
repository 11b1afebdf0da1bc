#include "proptests/scheduler/patching/stalled_thread.hpp"

#if defined(__x86_64__) && !defined(__ILP32__)

#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <csignal>
#include <set>
#include <span>

#include "proptests/scheduler/patching/decoder.hpp"
#include "proptests/scheduler/patching/gate.hpp"
#include "proptests/scheduler/patching/patches.hpp"
#include "proptests/scheduler/runtime/real.hpp"

namespace tidypool::scheduler::patching {
namespace {

/// A thread of a child, which stands still for a scope.
class held_thread {
 public:
  explicit held_thread(pid_t id) : id_(id) {
    if (ask(PTRACE_SEIZE) != 0) return;
    is_traced_ = true;
    if (ask(PTRACE_INTERRUPT) != 0 || !await_stop()) return;
    // A step ends in SIGTRAP, and the kernel would reset the handler of one that is blocked.
    has_mask_ = ask(PTRACE_GETSIGMASK, sizeof mask_, word(&mask_)) == 0;
    std::uint64_t open = mask_ & ~(1ULL << (SIGTRAP - 1));
    is_ready_ = has_mask_ && ask(PTRACE_SETSIGMASK, sizeof open, word(&open)) == 0;
  }
  held_thread(const held_thread&) = delete;
  held_thread& operator=(const held_thread&) = delete;
  ~held_thread() {
    if (has_mask_) ask(PTRACE_SETSIGMASK, sizeof mask_, word(&mask_));
    if (is_traced_) ask(PTRACE_DETACH, 0, signal_);
  }

  explicit operator bool() const { return is_ready_; }

  bool step() { return is_ready_ = ask(PTRACE_SINGLESTEP) == 0 && await_stop(); }

  registers state() const {
    const user_regs_struct& r = now_;
    return {{r.rax, r.rcx, r.rdx, r.rbx, r.rsp, r.rbp, r.rsi, r.rdi, r.r8, r.r9, r.r10, r.r11,
             r.r12, r.r13, r.r14, r.r15},
            r.rip,
            r.fs_base};
  }

  /// 0 where there is no memory.
  std::uint64_t word_at(std::uintptr_t address) const {
    std::uint64_t value = 0;
    ask(PTRACE_PEEKDATA, long(address), word(&value));
    return value;
  }

  /// When it goes on, it first comes through a gate, as if a stub had sent it.
  bool send_to_the_scheduler(std::uint8_t why, std::uintptr_t operand) {
    if (gates().resume == nullptr) return false;
    user_regs_struct sent = now_;
    sent.rsp -= red_zone;
    for (const std::uint64_t pushed : {now_.rip, now_.rdi, now_.rsi, 0ULL + word(gates().resume)}) {
      sent.rsp -= 8;
      if (ask(PTRACE_POKEDATA, long(sent.rsp), long(pushed)) != 0) return false;
    }
    sent.rdi = operand;
    sent.rsi = std::bit_cast<std::uint64_t>(arrival{now_.rip, why, 0, 0, 0});
    sent.rip = word(gates().for_intruders);
    sent.orig_rax = -1;  // Or the kernel would restart a system call there.
    return ask(PTRACE_SETREGS, 0, word(&sent)) == 0;
  }

 private:
  long ask(int request, long address = 0, long data = 0) const {
    return real_syscall(SYS_ptrace, request, id_, address, data);
  }

  /// False if it has ended, or has a signal of its own to take.
  bool await_stop() {
    siginfo_t event{};
    while (waitid(P_PID, id_, &event, WEXITED | WSTOPPED | WNOWAIT | __WALL) != 0) {
      if (errno != EINTR) return false;
    }
    // The end of a process is the worker's to hear of. That of any other thread is the tracer's.
    const bool has_ended = event.si_code != CLD_TRAPPED;
    if (has_ended && real_syscall(SYS_tgkill, id_, id_, 0) == 0) return false;
    int status = 0;
    if (waitpid(id_, &status, __WALL) != id_ || has_ended) return false;
    if (WSTOPSIG(status) != SIGTRAP) signal_ = status >> 16 == 0 ? WSTOPSIG(status) : 0;
    return WSTOPSIG(status) == SIGTRAP && ask(PTRACE_GETREGS, 0, word(&now_)) == 0;
  }

  pid_t id_;
  bool is_traced_ = false, has_mask_ = false, is_ready_ = false;
  std::uint64_t mask_ = 0;
  int signal_ = 0;
  user_regs_struct now_{};
};

constexpr unsigned stack_pointer = 4;

struct executed {
  registers before;
  instruction what;
  data_flow data;
  std::vector<std::uint64_t> loaded;
};

std::optional<executed> next_of(const held_thread& held) {
  const registers now = held.state();
  const std::array words{held.word_at(now.rip), held.word_at(now.rip + 8)};
  const auto code = std::bit_cast<std::array<std::uint8_t, sizeof words>>(words);
  const std::optional<instruction> what = decode(code, now.rip);
  const std::optional<data_flow> data = data_flow_of(code, now);
  if (!what || !data || data->is_opaque) return std::nullopt;
  executed next{now, *what, *data, {}};
  for (const auto& [address, size] : data->loads) {
    const std::uint64_t value = held.word_at(address);
    next.loaded.push_back(size >= sizeof value ? value : value & ((1ULL << 8 * size) - 1));
  }
  return next;
}

/// The length of the loop that the thread has gone round four times or more, or 0.
std::size_t period_of(std::span<const executed> run) {
  const auto code = [](const executed& one) { return one.before.rip; };
  for (std::size_t period = 1; 4 * period <= run.size(); ++period) {
    if (std::ranges::equal(run.subspan(period), run.first(run.size() - period), {}, code, code)) {
      return period;
    }
  }
  return 0;
}

/// Whether the load at that place in the loop goes to and fro among a few addresses, as when a
/// thread looks for a free lock at random. Which one is next then matters only by what it holds.
bool probes(std::span<const executed> run, std::size_t place, std::size_t period) {
  if (run[place].data.loads.size() != 1 || !run[place].data.stores.empty()) return false;
  std::set<std::uintptr_t> early, late;
  for (std::size_t index = place; index < run.size(); index += period) {
    (index < run.size() / 2 ? early : late).insert(run[index].data.loads[0].address);
  }
  return early.size() > 1 && early == late;
}

// A value drifts if it is not what it was a turn earlier, or is made from one that drifts. So a
// spin may count its turns, as long as no branch depends on the count.
bool has_a_fixed_course(std::span<const executed> run, std::size_t period) {
  std::uint32_t drifting = data_flow::other_registers;  // Their values are not looked at.
  std::set<std::uintptr_t> drifting_bytes;
  std::vector<bool> is_a_probe(period);
  for (std::size_t place = 0; place < period; ++place)
    is_a_probe[place] = probes(run, place, period);
  for (std::size_t index = period; index < run.size(); ++index) {
    const executed &now = run[index], &earlier = run[index - period];
    const std::uint32_t inputs =
        now.data.reads | (is_a_probe[index % period] ? 0 : now.data.addresses_by);
    bool drifts = (inputs & drifting) != 0 || now.loaded != earlier.loaded;
    for (unsigned number = 0; number < 16; ++number) {
      drifts |= (inputs >> number & 1) != 0 &&
                now.before.general[number] != earlier.before.general[number];
    }
    for (const auto& [address, size] : now.data.loads) {
      drifts |= drifting_bytes.lower_bound(address) != drifting_bytes.lower_bound(address + size);
    }
    if (drifts && now.data.decides) return false;

    const std::uint32_t written = now.data.writes & ~(1U << stack_pointer);
    drifting = drifts ? drifting | written : (drifting & ~written) | data_flow::other_registers;
    for (const auto& [address, size] : now.data.stores) {
      for (std::uintptr_t byte = address; byte < address + size; ++byte) {
        drifts ? void(drifting_bytes.insert(byte)) : void(drifting_bytes.erase(byte));
      }
    }
  }
  return true;
}

/// Of the jumps backwards that one turn takes, the first in the outermost function. That belongs to
/// this loop alone, and is the same wherever the thread was stopped.
const executed* closing_jump(std::span<const executed> run, std::size_t period) {
  const executed* found = nullptr;
  const auto rank = [](const executed& one) {
    return std::pair(~one.before.general[stack_pointer], one.what.address);
  };
  for (std::size_t index = 0; index < period; ++index) {
    const instruction& one = run[index].what;
    const bool goes_back = (one.goes == flow::branches || one.goes == flow::jumps) &&
                           one.target <= one.address && run[index + 1].before.rip == one.target;
    if (!goes_back || is_own_code(one.address)) continue;
    if (found == nullptr || rank(run[index]) < rank(*found)) found = &run[index];
  }
  return found;
}

}  // namespace

std::optional<std::uintptr_t> give_way_if_spinning(pid_t thread,
                                                   std::size_t instructions_to_watch) {
  if (!load_decoder()) return std::nullopt;
  held_thread held(thread);
  std::vector<executed> run;
  while (held && run.size() < instructions_to_watch) {
    std::optional<executed> next = next_of(held);
    if (!next || !held.step()) return std::nullopt;
    run.push_back(std::move(*next));
  }
  const std::size_t period = period_of(run);
  // Its values may take several turns to come round.
  std::size_t round = period;
  while (round != 0 && !has_a_fixed_course(run, round)) {
    round = 4 * (round + period) <= run.size() && round < 16 * period ? round + period : 0;
  }
  if (round == 0) return std::nullopt;
  const executed* const jump = closing_jump(run, period);
  if (jump == nullptr) return std::nullopt;
  // It waits at the head of the loop, which no patch can have in its middle.
  for (std::size_t count = 0; held.state().rip != jump->what.target; ++count) {
    if (count == period || !held.step()) return std::nullopt;
  }
  if (!held.send_to_the_scheduler(arrival::found_spinning, jump->what.address)) return std::nullopt;
  return jump->what.address;
}

bool ask_for_last_stack(pid_t thread) {
  held_thread held(thread);
  return held && held.send_to_the_scheduler(arrival::found_stuck, 0);
}

}  // namespace tidypool::scheduler::patching

#else

namespace tidypool::scheduler::patching {

std::optional<std::uintptr_t> give_way_if_spinning(pid_t, std::size_t) { return std::nullopt; }
bool ask_for_last_stack(pid_t) { return false; }

}  // namespace tidypool::scheduler::patching

#endif
