#pragma once

#include <atomic>
#include <future>
#include <map>
#include <optional>
#include <tidypool/thread_pool.hpp>

#include "proptests/lockstep/gates.hpp"

namespace tidypool::lockstep {

/// One `thread_pool` for one scenario. It uses the public interface alone and knows nothing of the
/// model: it tells from the pool's statistics when the pool has settled.
class gated_pool {
 public:
  explicit gated_pool(const config&);

  // Each waits up to `limit` for the pool to settle.
  reply perform(const step&, seconds limit);
  reply observe(seconds limit);

  /// Ends every task. False if the pool did not terminate, and so must not be destroyed.
  bool stop(seconds limit);

 private:
  struct submission {
    std::string answer;
    task_id id = 0;  // Of an accepted task.
    std::optional<future<void>> promised{};
  };

  // A submit under `block`, which has a thread of its own.
  struct submitter {
    lockstep::task task;
    std::uint64_t decided_before;  // How many submits the pool had decided.
    std::future<submission> outcome;
  };

  options pool_options();
  std::optional<reading> call(const step&);
  void resize(const step&);
  reading prestart(op which);
  void begin_submit(const step&);
  submission submit(task id, bool exits_on_interrupt);
  void record(task id, submission);
  tasks named(const std::vector<task_id>&) const;

  bool workers_are_settled(const statistics&) const;
  bool submitter_is_settled(const statistics&);
  observation snapshot(const statistics&) const;

  config config_;  // As it is now.
  gates gates_;
  std::atomic<bool> starts_fail_ = false;
  std::atomic<count> terminated_calls_ = 0;
  bool expiring_ = false;
  std::map<task, submission> submitted_;
  std::map<task_id, task> names_;
  thread_pool pool_;
  std::optional<submitter> submitter_;
};

}  // namespace tidypool::lockstep
