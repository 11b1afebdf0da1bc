// Tokens count scheduling points, so a program that a token can hold must keep those that it has.

#include "proptests/run/subject_run.hpp"

#include <memory>

#include "models/promise.hpp"
#include "proptests/executor/recorder.hpp"
#include "proptests/run/scheduled.hpp"

namespace tidypool::harness {
namespace {

using model::promise;
using scheduler::bookkeeping;

// A pool may poll for work. It is stuck once this many timed waits in a row have led to nothing,
constexpr std::size_t patient_polls = 1000;
// and a task is not being served if all the workers sleep for longer than this beside it.
constexpr std::chrono::seconds longest_poll{1};

// Tasks share in owning the run, since a faulty pool may keep one beyond its own end.
class subject_run final : public std::enable_shared_from_this<subject_run>, host {
 public:
  subject_run(const check::detail::subject& subject, std::vector<std::string> ignored)
      : pool_(subject, *this), log_(pool_, where_, {.ignore = std::move(ignored)}) {}

  void run(const program& p) {
    if (!std::ranges::all_of(p.steps, [&](const step& s) { return pool_.can().has(s.op); })) {
      scheduler::give_up("the token's program is not one for this subject");
    }
    where_.name_thread("thread A");
    scheduler::on_quiet([this](bool deadlock) { on_quiet(deadlock); });
    scheduler::note_call("constructor(" + std::to_string(p.config.max_size) + ")");
    pool_.start(p.config);
    scheduler::note_return();
    race(p);
    follow(p, afterwards);
    scheduler::schedule_point();
    log_.destroy();

    const bookkeeping scope(&where_);
    gone_ = true;
    count_tested(log_.judge(false).checked);
    if (waited_for_a_task_) count_tested({name(promise::queue_is_served)});
    scheduler::on_quiet(nullptr);
  }

 private:
  // What all the copies of one task share.
  struct ticket {
    std::shared_ptr<subject_run> owner;
    step submit;
    int burst;
    ticket(std::shared_ptr<subject_run> of, step by, int in)
        : owner(std::move(of)), submit(std::move(by)), burst(in) {}
    ~ticket() { owner->released(submit.task); }
  };

  // Unwinding past a thread that is still joinable would hide the exception behind a crash.
  void race(const program& p) noexcept {
    std::vector<std::thread> callers;
    for (int actor = 1; p.has_actor(actor) && actor < afterwards; ++actor) {
      callers.emplace_back([this, &p, actor] {
        where_.name_thread(std::string("thread ") + static_cast<char>('A' + actor));
        follow(p, actor);
      });
    }
    follow(p, 0);
    for (std::thread& caller : callers) caller.join();
  }

  // A caller's submits in a row are a burst.
  void follow(const program& p, int actor) {
    const auto end_burst = [&] { where_.exclusively([&] { ++bursts_.at(actor); }); };
    for (const step& next : p.steps) {
      if (next.actor != actor) continue;
      if (!submits(next.op) && next.op != op::sleep) end_burst();
      scheduler::schedule_point();
      take(next);
    }
    end_burst();
  }

  void take(step next) {
    if (next.op == op::sleep) return sleep_briefly();
    if (next.op == op::await_tasks) {
      return wait_for_tasks("the accepted tasks to end", [&] { return !has_running_task(); });
    }
    if (submits(next.op)) next.task = where_.exclusively([&] { return ++last_task_; });
    const result outcome = log_.perform(next);
    if (outcome == result::accepted || outcome == result::ran_in_caller)
      scheduler::mark(took_a_task);
  }

  work body_of(const step& submit) override {
    const int burst = where_.exclusively([&] { return bursts_.at(submit.actor); });
    return [held = std::make_shared<ticket>(shared_from_this(), submit, burst)] {
      held->owner->serve(*held);
    };
  }

  void serve(const ticket& held) {
    const step& submit = held.submit;
    if (subject_executor::answers_roll_call(submit.task)) return;
    scheduler::schedule_point();
    const bool on_worker = log_.started(submit.task);
    where_.exclusively([&] { gone_ ? (void)log_.judge(false) : void(); });
    scheduler::schedule_point();
    if (submit.kind == task_kind::slow) sleep_briefly();
    // In a caller's thread it would hold up the very submits that it waits for.
    if (submit.kind == task_kind::holder && on_worker) {
      wait_for_tasks("the other tasks to start",
                     [&] { return bursts_[submit.actor] > held.burst; });
    }
    if (submit.kind == task_kind::parent && !where_.exclusively([&] { return gone_; })) {
      take({.op = op::submit, .actor = submit.actor});
    }
    log_.ended(submit.task);
  }

  // The pool has let go of its last copy of the task, so nothing waits for it if it has not run.
  // Where tasks may be lost, the loss is its fate.
  void released(task which) {
    const bookkeeping scope(&where_);
    if (log_.tasks[which].runner != history::nobody) return;
    released_.insert(which);
    if (!log_.closing && log_.judging().waives(name(promise::no_task_lost))) {
      log_.log.dropped(static_cast<history::id>(which));
    }
  }

  std::optional<task> waiting_task() const {
    for (task which = 0; which < std::ssize(log_.tasks); ++which) {
      const recorder::task_state& one = log_.tasks[which];
      if (one.accepted && one.runner == history::nobody && !released_.contains(which)) return which;
    }
    return std::nullopt;
  }

  bool has_running_task() const {
    return std::ranges::any_of(log_.tasks,
                               [](auto& t) { return t.runner != history::nobody && !t.ended; });
  }

  // It also returns once a shutdown has begun, when a pool need not keep all its workers.
  void wait_for_tasks(std::string_view what, const std::function<bool()>& also) {
    where_.exclusively([&] { waited_for_a_task_ |= !log_.closing && waiting_task(); });
    scheduler::wait_until(
        &where_, [&] { return log_.closing || (!waiting_task() && also()); }, what);
  }

  void sleep_briefly() {
    where_.exclusively([&] { ++sleepers_; });
    std::this_thread::sleep_for(std::chrono::microseconds(100));
    where_.exclusively([&] { --sleepers_; });
  }

  void on_quiet(bool deadlock) {
    const bookkeeping scope(&where_);
    const std::size_t events = log_.log.events.size();
    const bool progress = std::exchange(events_at_last_quiet_, events) != events || sleepers_ > 0;
    fruitless_waits_ = progress ? 0 : fruitless_waits_ + 1;
    const bool for_good = deadlock || fruitless_waits_ == patient_polls;
    if (!for_good && scheduler::time_to_pass() <= longest_poll) return;

    history::record shown = log_.history();
    if (for_good && !has_running_task()) shown.quiescent();
    std::vector<history::finding> found;
    if (for_good) found = judge(shown, log_.judging()).broken;
    // The scheduler tells more of a deadlock than the log can.
    std::erase_if(found, [](const history::finding& f) { return f.promise == history::hang; });
    if (const auto unserved = waiting_task();
        unserved && !log_.closing && !log_.judging().waives("queue_is_served")) {
      found.insert(found.begin(), {"queue_is_served",
                                   "task " + std::to_string(*unserved) +
                                       " waits in the queue, and no worker comes for it",
                                   {}});
    }
    if (found.empty() ? deadlock : for_good && log_.has_open_call()) {
      found.push_back({"deadlock", "no thread can run", {}});
    }
    if (!found.empty()) where_.fail(found, shown);
  }

  scheduled where_;
  subject_executor pool_;
  recorder log_;

  // Only inside `exclusively`.
  task last_task_ = 0;
  std::set<task> released_;
  std::array<int, afterwards + 1> bursts_{};  // How many each caller has ended.
  bool gone_ = false, waited_for_a_task_ = false;
  std::size_t sleepers_ = 0, events_at_last_quiet_ = 0, fruitless_waits_ = 0;
};

}  // namespace

void run_subject(const check::detail::subject& subject, const program& p,
                 std::vector<std::string> ignored) {
  std::make_shared<subject_run>(subject, std::move(ignored))->run(p);
}

}  // namespace tidypool::harness
