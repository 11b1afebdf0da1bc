#include "proptests/histories/strict/search.hpp"

#include <array>
#include <tuple>
#include <unordered_set>
#include <utility>

#include "proptests/histories/promises.hpp"
#include "proptests/histories/strict/walk.hpp"
#include "proptests/histories/write.hpp"
#include "proptests/report/text.hpp"

namespace tidypool::history {
namespace {

using model::promise;

// When waiving either of two would explain a history, the earlier is blamed.
constexpr std::array order_promises{promise::fifo, promise::within_capacity,
                                    promise::within_max_size, promise::queue_is_served};

struct search_result {
  history::verdict verdict = verdict::fail;
  moment farthest = 0;
  std::uint64_t states = 0;
  std::vector<liberty> liberties = {};  // Those that the order takes.
};

// Depth first. No step can be undone by another, so only dead ends need remembering, and a history
// that the first guesses fit is checked in linear time.
search_result find_order(const digest& d, std::size_t slots, waivers waived, std::uint64_t budget) {
  struct choice {
    walk::snapshot before;
    std::size_t first, next;  // In `moves`, whose tail belongs to the latest choice.
    bool long_shots = false;
  };
  walk here(d, slots, waived);
  search_result found;
  std::vector<choice> path;
  std::vector<move> moves;
  std::unordered_set<std::uint64_t> dead_ends;
  std::uint64_t looks = 0;  // At queued tasks. A hundred cost about as much as a dead end.
  path.reserve(32);
  moves.reserve(128);

  for (bool moved = true; here.at() < d.size();) {
    if (moved && (dead_ends.empty() || !dead_ends.contains(here.fingerprint()))) {
      ++found.states;
      found.farthest = std::max(found.farthest, here.at());
      path.push_back({here.save(), moves.size(), moves.size()});
      here.offer(moves);
    }
    choice& latest = path.back();
    here.restore(latest.before);
    if (latest.next == moves.size() && !std::exchange(latest.long_shots, true)) {
      looks += here.offer_long_shots(moves);
    }
    if (latest.next < moves.size()) {
      moved = here.make(moves[latest.next++]);
      continue;
    }
    dead_ends.insert(here.fingerprint());
    moves.resize(latest.first);
    path.pop_back();
    moved = false;
    if (path.empty()) return found;
    if (dead_ends.size() + looks / 100 > budget)
      return {verdict::undecided, found.farthest, found.states};
  }
  return {verdict::pass, here.at(), found.states, here.liberties()};
}

void require_values(const digest& d) {
  for (moment at = 0; at < d.size(); ++at) {
    const op what = d[at].op;
    const bool sets =
        what == op::set_core_size || what == op::set_max_size || what == op::set_core_timeout;
    if (d[at].kind == kind::call && sets && d[at].value < 0 && d.result_of(at) != result::error) {
      throw malformed(at, "value: a strict check needs the value that was set");
    }
  }
}

std::size_t most_open_calls(const digest& d) {
  std::size_t open = 0, most = 0;
  for (const event& e : d.log.events) {
    if (e.kind == kind::call) most = std::max(most, ++open);
    if (e.kind == kind::ret) --open;
  }
  return most;
}

// The start of the latest run on a worker that is under way at `at`.
moment latest_run_during(const digest& d, moment at) {
  for (moment start = std::min(at, d.size()); start-- > 0;) {
    if (d.notes[start].on_worker && d.partner(start) > at) return start;
  }
  return never;
}

finding describe_liberty(const digest& d, const liberty& taken) {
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
bool may_only_seem_to_overtake(const digest& d, const liberty& taken) {
  if (taken.overtaken == nobody) return false;
  const life& one = d.lives[taken.task];
  const life& other = d.lives[taken.overtaken];
  return other.answer > one.submit || (other.start != never && other.worker_free < one.start);
}

// An order may take liberties that it could do without. The one to show is beyond doubt if it can
// be, and concerns the event where the lawful search stuck, or else is the nearest to it.
const liberty* most_telling(const digest& d, const std::vector<liberty>& taken, waivers lawful,
                            moment stuck) {
  const auto doubt = [&](const liberty& l) {
    const id concerned = d.notes[stuck].life;
    return std::tuple(lawful.has(l.promise), may_only_seem_to_overtake(d, l),
                      l.task != concerned && l.overtaken != concerned,
                      std::max(l.at, stuck) - std::min(l.at, stuck));
  };
  const auto best = std::ranges::min_element(taken, {}, doubt);
  return best == taken.end() || lawful.has(best->promise) ? nullptr : &*best;
}

finding stuck_at(const digest& d, moment at, const std::string& what) {
  const id task = d.notes[at].life;
  finding found = make_finding(what, {task != nobody ? d.lives[task].submit : never,
                                      d[at].kind == kind::ret ? d.partner(at) : never, at});
  found.promise = no_order;
  return found;
}

// A promise is to blame if there is an order once the model may break it.
finding blame(const digest& d, std::size_t slots, waivers lawful, moment stuck,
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
    const search_result excused = find_order(d, slots, lax, budget);
    if (const liberty* taken = most_telling(d, excused.liberties, lawful, stuck)) {
      finding found = describe_liberty(d, *taken);
      found.promise = model::name(taken->promise);
      return found;
    }
  }
  return stuck_at(
      d, stuck,
      "the model allows no order of the calls; none gets past \"" + describe(d, stuck) + '"');
}

}  // namespace

void judge_order(const digest& d, const settings& how, judgement& found) {
  require_values(d);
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
  search_result order = find_order(d, slots, lawful, how.budget);
  found.states = order.states;
  if (order.verdict == verdict::undecided && !lawful.has(promise::fifo)) {
    // What multiplies is the orders in which overlapping submits can fill a long queue. If there is
    // no way through even when any of those may overtake each other, they need not be told apart.
    waivers unordered = lawful;
    unordered.add(promise::fifo);
    unordered.only_overlapping = true;
    search_result coarse = find_order(d, slots, unordered, how.budget);
    if (coarse.verdict == verdict::fail) order = std::move(coarse);
  }
  if (order.verdict == verdict::undecided) {
    found.owed.push_back(stuck_at(
        d, order.farthest,
        "the search for an order spent its budget of " + text::counted(how.budget, "dead end")));
    return;
  }
  for (const promise p : order_promises) {
    if (!lawful.has(p) && order.verdict == verdict::pass) found.checked.push_back(model::name(p));
  }
  if (order.verdict == verdict::fail)
    found.broken.push_back(blame(d, slots, lawful, order.farthest, how.budget));
}

}  // namespace tidypool::history
