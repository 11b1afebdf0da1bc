#include "proptests/pools/judge/event_index.hpp"

#include <utility>

#include "proptests/pools/judge/judge.hpp"

namespace tidypool::history {
namespace {

constexpr const char* begins_late = "; if the log begins in mid-run, use --partial";

void keep_first(moment& kept, moment at) { kept = std::min(kept, at); }

// Fills an index in two passes: the calls, then the tasks.
class indexer {
 public:
  explicit indexer(event_index& into) : d_(into) {
    std::size_t threads = 0, names = 0, submissions = 0;
    for (const event& e : d_.log.events) {
      if (e.thread != nobody) threads = std::max<std::size_t>(threads, e.thread + 1);
      if (e.task != nobody) names = std::max<std::size_t>(names, e.task + 1);
      submissions += e.kind == kind::call && submits(e.op) ? 1 : 0;
    }
    for (const std::vector<id>& list : d_.log.lists) {
      for (const id task : list) names = std::max<std::size_t>(names, task + 1);
    }
    threads_.resize(threads, {.caller = d_.lenient});  // Any may have made a call before a slice.
    names_.resize(names);
    d_.lives.reserve(submissions);
  }

  void pair_calls() {
    std::size_t open = 0;
    for (moment at = 0; at < d_.size(); ++at) {
      const event& e = d_[at];
      if (d_.quiescent != never) throw malformed(at, "an event follows \"quiescent\"");
      if (e.kind == kind::call) open_call(at), ++open;
      if (e.kind == kind::ret) close_call(at), --open;
      if (e.kind == kind::terminated) keep_first(d_.hook, at);
      if (e.kind == kind::quiescent) d_.quiescent = at;
      if (open == 0) d_.last_calm = at;
    }
    for (thread_state& thread : threads_) thread.call = never;
  }

  void follow_tasks() {
    for (moment at = 0; at < d_.size(); ++at) {
      const kind what = d_[at].kind;
      if (what == kind::call) follow_call(at);
      if (what == kind::ret) follow_return(at);
      if (what == kind::start) follow_start(at);
      if (what == kind::end) follow_end(at);
      if (what == kind::interrupted) follow_interrupt(at);
      if (what == kind::dropped) follow_drop(at);
    }
    for (const name_state& each : names_) {
      for (moment run = each.run; run != never; run = d_.notes[run].outer)
        keep_first(d_.unended, run);
    }
    if (d_.unended != never) d_.quiescent = never;
  }

 private:
  struct thread_state {
    moment call = never;  // The innermost open one.
    moment last_end = 0;
    std::uint32_t running = 0;
    std::uint32_t serving = 0;  // Those of `running` that it runs as a worker, or may.
    bool has_served = false;
    bool caller = false;  // It has made a call from outside any task, and served none since.
  };
  struct name_state {
    id life = nobody;    // The latest to bear this name.
    moment run = never;  // The latest open one.
    id taker = nobody;   // The thread that the pool gave it back to.
    bool aimed_at = false;
  };

  thread_state& thread_of(moment at) {
    if (d_[at].thread == nobody) throw malformed(at, "the event names no thread");
    return threads_[d_[at].thread];
  }

  id latest(id task) const { return task < names_.size() ? names_[task].life : nobody; }

  life& life_of(id task, moment at) {
    if (latest(task) == nobody && d_.log.partial) {
      names_[task].life = static_cast<id>(d_.lives.size());
      d_.lives.push_back({.task = task, .repeats = d_.lenient});
    }
    if (latest(task) == nobody) {
      throw malformed(at,
                      "task " + d_.log.task_name(task) + " has not been submitted" + begins_late);
    }
    d_.notes[at].life = latest(task);
    return d_.lives[latest(task)];
  }

  void open_call(moment at) {
    const op what = d_[at].op;
    d_.notes[at].outer = std::exchange(thread_of(at).call, at);
    if (shuts_down(what)) keep_first(d_.shutdown_called, at);
    if (what == op::shutdown_now) keep_first(d_.stop_called, at);
    if (what == op::await_termination) d_.awaits = true;
  }

  void close_call(moment at) {
    const event& e = d_[at];
    const moment call = thread_of(at).call;
    if (call == never || d_[call].op != e.op) {
      throw malformed(at, "a return with no call: " + std::string(name(e.op)) + " returns, but " +
                              describe_open_call(e.thread, call) +
                              (call == never ? begins_late : ""));
    }
    thread_of(at).call = d_.notes[call].outer;
    d_.notes[call].partner = at;
    d_.notes[at].partner = call;
    if (e.result == result::error) return;
    if (shuts_down(e.op)) keep_first(d_.shutdown_returned, at);
    if (e.op == op::shutdown_now) keep_first(d_.stop_returned, at);
    if (e.op == op::shutdown_now && e.value < 0) d_.blind_stop = at;
    if (e.op == op::await_termination && success(e.result)) keep_first(d_.awaited, at);
  }

  std::string describe_open_call(id thread, moment call) const {
    const std::string who = "thread " + d_.log.thread_name(thread);
    if (call == never) return who + " is in no call";
    return who + " is in the " + std::string(name(d_[call].op)) + " of line " +
           std::to_string(d_.log.line_of(call));
  }

  void follow_call(moment at) {
    const event& e = d_[at];
    thread_state& thread = thread_of(at);
    thread.call = at;
    if (thread.running == 0) thread.caller = true;
    if (submits(e.op) && at >= d_.log.inferred) begin_life(at);
    d_.notes[at].life = latest(e.task);
    const bool aims = e.op == op::interrupt || (e.op == op::finish && e.value == 1);
    if (aims && e.task != nobody) names_[e.task].aimed_at = true;
  }

  // A name may be used again, as when a refused task is retried, once nothing is owed under it.
  void begin_life(moment at) {
    const id task = d_[at].task;
    if (task == nobody) throw malformed(at, "the submit names no task");
    if (latest(task) != nobody && !d_.lives[latest(task)].inherited()) {
      const life& old = d_.lives[latest(task)];
      const bool over = std::min({old.end, old.outside, old.left, old.cancelled}) != never;
      if (old.answer > at || (old.accepted() && !over)) {
        throw malformed(at, d_.called(old) + " is submitted again while the submit of line " +
                                std::to_string(d_.log.line_of(old.submit)) +
                                " is outstanding; give each task a name of its own");
      }
    }
    names_[task].life = static_cast<id>(d_.lives.size());
    d_.lives.push_back({.task = task,
                        .submit = at,
                        .answer = d_.partner(at),
                        .outcome = d_.result_of(at),
                        .repeats = d_[at].periodic,
                        .subtask = may_be_in_a_task(thread_of(at))});
    const life& added = d_.lives.back();
    if (added.outcome == result::accepted && !d_.is_spared(added)) d_.shows_running = true;
  }

  // A slice may lie wholly within a task, unless it shows a moment when none can be running.
  bool may_be_in_a_task(const thread_state& thread) const {
    return thread.serving > 0 || (d_.lenient && std::min(d_.termination(), d_.quiescent) == never);
  }

  void follow_return(moment at) {
    const event& e = d_[at];
    const moment call = d_.partner(at);
    thread_of(at).call = d_.notes[call].outer;
    // A call may name a task whose submit begins while it is open.
    if (d_.notes[call].life == nobody) d_.notes[call].life = latest(d_[call].task);
    d_.notes[at].life = d_.notes[call].life;
    std::uint32_t rank = 0;
    for (const id task : d_.log.handed_back(e)) leave(life_of(task, at), at, call).rank = rank++;
    if (call < d_.log.inferred && info(e.op).takes == takes::task) {
      if (!submits(e.op) && e.result != result::no) d_.blind_aim = at;
      return;
    }
    if (e.result != result::yes || (e.op != op::remove && e.op != op::cancel)) return;
    life& one = life_of(d_[call].task, at);
    d_.notes[call].life = d_.notes[at].life;
    if (e.op == op::remove) leave(one, at, call);
    keep_first(one.left_since, call);
    if (e.op == op::cancel) keep_first(one.cancelled, at);
  }

  life& leave(life& one, moment at, moment since) {
    if (one.left != never && one.again == never) one.forbade = one.left;
    keep_first(one.left == never ? one.left : one.again, at);
    keep_first(one.left_since, since);
    names_[one.task].taker = d_[at].thread;
    return one;
  }

  // The submit that evicted the task logs this afterwards, and may be any that is still open.
  void follow_drop(moment at) {
    life& one = life_of(d_[at].task, at);
    if (refusal(one.outcome)) return;  // One handler may see both kinds of discard.
    // As a rule, that submit returns at once.
    for (moment next = at + 1; next < std::min(d_.size(), at + 64) && one.evictor == never;
         ++next) {
      if (d_[next].kind == kind::ret && submits(d_[next].op) && d_.partner(next) < at)
        one.evictor = d_.partner(next);
    }
    if (d_.log.partial) return void(leave(one, at, one.inherited() ? 0 : one.submit));
    while (oldest_open_ < d_.lives.size() && d_.lives[oldest_open_].answer < at) ++oldest_open_;
    leave(one, at, oldest_open_ < d_.lives.size() ? d_.lives[oldest_open_].submit : at);
  }

  // A task that its submitter, a handler or whoever got it back runs is outside the promises.
  bool runs_outside(const life& one, moment at) {
    const id runner = d_[at].thread;
    const thread_state& thread = thread_of(at);
    if (thread.call != never) return true;
    if (one.outcome == result::ran_in_caller && at < one.answer) return true;
    // Before a slice it may have been refused or given back, so only a known worker counts.
    if (d_.lenient && one.inherited() && (one.left == never || d_[one.left].kind != kind::ret)) {
      return !thread.has_served || thread.running > 0 || thread.caller;
    }
    if (thread.running > 0 && one.inherited()) return true;
    if (thread.running > 0)
      return runner == d_[one.submit].thread || runner == names_[one.task].taker;
    // A new worker may bear the identity of a caller that has gone, so this alone is not enough.
    if (!thread.caller) return false;
    if (d_.blind_stop < at) return true;
    // A worker may make a call between tasks, as from a callback, and stays a worker.
    const auto may_own = [&](id owner) { return !thread.has_served || runner == owner; };
    if (refusal(one.outcome)) return may_own(d_[one.submit].thread);
    return one.left_since < at && may_own(names_[one.task].taker);
  }

  void follow_start(moment at) {
    life& one = life_of(d_[at].task, at);
    thread_state& thread = thread_of(at);
    d_.notes[at].outer = std::exchange(names_[one.task].run, at);
    const bool outside = runs_outside(one, at);
    if (one.repeats) follow_repeat(one, at, outside);
    if (outside) {
      keep_first(one.outside == never ? one.outside : one.outside_again, at);
    } else {
      d_.notes[at].on_worker = thread.has_served = true;
      thread.caller = false;
      if (one.start == never) one.worker_free = thread.last_end;
      keep_first(one.start == never || one.repeats ? one.start : one.again, at);
      one.latest_start = at;
    }
    ++thread.running;
    if (!outside || one.inherited()) ++thread.serving;
  }

  // Its runs must not overlap, nor follow its leaving. A cancel may come too late for one run.
  void follow_repeat(life& one, moment at, bool outside) {
    if (one.again != never || (outside && !one.inherited())) return;
    if (const moment run = d_.notes[at].outer;
        run != never && d_.notes[run].life == d_.notes[at].life) {
      one.forbade = run;
    } else if (!outside && one.left != never) {
      one.forbade = one.left;
    } else if (!outside && one.latest_start != never && one.cancelled < one.latest_start) {
      one.forbade = one.cancelled;
    }
    if (one.forbade != never) one.again = at;
  }

  void follow_end(moment at) {
    const id task = life_of(d_[at].task, at).task;
    const moment start = names_[task].run;
    if (start == never)
      throw malformed(at, "task " + d_.log.task_name(task) + " ends with no start" + begins_late);
    names_[task].run = d_.notes[start].outer;
    d_.notes[start].partner = at;
    d_.notes[at].partner = start;
    d_.notes[at].life = d_.notes[start].life;
    life& one = d_.lives[d_.notes[start].life];
    if (start == one.start) one.end = at;
    --thread_of(start).running;
    if (d_.notes[start].on_worker || one.inherited()) --thread_of(start).serving;
    thread_of(start).last_end = at;
  }

  void follow_interrupt(moment at) {
    life& one = life_of(d_[at].task, at);
    if (one.interrupted != never) return;
    one.interrupted = at;
    one.provoked =
        d_.stop_called < at || names_[one.task].aimed_at || (d_.lenient && one.inherited());
  }

  event_index& d_;
  std::vector<thread_state> threads_;
  std::vector<name_state> names_;
  std::size_t oldest_open_ = 0;  // Every earlier life's submit has returned.
};

}  // namespace

event_index::event_index(const record& source, reading how)
    : log(source), lenient(source.partial && how == reading::lenient), notes(source.events.size()) {
  indexer passes(*this);
  passes.pair_calls();
  passes.follow_tasks();
}

}  // namespace tidypool::history
