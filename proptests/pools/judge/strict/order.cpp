#include "proptests/pools/judge/strict/order.hpp"

#include <array>
#include <tuple>
#include <utility>

#include "proptests/base/text.hpp"
#include "proptests/pools/judge/promises.hpp"
#include "proptests/pools/judge/strict/model_run.hpp"
#include "proptests/pools/judge/write.hpp"
#include "proptests/search/order_search.hpp"

namespace tidypool::history {
namespace {

using model::promise;

// When waiving either of two would explain a history, the earlier is blamed.
constexpr std::array order_promises{promise::fifo, promise::within_capacity,
                                    promise::within_max_size, promise::queue_is_served};

struct found_order : search::search_result {
  std::vector<violation> violations;  // Those that it needs.
  promise_bits at_stake;
};

found_order find_order(const event_index& d, std::size_t slots, waivers waived,
                       std::uint64_t budget) {
  model_run run(d, slots, waived);
  const search::search_result found = search::find_way<move>(run, d.size(), budget);
  if (found.verdict != verdict::pass) return {found, {}, {}};
  return {found, run.violations(), run.at_stake()};
}

void require_values(const event_index& d) {
  for (moment at = 0; at < d.size(); ++at) {
    const bool sets = info(d[at].op).takes == takes::size || info(d[at].op).takes == takes::flag;
    if (d[at].kind == kind::call && sets && d[at].value < 0 && d.result_of(at) != result::error) {
      throw malformed(at, "value: a strict check needs the value that was set");
    }
  }
}

std::size_t most_open_calls(const event_index& d) {
  std::size_t open = 0, most = 0;
  for (const event& e : d.log.events) {
    if (e.kind == kind::call) most = std::max(most, ++open);
    if (e.kind == kind::ret) --open;
  }
  return most;
}

// The start of the latest run on a worker that is under way at `at`.
moment latest_run_during(const event_index& d, moment at) {
  for (moment start = std::min(at, d.size()); start-- > 0;) {
    if (d.notes[start].on_worker && d.partner(start) > at) return start;
  }
  return never;
}

finding describe_violation(const event_index& d, const violation& taken) {
  const life& one = d.lives[taken.task];
  if (taken.promise == promise::fifo) {
    const life& other = d.lives[taken.overtaken];
    return make_finding(d.called(one) + " overtook " + d.called(other) + ", which was queued first",
                        {other.answer, one.submit, std::min(one.start, one.left),
                         std::min(other.start, other.left)});
  }
  if (taken.promise == promise::within_capacity) {
    return make_finding(
        d.called(one) + " was queued when the queue was full (queue_capacity is " +
            std::to_string(d.log.config->queue_capacity.value_or(0)) + ")",
        {latest_run_during(d, one.submit), taken.task > 0 ? d.lives[taken.task - 1].answer : never,
         one.submit, one.answer});
  }
  if (taken.promise == promise::within_max_size) {
    return make_finding(d.called(one) + " got a new worker when the pool already had max_size",
                        {latest_run_during(d, one.start), one.submit, one.start});
  }
  return make_finding(d.called(one) + " stayed in the queue while a worker was idle",
                      {one.submit, one.answer, d.quiescent});
}

// Whether overlapping submits, or a worker that was slow to start its task, could account for it.
bool may_only_seem_to_overtake(const event_index& d, const violation& taken) {
  if (taken.overtaken == nobody) return false;
  const life& one = d.lives[taken.task];
  const life& other = d.lives[taken.overtaken];
  return other.answer > one.submit || (other.start != never && other.worker_free < one.start);
}

// An order may have violations that it could do without. The one to show is beyond doubt if it can
// be, and concerns the event where the lawful search stuck, or else is the nearest to it.
const violation* most_telling(const event_index& d, const std::vector<violation>& taken,
                              waivers lawful, moment stuck) {
  const auto doubt = [&](const violation& l) {
    const id concerned = d.notes[stuck].life;
    return std::tuple(lawful.has(l.promise), may_only_seem_to_overtake(d, l),
                      l.task != concerned && l.overtaken != concerned,
                      std::max(l.at, stuck) - std::min(l.at, stuck));
  };
  const auto best = std::ranges::min_element(taken, {}, doubt);
  return best == taken.end() || lawful.has(best->promise) ? nullptr : &*best;
}

finding stuck_at(const event_index& d, moment at, const std::string& what) {
  const id task = d.notes[at].life;
  finding found = make_finding(what, {task != nobody ? d.lives[task].submit : never,
                                      d[at].kind == kind::ret ? d.partner(at) : never, at});
  found.promise = no_order;
  return found;
}

// A promise is to blame if there is an order once the model may break it.
finding blame(const event_index& d, std::size_t slots, waivers lawful, moment stuck,
              std::uint64_t budget) {
  std::vector<waivers> attempts;
  waivers all = lawful;
  for (const promise suspect : order_promises) {
    if (lawful.has(suspect)) continue;
    attempts.emplace_back(lawful).add(suspect);
    all.add(suspect);
  }
  attempts.push_back(all);
  for (const waivers lax : attempts) {
    const found_order excused = find_order(d, slots, lax, budget);
    if (const violation* taken = most_telling(d, excused.violations, lawful, stuck)) {
      finding found = describe_violation(d, *taken);
      found.promise = model::name(taken->promise);
      return found;
    }
  }
  return stuck_at(
      d, stuck,
      "the model allows no order of the calls; none gets past \"" + describe(d, stuck) + '"');
}

// Whether the search may have started workers in bulk, and so has not tried every order.
bool has_a_vast_prestart(const event_index& d) {
  model::count core_size = d.log.config->core_size;
  for (moment at = 0; at < d.size(); ++at) {
    if (d[at].op == op::resize || d[at].op == op::set_core_size)
      core_size = std::max<model::count>(core_size, d[at].value);
  }
  return core_size > most_single_starts &&
         std::ranges::count(d.log.events, op::prestart_all, &event::op) > 0;
}

}  // namespace

void judge_order(const event_index& d, const settings& how, judgement& found) {
  require_values(d);
  if (const auto one = std::ranges::find_if(d.lives, &life::repeats); one != d.lives.end()) {
    found.owed.push_back({no_order,
                          "the model has no periodic tasks, so --strict cannot order this log",
                          {one->submit}});
    return;
  }
  waivers lawful;
  for (const promise p : order_promises) {
    if (how.waives(model::name(p))) lawful.add(p);
  }
  const std::size_t slots = most_open_calls(d);
  if (slots > max_open_calls) {
    found.owed.push_back(
        {no_order, "more than " + text::grouped(max_open_calls) + " calls are open at once", {}});
    return;
  }
  found_order order = find_order(d, slots, lawful, how.budget);
  found.states = order.states;
  if (order.verdict == verdict::undecided && !lawful.has(promise::fifo)) {
    // What multiplies is the orders in which overlapping submits can fill a long queue. If there is
    // no way through even when any of those may overtake each other, they need not be told apart.
    waivers unordered = lawful;
    unordered.add(promise::fifo);
    unordered.only_overlapping = true;
    found_order coarse = find_order(d, slots, unordered, how.budget);
    if (coarse.verdict == verdict::fail) order = std::move(coarse);
  }
  if (order.verdict == verdict::undecided) {
    found.owed.push_back(stuck_at(
        d, order.farthest,
        "the search for an order spent its budget of " + text::counted(how.budget, "dead end")));
    return;
  }
  if (order.verdict == verdict::fail && has_a_vast_prestart(d)) {
    found.owed.push_back(
        stuck_at(d, order.farthest,
                 "no order was found, but prestart_all starts too many workers to try them all"));
    return;
  }
  for (const promise p : order_promises) {
    if (!lawful.has(p) && order.at_stake.has(p)) found.checked.push_back(model::name(p));
  }
  if (order.verdict == verdict::fail)
    found.broken.push_back(blame(d, slots, lawful, order.farthest, how.budget));
}

}  // namespace tidypool::history
