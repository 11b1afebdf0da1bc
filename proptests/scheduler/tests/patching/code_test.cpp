// A patch changes nothing that the program can see.

#include <array>
#include <cstring>

#include "proptests/scheduler/runtime/choice.hpp"
#include "proptests/scheduler/tests/expect.hpp"

extern "C" {
extern const unsigned char data_between[4], data_inside[8], has_no_room[];
int add_beside_data(int* count);
void swap_with_no_room(int* word, int value);
int add_in_a_switch(int* count, long which);
void add_with_live_registers(int* count, const void* pattern, void* found);
void add_beside_a_false_table(int* count);
void add_with_live_halves(int* count, const void* pattern, void* found);
}

// All the data spells `lock incl (%rdi)`, or a lock and then what does not decode.
asm(R"(
  .pushsection .text
add_beside_data:
  .cfi_startproc
  lock incl (%rdi)
  jmp 1f
data_inside:
  .byte 0xf0, 0xff, 0x07, 0xf0, 0xff, 0x07, 0xf0, 0x48
1:
  lock incl (%rdi)
  mov (%rdi), %eax
  ret
  .cfi_endproc
data_between:
  .byte 0xf0, 0xff, 0x07, 0xc3

swap_with_no_room:
  .cfi_startproc
  movabs $0, %rax
  test %esi, %esi
  js 1f
  jz has_no_room
has_no_room:
  xchg %esi, (%rdi)
1:
  ret
  .cfi_endproc

add_in_a_switch:
  .cfi_startproc
  xor %ecx, %ecx
  lea 3f(%rip), %rdx
  movslq (%rdx,%rsi,4), %rax
  add %rdx, %rax
  jmp *%rax
1:
  lock incl (%rdi)
2:
  mov (%rdi), %eax
  ret
  .cfi_endproc
  .pushsection .rodata
  .balign 4
3:
  .long 1b - 3b, 2b - 3b
  .popsection

# Its data looks like a table of jumps into the middle of the locked instruction.
add_beside_a_false_table:
  .cfi_startproc
  lea 2f(%rip), %rax
1:
  .byte 0xf0, 0x83, 0x47, 0x00, 0x01  # lock addl $1, 0(%rdi)
  ret
  .cfi_endproc
  .pushsection .rodata
  .balign 4
2:
  .long 1b + 2 - 2b
  .popsection

.macro store_the_vectors
  .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15
    vmovdqu %ymm\n, 32*\n(%rdx)
  .endr
  vzeroupper
.endm

# Sixteen vectors, a word of the red zone, the carry flag and the top of the x87 stack.
add_with_live_registers:
  .cfi_startproc
  .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15
    vmovdqu 32*\n(%rsi), %ymm\n
  .endr
  mov 512(%rsi), %r11
  mov %r11, -128(%rsp)
  fildq 528(%rsi)
  btq $0, 520(%rsi)
  lock incl (%rdi)
  setc 520(%rdx)
  fistpq 528(%rdx)
  mov -128(%rsp), %rax
  mov %rax, 512(%rdx)
  mov %r11, 536(%rdx)
  store_the_vectors
  ret
  .cfi_endproc

# The lower halves alone, and then what the whole of each register holds.
add_with_live_halves:
  .cfi_startproc
  vzeroupper
  .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15
    movups 32*\n(%rsi), %xmm\n
  .endr
  lock incl (%rdi)
  store_the_vectors
  ret
  .cfi_endproc
  .popsection
)");

namespace tidypool::scheduler {
namespace {

/// It is found only if `add` is a scheduling point.
void expect_a_step_in(const std::function<void(int*)>& add) {
  expect_failure("assertion", [&] {
    int count = 0, winners = 0;
    on_threads(2, [&](unsigned) {
      if (__atomic_load_n(&count, __ATOMIC_RELAXED) == 0) add(&count), ++winners;
    });
    require(winners == 1);
  });
}

TEST(Patch, LeavesDataAmongCodeAsItIs) {
  expect_pass([] {
    require(std::memcmp(data_between, "\xf0\xff\x07\xc3", sizeof data_between) == 0);
    require(std::memcmp(data_inside, "\xf0\xff\x07\xf0\xff\x07\xf0\x48", sizeof data_inside) == 0);
    int count = 0;
    require(add_beside_data(&count) == 2);
  });
  expect_a_step_in(add_beside_data);
}

TEST(Patch, FitsAnInstructionOfTwoBytesBetweenTwoLabels) {
  expect_a_step_in([](int* word) { swap_with_no_room(word, 1); });
  expect_pass([] {
    int word = 7;
    swap_with_no_room(&word, -1);
    require(word == 7);
    swap_with_no_room(&word, 0);
    require(word == 0);
  });
}

TEST(Patch, LeavesEachCaseOfASwitchWhereItsTableSays) {
  expect_a_step_in([](int* count) { add_in_a_switch(count, 0); });
  expect_pass([] {
    int count = 0;
    require(add_in_a_switch(&count, 0) == 1 && add_in_a_switch(&count, 1) == 1);
  });
}

TEST(Patch, IsNotPutOffByWhatOnlyLooksLikeAJump) { expect_a_step_in(add_beside_a_false_table); }

TEST(Patch, IsGoneAfterTheSearch) {
  constexpr unsigned char xchg = 0x87;
  expect_pass([] { require(has_no_room[0] != xchg); });
  EXPECT_EQ(has_no_room[0], xchg);
}

TEST(Patch, KeepsVectorsFlagsErrnoAndTheRedZoneAcrossAStep) {
  if (!__builtin_cpu_supports("avx")) GTEST_SKIP() << "there is no AVX";
  expect_pass([] {
    int count = 0;
    on_threads(3, [&](unsigned name) {
      std::array<std::uint64_t, 68> pattern{}, found{};
      for (std::size_t index = 0; index < pattern.size(); ++index)
        pattern[index] = mix(name, index);
      pattern[65] = name % 2, pattern[67] = pattern[64];
      errno = static_cast<int>(name);
      add_with_live_registers(&count, pattern.data(), found.data());
      require(found == pattern && errno == static_cast<int>(name));
      for (std::size_t index = 0; index < 64; index += 4)
        pattern[index + 2] = pattern[index + 3] = 0;
      add_with_live_halves(&count, pattern.data(), found.data());
      require(found == pattern);
    });
    require(count == 6);
  });
}

}  // namespace
}  // namespace tidypool::scheduler
