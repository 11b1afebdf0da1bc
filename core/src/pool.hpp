// The pool's state. One lock guards it, and each rule of docs/rules.md is one critical section,
// in admission.cpp, workers.cpp, sizing.cpp, line.cpp or shutdown.cpp. User code runs only while
// unlocked. The lock has two halves, and shortcuts.cpp takes the commonest steps under just one.
#pragma once

#include <list>
#include <tidypool/detail/layer.hpp>

#include "attempt.hpp"
#include "callout.hpp"
#include "interruption.hpp"
#include "mutex.hpp"
#include "task_queue.hpp"

namespace tidypool::detail {

// The lock's head guards a worker, but `work` and `future` are its own thread's while it is busy.
struct worker {
  std::list<worker>::iterator place;
  std::uint64_t number = 0;
  bool starting = true;
  bool asleep = false;
  bool exited = false;
  std::unique_ptr<joinable> thread;  // Null until the factory has returned.
  std::condition_variable woken;

  task_id held = 0;  // 0: none.
  task work;
  std::shared_ptr<future_state> future;
  interruption interrupt;
  // Carries its task's stop source out of the lock in shutdown_now, which must not need memory.
  std::list<std::stop_source> spare_node{std::stop_source(std::nostopstate)};
};

// The settings that can change. What is unset stays as it is.
struct sizes {
  std::optional<std::size_t> core_size{};
  std::optional<std::size_t> max_size{};
  std::optional<timeout> keep_alive{};
  std::optional<bool> core_timeout{};
};

// For speed, execute and serve are each inlined whole, less the parts that few tasks reach.
class pool : public std::enable_shared_from_this<pool> {
 public:
  explicit pool(options chosen);

  // admission.cpp
  [[gnu::flatten]] receipt execute(task& work);
  receipt try_execute(task& work);
  bool remove(task_id id);

  // workers.cpp
  bool interrupt(task_id id);

  // sizing.cpp
  std::size_t prestart(std::size_t at_most);
  void resize(const sizes& wanted);
  void start_thread(const std::function<void()>& make) const;

  // line.cpp
  delivery send(errand& sent, terms asked);
  bool retry();
  bool recall(errand& sent);
  bool was_queued(const errand& sent) const;

  // shutdown.cpp
  void shutdown();
  void begin_to_close();
  std::vector<task> shutdown_now();
  std::stop_token shutdown_token();
  bool await_termination(timeout limit);
  bool wait_idle(timeout limit);
  void refuse_to_wait_for_self(callout::kind where) const;
  static void close(std::shared_ptr<pool> closing) noexcept;

  // pool.cpp
  statistics stats() const;
  std::vector<task_id> queued_ids();
  void report_from_outside(std::exception_ptr error, error_source source) noexcept;
  static void print_error(const std::exception_ptr& error, error_source source, const pool* from);

  home_process home;

 private:
  // admission.cpp
  [[gnu::noinline]] receipt admit_or_apply_policy(task& work);
  task_id admit(task& work, bool may_block) LOCKED;
  void stock_queue() LOCKED;
  task_id start_with(task& work) LOCKED;
  task_id enqueue(task& work) LOCKED;
  bool would_wedge() const LOCKED;
  void wait_for_admission() LOCKED;
  receipt apply_policy(task& work) LOCKED;
  void discard(task& work) LOCKED;
  task_id give_id(task& work) HOLDING(tail);
  static const std::shared_ptr<future_state>* future_of(const task& work);
  static ticket* ticket_of(const task& work);
  bool has_policy(reject_policy policy) const;

  // sizing.cpp
  worker& reserve(std::list<worker>& records) LOCKED;
  std::exception_ptr launch(worker& reserved, task& unstarted) LOCKED;
  void started(worker& self) LOCKED;
  void start_failed(worker& reserved, task& unstarted) LOCKED;
  void after_failed_start(const std::function<void()>& user_code) LOCKED;

  // workers.cpp
  [[gnu::flatten]] void serve(worker& self) noexcept;
  [[gnu::noinline]] bool take_next(worker& self) LOCKED;
  void take(worker& self) LOCKED;
  void hold(worker& self) HOLDING(head);
  void run(worker& self);
  [[gnu::noinline]] void exchange_ticket(worker& self);
  [[gnu::noinline]] void conclude(const worker& self, std::exception_ptr error) const;
  void finish(worker& self) LOCKED;
  void complete(worker& self) HOLDING(head);
  void retire() LOCKED;
  void leave(worker& self) LOCKED;
  void call_spinner() EITHER_HALF;
  void spin() LOCKED;
  void sleep(worker& self, deadline end) LOCKED;
  void wake_one() LOCKED;
  void wake_all() LOCKED;
  void serve_queue() LOCKED;

  // line.cpp
  std::exception_ptr serve_line() LOCKED;
  bool would_start_worker() const LOCKED;
  bool is_line_stalled() const LOCKED;
  void retry_line() LOCKED;
  [[gnu::noinline]] void advance_line() LOCKED;
  std::shared_ptr<errand> leave_line(errand& leaving) LOCKED;
  void issue_unqueued_ticket(task& into) LOCKED;
  void start_usher() LOCKED;
  void usher_line(worker& self) noexcept;
  [[gnu::noinline]] void give_up_line() LOCKED;

  // shortcuts.cpp
  task_id just_enqueue(task& work);
  bool finish_and_take(worker& self);

  // shutdown.cpp
  void advance_to(run_state target, std::list<std::stop_source>&& stops,
                  task_queue& dropped) LOCKED;
  void tidy() LOCKED;
  void join_leavers() LOCKED;
  void join_all() LOCKED;
  [[gnu::noinline]] void join_oldest() LOCKED;
  void wait_and_join() noexcept;

  // pool.cpp
  static thread_factory plain_threads();
  static options with_defaults(options chosen);
  void report(std::exception_ptr error, error_source source = error_source::task) const noexcept;
  template <class Hook, class... Args>
  void call_hook(const Hook& hook, Args&&... arguments) const noexcept {
    if (!hook) return;
    if (auto error = attempt([&] { hook(std::forward<Args>(arguments)...); })) {
      report(std::move(error));
    }
  }

  std::size_t live() const EITHER_HALF { return idle_ + busy_; }
  std::size_t workers() const EITHER_HALF { return starting_ + live(); }
  bool needs_searcher() const EITHER_HALF { return searching_ == 0 && !asleep_.empty(); }
  bool is_own_task() const { return interruption::current && interruption::current->owner == this; }
  bool is_open_to_caller() const LOCKED {
    return state_ == run_state::running ||
           (state_ == run_state::shutdown && (options_.finish_subtasks || closing_) &&
            is_own_task());
  }
  bool has_room() const LOCKED {
    return queue_.size() < idle_ || queue_.size() - idle_ < capacity_;
  }
  bool is_full() const LOCKED { return !has_room() && workers() >= max_size_; }
  bool is_idle() const LOCKED { return held_ == 0 && queue_.empty() && line_.empty(); }
  bool needs_usher() const LOCKED { return is_line_stalled() && !has_usher_; }

  // What the two halves write is kept on separate cache lines.
  mutable mutex mutex_;
  task_queue queue_ GUARDED;
  alignas(cache_line) std::uint64_t completed_ OWNED_BY(head) = 0;
  alignas(cache_line) std::uint64_t accepted_ OWNED_BY(tail) = 0;
  task_id last_id_ OWNED_BY(tail) = 0;
  alignas(cache_line) std::atomic<bool> spinner_called_ = false;

  alignas(cache_line) std::size_t idle_ GUARDED = 0;
  std::size_t busy_ GUARDED = 0;
  std::size_t held_ GUARDED = 0;       // Tasks that busy and starting workers hold.
  std::size_t searching_ GUARDED = 0;  // Idle workers that will look at the queue unprompted.
  chain<errand, &errand::place_> line_ GUARDED;

  // It only advances:
  //   running             -> shutdown    shutdown(), or the destructor
  //   running or shutdown -> stop        shutdown_now()
  //   shutdown or stop    -> tidying     tidy(), when nothing is left
  //   tidying             -> terminated  on_terminated has returned
  run_state state_ GUARDED = run_state::running;
  bool closing_ GUARDED = false;  // The destructor ended `running`, and no shutdown() has followed.
  std::size_t core_size_ GUARDED = 0;
  std::size_t max_size_ GUARDED = 1;
  timeout keep_alive_ GUARDED = timeout::zero();
  bool core_timeout_ GUARDED = false;
  size_pair asked_sizes_ GUARDED;

  std::size_t starting_ GUARDED = 0;
  std::size_t waiting_submitters_ GUARDED = 0;
  std::size_t waiting_tasks_ GUARDED = 0;  // Those of them that are this pool's tasks.
  std::size_t in_line_ GUARDED = 0;
  std::size_t hooks_owed_ GUARDED = 0;  // Hooks that termination waits for, and the usher.
  std::size_t outside_reports_ GUARDED = 0;
  std::size_t joiners_ GUARDED = 0;
  std::size_t largest_ GUARDED = 0;
  std::uint64_t threads_made_ GUARDED = 0;
  std::uint64_t rejected_ GUARDED = 0;
  std::uint64_t discarded_ GUARDED = 0;

  // A worker's record is in one of these, from its reservation until somebody joins its thread.
  std::list<worker> awake_ GUARDED;
  std::list<worker> asleep_ GUARDED;
  std::list<worker> exited_ GUARDED;

  bool stocking_ GUARDED = false;      // One submitter at a time gets memory for the queue.
  bool lacks_worker_ GUARDED = false;  // A start for the line failed, and its tickets still wait.
  bool has_usher_ GUARDED = false;
  bool has_given_up_ GUARDED = false;  // On the line.
  bool is_disowned_ GUARDED = false;   // The destructor is done, so what the hooks use may be gone.
  bool has_spinner_ GUARDED = false;
  spin_record spins_ GUARDED;
  std::condition_variable admission_changed_;
  std::condition_variable became_idle_;
  std::condition_variable line_moved_;
  std::condition_variable wound_down_;
  std::condition_variable somebody_left_;  // A thread, a waiting submitter or an outside report.
  std::list<std::stop_source> shutdown_source_ GUARDED;  // Empty until a layer asks for it.

  const std::size_t capacity_;
  const options options_;
  const thread_settings settings_;
  // A thread remembers whom it served, until it ends. Unlike an address, a serial is never reused.
  static inline std::atomic<std::uint64_t> last_serial_ = 0;
  static inline constinit thread_local std::uint64_t last_served_ = 0;
  const std::uint64_t serial_ = last_serial_.fetch_add(1, std::memory_order_relaxed) + 1;
  std::shared_ptr<pool> forever_;  // Set when the destructor cannot wait for the threads.
};

}  // namespace tidypool::detail
