#include "proptests/scheduler/runtime/library_faults.hpp"

#include <iostream>
#include <locale>

namespace tidypool::scheduler::library_faults {

[[gnu::weak]] extern char waiter_counts[16 * 128] __asm__(
    "_ZZNSt8__detail18__waiter_pool_base6_S_forEPKvE3__w");

bool needs_a_barrier(const void* atomic) {
  return waiter_counts != nullptr &&
         std::uintptr_t(atomic) - std::uintptr_t(waiter_counts) < sizeof waiter_counts;
}

bool races_at(std::uintptr_t address) {
  const auto is_in = [&](const auto& whole) {
    return address - std::uintptr_t(&whole) < sizeof whole;
  };
#ifdef _LIBCPP_VERSION
  const auto is_in_state = [&](const std::ios& stream) { return is_in(stream); };
  return is_in_state(std::cout) || is_in_state(std::cerr) || is_in_state(std::clog);
#else
  return is_in(std::use_facet<std::ctype<char> >(std::locale::classic()));
#endif
}

}  // namespace tidypool::scheduler::library_faults
