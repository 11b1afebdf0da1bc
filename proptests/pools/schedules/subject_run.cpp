#include "proptests/pools/schedules/subject_run.hpp"

#include <memory>

#include "proptests/pools/executor/recorder.hpp"
#include "proptests/pools/executor/subject_executor.hpp"
#include "proptests/pools/judge/contract.hpp"
#include "proptests/pools/program/generate.hpp"
#include "proptests/pools/program/payload.hpp"
#include "proptests/pools/schedules/duties.hpp"
#include "proptests/pools/schedules/edges.hpp"
#include "proptests/pools/schedules/operations.hpp"
#include "proptests/pools/schedules/scheduled.hpp"

namespace tidypool::harness {
namespace {

using scheduler::bookkeeping;

// A pool may poll for work. It is stuck once this many timed waits in a row have led to nothing,
constexpr std::size_t patient_polls = 1000;
// and a task is not being served if all the workers sleep for longer than this beside it.
constexpr std::chrono::seconds longest_poll{1};

// A burst ends early on a pool that starts a thread for each task.
constexpr std::size_t most_threads_in_burst = 64;

/// A shared pointer whose counting is the checker's own affair, and so no scheduling point.
template <class T>
class quiet_share {
 public:
  explicit quiet_share(std::shared_ptr<T> first) : held_(std::move(first)) {}
  quiet_share(quiet_share&&) noexcept = default;
  quiet_share(const quiet_share& other) {
    const bookkeeping scope(other.held_.get());
    held_ = other.held_;
  }
  ~quiet_share() {
    if (held_.use_count() <= 1) return;  // The object's destructor is the program's code again.
    const bookkeeping scope(held_.get());
    held_.reset();
  }

  T* operator->() const { return held_.get(); }
  T& operator*() const { return *held_; }

 private:
  std::shared_ptr<T> held_;
};

// What a subject does not promise is waived.
history::settings judging_for(const contract& terms, promise_names ignored) {
  for (const contract_field& each : promising_fields) {
    if (!(terms.*each.member)) ignored.emplace_back(each.name);
  }
  return {.ignore = std::move(ignored)};
}

// Tasks share in owning the run, since a faulty pool may keep one beyond its own end.
class subject_run final : public std::enable_shared_from_this<subject_run>, host {
 public:
  subject_run(const check::detail::subject& subject, promise_names ignored)
      : terms_(subject.contract),
        pool_(subject, *this),
        log_(pool_, where_, judging_for(terms_, std::move(ignored))) {}

  void run(const program& p) {
    if (!suits(p, pool_.can()))
      scheduler::give_up(reports::reason::diverged,
                         "the token's program is not one for this subject");
    workers_ = p.config.max_size;
    where_.name_thread("thread A");
    scheduler::on_quiet([this](bool deadlock) { on_quiet(deadlock); });
    if (construct(p)) {
      race(p);
      follow(p, afterwards);
      destroy();
    }
    const bookkeeping scope(&where_);
    conclude(p);
    scheduler::on_quiet(nullptr);
  }

 private:
  // What all the copies of one task share.
  struct ticket {
    quiet_share<subject_run> owner;
    step submit;
    int row;
    ticket(quiet_share<subject_run> of, step by, int in)
        : owner(std::move(of)), submit(std::move(by)), row(in) {}
    ~ticket() { owner->release(submit); }
  };

  bool holds_to(std::string_view promise) const { return !log_.judging().waives(promise); }

  // False if the call threw for want of a thread.
  static bool has_its_threads(const auto& call) {
    const unsigned failed_before = scheduler::failed_starts();
    try {
      return call(), true;
    } catch (...) {
      if (scheduler::failed_starts() == failed_before) throw;
      return false;
    }
  }

  bool construct(const program& p) {
    scheduler::let_starts_fail(p.config.failing_starts != 0);
    if (where_.reporting()) scheduler::note_call("constructor(" + std::to_string(workers_) + ")");
    const bool is_made = has_its_threads([&] { pool_.start(p.config); });
    scheduler::note_return(is_made ? "" : "throws");
    if (!is_made) return false;
    if (p.has(op::operation)) {
      const bool counts_on_workers = std::ranges::any_of(p.steps, ties_up_worker);
      has_sure_workers_ = operations_.choose_from(pool_.operations(), counts_on_workers);
    }
    return true;
  }

  // Unwinding past a thread that is still joinable would hide the exception behind a crash.
  void race(const program& p) noexcept {
    std::vector<std::thread> callers;
    for (int actor = 1; p.has_actor(actor) && actor < afterwards; ++actor) {
      const scheduler::steady_starts own_thread;
      callers.emplace_back([this, &p, actor] {
        where_.name_thread(std::string("thread ") + static_cast<char>('A' + actor));
        follow(p, actor);
      });
    }
    follow(p, 0);
    for (std::thread& caller : callers) caller.join();
  }

  void follow(const program& p, int actor) {
    const auto end_row = [&] { where_.exclusively([&] { ++rows_.at(actor); }); };
    for (const step& next : p.steps) {
      if (next.actor != actor) continue;
      if (!submits(next.op) && next.op != op::sleep && next.op != op::operation) end_row();
      scheduler::schedule_point();
      take(next);
    }
    end_row();
  }

  void take(const step& next) {
    if (next.op == op::sleep) return sleep_briefly();
    if (next.op == op::operation) return operate();
    if (next.op == op::await_tasks) return await_tasks();
    if (next.kind == task_kind::burst) return submit_burst(next);
    if (submits(next.op)) return submit(next);
    if (!shuts_down(next.op)) return wait(next);
    duties_.begin_shutdown();
    if (next.op == op::shutdown_now) where_.exclusively([&] { stopped_ = true; });
    log_.perform(next);
  }

  void wait(const step& next) {
    const std::set<task> covered = unreleased();
    const std::size_t accepted = where_.exclusively([&] { return edges_.accepted_so_far(); });
    if (log_.perform(next) == result::error) return;
    require_released(covered, name(next.op));
    require_edges(next.op == op::wait_idle ? std::optional(accepted) : std::nullopt, name(next.op));
  }

  void submit(step next) {
    if (!has_sure_workers_ && ties_up_worker(next)) next.kind = task_kind::plain;
    {
      const bookkeeping scope(&where_);
      if (!duties_.begin_submit()) return;
      edges_.on_submit(next.task = ++last_task_);
    }
    const result outcome = log_.perform(next);
    const bookkeeping scope(&where_);
    duties_.end_submit();
    if (outcome == result::accepted || outcome == result::ran_in_caller)
      scheduler::mark(took_a_task);
    if (outcome != result::accepted) return;
    accepted_a_task_ = true;
    edges_.on_acceptance(next.task);
    const bool lost = !kept_.contains(next.task) && !may_drop_;
    if (log_.tasks[next.task].runner == history::nobody && !lost) waiting_.insert(next.task);
  }

  void submit_burst(const step& next) {
    where_.exclusively([&] { holding_back_ = true; });
    for (count left = next.value; left > 0; --left) {
      if (scheduler::threads_started() < most_threads_in_burst) submit(next);
    }
  }

  // A history has no word for it, but a task that runs inside it is on no worker.
  void operate() {
    const std::vector<check::operation>& offered = operations_.offered;
    if (offered.empty()) return;
    const check::operation& chosen = offered[check::choose(offered.size())];
    scheduler::note_call(chosen.name);
    where_.exclusively([&] {
      ++log_.this_thread().open_calls;
      operations_.begin(chosen, log_.log.events.size());
    });
    const bool ends_well = has_its_threads([&] { subject_executor::operate(chosen); });
    where_.exclusively([&] {
      --log_.this_thread().open_calls;
      operations_.end(log_.log.events.size());
    });
    scheduler::note_return(ends_well ? "" : "throws");
  }

  void destroy() {
    operations_.offered.clear();
    scheduler::schedule_point();
    // The destructor's leave to drop tasks must not hide a shutdown that strands them.
    if (terms_.destructor_drops && holds_to("no_task_lost")) {
      wait_unless("the shutdown to drain the queue",
                  [&] { return !log_.closing || stopped_ || waiting_.empty(); });
    }
    where_.exclusively([&] { destroying_ = true; });
    wait_unless("a task's destructor to end", [&] { return submitting_destructors_ == 0; });
    duties_.begin_destructor();
    where_.exclusively([&] { may_drop_ = terms_.destructor_drops && !log_.closing; });
    log_.destroy([&] {
      for (const task which : may_drop_ ? waiting_ : std::set<task>()) {
        log_.log.dropped(static_cast<history::id>(which));
      }
    });
    require_released(unreleased(), "the destructor");
    require_edges(std::nullopt, "the destructor");
    where_.exclusively([&] { gone_ = true; });
    if (terms_.background_threads) sleep_briefly();  // They may yet start a task.
  }

  void conclude(const program& p) {
    history::judgement found = log_.judge(false);
    judge_fixed_pool(log_.log, operations_.steady_periods(log_.log.events.size()), workers_,
                     log_.judging(), found);
    log_.report(found.broken);
    contract used = relied_on_by(p);
    used.tasks_may_throw = threw_;
    used.releases_tasks = accepted_a_task_ && holds_to("releases_tasks");
    used.task_destructors_may_submit = destructor_submitted_;
    used.survives_failed_starts = scheduler::failed_starts() > 0;
    for (const contract_field& each : promising_fields) {
      if (used.*each.member && holds_to(each.name)) found.checked.push_back(each.name);
    }
    if (waited_for_a_task_ && holds_to("queue_is_served"))
      found.checked.emplace_back("queue_is_served");
    count_tested(found.checked);
  }

  work body_of(const step& submit) override {
    const int row =
        where_.exclusively([&] { return kept_.insert(submit.task), rows_.at(submit.actor); });
    quiet_share owner(where_.exclusively([&] { return shared_from_this(); }));
    return [held = quiet_share(std::make_shared<ticket>(std::move(owner), submit, row))] {
      held->owner->serve(*held);
    };
  }

  // In a caller's thread a task neither waits, since that would hold up the very submits that it
  // waits for, nor throws, since that would look like a refusal.
  void serve(const ticket& held) {
    const step& own = held.submit;
    if (subject_executor::answers_roll_call(own.task)) return;
    scheduler::schedule_point();
    const bool on_worker = log_.started(own.task);
    where_.exclusively([&] {
      waiting_.erase(own.task), ++running_;
      if (gone_) log_.judge(false);
      if (edges_.follows_its_submit(own.task)) return;
      fail_as_race("the submit of task " + std::to_string(own.task) + " before that task");
    });
    scheduler::schedule_point();
    if (own.kind == task_kind::slow) sleep_briefly();
    if (own.kind == task_kind::burst && on_worker) hold_back();
    if (own.kind == task_kind::holder && on_worker) hold(held);
    if (own.kind == task_kind::parent && !where_.exclusively([&] { return gone_; }))
      submit_child(own);
    const bool throws = own.kind == task_kind::throwing && on_worker;
    if (throws) scheduler::note("throws");
    log_.ended(own.task);
    where_.exclusively([&] { --running_, threw_ |= throws, edges_.on_end(own.task); });
    if (throws) throw task_error();
  }

  void submit_child(const step& parent) {
    where_.exclusively([&] { ++nested_submits_; });
    submit({.op = op::submit, .actor = parent.actor});
    where_.exclusively([&] { --nested_submits_; });
  }

  // Keeps the worker for as long as submits go on, so a submit that blocks ends it. One more task
  // than there are workers is enough to show a worker too many.
  void hold_back() {
    std::optional<task> seen;
    const auto goes_on = [&] {
      holding_back_ &= std::exchange(seen, last_task_) != last_task_;
      return holding_back_;
    };
    if (where_.exclusively([&] { return running_ > workers_ + 1; })) return;
    while (where_.exclusively(goes_on)) sleep_briefly();
  }

  // The pool has let go of its last copy of the task, so nothing waits for it if it has not run.
  // Where tasks may be lost, the loss is its fate.
  void release(const step& own) {
    if (terms_.releases_tasks) scheduler::schedule_point();
    const auto begins = [&] { return !destroying_ && ++submitting_destructors_ > 0; };
    if (own.kind == task_kind::parent_in_destructor && where_.exclusively(begins)) {
      if (where_.reporting())
        scheduler::note_call("destructor of task " + std::to_string(own.task));
      submit_child(own);
      scheduler::note_return();
      where_.exclusively([&] { --submitting_destructors_, destructor_submitted_ = true; });
    }
    const bookkeeping scope(&where_);
    kept_.erase(own.task);
    if (log_.tasks[own.task].runner != history::nobody || may_drop_) return;
    waiting_.erase(own.task);
    if (!log_.closing && !holds_to("no_task_lost"))
      log_.log.dropped(static_cast<history::id>(own.task));
  }

  // The accepted tasks that a wait which begins now must see destroyed.
  std::set<task> unreleased() {
    std::set<task> all;
    if (!terms_.releases_tasks) return all;
    const bookkeeping scope(&where_);
    for (const task which : kept_) {
      if (log_.tasks[which].accepted) all.insert(which);
    }
    return all;
  }

  // One that a shutdown_now took off the queue is that call's to destroy, whenever it returns.
  void require_released(const std::set<task>& covered, std::string_view wait) {
    if (covered.empty()) return;
    const bookkeeping scope(&where_);
    log_.judge(false);
    for (const task which : covered) {
      if (!kept_.contains(which) || !(log_.tasks[which].ended || destroying_)) continue;
      const std::string late = " returned before task " + std::to_string(which) + " was destroyed";
      log_.report({{"releases_tasks", std::string(wait) + late}});
    }
  }

  // A wait for termination covers all the accepted tasks, and `wait_idle` only the first so many.
  void require_edges(std::optional<std::size_t> covered, std::string_view wait) {
    const bookkeeping scope(&where_);
    const char* const promise = covered ? "idle_means_no_tasks" : "terminated_means_no_workers";
    const std::optional<task> late =
        edges_.unordered_among(covered.value_or(edges_.accepted_so_far()));
    if (!late || !holds_to(promise)) return;
    log_.judge(false);
    fail_as_race("task " + std::to_string(*late) + " before the return of " + std::string(wait),
                 promise);
  }

  void fail_as_race(const std::string& pair, std::string_view promise = {}) {
    std::vector<history::finding> found{
        {"data_race", "nothing orders " + pair + ", so whatever they share is a race"}};
    if (!promise.empty()) found.push_back({promise, ""});
    where_.fail(found, log_.history());
  }

  // It also returns once a shutdown has begun, when a pool need not keep all its workers.
  void wait_for_tasks(std::string_view what, const std::function<bool()>& ready) {
    where_.exclusively([&] { waited_for_a_task_ |= !log_.closing && !waiting_.empty(); });
    scheduler::wait_until(&where_, [&] { return log_.closing || ready(); }, what);
  }

  void await_tasks() {
    wait_for_tasks("the accepted tasks to end", [&] { return waiting_.empty() && running_ == 0; });
  }

  // An operation may wait for the running tasks, so a holder gives way to one that outlasts a
  // sleep.
  void hold(const ticket& held) {
    const auto is_over = [&] {
      return log_.closing || (waiting_.empty() && rows_[held.submit.actor] > held.row);
    };
    const auto operates = [&] { return operations_.any_is_open(); };
    do {
      wait_for_tasks("the other tasks to start", [&] { return is_over() || operates(); });
      if (where_.exclusively(is_over)) return;
      sleep_briefly();
    } while (!where_.exclusively(operates));
  }

  // No scheduling point, if there is nothing to wait for.
  void wait_unless(std::string_view what, const std::function<bool()>& ready) {
    if (!where_.exclusively(ready)) scheduler::wait_until(&where_, ready, what);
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
    if (!for_good && (operations_.any_is_open() || scheduler::time_to_pass() <= longest_poll))
      return;
    // A task may be waiting for room in its own worker's queue, or in one that an operation has
    // paused, which is the program's fault.
    const bool may_be_full = terms_.per_worker_queues || operations_.any_is_open();
    if (may_be_full && nested_submits_ > 0 && !waiting_.empty()) scheduler::end_schedule();

    history::record shown = log_.history();
    if (for_good && running_ == 0) shown.quiescent();
    std::vector<history::finding> found;
    if (for_good) found = judge(shown, log_.judging()).broken;
    // The scheduler tells more of a deadlock than the log can.
    std::erase_if(found, [](const history::finding& f) { return f.promise == history::hang; });
    if (!waiting_.empty() && !log_.closing && holds_to("queue_is_served")) {
      const std::string first = "task " + std::to_string(*waiting_.begin());
      found.insert(found.begin(),
                   {"queue_is_served", first + " waits in the queue, and no worker comes for it"});
    }
    if (found.empty() ? deadlock : for_good && log_.has_open_call()) {
      found.push_back({"deadlock", "no thread can run"});
    }
    if (!found.empty()) where_.fail(found, shown);
  }

  const contract terms_;
  scheduled where_;
  subject_executor pool_;
  recorder log_;
  count workers_ = 0;
  duties duties_{terms_, where_};
  operation_list operations_;
  bool has_sure_workers_ = true;  // Otherwise no task waits for another, or submits.

  // Only inside `exclusively`.
  task last_task_ = 0;
  task_edges edges_;
  std::set<task> kept_;                     // Not yet destroyed.
  std::set<task> waiting_;                  // Accepted, and neither started nor lost.
  std::array<int, afterwards + 1> rows_{};  // How many rows of submits each caller has ended.
  count running_ = 0, nested_submits_ = 0, submitting_destructors_ = 0;
  bool holding_back_ = false, stopped_ = false, destroying_ = false, may_drop_ = false,
       gone_ = false;
  bool accepted_a_task_ = false, waited_for_a_task_ = false, threw_ = false;
  bool destructor_submitted_ = false;
  std::size_t sleepers_ = 0, events_at_last_quiet_ = 0, fruitless_waits_ = 0;
};

}  // namespace

program_kind programs_of(const check::detail::subject& pool, const check::settings& how) {
  const auto generate = [&](auto number, auto& ignored) {
    return subject_program(abilities_of(pool, ignored), number);
  };
  promise_names all_but_terminates = all_promises();
  std::erase(all_but_terminates, "terminates");
  const auto run = [&, all_but_terminates](auto& p, auto& ignored) {
    std::make_shared<subject_run>(pool, has_onlooker(p) ? all_but_terminates : ignored)->run(p);
  };
  return {.generate = generate,
          .run = run,
          .encode = encode_for_subject,
          .decode = decode_for_subject,
          .describe = describe_for_subject,
          .small_programs = small_subject_programs(abilities_of(pool, how.ignore))};
}

}  // namespace tidypool::harness
