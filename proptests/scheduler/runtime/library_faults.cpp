#include "proptests/scheduler/runtime/library_faults.hpp"

#include <cstring>
#include <iostream>
#include <locale>
#include <utility>

#include "proptests/scheduler/runtime/modules.hpp"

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

bool is_safety_net(const timespec* limit, const void* caller) {
  if (limit == nullptr || limit->tv_sec != 2 || limit->tv_nsec != 0) return false;
  const char* const library = module_of(caller);
  return library != nullptr && std::strstr(library, "libc++.so") != nullptr;
}

bool recent_loads::mislead(const int* word, int expected, bool has_safety_net) {
  // libstdc++'s semaphore reads its count, tries 16 times with 4 yields, and sleeps if the count is
  // what it first read, even if that was above 0 (GCC bug 104928).
  const auto [address, first, loads, yields, differed] = std::exchange(run_, {});
  if (address == word && expected > 0 && differed && loads > 16 && yields > 0 && yields % 4 == 0) {
    return true;
  }
  // libc++ reads the word with an acquire that is not seen, so it would not have read an old value.
  return has_safety_net && has_read_stale_;
}

}  // namespace tidypool::scheduler::library_faults
