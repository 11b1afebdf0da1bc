#include "proptests/pools/judge/judge.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "proptests/base/text.hpp"
#include "proptests/pools/judge/doubts.hpp"
#include "proptests/pools/judge/event_index.hpp"
#include "proptests/pools/judge/promises.hpp"
#include "proptests/pools/judge/strict/order.hpp"

namespace tidypool::history {
namespace {

using model::promise;

// Whether a log of this kind can show the promise broken, and the caller wants to know.
bool is_judged(promise which, const event_index& d, const settings& how) {
  if (how.waives(model::name(which))) return false;
  if (which == promise::terminates) return d.log.hook || d.hook != never || d.awaits;
  if (which == promise::terminated_once) return d.log.hook || d.hook != never;
  if (which == promise::stop_interrupts_tasks) return how.strict && d.log.interrupts;
  return true;
}

finding about(std::string_view promise_name, finding found) {
  found.promise = promise_name;
  return found;
}

// What the log ends without. Termination closes every account but that of a task which an open
// call may yet hand back.
std::vector<finding> debts(const event_index& d, const settings& how) {
  if (d.quiescent != never) return {};
  std::vector<finding> owed;
  const auto waiting = std::ranges::find_if(d.lives, [&](const life& l) { return is_owed(d, l); });
  if (waiting != d.lives.end() && is_judged(promise::no_task_lost, d, how)) {
    owed.push_back(about(model::name(promise::no_task_lost),
                         make_finding(d.called(*waiting) + " was accepted and has yet to run",
                                      {waiting->submit, waiting->answer})));
  }
  if (d.termination() != never) return owed;
  if (d.unended != never && d.notes[d.unended].on_worker) {
    owed.push_back(make_finding(d.called(d.life_at(d.unended)) + " has yet to end", {d.unended}));
  }
  for (moment at = d.last_calm; at < d.size(); ++at) {
    if (d[at].kind != kind::call || d.partner(at) != never) continue;
    owed.push_back(make_finding(std::string(name(d[at].op)) + " has yet to return", {at}));
    break;
  }
  if (d.shutdown_called != never && is_judged(promise::terminates, d, how)) {
    owed.push_back(about(model::name(promise::terminates),
                         make_finding("the pool has yet to terminate", {d.shutdown_called})));
  }
  return owed;
}

// Why no verdict on this log can be a pass.
std::optional<finding> flaw(const event_index& d) {
  if (d.size() == 0 || (d.quiescent == 0 && !d.log.partial)) {
    return make_finding("the log records nothing", {});
  }
  if (d[d.size() - 1].kind != kind::quiescent || d.unended == never) return std::nullopt;
  return make_finding(d.called(d.life_at(d.unended)) +
                          " is still running at quiescent: it hangs, or the log is wrong",
                      {d.unended, d.size() - 1});
}

// What lies before a slice, and what its ends cut.
std::vector<finding> unknowns(const event_index& d) {
  std::vector<finding> open{make_finding(
      "whatever was submitted or called before the log begins, and leaves no trace in it", {})};
  if (const auto earlier = std::ranges::count_if(d.lives, &life::inherited); earlier > 0) {
    open.push_back(make_finding(
        "whether " + text::counted(earlier, "task") + " submitted earlier may run, and how often",
        {}));
  }
  if (d.quiescent != never && d.shutdown_called != never && d.termination() == never) {
    open.push_back(make_finding("whether the pool has terminated", {d.shutdown_called}));
  }
  for (const std::uint64_t line : d.log.torn_lines) {
    open.push_back(make_finding("line " + std::to_string(line) + ", which is cut in two", {}));
  }
  return open;
}

// The search begins at a new pool. A slice that no order fits may just have begun later.
void judge_order_of_slice(const event_index& d, const settings& how, judgement& found) {
  if (!d.log.config || d.log.inferred > 0 || std::ranges::any_of(d.lives, &life::inherited)) {
    found.open.push_back(
        {no_order, "the order of the calls, since --strict needs the log from its first line"});
    return;
  }
  judge_order(d, how, found);
  for (finding& one : std::exchange(found.broken, {})) {
    one.what = "if the log begins where the pool did, " + one.what;
    found.owed.push_back(std::move(one));
  }
}

// Fills in what is broken and what is checked.
judgement broken_promises(const event_index& d, const settings& how) {
  judgement found;
  found.checked.reserve(model::promises.size());
  for (const promise_check& check : promise_checks()) {
    if (!is_judged(check.promise, d, how)) continue;
    std::optional<finding> breach = check.breach(d);
    if (breach || check.at_stake(d)) found.checked.push_back(model::name(check.promise));
    if (breach) found.broken.push_back(about(model::name(check.promise), std::move(*breach)));
  }
  const auto blames = [&](std::string_view name) {
    return std::ranges::count(found.broken, name, &finding::promise) > 0;
  };
  if (std::optional<finding> hung = hung_call(d, blames(model::name(promise::no_task_lost)));
      hung && !how.waives(hung->promise) && !blames(hung->promise)) {
    found.broken.push_back(std::move(*hung));
  }
  // A task that is lost is known to be so last, and what went wrong earlier is the likelier cause.
  std::ranges::sort(found.broken, {}, [](const finding& f) {
    return std::tuple(f.evidence.back(), f.promise == hang, model::promise_named(f.promise));
  });
  return found;
}

// The slice is what a faulty executor would leave, and also what a lawful one could.
judgement only_suspected(judgement found, const record& log) {
  found.verdict = verdict::undecided;
  found.owed = std::exchange(found.broken, {});
  for (finding& one : found.owed) one.doubt = doubt_about(one.promise, log);
  return found;
}

}  // namespace

bool settings::waives(std::string_view promise_name) const {
  return std::ranges::find(ignore, promise_name) != ignore.end();
}

judgement judge(const record& log, const settings& how) {
  if (how.strict && !log.config && !log.partial)
    throw std::invalid_argument("a strict check needs the config");
  const event_index d(log, reading::literal);
  judgement found = broken_promises(d, how);
  if (log.partial && !found.broken.empty()) {
    judgement certain = broken_promises(event_index(log, reading::lenient), how);
    if (certain.broken.empty()) return only_suspected(std::move(found), log);
    found.broken = std::move(certain.broken);
  }
  if (how.strict && found.broken.empty()) {
    log.partial ? judge_order_of_slice(d, how, found) : judge_order(d, how, found);
  }
  if (!found.broken.empty()) {
    found.verdict = verdict::fail;
    return found;
  }
  if (std::optional<finding> cause = flaw(d)) {
    found.owed.push_back(std::move(*cause));
  } else {
    std::ranges::move(debts(d, how), std::back_inserter(log.partial ? found.open : found.owed));
    if (log.partial) std::ranges::move(unknowns(d), std::back_inserter(found.open));
  }
  found.verdict = found.owed.empty() ? verdict::pass : verdict::undecided;
  return found;
}

}  // namespace tidypool::history
