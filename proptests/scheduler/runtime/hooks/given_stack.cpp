#include "proptests/scheduler/runtime/hooks/thread.hpp"

#if defined(__x86_64__) && !defined(__ILP32__)

asm(R"(
  .pushsection .text
  .globl tidypool_call_on_stack
  .hidden tidypool_call_on_stack
  .type tidypool_call_on_stack, @function
tidypool_call_on_stack:
  .cfi_startproc
  push %rbp
  .cfi_def_cfa_offset 16
  .cfi_offset %rbp, -16
  mov %rsp, %rbp
  .cfi_def_cfa_register %rbp
  lea -16(%rdx), %rsp
  and $-16, %rsp
  call *%rsi
  leave
  .cfi_def_cfa %rsp, 8
  ret
  .cfi_endproc
  .popsection
)");

bool tidypool::scheduler::can_change_stacks() { return !sanitizer::keeps_the_stacks(); }

#else

bool tidypool::scheduler::can_change_stacks() { return false; }

void* tidypool::scheduler::call_on_stack(void* argument, void* (*routine)(void*), char*) {
  return routine(argument);
}

#endif
