#pragma once

#include <condition_variable>
#include <future>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <stop_token>

#include "proptests/pools/executor/executor.hpp"

namespace tidypool::harness {

/// Where the tasks of a scenario wait for their `finish` step.
class gates {
 public:
  /// The body of a task: waits at a gate, and then ends as it is told to.
  void hold(task id, bool exits_on_interrupt);

  /// Has a waiting task make a call, and then wait on. Throws if there is no such task.
  std::future<reply> call_from(task id, std::function<reply()> call);

  /// Lets a waiting task end. Throws if there is no such task.
  void open(task id, ending how);
  /// Lets every task end, now or when it comes.
  void open_all();

  /// Makes `await` look again, after a change that it cannot see here.
  void announce();

  /// Calls `probe(at_rest)` until it returns true or the time is up. No task comes or goes during a
  /// call, and `at_rest` says that none has an opened gate or an interrupt still to notice.
  template <class Probe>
  void await(seconds limit, Probe probe) {
    const auto began = clock::now();
    std::unique_lock lock(mutex_);
    // No hook follows the rule *finish*, so that change has to be polled for.
    for (seconds pause{20e-6}; !probe(at_rest()) && clock::now() - began < limit;) {
      changed_.wait_for(lock, pause);
      pause = std::min(pause * 2, seconds(0.01));
    }
  }

  // Only for a probe.
  tasks running() const;
  tasks interrupted() const { return {interrupted_.begin(), interrupted_.end()}; }

 private:
  struct gate {
    explicit gate(std::stop_token token) : interrupt(std::move(token)) {}

    std::stop_token interrupt;
    std::optional<ending> opened;
    std::packaged_task<reply()> call;
    std::condition_variable_any opening;
  };

  gate& gate_of(task id);
  bool at_rest() const;
  ending wait_at(gate&, task id, bool exits_on_interrupt, std::unique_lock<std::mutex>&);

  std::mutex mutex_;
  std::condition_variable changed_;
  std::multimap<task, gate> waiting_;  // A faulty pool may run a task twice.
  std::set<task> interrupted_;
  bool all_open_ = false;
};

}  // namespace tidypool::harness
