#include "proptests/scheduler/patching/gate.hpp"

#if defined(__x86_64__) && !defined(__ILP32__)

#include <cpuid.h>

extern "C" [[gnu::visibility("hidden")]] const char tidypool_gate[], tidypool_gate_for_spins[],
    tidypool_gate_for_intruders[], tidypool_resume_after_intrusion[];

/// The processor has AVX and no later registers, and tells which are in use.
extern "C" {
[[gnu::visibility("hidden"), gnu::used]] constinit bool tidypool_may_move = false;
}

// On entry the stack has the return address, rsi, rdi, a spare word and the red zone: 160 bytes.
// XSAVE keeps the x87, SSE, AVX, AVX-512 and APX registers, which end at 2,688 bytes. It costs more
// than a whole step, so plain moves take its place if only the SSE registers can hold anything.
asm(R"(
  .pushsection .tdata, "awT", @progbits
  .balign 4
tidypool_turns_left: .long 63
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
  movl $63, %fs:(%rdi)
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
  cld                         # A call expects strings to go upwards.
  cmpb $0, tidypool_may_move(%rip)
  je 4f
  mov $1, %ecx
  xgetbv
  test $4, %al                # The upper halves are in use.
  jnz 4f
  fxam
  fnstsw %ax
  and $0x4500, %ax
  cmp $0x4100, %ax            # The x87 stack is empty.
  jne 4f
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    movaps %xmm\n, 16 * \n(%rsp)
  .endr
  mov %r8, %rdx
  call tidypool_on_arrival
  vzeroupper
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    movaps 16 * \n(%rsp), %xmm\n
  .endr
  jmp 5f
4:
  xor %edx, %edx
  .irp offset, 512, 520, 528, 536, 544, 552, 560, 568
    mov %rdx, \offset(%rsp)
  .endr
  mov $0x800e7, %eax
  xsave64 (%rsp)
  emms                        # A call expects the x87 stack to be empty.
  mov %r8, %rdx
  call tidypool_on_arrival
  xor %edx, %edx
  mov $0x800e7, %eax
  xrstor64 (%rsp)
5:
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

static_assert(gate_depth + sizeof(void*) == 160 && turns_an_arrival == 64);

gate_addresses gates() {
  static const bool has_xsave = [] {
    unsigned unused = 0, features = 0;
    __get_cpuid(1, &unused, &unused, &features, &unused);
    if ((features & bit_OSXSAVE) == 0) return false;
    constexpr unsigned saved = 0x800e7, up_to_avx = 7, tells_use = 4;
    unsigned enabled = 0;
    asm volatile("xgetbv" : "=a"(enabled), "=d"(unused) : "c"(0));
    __get_cpuid_count(0xd, 1, &features, &unused, &unused, &unused);
    tidypool_may_move = (enabled & saved) == up_to_avx && (features & tells_use) != 0;
    return true;
  }();
  if (!has_xsave) return {};
  return {tidypool_gate, tidypool_gate_for_spins, tidypool_gate_for_intruders,
          tidypool_resume_after_intrusion};
}

}  // namespace tidypool::scheduler::patching

#else

tidypool::scheduler::patching::gate_addresses tidypool::scheduler::patching::gates() { return {}; }

#endif
