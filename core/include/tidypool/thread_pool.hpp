#pragma once

#include <tidypool/future.hpp>
#include <tidypool/options.hpp>
#include <tidypool/this_task.hpp>
#include <vector>

namespace tidypool {

enum class run_state { running, shutdown, stop, tidying, terminated };
enum class admission { accepted, ran_in_caller, discarded, rejected };

struct receipt {
  admission outcome;
  task_id id;
};

// One consistent snapshot.
struct statistics {
  run_state state;
  std::size_t workers, busy, queued, largest;
  std::uint64_t accepted, completed, rejected, discarded;
};

// A pool with the behaviour of Java's ThreadPoolExecutor. Any thread may make any call.
class thread_pool {
 public:
  // Throws std::invalid_argument, as resize and the setters do, unless max_size >= 1,
  // core_size <= max_size and keep_alive >= 0.
  explicit thread_pool(options chosen = {});
  thread_pool(const thread_pool&) = delete;
  thread_pool& operator=(const thread_pool&) = delete;
  // Shuts down, waits for every task and joins every thread. On the pool's own worker it does not
  // wait: the pool drains and frees itself.
  ~thread_pool();

  // Throws tidypool::rejected under abort and block, std::invalid_argument for an empty task, and
  // the factory's exception if the task needs a thread and none can be made.
  receipt execute(task work);
  // No policy and no wait for room. Moves from the task only if it is accepted.
  receipt try_execute(task&& work);

  // As execute. The callable and the arguments are copied or moved, as by std::thread.
  template <class F, class... Args,
            class R = std::invoke_result_t<std::decay_t<F>, std::decay_t<Args>...>>
  future<R> submit(F&& callable, Args&&... arguments) {
    if (detail::is_empty(callable)) execute(task());  // Throws.
    auto shared =
        std::make_shared<detail::packaged_call<R, std::decay_t<F>, std::decay_t<Args>...>>(
            std::in_place, std::forward<F>(callable), std::forward<Args>(arguments)...);
    future<R> result(shared);
    execute(detail::promised_call(std::move(shared)));
    return result;
  }

  // True if the task was queued. It is destroyed unrun.
  bool remove(task_id id);

  void shutdown();                   // No more tasks; the queued ones still run.
  std::vector<task> shutdown_now();  // Interrupts the running tasks, and hands back the queue.

  // These five throw std::system_error (resource_deadlock_would_occur) on the pool's own worker,
  // and inside its factory, on_shutdown or on_terminated.
  std::vector<task> shutdown_within(timeout grace);  // shutdown(), a wait, then shutdown_now().
  void await_termination() const;
  bool await_termination(timeout limit) const;
  void wait_idle() const;  // Until nothing is queued or running. The pool stays usable.
  bool wait_idle(timeout limit) const;

  bool prestart_one();
  std::size_t prestart_all();
  void resize(std::size_t core_size, std::size_t max_size);
  void set_core_size(std::size_t core_size);
  void set_max_size(std::size_t max_size);
  void set_keep_alive(timeout keep_alive);  // Applies to workers that are already waiting.
  void set_core_timeout(bool core_timeout);

  run_state state() const;
  statistics stats() const;
  std::vector<task_id> queued_ids() const;

 private:
  std::shared_ptr<detail::pool> pool_;
};

}  // namespace tidypool
