#pragma once

// What came before a submit must happen before its task, and the task before the return of a wait
// that covers it. Otherwise what the two share is a data race, though the pool itself has none.

#include <map>
#include <optional>

#include "proptests/pools/program/program.hpp"
#include "proptests/scheduler/runtime/body.hpp"

namespace tidypool::harness {

/// For use inside `exclusively`. It knows nothing unless the scheduler is finding data races.
class task_edges {
 public:
  void on_submit(task which) { note(submits_, which); }
  void on_acceptance(task which) { accepted_.push_back(which); }
  void on_end(task which) { note(ends_, which); }

  bool follows_its_submit(task which) const { return follows(submits_, which); }

  std::size_t accepted_so_far() const { return accepted_.size(); }
  /// Among that many accepted tasks, one that has ended and does not happen before this moment.
  std::optional<task> unordered_among(std::size_t count) const {
    for (std::size_t index = 0; index < count && !ends_.empty(); ++index) {
      if (!follows(ends_, accepted_[index])) return accepted_[index];
    }
    return std::nullopt;
  }

 private:
  struct epoch {
    unsigned thread;
    std::uint32_t time;
  };
  using epochs = std::map<task, epoch>;

  static void note(epochs& all, task which) {
    if (!scheduler::finds_data_races()) return;
    const unsigned self = scheduler::thread_number();
    all[which] = {self, scheduler::vector_time_of(self)};
  }
  static bool follows(const epochs& all, task which) {
    const auto found = all.find(which);
    return found == all.end() ||
           scheduler::vector_time_of(found->second.thread) >= found->second.time;
  }

  epochs submits_, ends_;
  tasks accepted_;
};

}  // namespace tidypool::harness
