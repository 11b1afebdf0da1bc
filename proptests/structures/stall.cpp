#include "proptests/structures/stall.hpp"

#include <algorithm>

#include "proptests/scheduler/runtime/body.hpp"

namespace tidypool::structures {

void stall_watch::step_count::add(unsigned thread) {
  if (by_thread.size() <= thread) by_thread.resize(thread + 1);
  ++by_thread[thread], ++total;
}

bool stall_watch::step_count::covers(unsigned thread, std::uint64_t steps) const {
  return (thread < by_thread.size() && by_thread[thread] >= steps) || scheduler::is_blocked(thread);
}

void stall_watch::reset() {
  since_reset_.clear();
  since_new_object_.clear();
  objects_.clear();
}

bool stall_watch::count_step() {
  constexpr std::uint64_t between_looks = 16;
  const void* const object = scheduler::object_of_next_step();
  const auto place = std::ranges::lower_bound(objects_, object);
  if (place == objects_.end() || *place != object) {
    objects_.insert(place, object);
    since_new_object_.clear();
  }
  const unsigned thread = scheduler::thread_number();
  since_new_object_.add(thread);
  since_reset_.add(thread);
  return since_reset_.total % between_looks == 0;
}

bool stall_watch::have_tried(std::span<const unsigned> threads, std::uint64_t steps) const {
  constexpr std::uint64_t far_more = 4096;
  const auto have_taken = [&](const step_count& count, std::uint64_t least) {
    return count.total >= least &&
           std::ranges::all_of(threads, [&](unsigned one) { return count.covers(one, least); });
  };
  return have_taken(since_new_object_, steps) || have_taken(since_reset_, steps + far_more);
}

bool stall_watch::goes_round(std::uint64_t steps) const {
  constexpr std::uint64_t few = 4;  // A thread of the subject's own may mostly sleep.
  if (since_new_object_.total < steps) return false;
  for (unsigned thread = 0; thread < scheduler::threads_started(); ++thread) {
    if (!since_new_object_.covers(thread, few)) return false;
  }
  return true;
}

}  // namespace tidypool::structures
