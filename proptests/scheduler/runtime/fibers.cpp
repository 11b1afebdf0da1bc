// A fiber is a real thread that has given itself away. It saves its registers and then sleeps in
// the kernel for good, using no stack. Whoever loads those registers, the FS base among them,
// carries on as that thread: with its stack, its pthread_t, its thread-locals, and so with its
// identity for libc and the sanitizers too.

#include <sys/auxv.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cstring>

#include "proptests/scheduler/runtime/real.hpp"
#include "proptests/scheduler/runtime/sanitizer.hpp"
#include "proptests/scheduler/runtime/switcher.hpp"
#include "proptests/scheduler/runtime/thread.hpp"

#if defined(__x86_64__) && !defined(__ILP32__)

extern "C" {
/// Saves the caller at `*saved`, and resumes what was saved at `next`.
void tidypool_switch(void** saved, void* next);
/// Saves the caller at `*saved`, rings the doorbell, and leaves the real thread asleep.
void tidypool_park(void** saved, tidypool::scheduler::doorbell* parked);
}

asm(R"(
  .macro tidypool_save
    push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
    pushq %fs:0               # The thread block begins with its own address.
    sub $8, %rsp
    stmxcsr (%rsp)
    fnstcw 4(%rsp)
    mov %rsp, (%rdi)
  .endm

  .pushsection .text
  .globl tidypool_switch, tidypool_park
  .hidden tidypool_switch, tidypool_park
  .type tidypool_switch, @function
  .type tidypool_park, @function

tidypool_switch:
  tidypool_save
  mov %rsi, %rsp
  ldmxcsr (%rsp)
  fldcw 4(%rsp)
  add $8, %rsp
  pop %rax
  wrfsbase %rax
  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
  ret

tidypool_park:
  tidypool_save
  mov %rsi, %rdi
  movl $1, (%rdi)
  mov $202, %eax              # futex(parked, FUTEX_WAKE, 1)
  mov $1, %esi
  mov $1, %edx
  syscall
1:
  mov $34, %eax               # pause()
  syscall
  jmp 1b
  .popsection
)");

namespace tidypool::scheduler {
namespace {

void* lend_self(void* argument) {
  seat& self = *static_cast<seat*>(argument);
  sanitizer::look_away();
  self.id = static_cast<pid_t>(real_syscall(SYS_gettid));
  tidypool_park(&self.registers, &self.bell);
  run_to_the_end(*self.sitter);
  __builtin_unreachable();
}

class fibers final : public switcher {
 public:
  explicit fibers(run_log& log) : switcher(log) {}

  bool shares_one_thread() const override { return true; }
  void pass(seat& from, seat& to) override { tidypool_switch(&from.registers, to.registers); }
  void leave(seat& from, seat& to) override { pass(from, to); }
  bool clear() override { return true; }

 private:
  // All that a thread is lies at the top of its stack: its frames, its thread-locals and libc's
  // record of it. A copy of that makes it new again, wherever it stopped.
  void prepare(seat& place) override {
    start_real_thread(place, lend_self);
    place.bell.wait();
    if (place.stack == nullptr) return;
    const auto keep = [&](char* start, char* end) {
      place.as_new.emplace_back(start, std::vector<char>(start, end));
    };
    keep(static_cast<char*>(place.registers), place.stack + place.stack_size);
    // The second word of the thread block points into the table of each library's thread-locals,
    // whose length stands before that. Those of a library from dlopen are on the heap.
    constexpr std::size_t entry_size = 16;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    char* const table = reinterpret_cast<char**>(place.handle)[1];
    std::size_t length = 0;
    std::memcpy(&length, table - entry_size, sizeof length);
    keep(table - entry_size, table + (length + 1) * entry_size);
  }

  void occupy(seat& place) override {
    if (place.as_new.empty()) return;
    const auto& [top, frames] = place.as_new.front();
    place.registers = std::memcpy(top, frames.data(), frames.size());
    // A needless write would add its page to every rollback.
    const auto& [table, entries] = place.as_new.back();
    if (!std::equal(entries.begin(), entries.end(), table)) std::ranges::copy(entries, table);
  }
};

}  // namespace

std::unique_ptr<switcher> make_fibers(run_log& log) {
  constexpr unsigned long may_write_fs_base = 1 << 1;  // HWCAP2_FSGSBASE, since Linux 5.9.
  if ((getauxval(AT_HWCAP2) & may_write_fs_base) == 0) return nullptr;
  // A return on another thread's stack would not match its shadow.
  constexpr long shadow_stack_status = 0x5005;  // ARCH_SHSTK_STATUS, since Linux 6.6.
  unsigned long features = 0;
  real_syscall(SYS_arch_prctl, shadow_stack_status, word(&features));
  if ((features & 1) != 0) return nullptr;
  return std::make_unique<fibers>(log);
}

}  // namespace tidypool::scheduler

#else

std::unique_ptr<tidypool::scheduler::switcher> tidypool::scheduler::make_fibers(run_log&) {
  return nullptr;
}

#endif
