#include "proptests/scheduler/patching/gate.hpp"

#if defined(__x86_64__) && !defined(__ILP32__)

#include <cpuid.h>

extern "C" [[gnu::visibility("hidden")]] const char tidypool_gate[], tidypool_gate_for_spins[],
    tidypool_gate_for_intruders[], tidypool_resume_after_intrusion[];

// On entry the stack has the return address, rsi, rdi, a spare word and the red zone: 160 bytes.
// XSAVE keeps the x87, SSE, AVX, AVX-512 and APX registers, which end at 2,688 bytes.
asm(R"(
  .pushsection .tbss, "awT", @nobits
  .balign 4
tidypool_turns_left: .zero 4
  .popsection

  .pushsection .text
  .irp name, gate, gate_for_spins, gate_for_intruders, resume_after_intrusion
    .globl tidypool_\name
    .hidden tidypool_\name
    .type tidypool_\name, @function
  .endr

# Up to the last label here, only jrcxz decides, so that the flags need no saving.
tidypool_gate_for_spins:
  push %rcx
  mov _ZN8tidypool9scheduler10controlledE@gottpoff(%rip), %rcx
  mov %fs:(%rcx), %rcx
  jrcxz 2f
  mov tidypool_turns_left@gottpoff(%rip), %rdi
  mov %fs:(%rdi), %ecx
  jrcxz 1f
  lea -1(%rcx), %ecx
  mov %ecx, %fs:(%rdi)
  pop %rcx
  ret
1:
  movl $15, %fs:(%rdi)
  pop %rcx
  jmp tidypool_gate_for_intruders
2:
  pause
3:
  pop %rcx
  ret

tidypool_gate:
  push %rcx
  mov _ZN8tidypool9scheduler10controlledE@gottpoff(%rip), %rcx
  mov %fs:(%rcx), %rcx
  jrcxz 3b
  pop %rcx

tidypool_gate_for_intruders:
  .cfi_startproc
  .cfi_signal_frame
  .cfi_undefined %rip
  pushfq
  push %rsi
  movw $0, 6(%rsp)            # What is left of the arrival is the instruction's address.
  push %rbp
  mov %rsp, %rbp
  .cfi_def_cfa %rbp, 184
  .cfi_offset %rip, -176
  .cfi_offset %rbp, -184
  .irp register, rax, rcx, rdx, r8, r9, r10, r11, rbx, r12, r13, r14, r15
    push %\register
  .endr
  mov %rsp, %r8
  sub $2688, %rsp
  and $-64, %rsp
  xor %edx, %edx
  .irp offset, 512, 520, 528, 536, 544, 552, 560, 568
    mov %rdx, \offset(%rsp)
  .endr
  mov $0x800e7, %eax
  xsave64 (%rsp)
  emms                        # A call expects the x87 stack to be empty,
  cld                         # and strings to go upwards.
  mov %r8, %rdx
  call tidypool_on_arrival
  xor %edx, %edx
  mov $0x800e7, %eax
  xrstor64 (%rsp)
  lea -96(%rbp), %rsp
  .irp register, r15, r14, r13, r12, rbx, r11, r10, r9, r8, rdx, rcx, rax
    pop %\register
  .endr
  pop %rbp
  .cfi_undefined %rip
  lea 8(%rsp), %rsp
  popfq
  ret
  .cfi_endproc
  .size tidypool_gate_for_intruders, . - tidypool_gate_for_intruders

tidypool_resume_after_intrusion:
  pop %rsi
  pop %rdi
  ret $128
  .popsection
)");

namespace tidypool::scheduler::patching {

static_assert(gate_depth + sizeof(void*) == 160 && turns_an_arrival == 16);

gate_addresses gates() {
  static const bool has_xsave = [] {
    unsigned unused = 0, features = 0;
    return __get_cpuid(1, &unused, &unused, &features, &unused) != 0 &&
           (features & bit_OSXSAVE) != 0;
  }();
  if (!has_xsave) return {};
  return {tidypool_gate, tidypool_gate_for_spins, tidypool_gate_for_intruders,
          tidypool_resume_after_intrusion};
}

}  // namespace tidypool::scheduler::patching

#else

tidypool::scheduler::patching::gate_addresses tidypool::scheduler::patching::gates() { return {}; }

#endif
