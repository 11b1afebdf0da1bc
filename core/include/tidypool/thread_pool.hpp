#pragma once

#include <tidypool/future.hpp>
#include <tidypool/options.hpp>
#include <tidypool/this_task.hpp>
#include <vector>

namespace tidypool {

namespace detail {
class pool_link;
}

// The state only moves forward: `shutdown` runs the queue, `stop` has handed it back, and `tidying`
// runs on_terminated.
enum class run_state { running, shutdown, stop, tidying, terminated };
enum class admission { accepted, ran_in_caller, discarded, rejected };

// What a submit did with its task, and the id that it gave it.
struct receipt {
  admission outcome;
  task_id id;
};

// One consistent snapshot. `workers` includes those that are starting, `largest` is the most that
// there have been at once, and the last four count tasks since the pool was made.
struct statistics {
  run_state state;
  std::size_t workers, busy, queued, largest;
  std::uint64_t accepted, completed, rejected, discarded;
};

// A pool with the behaviour of Java's ThreadPoolExecutor. Any thread may make any call.
// In a process that was forked after the pool had started a thread, shutdown, shutdown_now and the
// destructor do nothing, and every other call throws std::logic_error.
class thread_pool {
 public:
  // Starts no thread. Throws std::invalid_argument unless max_size >= 1, core_size <= max_size and
  // keep_alive >= 0.
  explicit thread_pool(options chosen = {});
  thread_pool(const thread_pool&) = delete;
  thread_pool& operator=(const thread_pool&) = delete;
  // Shuts down, waits for every task and joins every thread. Unless the pool was shut down already,
  // its tasks may go on submitting. On the pool's own worker it does not wait: the pool drains and
  // frees itself.
  ~thread_pool();

  // Gives the task to a new worker or to the queue, or else to options::on_reject. An accepted task
  // runs once, unless it is removed, handed back or openly discarded.
  // Throws tidypool::rejected under abort and block, std::invalid_argument for an empty task, and
  // the factory's exception if the task needs a thread and none can be made. It then never runs.
  receipt execute(task work);

  // As execute, but applies no policy and never waits for room: the outcome is `accepted` or
  // `rejected`. Moves from the task only if it is accepted.
  receipt try_execute(task&& work);

  // As execute, with a future for the result or exception. The callable and the arguments are
  // copied or moved, as by std::thread. If the task is discarded, its future is cancelled.
  template <class F, class... Args,
            class R = std::invoke_result_t<std::decay_t<F>, std::decay_t<Args>...>>
  future<R> submit(F&& callable, Args&&... arguments) {
    if (detail::is_empty(callable)) execute(task());  // Throws.
    auto shared =
        std::make_shared<detail::packaged_call<R, std::decay_t<F>, std::decay_t<Args>...>>(
            std::in_place, std::forward<F>(callable), std::forward<Args>(arguments)...);
    future<R> result(shared);
    execute(detail::call_with_future(std::move(shared)));
    return result;
  }

  // Destroys a queued task unrun, which cancels its future. False if no such task is queued.
  bool remove(task_id id);

  // Refuses later tasks, and returns without waiting. The queued ones still run. May be repeated.
  // With options::finish_subtasks, what the pool's own tasks submit is still taken.
  void shutdown();

  // Refuses later tasks, interrupts those that workers hold, and hands back the queue in order.
  // Does not wait. Running a handed-back task completes its future, and destroying it cancels it.
  // With no memory for the vector, it discards the queued tasks instead.
  std::vector<task> shutdown_now();

  // The next five throw std::system_error (resource_deadlock_would_occur) on the pool's own worker,
  // and inside its factory, on_shutdown or on_terminated. No interrupt ends them.

  // shutdown(), a wait of up to `grace`, then shutdown_now(), whose tasks it returns.
  std::vector<task> shutdown_within(timeout grace);

  // Waits for the state `terminated`, which needs a shutdown. False if the limit passed first.
  // With no limit it also joins the workers, and so waits for their thread_local destructors.
  void await_termination() const;
  bool await_termination(timeout limit) const;

  // Waits until nothing is queued or running. The pool stays usable. False if the limit passed.
  void wait_idle() const;
  bool wait_idle(timeout limit) const;

  // Start idle workers while there are fewer than core_size, and say whether, or how many. After a
  // shutdown they do so only while tasks are queued. They throw the factory's exception.
  bool prestart_one();
  std::size_t prestart_all();

  // These apply at once and never wait for a worker. A larger core starts workers for the queued
  // tasks, and surplus workers leave once idle. A size that was never given makes way for the one
  // that is. They throw as the constructor does, and then have changed nothing.
  void resize(std::size_t core_size, std::size_t max_size);
  void set_core_size(std::size_t core_size);
  void set_max_size(std::size_t max_size);
  void set_keep_alive(timeout keep_alive);  // Applies to workers that are already waiting.
  void set_core_timeout(bool core_timeout);

  // Each is a snapshot of one instant. The ids are in the order in which the tasks would run.
  run_state state() const;
  statistics stats() const;
  std::vector<task_id> queued_ids() const;

 private:
  friend class detail::pool_link;

  detail::pool& unforked() const;

  std::shared_ptr<detail::pool> pool_;
};

}  // namespace tidypool
