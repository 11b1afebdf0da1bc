// A fiber is a real thread that has given itself away. It saves its registers and then sleeps in
// the kernel for good, using no stack. Whoever loads those registers, the FS base among them,
// carries on as that thread: with its stack, its pthread_t, its thread-locals, and so with its
// identity for libc and the sanitizers too.

#include <sys/auxv.h>

#include <csignal>
#include <deque>
#include <utility>

#include "proptests/scheduler/engine/modules.hpp"
#include "proptests/scheduler/engine/real.hpp"
#include "proptests/scheduler/engine/sanitizer.hpp"
#include "proptests/scheduler/engine/switcher.hpp"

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
  mov $202, %eax              # futex(parked, FUTEX_WAKE_PRIVATE, 1)
  mov $129, %esi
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

class fibers final : public switcher {
 public:
  explicit fibers(life live) : live_(std::move(live)), fibers_(1) {}

  pthread_t start(unsigned seat) override {
    if (seat == fibers_.size()) {
      fiber& next = fibers_.emplace_back(fiber{.owner = this, .seat = seat});
      next.handle = start_real_thread(run, &next);
      next.parked.wait();
    }
    return fibers_[seat].handle;
  }

  void pass(unsigned from, unsigned to) override {
    tidypool_switch(&fibers_[from].registers, fibers_[to].registers);
  }

  void clear() override {}

 private:
  struct fiber {
    fibers* owner = nullptr;
    unsigned seat = 0;
    pthread_t handle{};
    void* registers = nullptr;
    doorbell parked{};
  };

  static void* run(void* argument) {
    fiber& self = *static_cast<fiber*>(argument);
    sanitizer::look_away();
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);  // A handler would run on the stack that we lend.
    tidypool_park(&self.registers, &self.parked);

    thread_locals locals;
    for (;;) {
      locals.reset();
      self.owner->pass(self.seat, self.owner->live_(self.seat));
    }
  }

  life live_;
  std::deque<fiber> fibers_;
};

}  // namespace

std::unique_ptr<switcher> make_fibers(switcher::life live) {
  constexpr unsigned long may_write_fs_base = 1 << 1;  // HWCAP2_FSGSBASE, since Linux 5.9.
  if ((getauxval(AT_HWCAP2) & may_write_fs_base) == 0) return nullptr;
  if (!thread_locals_can_be_reset()) return nullptr;
  return std::make_unique<fibers>(std::move(live));
}

}  // namespace tidypool::scheduler

#else

std::unique_ptr<tidypool::scheduler::switcher> tidypool::scheduler::make_fibers(switcher::life) {
  return nullptr;
}

#endif
