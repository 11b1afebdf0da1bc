#include "proptests/pools/stress/campaign.hpp"

#include <utility>

#include "proptests/base/interrupts.hpp"
#include "proptests/base/progress.hpp"
#include "proptests/base/time_budget.hpp"
#include "proptests/pools/lockstep/shortage.hpp"
#include "proptests/pools/program/shrink.hpp"
#include "proptests/pools/stress/generate.hpp"

namespace tidypool::harness {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds hasty_limit{100}, usual_limit{1'000}, long_limit{4'000};
constexpr int confirming_runs = 40, counting_runs = 20;
constexpr std::chrono::seconds shrinking_time{20}, counting_time{5};

/// A signal cuts the wait for a reply short, so no round that ends after it counts.
bool is_interrupted() { return reports::interrupted() != 0; }

// A cut moves the pause points after it, so the delays are also tried some way back.
std::vector<delays> near(const delays& now, count points) {
  std::vector<delays> all{now};
  const count stride = 1 + points / 40;
  for (count back = stride; back <= 6 * stride; back += stride) {
    for (const auto& from : now) {
      delays moved;
      for (const auto& [point, length] : now) {
        moved[point < from.first ? point : std::max<count>(point - back, 1)] = length;
      }
      if (std::ranges::count(all, moved) == 0) all.push_back(std::move(moved));
    }
  }
  return all;
}

// Makes a failure smaller. A hang costs its whole limit, so this works with a short one, and what
// it gives must be confirmed.
class shrinker {
 public:
  shrinker(round_result first, std::function<round_result(const race&)> run_hastily)
      : best_(std::move(first)),
        fault_(best_.found.broken.front().promise),
        run_(std::move(run_hastily)) {}

  round_result smallest(const abilities& can) {
    drop_delays();
    shrink(best_.race.program, [&](const program& less) {
      return may_race(less, can) &&
             std::ranges::any_of(near(best_.race.delays, best_.points),
                                 [&](const delays& d) { return adopt({less, d}); });
    });
    drop_delays();
    for (std::size_t i = 0; i < best_.race.program.steps.size(); ++i) {
      race idler = best_.race;
      time_limit& work = idler.program.steps[i].limit;
      if (work > milliseconds(0)) work = milliseconds(0), adopt(idler);
    }
    return best_;
  }

 private:
  void drop_delays() {
    for (const auto& each : delays(best_.race.delays)) {
      race fewer = best_.race;
      fewer.delays.erase(each.first);
      adopt(fewer);
    }
  }

  // It must fail twice, or the race would drift towards one that hardly ever does.
  bool adopt(const race& other) {
    progress_.update(++tries_);
    if (clock::now() > deadline_ || is_interrupted()) return false;
    round_result result = run_(other);
    if (!result.breaks(fault_) || !(run_(other).breaks(fault_) || run_(other).breaks(fault_)))
      return false;
    if (is_interrupted()) return false;
    best_ = std::move(result);
    return true;
  }

  round_result best_;
  const std::string_view fault_;
  const std::function<round_result(const race&)> run_;
  const clock::time_point deadline_ = clock::now() + shrinking_time;
  text::progress progress_{"shrinking"};
  std::uint64_t tries_ = 0;
};

class campaign {
 public:
  campaign(driver_executor& driver, const stress_settings& settings)
      : driver_(driver), settings_(settings) {}

  stress_tally search() {
    const dice roll = seeded_dice(settings_.seed);
    while (goes_on()) {
      const std::optional<program> next = race_program(driver_.can(), roll);
      if (!next) break;
      ++tally_.programs;
      // Dice of their own, so that a seed's programs do not depend on the points that were seen.
      const dice delay_roll = seeded_dice(settings_.seed ^ (tally_.programs << 32));
      for (const delays& each : delays_for(play({*next}), delay_roll)) {
        if (goes_on()) play({*next, each});
      }
    }
    // A failure stands, even if there is not the memory or the threads to shrink it or count it.
    if (tally_.failure) shortage_in([&] { shrink_failure(*tally_.failure); });
    return concluded();
  }

  stress_tally repeat(const race& saved) {
    tally_.programs = 1;
    while (goes_on()) play(saved);
    return concluded();
  }

 private:
  bool goes_on() const {
    return tally_.rounds < settings_.rounds && !tally_.failure && !is_interrupted() &&
           (tally_.rounds == 0 || !time_.is_spent());
  }

  round_result run(race next, milliseconds limit) {
    next.limit = limit;
    const double patience = limit < usual_limit ? 0.1 : limit > usual_limit ? 2 : 1;
    return run_round(next, driver_, settings_.judging, settings_.timeout * patience);
  }

  // Gives the number of pause points. A breach in a history is certain, but lateness is not.
  count play(const race& next) {
    round_result result = run(next, limit_);
    const count points = result.points;
    tally_.accepted_a_task |=
        std::ranges::count(result.log.events, result::accepted, &history::event::result) > 0;
    if (result.failed() && result.is_late) result = second_look(std::move(result));
    if (is_interrupted()) return 0;
    progress_.update(++tally_.rounds, time_.is_limited() ? 0 : settings_.rounds);
    tally_.points += points;
    if (result.failed()) {
      tally_.failure = {result, next.program.steps.size(), next.delays.size()};
    } else if (result.found.verdict == check::verdict::pass) {
      tally_.checked.insert(result.found.checked.begin(), result.found.checked.end());
    } else if (!tally_.undecided) {
      tally_.undecided = std::move(result);
    }
    return points;
  }

  // If it does not happen again, the machine is taken to be busy, and later rounds get more time.
  // A round that misses even that may be a rare hang, and is not passed over.
  round_result second_look(round_result late) {
    round_result again = until_it_fails(late.race, limit_ * (limit_ < long_limit ? 4 : 2));
    if (again.failed() || is_interrupted()) return again;
    ++tally_.slow;
    if (std::exchange(limit_, long_limit) < long_limit) return again;
    late.found = {.verdict = check::verdict::undecided, .owed = late.found.broken};
    for (history::finding& each : late.found.owed) each.what += "; but that did not happen again";
    return late;
  }

  round_result until_it_fails(const race& suspect, milliseconds limit) {
    const auto deadline = clock::now() + 4 * limit;  // A slow driver may take all of its limit.
    round_result result = run(suspect, limit);
    for (int runs = 1; runs < confirming_runs && !result.failed(); ++runs) {
      if (clock::now() >= deadline || is_interrupted()) break;
      result = run(suspect, limit);
    }
    return result;
  }

  void shrink_failure(race_failure& failure) {
    round_result least = shrinker(failure.shown, [&](const race& r) {
                           return run(r, hasty_limit);
                         }).smallest(driver_.can());
    if (least.is_late && least.race.limit == hasty_limit)
      least = until_it_fails(least.race, long_limit);
    if (least.failed() && !is_interrupted()) failure.shown = std::move(least);
  }

  stress_tally concluded() {
    if (tally_.failure) shortage_in([&] { count_recurrences(*tally_.failure); });
    return tally_;
  }

  void count_recurrences(race_failure& failure) {
    const auto deadline = clock::now() + counting_time;
    for (; failure.reruns < counting_runs && clock::now() < deadline; ++failure.reruns) {
      const round_result again =
          run(failure.shown.race, failure.shown.is_late ? 2 * hasty_limit : limit_);
      if (is_interrupted()) return;
      if (again.breaks(failure.shown.found.broken.front().promise)) ++failure.recurred;
    }
  }

  driver_executor& driver_;
  const stress_settings& settings_;
  const reports::time_budget time_{settings_.time};
  milliseconds limit_ = usual_limit;
  stress_tally tally_;
  text::progress progress_{"rounds"};
};

}  // namespace

stress_tally stress(driver_executor& driver, const stress_settings& settings) {
  return campaign(driver, settings).search();
}

stress_tally stress(driver_executor& driver, const stress_settings& settings, const race& saved) {
  return campaign(driver, settings).repeat(saved);
}

}  // namespace tidypool::harness
