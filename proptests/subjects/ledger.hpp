#pragma once

// The record of one schedule of a subject, and the verdict on it.

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "proptests/histories/history.hpp"
#include "proptests/histories/judge.hpp"

namespace tidypool::subjects {

using history::id;

/// For `scheduler::result::marks`.
inline constexpr std::uint64_t took_a_task = 1;

/// Any thread of the schedule may call any member; none lets another thread run, but the waits.
/// A broken promise ends the schedule.
class ledger {
 public:
  explicit ledger(std::vector<std::string> ignored);

  /// The calling thread is one of the program's own. The main thread is caller 0.
  void introduce(std::size_t caller);

  /// Numbers the task.
  id submitting();
  void submitted(id task, history::result);
  void calling(history::op);
  void returned(history::op);
  void handed_back(std::vector<id> tasks);
  void destroying();
  void destroyed();

  /// Whether the task has a worker's thread to itself, and not a caller's.
  bool started(id task);
  void ended(id task);
  /// The pool has let go of its last copy of the task.
  void released(id task);

  bool pool_is_gone() const;

  /// A caller's submits in a row are a burst.
  std::size_t burst_of(std::size_t caller);
  void end_burst(std::size_t caller);

  // These two also return once a shutdown has begun, when a pool need not keep all its workers.
  void wait_for_starts(std::size_t caller, std::size_t burst);
  void wait_for_ends();
  void sleep_briefly();

  /// For `scheduler::on_quiet`.
  void on_quiet(bool deadlock);

 private:
  struct task_record {
    id runner = history::nobody;
    bool accepted = false;
    bool ended = false;
    bool released = false;

    bool is_waiting() const { return accepted && runner == history::nobody && !released; }
    bool is_running() const { return runner != history::nobody && !ended; }
  };

  using open_call = std::pair<id, history::op>;  // With its thread.

  void open(history::op, id task = history::nobody);
  void close(history::op, history::result = history::result::none);
  id waiting_task() const;
  void fail_if_stuck(bool for_good);
  void fail_if_any(const std::vector<history::finding>&, const history::record& shown) const;

  history::settings judging_;
  history::record log_;
  std::vector<task_record> tasks_{1};  // There is no task 0.
  std::vector<open_call> calls_;
  std::vector<std::size_t> bursts_;
  bool closing_ = false;
  bool gone_ = false;

  std::size_t sleepers_ = 0;
  std::size_t events_at_last_quiet_ = 0;
  std::size_t fruitless_waits_ = 0;
};

}  // namespace tidypool::subjects
