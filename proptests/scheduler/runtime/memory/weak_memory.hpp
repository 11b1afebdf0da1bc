#pragma once

// The C++20 memory model, for executions in which all seq_cst operations, and each location's
// stores, take effect in the order in which they are run. It knows nothing of the engine.
//
// One thing that x86 does needs more: a seq_cst load does not wait for the weaker stores in its own
// thread's store buffer. It may read one that no other thread can see yet, and other threads' later
// stores may reach memory first.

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

  /// Counts of what a thread has done that bears on its store buffer.
  struct buffer_state {
    /// Updates, seq_cst stores and seq_cst fences, each of which empties it.
    std::uint32_t drains = 0;
    std::uint32_t seq_cst_loads = 0;
  };

  struct store {
    wide value = 0;
    /// What an acquire of it learns, and of any store in its release sequence.
    vector_clock released{};
    /// When each thread first wrote or read it.
    std::vector<std::pair<std::uint16_t, moment>> seen{};
    /// If a seq_cst access wrote or read it: how many fences had come before.
    std::optional<std::uint32_t> published{};
    /// If it went into its thread's store buffer: the state of that at the time.
    std::optional<buffer_state> buffered{};
    std::uint16_t thread = 0;
    // For the report.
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
  /// Once a load has read. A failed exchange is no such load.
  void note_load(unsigned thread, order how) {
    if (how == order::seq_cst) ++view_of(thread).buffer.seq_cst_loads;
  }
  /// How many of the newest stores may reach memory after one that the thread makes now.
  std::size_t overtakable(unsigned thread, const location&, order);
  /// It goes before the newest `overtaken` stores. An update continues the release sequence of the
  /// store before.
  store& write(unsigned thread, location&, wide value, order, bool updates,
               std::size_t overtaken = 0);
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
  void forget_edges(const void* start, std::size_t size);
  /// New objects will be made there.
  [[gnu::noinline]] void forget(const void* start, std::size_t size);

 private:
  struct view {
    vector_clock now;
    vector_clock at_release_fence;
    vector_clock for_acquire_fence;
    buffer_state buffer;
  };
  using locations = std::map<std::uintptr_t, location>;

  view& view_of(unsigned thread) {
    if (views_.size() <= thread) add_views(thread);
    return views_[thread];
  }
  [[gnu::noinline]] void add_views(unsigned last) {
    while (views_.size() <= last) views_.emplace_back().now.tick(views_.size() - 1);
  }
  bool is_buffered(const store&) const;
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
