#include "proptests/scheduler/runtime/code_patch.hpp"

#include <sys/mman.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cstdint>

#include "proptests/scheduler/runtime/real.hpp"

namespace tidypool::scheduler {
namespace {

constexpr std::uintptr_t code_page = 4096, short_jump_size = 5, relay_size = 16;

/// Room for a jump to anywhere, within a short jump's reach of the code.
char* relay_near(const char* code) {
  static constinit char* next = nullptr;
  constexpr std::uintptr_t reach = 1 << 30;
  const bool has_room = std::uintptr_t(next) % code_page != 0;
  if (has_room && std::uintptr_t(next) - std::uintptr_t(code) + reach < 2 * reach) {
    return (next += relay_size) - relay_size;
  }
  for (std::uintptr_t distance = 1 << 24; distance < reach; distance += 1 << 24) {
    const std::uintptr_t wanted = (std::uintptr_t(code) & -code_page) + distance;
    const long mapped = real_syscall(SYS_mmap, static_cast<long>(wanted), code_page,
                                     PROT_READ | PROT_WRITE | PROT_EXEC,
                                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1);
    if (mapped == -1) continue;
    next = reinterpret_cast<char*>(mapped) + relay_size;  // NOLINT(performance-no-int-to-ptr)
    return next - relay_size;
  }
  return nullptr;
}

}  // namespace

__attribute__((no_sanitize("address", "undefined"))) bool redirect(const void* function,
                                                                   const void* hook) {
#ifndef __x86_64__
  return false;
#endif
  char* const start = static_cast<char*>(const_cast<void*>(function));
  const std::uintptr_t page = std::uintptr_t(start) & -code_page;
  const auto protect = [&](int access) {
    const std::uintptr_t size = std::uintptr_t(start) + short_jump_size - page;
    return real_syscall(SYS_mprotect, long(page), long(size), access | PROT_READ | PROT_EXEC) == 0;
  };
  char* const relay = relay_near(start);
  if (relay == nullptr || !protect(PROT_WRITE)) return false;
  constexpr unsigned char far_jump[] = {0xff, 0x25, 0, 0, 0, 0};
  __builtin_memcpy(relay, far_jump, sizeof far_jump);
  __builtin_memcpy(relay + sizeof far_jump, static_cast<const void*>(&hook), sizeof hook);
  const auto distance = static_cast<std::int32_t>(relay - (start + short_jump_size));
  *start = static_cast<char>(0xe9);
  __builtin_memcpy(start + 1, &distance, sizeof distance);
  return protect(0);
}

// A shorter one would have to end in a return, a short jump, a jump through a register or a trap.
bool has_room_for_a_jump(const void* function) {
  const auto* const code = static_cast<const unsigned char*>(function);
  return std::none_of(code, code + short_jump_size - 1, [](unsigned char byte) {
    return byte == 0xc3 || byte == 0xeb || byte == 0xff || byte == 0x0b;
  });
}

}  // namespace tidypool::scheduler
