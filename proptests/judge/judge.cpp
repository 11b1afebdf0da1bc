#include "proptests/judge/judge.hpp"

#include <algorithm>
#include <utility>

#include "proptests/judge/event_index.hpp"
#include "proptests/judge/promises.hpp"
#include "proptests/judge/strict/order.hpp"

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
  if (d.size() == 0 || d.quiescent == 0) return {make_finding("the log records nothing", {})};
  if (d.quiescent != never) return {};
  std::vector<finding> owed;
  const auto waiting = std::ranges::find_if(d.lives, [&](const life& l) { return is_owed(d, l); });
  if (waiting != d.lives.end() && is_judged(promise::no_task_lost, d, how)) {
    owed.push_back(about(model::name(promise::no_task_lost),
                         make_finding(d.called(*waiting) + " was accepted and has yet to run",
                                      {waiting->submit, waiting->answer})));
  }
  if (d.termination() != never) return owed;
  const auto running = std::ranges::find_if(
      d.lives, [](const life& l) { return l.start != never && l.end == never; });
  if (running != d.lives.end()) {
    owed.push_back(make_finding(d.called(*running) + " has yet to end", {running->start}));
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

}  // namespace

bool settings::waives(std::string_view promise_name) const {
  return std::ranges::find(ignore, promise_name) != ignore.end();
}

judgement judge(const record& log, const settings& how) {
  if (how.strict && !log.config) throw std::invalid_argument("a strict check needs the config");
  const event_index d(log);
  judgement found;
  found.checked.reserve(model::promises.size());
  for (const promise_check& check : promise_checks()) {
    if (!is_judged(check.promise, d, how)) continue;
    std::optional<finding> breach = check.breach(d);
    if (breach || check.at_stake(d)) found.checked.push_back(model::name(check.promise));
    if (breach) found.broken.push_back(about(model::name(check.promise), std::move(*breach)));
  }
  // A task that is lost is known to be so last, and what went wrong earlier is the likelier cause.
  std::ranges::sort(found.broken, {}, [](const finding& f) {
    return std::pair(f.evidence.back(), model::promise_named(f.promise));
  });
  if (how.strict && found.broken.empty()) judge_order(d, how, found);
  if (!found.broken.empty()) {
    found.verdict = verdict::fail;
    return found;
  }
  std::ranges::move(debts(d, how), std::back_inserter(found.owed));
  found.verdict = found.owed.empty() ? verdict::pass : verdict::undecided;
  return found;
}

std::vector<finding> judge_stall(const record& log, const settings& how) {
  std::vector<finding> found = judge(log, how).broken;
  const event_index d(log);
  const bool is_due =
      d.shutdown_called != never && d.quiescent != never && !how.waives("terminates");
  for (moment at = d.last_calm; is_due && at < d.size(); ++at) {
    if (d[at].kind != kind::call || d.partner(at) != never) continue;
    if (!shuts_down(d[at].op) && d[at].op != op::await_termination) continue;
    if (std::ranges::count(found, "terminates", &finding::promise) > 0) break;
    found.push_back({"terminates",
                     "the pool was shut down and no task was running, but " +
                         std::string(name(d[at].op)) + " never returned",
                     {at}});
  }
  return found;
}

}  // namespace tidypool::history
