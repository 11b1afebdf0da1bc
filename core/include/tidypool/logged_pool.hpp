// A thread_pool that logs its calls and tasks as a history, for `tidypool check`.
#pragma once

#include <tidypool/detail/history_log.hpp>
#include <tidypool/detail/layer.hpp>

namespace tidypool {

// Each call is thread_pool's of the same name, with a line in the log before it and one after.
// Every line takes one lock and is flushed, so that the log of a hang is whole.
class logged_pool {
 public:
  // The stream must outlive the pool's workers. The hooks in `chosen` still run.
  logged_pool(options chosen, std::ostream& log)
      : log_(std::make_shared<detail::history_log>(log, chosen)),
        sizes_(chosen.core_size, chosen.max_size),
        pool_(hooked(std::move(chosen))) {}

  ~logged_pool() {
    try {
      log_->call("await_termination", {}, [&] { return close(), pool_.await_termination(), true; });
      log_->close();
    } catch (...) {  // NOLINT(bugprone-empty-catch): on its own worker, a pool does not wait.
    }
  }

  // A task is logged under `name`, or else is numbered from 1. Name all of them or none.
  receipt execute(task work, std::optional<std::uint64_t> name = {}) {
    if (!work) return pool_.execute({});  // Throws.
    submission call(log_, "submit");
    task wrapped = call.wrap(std::move(work));
    return call.make(name, [&] { return pool_.execute(std::move(wrapped)); });
  }

  receipt try_execute(task&& work, std::optional<std::uint64_t> name = {}) {
    if (!work) return pool_.try_execute({});  // Throws.
    const auto held = std::make_shared<task>();
    std::unique_ptr<task, give_back> unless_accepted(held.get(), {work});
    *held = std::move(work);
    submission call(log_, "try_submit");
    task wrapped = call.wrap([held] { (*held)(); });
    return call.make(name, [&] {
      const receipt given = pool_.try_execute(std::move(wrapped));
      if (given.outcome == admission::accepted) std::ignore = unless_accepted.release();
      return given;
    });
  }

  template <class F, class... Args,
            class R = std::invoke_result_t<std::decay_t<F>, std::decay_t<Args>...>>
  future<R> submit(F&& callable, Args&&... arguments) {
    if (detail::is_empty(callable)) pool_.execute({});  // Throws.
    submission call(log_, "submit");
    auto shared = call.package<R>(std::forward<F>(callable), std::forward<Args>(arguments)...);
    future<R> result = detail::layer::future_of<R>(shared);
    call.make({}, [&] { return pool_.execute(detail::call_with_future(std::move(shared))); });
    return result;
  }

  // Finds a task only once its submit has returned.
  bool remove(task_id id) {
    return log_->remove(id, [&] { return pool_.remove(id); });
  }

  template <class R>
  bool cancel(future<R>& which) {
    return which.cancel();
  }

  void shutdown() {
    log_->call("shutdown", {}, [&] { pool_.shutdown(); });
  }
  std::vector<task> shutdown_now() {
    return log_->call("shutdown_now", {}, [&] { return pool_.shutdown_now(); });
  }
  std::vector<task> shutdown_within(timeout grace) {
    shutdown();
    await_termination(grace);
    return shutdown_now();
  }

  bool await_termination(timeout limit = timeout::max()) const {
    return log_->call("await_termination", {}, [&] { return pool_.await_termination(limit); });
  }
  bool wait_idle(timeout limit = timeout::max()) const {
    return log_->call("wait_idle", {}, [&] { return pool_.wait_idle(limit); });
  }

  bool prestart_one() {
    return log_->call("prestart_one", {}, [&] { return pool_.prestart_one(); });
  }
  std::size_t prestart_all() {
    return log_->call("prestart_all", {}, [&] { return pool_.prestart_all(); });
  }

  void resize(std::size_t core_size, std::size_t max_size) {
    log_->call("resize", {{"core_size", core_size}, {"max_size", max_size}},
               [&] { pool_.resize(core_size, max_size); });
    const std::lock_guard guard(sizes_mutex_);
    sizes_ = sizes_.with(core_size, max_size);
  }
  void set_core_size(std::size_t size) {
    if (resizes_both(size, {})) return;
    log_->call("set_core_size", {{"value", size}}, [&] { pool_.set_core_size(size); });
  }
  void set_max_size(std::size_t size) {
    if (resizes_both({}, size)) return;
    log_->call("set_max_size", {{"value", size}}, [&] { pool_.set_max_size(size); });
  }
  void set_core_timeout(bool on) {
    log_->call("set_core_timeout", {{"value", on}}, [&] { pool_.set_core_timeout(on); });
  }

  // These are not logged: no promise speaks of them.
  void set_keep_alive(timeout keep_alive) { pool_.set_keep_alive(keep_alive); }
  run_state state() const { return pool_.state(); }
  statistics stats() const { return pool_.stats(); }
  std::vector<task_id> queued_ids() const { return pool_.queued_ids(); }

 private:
  using submission = detail::history_log::submission;

  struct give_back {
    task& owner;
    void operator()(task* held) const { owner = std::move(*held); }
  };

  // In a history, `close` lasts for as long as subtasks may come.
  void close() {
    log_->call("close", {}, [&] {
      detail::pool_link(pool_).begin_to_close();
      try {
        pool_.await_termination();
      } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): it has closed anyway.
      }
    });
  }

  // In a history no size follows the other. So where one might, the call is made as a resize.
  bool resizes_both(std::optional<std::size_t> core_size, std::optional<std::size_t> max_size) {
    std::unique_lock guard(sizes_mutex_);
    const detail::size_pair asked = sizes_.with(core_size, max_size);
    const std::size_t core = asked.core_size();
    const std::size_t max = asked.max_size();
    if (max >= 1 && core <= max) sizes_ = asked;
    guard.unlock();
    if (asked.are_both_given()) return false;
    log_->call("resize", {{"core_size", core}, {"max_size", max}},
               [&] { pool_.resize(core, max); });
    return true;
  }

  options hooked(options chosen) const {
    chosen.on_terminated = [log = log_, theirs = std::move(chosen.on_terminated)] {
      log->terminated();
      if (theirs) theirs();
    };
    chosen.before_execute = [log = log_, theirs = std::move(chosen.before_execute)](task_id id) {
      log->about_to_run();
      if (theirs) theirs(id);
    };
    chosen.on_discard = [log = log_, theirs = std::move(chosen.on_discard)](task lost) {
      log->discarded(lost.id());
      if (theirs) theirs(std::move(lost));
    };
    if (auto* handler = std::get_if<std::function<void(task)>>(&chosen.on_reject);
        handler && *handler) {
      *handler = [theirs = std::move(*handler)](task refused) {
        detail::history_log::handled();
        theirs(std::move(refused));
      };
    }
    return chosen;
  }

  std::shared_ptr<detail::history_log> log_;
  std::mutex sizes_mutex_;
  detail::size_pair sizes_;
  thread_pool pool_;
};

}  // namespace tidypool
