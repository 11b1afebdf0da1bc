#pragma once

// Memory on which the program has said that a race is meant. That may be before the search, so the
// list is the process's, and any thread may add to it.

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace tidypool::scheduler::waivers {

struct waiver {
  std::uintptr_t start;
  std::size_t size;
  waiver* older;
};
inline constinit std::atomic<waiver*> newest = nullptr;

inline void add(const void* start, std::size_t size) {
  auto* const made = new waiver{std::uintptr_t(start), size, newest};
  while (!newest.compare_exchange_weak(made->older, made)) {
  }
}

inline bool cover(std::uintptr_t address) {
  for (const waiver* one = newest; one != nullptr; one = one->older) {
    if (address - one->start < one->size) return true;
  }
  return false;
}

/// That memory will serve other objects.
inline void forget(const void* start, std::size_t size) {
  for (waiver* one = newest; one != nullptr; one = one->older) {
    if (one->start - std::uintptr_t(start) < size) one->size = 0;
  }
}

}  // namespace tidypool::scheduler::waivers
