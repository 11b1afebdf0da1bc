#pragma once

// For each byte, the accesses that a later one could race with.

#include <algorithm>
#include <array>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "proptests/scheduler/runtime/memory/vector_clock.hpp"

namespace tidypool::scheduler {

struct access {
  const void* caller;
  moment when;
  std::uint16_t thread;
  bool writes : 1, atomic : 1;
  /// Which of a word's bytes.
  std::uint8_t bytes;
};

class shadow {
 public:
  static constexpr std::uintptr_t word_size = 8;

  /// Records an access. Before that it calls `meets(address, earlier, races)` for each one that it
  /// races with, and for each atomic one that a plain write overwrites.
  template <class Meets>
  void add(const void* address, std::size_t size, const void* caller, std::uint16_t thread,
           bool writes, bool atomic, const vector_clock& known, Meets meets) {
    const auto start = std::uintptr_t(address), end = start + size;
    for (std::uintptr_t word = start / word_size * word_size; word < end; word += word_size) {
      const std::uint8_t bytes = bytes_of(word, start, end);
      std::uint32_t& first = page_of(word)[word / word_size % page_words];
      access* spent = nullptr;
      for (std::uint32_t* place = &first; *place != 0;) {
        access& earlier = links_[*place].made;
        if (const unsigned shared = earlier.bytes & bytes; shared != 0) {
          const bool ordered = earlier.when <= known.ordered(earlier.thread);
          const bool races = !ordered && (writes || earlier.writes) && !(atomic && earlier.atomic);
          if (races || (earlier.atomic && writes && !atomic)) [[unlikely]] {
            meets(word + __builtin_ctz(shared), earlier, races);
          }
          // It is dropped once whatever would race with it races with this one too.
          if (ordered && (writes || !earlier.writes) && (earlier.atomic || !atomic)) {
            earlier.bytes &= ~bytes;
          }
        }
        if (earlier.bytes == 0 && spent != nullptr) {
          unlink(*place);
          continue;
        }
        if (earlier.bytes == 0) spent = &earlier;
        place = &links_[*place].next;
      }
      if (spent == nullptr) spent = &push(first);
      *spent = access{caller, known.ordered(thread), thread, writes, atomic, bytes};
    }
  }

  /// As a write that leaves nothing behind. With no clock it races with nothing.
  template <class Meets>
  void forget(const void* address, std::size_t size, const vector_clock* known, Meets meets) {
    const auto start = std::uintptr_t(address), end = start + size;
    const auto clear = [&](std::uintptr_t base, page& words) {
      const std::uintptr_t last = std::min(base + page_size, end);
      for (auto word = std::max(base, start / word_size * word_size); word < last;
           word += word_size) {
        std::uint32_t& first = words[word / word_size % page_words];
        while (first != 0) {
          const access earlier = links_[first].made;
          if (known != nullptr && earlier.when > known->ordered(earlier.thread)) {
            meets(word + __builtin_ctz(earlier.bytes), earlier, true);
          }
          unlink(first);
        }
      }
    };
    if (size / page_size > pages_.size()) {
      for (auto& [base, words] : pages_) clear(base, words);
      return;
    }
    for (std::uintptr_t base = start / page_size * page_size; base < end; base += page_size) {
      if (const auto found = pages_.find(base); found != pages_.end()) clear(base, found->second);
    }
  }

 private:
  static constexpr std::uintptr_t page_words = 64, page_size = page_words * word_size;
  /// The first link of each word's list, or 0.
  using page = std::array<std::uint32_t, page_words>;
  struct link {
    access made;
    std::uint32_t next;
  };

  static std::uint8_t bytes_of(std::uintptr_t word, std::uintptr_t start, std::uintptr_t end) {
    const unsigned below_end = (1U << std::min(end - word, word_size)) - 1;
    return static_cast<std::uint8_t>(below_end & ~0U << (std::max(start, word) - word));
  }

  page& page_of(std::uintptr_t word) {
    const std::uintptr_t base = word / page_size * page_size;
    auto& [cached_base, cached] = recent_[(base / page_size ^ base >> 26) % recent_.size()];
    if (cached == nullptr || cached_base != base) cached_base = base, cached = &find_page(base);
    return *cached;
  }

  [[gnu::noinline]] page& find_page(std::uintptr_t base) { return pages_[base]; }

  access& push(std::uint32_t& first) {
    if (spare_ == 0) [[unlikely]]
      add_links();
    link& taken = links_[spare_];
    first = std::exchange(spare_, std::exchange(taken.next, first));
    return taken.made;
  }

  [[gnu::noinline]] void add_links() {
    const auto count = static_cast<std::uint32_t>(links_.size());
    links_.resize(2 * count + 255);
    for (std::uint32_t index = count; index < links_.size(); ++index) {
      links_[index].next = std::exchange(spare_, index);
    }
  }

  void unlink(std::uint32_t& place) {
    const std::uint32_t gone = std::exchange(place, links_[place].next);
    links_[gone].next = std::exchange(spare_, gone);
  }

  std::unordered_map<std::uintptr_t, page> pages_;
  std::array<std::pair<std::uintptr_t, page*>, 32> recent_{};
  std::vector<link> links_{1};
  std::uint32_t spare_ = 0;
};

}  // namespace tidypool::scheduler
