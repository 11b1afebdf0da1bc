#pragma once

// What keeps a search with no bound on preemptions finite. Each count is of one thread's own past,
// so it is the same in all schedules that differ only in the order of independent steps.

#include <memory_resource>
#include <vector>

#include <tidypool/check/explore.hpp>

#include "proptests/scheduler/runtime/shared_memory.hpp"
#include "proptests/scheduler/strategies/step_order.hpp"

namespace tidypool::scheduler {

class allowances {
 public:
  allowances(std::pmr::memory_resource& heap, const check::allowance& each)
      : each_(each), threads_(&heap), versions_(&heap) {}

  void reset() { threads_.clear(), versions_.clear(); }

  /// The thread has come to a scheduling point, or its wait has been changed.
  void expect(unsigned thread, const event& next, std::uint32_t visit);
  const event& next_of(unsigned thread) { return past_of(thread).next; }
  std::size_t threads() const { return threads_.size(); }

  /// Whether the thread has used up its allowance for that move. If the move is `run`, it has
  /// retried in vain too often, and nothing that it looks at has changed.
  bool is_spent(const option&);
  bool may_be_unusual(unsigned thread) { return past_of(thread).unusual < each_.unusual_values; }
  /// Whether it has done more than start and join threads.
  bool has_shared(unsigned thread) { return past_of(thread).has_shared; }

  /// Adds what the step depends on if it has been waiting for a change.
  void begin_step(turn, std::pmr::vector<touch>&);
  void count_unusual_value(unsigned thread);
  void end_step(unsigned thread, std::span<const touch>);

 private:
  static constexpr std::size_t most_looks = 16;

  /// An object that the thread has looked at in vain, and as what it found it.
  struct look {
    object_number object;
    std::uint32_t version;
  };
  struct attempt {
    object_number object;
    std::uint32_t verb;
    unsigned count;
  };
  struct past {
    void forget_retries() { looks.clear(), attempts.clear(); }

    event next;
    std::uint32_t visit;
    unsigned timeouts, spurious, unusual;
    bool has_shared;
    // Since it last changed anything, or saw a change.
    fixed_list<look, most_looks> looks;
    fixed_list<attempt, most_looks> attempts;
  };

  past& past_of(unsigned thread);
  std::uint32_t& version_of(object_number);
  static attempt* same_attempt(past&);
  bool has_retried_enough(past&) const;

  const check::allowance each_;
  std::pmr::vector<past> threads_;
  std::pmr::vector<std::uint32_t> versions_;  // How often each object has been changed.
};

}  // namespace tidypool::scheduler
