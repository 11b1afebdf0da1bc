#pragma once

#include <deque>
#include <memory>
#include <tidypool/thread_pool.hpp>

#include "proptests/pools/executor/environment.hpp"
#include "proptests/pools/executor/executor.hpp"

namespace tidypool::harness {

/// What a task throws on purpose. It is no std::exception, which a pool might treat differently.
struct planned_error {};

/// The shipped pool, through its public interface. Any thread may make any call, and a call that
/// throws as the pool's contract allows gives the result "error".
class pool_executor final : public executor {
 public:
  /// `hooks` has the options that a `config` does not set. Its `on_terminated` still runs.
  pool_executor(host& owner, environment& where, options hooks)
      : host_(owner), where_(where), hooks_(std::move(hooks)) {}

  static const abilities everything;
  const abilities& can() const override { return everything; }
  std::string spelling(const step& call) const override { return describe_on_pool(call); }
  reply start(const config&) override;
  reply perform(const step&) override;
  void stop() override { owned_.reset(); }
  std::optional<task> task_with_id(task id) override;

  /// Stays valid while the destructor waits, as tasks may go on calling.
  thread_pool& pool() const { return *pool_; }
  /// Null if the task has none, or its submit has yet to return.
  future<void>* future_of(task which) { return ticket_of(which).result; }
  /// Whether the submit of this task has given the pool's id for it.
  bool knows(task which) { return ticket_of(which).id != 0; }
  /// Lets task numbers be used again.
  void forget_tasks();

  /// Whether the calling thread is inside a submit, so that a task there runs in its caller.
  static bool is_submitting();

 private:
  struct ticket {
    task_id id = 0;
    future<void>* result = nullptr;
  };

  reply call(const step&);
  result submit(const step&);
  reply hand_back(std::vector<tidypool::task>) const;
  ticket ticket_of(task);

  host& host_;
  environment& where_;
  options hooks_;
  config config_;
  std::map<task, ticket> tickets_;
  std::map<task_id, task> tasks_;
  std::deque<future<void>> futures_;
  thread_pool* pool_ = nullptr;
  std::unique_ptr<thread_pool> owned_;
};

}  // namespace tidypool::harness
