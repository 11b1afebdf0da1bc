#pragma once

// The C++20 memory model, for executions in which each location's stores, and all seq_cst
// operations, take effect in the order in which they are run. It knows nothing of the engine.

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "proptests/scheduler/instrument/calls.hpp"
#include "proptests/scheduler/runtime/memory/vector_clock.hpp"

namespace tidypool::scheduler {

class weak_memory {
 public:
  /// How many of a location's stores are kept.
  static constexpr std::size_t most_stores = 16;

  struct store {
    wide value = 0;
    /// What an acquire of it learns, and of any store in its release sequence.
    vector_clock released{};
    /// When each thread first wrote or read it.
    std::vector<std::pair<std::uint16_t, moment>> seen{};
    /// If a seq_cst access wrote or read it: how many fences had come before.
    std::optional<std::uint32_t> published{};
    /// If code that is not instrumented made it: all that it may have released.
    std::optional<vector_clock> unseen{};
    // For the report.
    std::uint16_t thread = 0;
    order how = order::relaxed;
    unsigned stack = 0;
  };

  struct location {
    std::uint8_t size = 0;
    std::vector<store> stores{};  // Oldest first.
  };

  vector_clock& clock_of(unsigned thread) { return view_of(thread).now; }

  /// The location that the call is about to use, whose real memory holds `value`.
  location& locate(const atomic_call&, wide value);
  /// The index of the oldest store that the thread may load.
  std::size_t oldest_readable(unsigned thread, const location&, order);
  /// Returns whether that limits what others may read, though they have not heard from it.
  bool read(unsigned thread, store&, order);
  /// An update continues the release sequence of the store before.
  store& write(unsigned thread, location&, wide value, order, bool updates);
  /// Reads the newest value of each smaller or larger location that the call overlaps, if any.
  bool read_in_parts(unsigned thread, const atomic_call&);

  void fence(unsigned thread, order);
  /// What a seq_cst fence does besides acquiring and releasing.
  void exchange_views(unsigned thread);
  /// Every thread sees every store so far.
  void settle();

  void release(unsigned thread, const void* edge);
  void acquire(unsigned thread, const void* edge) { clock_of(thread).join(edges_[edge]); }
  void see(unsigned thread, const void* edge) { clock_of(thread).see(edges_[edge]); }
  void forget_edge(const void* edge) { edges_.erase(edge); }
  /// New objects will be made there.
  [[gnu::noinline]] void forget(const void* start, std::size_t size);

 private:
  struct view {
    vector_clock now;
    vector_clock at_release_fence;
    vector_clock for_acquire_fence;
  };
  using locations = std::map<std::uintptr_t, location>;

  view& view_of(unsigned thread) {
    if (views_.size() <= thread) add_views(thread);
    return views_[thread];
  }
  [[gnu::noinline]] void add_views(unsigned last) {
    while (views_.size() <= last) views_.emplace_back().now.tick(views_.size() - 1);
  }
  vector_clock everything() const;
  std::pair<locations::iterator, locations::iterator> overlapping(const void*, std::size_t size);

  std::vector<view> views_;
  locations locations_;
  std::unordered_map<const void*, vector_clock> edges_;
  vector_clock fenced_;   // All that was visible at a seq_cst fence.
  vector_clock settled_;  // All that is visible to everyone.
};

constexpr bool is_acquire(order how) { return how != order::relaxed && how != order::release; }
constexpr bool is_release(order how) { return how >= order::release; }

}  // namespace tidypool::scheduler
