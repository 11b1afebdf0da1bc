// What a logged_pool's history says of each call and task.
//
// A submit's first line is written before the pool has given the task an id, so tasks have names of
// their own. The pool may let go of a task, by id, before its submitter has learnt that id.
//
// A submit allocates all that its task will need before its first line. Nothing else allocates, so
// a lack of memory can neither cost a line nor undo what the pool has done.
#pragma once

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <tidypool/detail/history_lines.hpp>
#include <tidypool/thread_pool.hpp>

namespace tidypool::detail {

class history_log {
 public:
  using fields = history_lines::fields;
  class submission;

  history_log(std::ostream& out, const options& chosen) : lines_(out) {
    constexpr std::array policies{"abort", "caller_runs", "discard", "discard_oldest", "block"};
    const auto* policy = std::get_if<reject_policy>(&chosen.on_reject);
    const size_pair sizes(chosen.core_size, chosen.max_size);
    lines_.put(R"({"format":1,"hook":true,"config":{"core_size":)");
    lines_.put(sizes.core_size());
    lines_.add({{"max_size", sizes.max_size()}});
    lines_.put(R"(,"queue_capacity":)");
    chosen.queue_capacity ? lines_.put(*chosen.queue_capacity) : lines_.put("null");
    lines_.add({{"on_reject", policy ? policies.at(static_cast<std::size_t>(*policy)) : "handler"},
                {"core_timeout", chosen.core_timeout},
                {"grow_first", chosen.grow_first}});
    if (chosen.finish_subtasks) lines_.add({{"finish_subtasks", true}});
    lines_.put("}}\n");
    lines_.flush();
  }

  template <class Make>
  auto call(std::string_view op, fields arguments, Make make) {
    locked([&] { call_event("call", op, arguments); });
    try {
      if constexpr (std::is_void_v<decltype(make())>) {
        make();
        locked([&] { call_event("return", op, {}); });
      } else {
        const std::uint64_t discards_before = discards_;
        auto result = make();
        if constexpr (std::is_integral_v<decltype(result)>) {
          locked([&] { call_event("return", op, {{"result", result}}); });
        } else {
          locked([&] { return_list(op, result, discards_ == discards_before); });
        }
        return result;
      }
    } catch (...) {
      locked([&] { call_event("return", op, {{"result", "error"}}); });
      throw;
    }
  }

  // The first line needs the task's name, so this comes too early for one whose submit is open.
  bool remove(task_id id, auto make) {
    std::optional<std::uint64_t> name;
    locked([&] {
      if (const auto found = waiting_.find(id); found != waiting_.end()) name = found->second->name;
    });
    return name && call("remove", {{"task", *name}}, make);
  }

  // The pool will not run the task.
  void discarded(task_id id) {
    ++discards_;
    locked([&] {
      if (const ticket* const lost = take_waiting(id)) log_drop(*lost);
    });
  }

  void terminated() {
    locked([&] { event("terminated", {}); });
  }
  // Futures, and tasks that were handed back, may outlive the stream.
  void close() {
    locked([&] { lines_.close(); });
  }

  // The next task that this thread begins, it begins as the pool's worker.
  void about_to_run() { running_for_ = this; }
  // The task that this thread is submitting went to the handler.
  static void handled();

 private:
  // What a task, its submit and its future share. The last three are under the log's lock.
  struct ticket {
    std::shared_ptr<history_log> log;
    std::uint64_t name = 0;
    task_id id = 0;        // Only while it is in `waiting_`.
    bool is_over = false;  // It has started, or has been destroyed.
  };
  using ticket_map = std::map<task_id, ticket*>;

  void locked(auto action) {
    const std::lock_guard guard(mutex_);
    action();
  }

  // The rest need the lock.

  void event(std::string_view kind, fields all) {
    lines_.begin_event(kind);
    lines_.add(all);
    lines_.end_event();
  }
  void call_event(std::string_view kind, std::string_view op, fields more) {
    begin_call_event(kind, op);
    lines_.add(more);
    lines_.end_event();
  }
  void begin_call_event(std::string_view kind, std::string_view op) {
    lines_.begin_event(kind);
    lines_.add({{"thread", thread_number()}, {"op", op}});
  }
  void log_drop(const ticket& lost) { event("dropped", {{"task", lost.name}}); }

  // There is no list if the pool had no memory for one, or if a task's name is not yet known.
  void return_list(std::string_view op, const std::vector<task>& handed_back, bool is_whole) {
    is_whole = is_whole && std::ranges::all_of(handed_back, [&](const task& each) {
                 return waiting_.contains(each.id());
               });
    begin_call_event("return", op);
    lines_.put(is_whole ? R"(,"result":[)" : R"(,"result":null)");
    for (const task& each : handed_back) {
      const ticket* const given = take_waiting(each.id());
      if (!is_whole) continue;
      if (&each != &handed_back.front()) lines_.put(",");
      lines_.put(given->name);
    }
    if (is_whole) lines_.put("]");
    lines_.end_event();
  }

  // Null if the task's submit is still open, which is then left to say what became of it.
  const ticket* take_waiting(task_id id) {
    if (const auto found = waiting_.extract(id)) {
      found.mapped()->id = 0;
      return found.mapped();
    }
    if (left_early_.size() < left_early_.capacity()) left_early_.push_back(id);
    return nullptr;
  }

  void retire(ticket& held) {
    held.is_over = true;
    waiting_.erase(std::exchange(held.id, 0));
  }

  static std::uint64_t thread_number() {
    static std::atomic<std::uint64_t> threads = 0;
    static thread_local const std::uint64_t number = ++threads;
    return number;
  }

  static inline thread_local const history_log* running_for_ = nullptr;
  static inline thread_local submission* submitting_ = nullptr;
  static inline thread_local std::uint64_t discards_ = 0;

  std::mutex mutex_;
  history_lines lines_;
  std::uint64_t last_name_ = 0;
  ticket_map waiting_;  // Accepted, and still the pool's to begin.
  std::size_t open_submits_ = 0;
  std::vector<task_id> left_early_;  // It has room for the task of each open submit.
};

// One submit, from before its first line to its last.
class history_log::submission {
 public:
  submission(const std::shared_ptr<history_log>& log, std::string_view op)
      : log_(*log),
        op_(op),
        ticket_(std::make_shared<ticket>(ticket{log})),
        entry_(ticket_map{{0, ticket_.get()}}.extract(0)) {}
  submission(const submission&) = delete;
  submission& operator=(const submission&) = delete;

  template <class F>
  auto wrap(F&& work) const {
    return [carried = rider(ticket_),
            work = std::forward<F>(work)](auto&&... arguments) mutable -> decltype(auto) {
      const run logged(*carried.held);
      return std::invoke(std::move(work), std::forward<decltype(arguments)>(arguments)...);
    };
  }

  // The state of a future for the call, whose cancelling is logged.
  template <class R, class F, class... Args>
  auto package(F&& work, Args&&... arguments) const {
    auto wrapped = wrap(std::forward<F>(work));
    return std::make_shared<logged_call<R, decltype(wrapped), std::decay_t<Args>...>>(
        ticket_, std::move(wrapped), std::forward<Args>(arguments)...);
  }

  template <class Submit>
  receipt make(std::optional<std::uint64_t> name, Submit submit) {
    log_.locked([&] { open(name); });
    try {
      const receipt given = submit();
      log_.locked([&] { settle(given), answer(given.outcome); });
      return given;
    } catch (const rejected&) {
      log_.locked([&] { answer(seen_.value_or(admission::rejected)); });
      throw;
    } catch (const std::bad_alloc&) {
      log_.locked([&] { threw({{"result", "error"}, {"out_of_resources", true}}); });
      throw;
    } catch (...) {
      log_.locked([&] { threw({{"result", "error"}}); });
      throw;
    }
  }

 private:
  friend history_log;

  // Travels inside the task.
  struct rider {
    explicit rider(std::shared_ptr<ticket> of) : held(std::move(of)) {}
    rider(rider&&) = default;
    ~rider() {
      if (held) held->log->locked([&] { held->log->retire(*held); });
    }

    std::shared_ptr<ticket> held;
  };

  template <class R, class... Parts>
  class logged_call final : public packaged_call<R, Parts...> {
   public:
    template <class... Given>
    explicit logged_call(std::shared_ptr<ticket> of, Given&&... given)
        : packaged_call<R, Parts...>(std::in_place, std::forward<Given>(given)...),
          ticket_(std::move(of)) {}

    bool cancel() override {
      history_log& log = *ticket_->log;
      bool is_waiting = false;
      log.locked([&] { is_waiting = ticket_->id != 0; });
      const auto plain = [this] { return future_state::cancel(); };
      return is_waiting ? log.call("cancel", {{"task", ticket_->name}}, plain) : plain();
    }

   private:
    const std::shared_ptr<ticket> ticket_;
  };

  // Logs a run by a worker, or by the submitter. Any other is no concern of the pool's.
  class run {
   public:
    explicit run(ticket& held) {
      const bool in_submit = submitting_ && submitting_->ticket_.get() == &held;
      if (in_submit && !submitting_->seen_) submitting_->seen_ = admission::ran_in_caller;
      if (!in_submit && std::exchange(running_for_, nullptr) != held.log.get()) return;
      logged_ = &held;
      held.log->locked([&] { held.log->retire(held), log("start"); });
    }
    run(const run&) = delete;
    run& operator=(const run&) = delete;
    ~run() {
      if (logged_) logged_->log->locked([&] { log("end"); });
    }

   private:
    void log(std::string_view kind) const {
      logged_->log->event(kind, {{"thread", thread_number()}, {"task", logged_->name}});
    }

    ticket* logged_ = nullptr;
  };

  // The rest need the log's lock.

  void open(std::optional<std::uint64_t> name) {
    log_.left_early_.reserve(log_.open_submits_ + 1);
    ++log_.open_submits_;
    outer_ = std::exchange(submitting_, this);
    ticket_->name = name ? *name : ++log_.last_name_;
    log_.call_event("call", op_, {{"task", ticket_->name}});
  }

  void settle(receipt given) {
    const bool has_left = std::erase(log_.left_early_, given.id) > 0;
    if (given.outcome != admission::accepted) return;
    if (has_left) return log_.log_drop(*ticket_);
    if (ticket_->is_over) return;
    entry_.key() = ticket_->id = given.id;
    log_.waiting_.insert(std::move(entry_));
  }

  void answer(admission outcome) {
    constexpr std::array names{"accepted", "ran_in_caller", "discarded", "rejected"};
    close({{"result", names.at(static_cast<std::size_t>(outcome))}});
  }

  // What the task or the handler threw on this thread is no error of the submit's.
  void threw(fields error) { seen_ ? answer(*seen_) : close(error); }

  void close(fields result) {
    log_.call_event("return", op_, result);
    submitting_ = outer_;
    --log_.open_submits_;
  }

  history_log& log_;
  const std::string_view op_;
  const std::shared_ptr<ticket> ticket_;
  ticket_map::node_type entry_;
  submission* outer_ = nullptr;
  std::optional<admission> seen_;
};

inline void history_log::handled() { submitting_->seen_ = admission::rejected; }

}  // namespace tidypool::detail
