#include "platform.hpp"

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <thread>
#include <tidypool/options.hpp>

#if __has_include(<unistd.h>)
#include <pthread.h>
#include <sched.h>
#include <unistd.h>
#endif

namespace tidypool::detail {

std::size_t hardware_threads() noexcept {
  static const std::size_t count = std::max(std::thread::hardware_concurrency(), 1U);
  return count;
}

std::size_t usable_cores() noexcept {
#ifdef __linux__
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
#endif
  return hardware_threads();
}

long process_id() noexcept {
#if __has_include(<unistd.h>)
  return getpid();
#else
  return 0;
#endif
}

void name_this_thread([[maybe_unused]] const std::string& name,
                      [[maybe_unused]] std::uint64_t number) noexcept {
#ifdef __linux__
  char cut[16];  // The kernel's limit.
  if (!name.empty() && std::snprintf(cut, sizeof cut, "%s-%" PRIu64, name.c_str(), number) > 0) {
    pthread_setname_np(pthread_self(), cut);
  }
#endif
}

}  // namespace tidypool::detail
