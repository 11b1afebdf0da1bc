#include "proptests/subjects/trial.hpp"

#include <memory>
#include <thread>
#include <utility>

#include "proptests/scheduler/search.hpp"
#include "proptests/subjects/ledger.hpp"

namespace tidypool::subjects {
namespace {

// A task that was handed back shows which it is by being called, since the pool may have wrapped
// it. While this is set, it only adds its number to the list.
thread_local std::vector<id>* roll_call = nullptr;

// Tasks share in owning the trial, since a faulty pool may keep one beyond its own end.
class trial : public std::enable_shared_from_this<trial> {
 public:
  trial(const check::detail::subject& subject, std::vector<std::string> ignored)
      : subject_(subject), ledger_(std::move(ignored)) {}

  void run(const program& p) {
    ledger_.introduce(0);
    scheduler::on_quiet([this](bool deadlock) { ledger_.on_quiet(deadlock); });
    scheduler::note_call("constructor(" + std::to_string(p.workers) + ")");
    pool_ = subject_.create(p.workers);
    scheduler::note_return();
    race(p.threads);
    follow(p.ending, 0);
    scheduler::schedule_point();
    ledger_.destroying();
    subject_.destroy(pool_);
    ledger_.destroyed();
    scheduler::on_quiet(nullptr);
  }

 private:
  // What all the copies of one task share.
  struct ticket {
    std::shared_ptr<trial> owner;
    id task;
    step kind;
    std::size_t caller, burst;

    ticket(std::shared_ptr<trial> of, id number, step what, std::size_t from)
        : owner(std::move(of)),
          task(number),
          kind(what),
          caller(from),
          burst(owner->ledger_.burst_of(from)) {}
    ~ticket() { owner->ledger_.released(task); }
  };

  // Unwinding past a thread that is still joinable would hide the exception behind a crash.
  void race(const std::vector<script>& scripts) noexcept {
    std::vector<std::thread> callers;
    for (std::size_t caller = 1; caller < scripts.size(); ++caller) {
      callers.emplace_back([this, &scripts, caller] {
        ledger_.introduce(caller);
        follow(scripts[caller], caller);
      });
    }
    if (!scripts.empty()) follow(scripts.front(), 0);
    for (std::thread& caller : callers) caller.join();
  }

  void follow(const script& steps, std::size_t caller) {
    for (const step next : steps) {
      if (!submits(next) && next != step::pause) ledger_.end_burst(caller);
      scheduler::schedule_point();
      take(next, caller);
    }
    ledger_.end_burst(caller);
  }

  void take(step next, std::size_t caller) {
    using history::op;
    switch (next) {
      case step::pause:
        return ledger_.sleep_briefly();
      case step::await_tasks:
        return ledger_.wait_for_ends();
      case step::wait_idle:
        return call(op::wait_idle, subject_.wait_idle);
      case step::shutdown:
        return call(op::shutdown, subject_.shutdown);
      case step::shutdown_now:
        return shutdown_now();
      case step::await_termination:
        return call(op::await_termination, subject_.await_termination);
      default:
        return submit(next, caller);
    }
  }

  void call(history::op what, void (*operation)(void*)) {
    ledger_.calling(what);
    operation(pool_);
    ledger_.returned(what);
  }

  void shutdown_now() {
    ledger_.calling(history::op::shutdown_now);
    const auto unrun = subject_.shutdown_now(pool_);
    if (!unrun) return ledger_.returned(history::op::shutdown_now);
    std::vector<id> tasks;
    roll_call = &tasks;
    for (const check::detail::work& task : *unrun) {
      if (task) task();
    }
    roll_call = nullptr;
    ledger_.handed_back(std::move(tasks));
  }

  void submit(step kind, std::size_t caller) {
    const id task = ledger_.submitting();
    check::detail::work body =
        [held = std::make_shared<ticket>(shared_from_this(), task, kind, caller)] {
          held->owner->serve(*held);
        };
    history::result outcome = history::result::error;
    try {
      const bool taken = subject_.submit(pool_, std::move(body));
      outcome = taken ? history::result::accepted : history::result::rejected;
    } catch (...) {  // NOLINT(bugprone-empty-catch): a refusal, whatever was thrown.
    }
    ledger_.submitted(task, outcome);
  }

  void serve(const ticket& held) {
    if (roll_call != nullptr) return roll_call->push_back(held.task);
    scheduler::schedule_point();
    const bool on_worker = ledger_.started(held.task);
    scheduler::schedule_point();
    if (held.kind == step::submit_slow) ledger_.sleep_briefly();
    // In a caller's thread it would hold up the very submits that it waits for.
    if (held.kind == step::submit_holder && on_worker) {
      ledger_.wait_for_starts(held.caller, held.burst);
    }
    if (held.kind == step::submit_parent && !ledger_.pool_is_gone()) {
      submit(step::submit, held.caller);
    }
    ledger_.ended(held.task);
  }

  check::detail::subject subject_;
  ledger ledger_;
  void* pool_ = nullptr;
};

}  // namespace

void run_trial(const check::detail::subject& subject, const program& p,
               std::vector<std::string> ignored) {
  std::make_shared<trial>(subject, std::move(ignored))->run(p);
}

}  // namespace tidypool::subjects
