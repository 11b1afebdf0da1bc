#pragma once

// What is left of a search with no bound on preemptions: for each job, the nodes on its path. Jobs
// share the nodes that their paths share, so memory follows the length of a schedule, and not how
// many there have been.

#include <deque>
#include <memory_resource>
#include <vector>

#include "proptests/scheduler/strategies/step_order.hpp"

namespace tidypool::scheduler {

/// One way on from a choice of a thread.
struct branch {
  enum class state : std::uint8_t {
    unwanted,
    asleep,  // All that begins with it is searched elsewhere.
    wanted,
    taken,
  };

  explicit branch(std::pmr::memory_resource& heap) : way(&heap), touches(&heap) {}

  footprint done() const { return {touches, is_partial}; }
  /// Whether `done` has all that the step may touch, whichever values it is given.
  bool is_known() const { return has_run && (!has_values || jobs == 0); }

  turn by{};
  std::uint32_t option = 0;
  state is = state::unwanted;
  bool is_barrier = false;
  std::pmr::vector<turn> way;         // If wanted: how to go on to the rivals that it reverses.
  const branch* sleeps_as = nullptr;  // If asleep: the same step, at the node where it was taken.

  // If taken.
  std::uint32_t order = 0;
  unsigned jobs = 0;
  bool has_run = false, has_values = false, is_partial = false;
  std::pmr::vector<touch> touches;
  /// Objects with higher numbers were new to the step, and may have others in another schedule.
  object_number known_objects = 0;
};

/// A choice of a thread, or else of a value inside a step.
struct node {
  explicit node(std::pmr::memory_resource& heap) : room(&heap) {}

  std::span<branch> branches() { return std::span(room).first(branch_count); }
  std::uint64_t choices_left();

  std::uint64_t fingerprint = 0;
  std::uint64_t values = 0;  // 0 in a choice of a thread.
  std::uint32_t taken = 0;
  std::uint64_t began_at = 0;  // In schedules.
  std::size_t branch_count = 0;
  std::pmr::vector<branch> room;  // It is kept, with all that its branches have allocated.
  unsigned jobs = 0;
};

struct waypoint {
  branch& way() const { return at->room[choice]; }

  node* at;
  std::uint32_t choice;  // The index of a branch, or a value.
};
using path = std::pmr::vector<waypoint>;

/// Only a job that holds its lock may change it, or read another job's path.
class search_tree {
 public:
  search_tree(std::pmr::memory_resource& heap, std::size_t jobs);

  void lock();
  void unlock() { __atomic_store_n(&is_locked_, false, __ATOMIC_RELEASE); }

  path& path_of(std::size_t job) { return paths_[job]; }
  node& new_node(std::uint64_t fingerprint, std::uint64_t values);
  branch& add_branch(node&, turn, std::size_t option);
  /// Extends the path by that choice.
  void take(path&, node&, std::uint32_t choice);
  void discard(node& unused) { spare_.push_back(&unused); }

  enum class news { work, none_yet, finished };
  /// Leads the path to the deepest choice that is left on it, or else the highest on another job's.
  news move_on(std::size_t job);
  /// About how many schedules lie behind the choices that are left on the path.
  double estimate(const path&) const;

  std::uint64_t schedules = 0;
  /// Of any schedule so far, and how often that has grown.
  std::size_t longest = 0, times_longer = 0;

 private:
  void take_next(path&, node&);
  void step_back(path&);

  std::pmr::memory_resource& heap_;
  bool is_locked_ = false;
  std::pmr::vector<path> paths_;
  std::pmr::vector<bool> is_busy_;
  std::pmr::deque<node> nodes_;
  std::pmr::vector<node*> spare_;
};

}  // namespace tidypool::scheduler
