// The lines of a logged_pool's history.
//
// A submit's first line is written before the pool has given the task an id, so tasks have names of
// their own. The pool may let go of a task, by id, before its submitter has learnt that id.
#pragma once

#include <array>
#include <atomic>
#include <mutex>
#include <ostream>
#include <string_view>
#include <thread>
#include <tidypool/thread_pool.hpp>
#include <unordered_map>

namespace tidypool::detail {

class history_log {
 public:
  class submission;

  history_log(std::ostream& out, const options& chosen) : out_(&out) {
    constexpr std::array policies{"abort", "caller_runs", "discard", "discard_oldest", "block"};
    const auto* policy = std::get_if<reject_policy>(&chosen.on_reject);
    const std::size_t at_least_one = chosen.core_size > 0 ? chosen.core_size : 1;
    write(R"({"format":1,"hook":true,"config":{"core_size":)" + std::to_string(chosen.core_size) +
          field("max_size", chosen.max_size.value_or(at_least_one)) + R"(,"queue_capacity":)" +
          (chosen.queue_capacity ? std::to_string(*chosen.queue_capacity) : "null") +
          word("on_reject", policy ? policies.at(static_cast<std::size_t>(*policy)) : "handler") +
          field("core_timeout", chosen.core_timeout) + field("grow_first", chosen.grow_first) +
          (chosen.finish_subtasks ? field("finish_subtasks", true) : "") + "}}");
  }

  static std::string field(std::string_view name, std::unsigned_integral auto value) {
    if constexpr (std::same_as<decltype(value), bool>) return json(name, value ? "true" : "false");
    return json(name, std::to_string(value));
  }

  template <class Make>
  auto call(std::string_view op, const std::string& arguments, Make make) {
    locked([&] { on_thread("call", word("op", op) + arguments); });
    try {
      if constexpr (std::is_void_v<decltype(make())>) {
        make();
        locked([&] { returned(op, ""); });
      } else {
        auto result = make();
        locked([&] { returned(op, result_of(result)); });
        return result;
      }
    } catch (...) {
      locked([&] { returned(op, word("result", "error")); });
      throw;
    }
  }

  // A remove or a cancel.
  template <class Make>
  bool take_out(std::string_view op, task_id id, Make make) {
    std::optional<std::uint64_t> name;
    locked([&] {
      const auto found = waiting_.find(id);
      if (found == waiting_.end()) return;
      name = found->second.name;
      ++found->second.takers;
    });
    const bool taken = name ? call(op, field("task", *name), make) : make();
    if (taken && !name && op == "remove") let_go(id, admission::accepted);
    locked([&] {
      const auto found = name ? waiting_.find(id) : waiting_.end();
      if (found == waiting_.end()) return;
      --found->second.takers;
      found->second.is_taken |= taken;
      found->second.is_gone |= taken && op == "remove";
      forget_if_gone(id);
    });
    return taken;
  }

  // The pool will not run the task. `answer` is its submit's, if that is open on this thread.
  void let_go(task_id id, admission answer) {
    locked([&] {
      if (!drop(id)) left_early_[id] = {std::this_thread::get_id(), answer};
    });
  }

  // Destroys a task that was let go, which then logs its drop if that still waits for its id.
  void destroy(task lost) {
    const history_log* const outer = std::exchange(destroying_for_, this);
    lost = {};
    destroying_for_ = outer;
  }

  void terminated() {
    locked([&] { event("terminated", ""); });
  }
  // Tasks that were handed back may outlive the stream.
  void close() {
    locked([&] { out_ = nullptr; });
  }

  // The next task that this thread begins, it begins as the pool's worker.
  void about_to_run() { running_for_ = this; }
  // The task that this thread is submitting went to the handler.
  static void handled();

 private:
  struct waiting_task {
    std::uint64_t name;
    int takers = 0;  // Open calls that will account for it, if it leaves.
    // A cancel also succeeds on a task that is being evicted, whose drop has yet to be logged.
    bool is_taken = false, is_gone = false;
  };
  struct early_leave {
    std::thread::id thread;
    admission answer;
  };

  void locked(auto action) {
    const std::lock_guard guard(mutex_);
    action();
  }

  static std::string json(std::string_view name, const std::string& value) {
    return ",\"" + std::string(name) + "\":" + value;
  }
  static std::string word(std::string_view name, std::string_view value) {
    return json(name, '"' + std::string(value) + '"');
  }

  // The rest need the lock.

  void write(const std::string& line) noexcept {
    try {
      if (out_) out_->write(line.data(), std::ssize(line)).put('\n').flush();
    } catch (...) {  // NOLINT(bugprone-empty-catch): the stream's state shows it.
    }
  }
  void event(std::string_view kind, const std::string& fields) {
    const auto now = std::chrono::system_clock::now().time_since_epoch();
    const auto micros = now / std::chrono::microseconds(1);
    const std::string time = std::to_string(micros / 1'000'000) + '.' +
                             std::to_string(micros % 1'000'000 + 1'000'000).substr(1);
    write(R"({"event":")" + std::string(kind) + '"' + fields + json("time", time) + '}');
  }
  void on_thread(std::string_view kind, const std::string& fields) {
    if (thread_number_ == 0) thread_number_ = ++threads_;
    event(kind, field("thread", thread_number_) + fields);
  }
  void returned(std::string_view op, const std::string& result) {
    on_thread("return", word("op", op) + result);
  }

  static std::string result_of(std::unsigned_integral auto value) { return field("result", value); }
  // If a task's name is not yet known there is no list, and its submitter logs it as dropped.
  std::string result_of(const std::vector<task>& handed_back) {
    std::string names;
    bool whole = true;
    for (const task& each : handed_back) {
      if (const auto found = waiting_.extract(each.id())) {
        names += (names.empty() ? "" : ",") + std::to_string(found.mapped().name);
      } else {
        whole = false;
        left_early_[each.id()] = {{}, admission::accepted};
      }
    }
    return json("result", whole ? '[' + names + ']' : "null");
  }

  // If no call took it, its future was cancelled behind the log's back.
  void forget_if_gone(task_id id) {
    const waiting_task& one = waiting_.find(id)->second;
    if (!one.is_gone || one.takers > 0) return;
    if (!one.is_taken) drop(id);
    waiting_.erase(id);
  }

  bool drop(task_id id) {
    const auto found = waiting_.extract(id);
    if (found) event("dropped", field("task", found.mapped().name));
    return !found.empty();
  }

  static inline std::atomic<std::uint64_t> threads_ = 0;
  static inline thread_local std::uint64_t thread_number_ = 0;
  static inline thread_local const history_log* running_for_ = nullptr;
  static inline thread_local const history_log* destroying_for_ = nullptr;
  static inline thread_local submission* submitting_ = nullptr;

  std::mutex mutex_;
  std::ostream* out_;
  std::uint64_t last_name_ = 0;
  std::unordered_map<task_id, waiting_task> waiting_;  // Accepted, and not yet begun.
  std::unordered_map<task_id, early_leave> left_early_;
};

// One submit, from its first line to its last.
class history_log::submission {
 public:
  submission(const std::shared_ptr<history_log>& log, std::string_view op,
             std::optional<std::uint64_t> name, bool has_future = false)
      : log_(*log), op_(op), ticket_(std::make_shared<ticket>(log, has_future)) {
    log_.locked([&] {
      ticket_->name = name ? *name : ++log_.last_name_;
      log_.on_thread("call", word("op", op) + field("task", ticket_->name));
    });
    outer_ = std::exchange(submitting_, this);
  }
  submission(const submission&) = delete;
  submission& operator=(const submission&) = delete;
  ~submission() { submitting_ = outer_; }

  template <class F>
  auto wrap(F&& work) const {
    return [carried = rider(ticket_),
            work = std::forward<F>(work)](auto&&... arguments) mutable -> decltype(auto) {
      const run logged(*carried.held);
      return std::invoke(std::move(work), std::forward<decltype(arguments)>(arguments)...);
    };
  }

  template <class Submit>
  receipt make(Submit submit) {
    try {
      const receipt given = submit();
      log_.locked([&] { answer(settle(given)); });
      return given;
    } catch (const rejected&) {
      log_.locked([&] { answer(seen_.value_or(admission::rejected)); });
      throw;
    } catch (...) {
      log_.locked([&] { seen_ ? answer(*seen_) : log_.returned(op_, word("result", "error")); });
      throw;
    }
  }

 private:
  friend history_log;

  // What the task and its submit share.
  struct ticket {
    ticket(std::shared_ptr<history_log> to, bool future) : log(std::move(to)), has_future(future) {}
    ticket(const ticket&) = delete;
    ticket& operator=(const ticket&) = delete;
    ~ticket() {
      if (!has_future) return;
      log->locked([&] {
        const auto found = log->waiting_.find(id);
        if (found == log->waiting_.end()) return;
        found->second.is_gone = true;
        log->forget_if_gone(id);
      });
    }

    const std::shared_ptr<history_log> log;
    const bool has_future;
    std::uint64_t name = 0;
    task_id id = 0;  // These two are under the log's lock.
    bool has_fate = false;
  };

  // Travels inside the task.
  struct rider {
    explicit rider(std::shared_ptr<ticket> of) : held(std::move(of)) {}
    rider(rider&&) = default;
    ~rider() {
      if (!held || destroying_for_ != held->log.get()) return;
      if (submitting_ && submitting_->ticket_ == held) return;  // Its submit will say so.
      held->log->locked([&] {
        if (held->id != 0 || std::exchange(held->has_fate, true)) return;
        held->log->event("dropped", field("task", held->name));
      });
    }

    std::shared_ptr<ticket> held;
  };

  // Logs a run by a worker, or by the submitter. Any other is no concern of the pool's.
  class run {
   public:
    explicit run(ticket& held) {
      const bool in_submit = submitting_ && submitting_->ticket_.get() == &held;
      if (in_submit && !submitting_->seen_) submitting_->seen_ = admission::ran_in_caller;
      if (!in_submit && std::exchange(running_for_, nullptr) != held.log.get()) return;
      logged_ = &held;
      held.log->locked([&] {
        held.has_fate = true;
        held.log->waiting_.erase(held.id);
        held.log->on_thread("start", field("task", held.name));
      });
    }
    run(const run&) = delete;
    run& operator=(const run&) = delete;
    ~run() {
      if (!logged_) return;
      logged_->log->locked([&] { logged_->log->on_thread("end", field("task", logged_->name)); });
    }

   private:
    ticket* logged_ = nullptr;
  };

  // A submit for a future gets no receipt, so its answer is what this thread has seen.
  admission settle(receipt given) {
    const auto left = log_.left_early_.extract(given.id);
    if (left && left.mapped().thread == std::this_thread::get_id()) seen_ = left.mapped().answer;
    const admission outcome = ticket_->has_future ? seen_.value_or(given.outcome) : given.outcome;
    if (outcome != admission::accepted || ticket_->has_fate) return outcome;
    ticket_->id = given.id;
    log_.waiting_.try_emplace(given.id, waiting_task{ticket_->name});
    if (left) log_.drop(given.id);
    return outcome;
  }

  void answer(admission outcome) {
    constexpr std::array names{"accepted", "ran_in_caller", "discarded", "rejected"};
    log_.returned(op_, word("result", names.at(static_cast<std::size_t>(outcome))));
  }

  history_log& log_;
  const std::string_view op_;
  const std::shared_ptr<ticket> ticket_;
  submission* outer_ = nullptr;
  std::optional<admission> seen_;
};

inline void history_log::handled() { submitting_->seen_ = admission::rejected; }

}  // namespace tidypool::detail
