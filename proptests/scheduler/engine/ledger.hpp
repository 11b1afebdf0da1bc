#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <system_error>
#include <type_traits>

#include "proptests/scheduler/engine/choice.hpp"

namespace tidypool::scheduler {

/// A list that needs no heap. It drops what does not fit.
template <class T, std::size_t Capacity>
struct fixed_list {
  std::size_t size;
  T items[Capacity];

  void clear() { size = 0; }
  std::size_t room() const { return Capacity - size; }
  void append(std::span<const T> more) {
    const std::size_t count = std::min(more.size(), room());
    std::copy_n(more.data(), count, items + size);
    size += count;
  }
  std::span<const T> view() const { return {items, size}; }
  std::string_view text() const { return {items, size}; }
};

enum class ending : std::uint8_t {
  none,       // The process still runs, or died without a word.
  sampled,    // No schedule failed.
  exhausted,  // No schedule failed, and there are no others within the bound.
  failed,
  too_long,  // Past the step limit.
  undecided,
};

/// What a line of the trace is. In the ledger it is followed by its thread, a space, text and NUL.
enum class line_kind : char { name = 'n', step, note, call, result, blocked };

/// What a searching process has done so far. Its parent can read this even after a crash.
struct ledger {
  std::uint64_t heartbeat;
  std::uint64_t schedules;
  std::uint64_t marks;
  std::uint64_t tallies[64];
  ending end;

  // Of an exhaustive search.
  unsigned bounds_finished;
  bool reduced;
  bool unbounded;  // The bound excluded nothing.

  // Of the latest schedule.
  std::uint64_t index;
  std::uint64_t variant;
  std::uint64_t steps;
  std::uint64_t fingerprint;
  std::uint16_t running;
  bool by_sanitizer;
  fixed_list<char, 1 << 12> broken;  // One name a line.
  fixed_list<char, 1 << 16> message;
  fixed_list<char, 1 << 24> attachment;
  fixed_list<char, 1 << 26> trace;
  fixed_list<deviation, 1 << 22> deviations;
};

struct unmap {
  template <class T>
  void operator()(T* memory) const {
    munmap(memory, sizeof(T));
  }
};

template <class T>
using shared_memory = std::unique_ptr<T, unmap>;

/// A zeroed T that child processes share. Only the pages that are written take memory.
template <class T>
shared_memory<T> make_shared_memory() {
  static_assert(std::is_trivial_v<T>);
  void* memory = mmap(nullptr, sizeof(T), PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
  return shared_memory<T>(static_cast<T*>(memory));
}

}  // namespace tidypool::scheduler
