#include "proptests/scheduler/search/from_token.hpp"

#include <cstdio>

#include "proptests/base/text.hpp"
#include "proptests/scheduler/process/process_state.hpp"
#include "proptests/scheduler/search/conclusion.hpp"
#include "proptests/scheduler/search/fresh_search.hpp"
#include "proptests/scheduler/search/weak_failures.hpp"

namespace tidypool::scheduler {
namespace {

/// Today's clocks come first, since the body may compare them with a reading from before the call.
outcome replay_whole(const runner& run, const token& schedule) {
  token today = schedule;
  today.epochs.reset();
  outcome last = run.replay(today);
  const bool keeps_clocks = last.end == ending::sampled || !last.faithful;
  token chosen = keeps_clocks ? schedule : today;
  if (keeps_clocks && schedule.epochs) last = run.replay(schedule);
  chosen.watched = last.schedule.watched;
  if (last.end == ending::undecided) return last;
  std::optional<outcome> hang;
  if (last.end == ending::too_long) hang = as_livelock(run, chosen, false);
  last = hang ? *hang
              : run.replay(chosen, last.end == ending::too_long ? last.settled + 24 : every_step);
  last.schedule.epochs = schedule.epochs;
  return last;
}

result replayed(const runner& run, const token& schedule) {
  outcome last = replay_whole(run, schedule);
  const bool passes = last.end == ending::sampled && last.faithful;
  if (passes && run.setup.needs_a_thread && !last.saw_second_thread) return conclude_alone();
  result found{.schedules = 1, .owns_token = last.faithful, .marks = last.marks};
  if (passes) {
    found.summary = "the replayed schedule does not fail";
    return found;
  }
  if (last.end == ending::sampled) {
    last.found.why = reason::diverged;
    last.found.what =
        "the replay diverged: the code is not what the token was made from, or it depends on more "
        "than its schedule";
  }
  if (last.end != ending::failed) last.schedule = schedule;
  if (last.end == ending::failed && rests_on_weak_memory(run, last)) {
    last.found.advice.push_back(advice::was_not_tried_sequentially);
  }
  found.add(run.finding_of(last));
  if (last.end == ending::failed && under_debugger()) {
    std::fprintf(stderr, "%s\nRunning that schedule again, in the debugger's process.\n",
                 as_report(found).text.c_str());
    run.debug(schedule);
  }
  return found;
}

/// Every other schedule follows the token for some way. If it has only a program's number, that may
/// now be another program, so the usual sample comes next.
result search_near(const runner& run, const token& old, bool names_by_number,
                   check::settings settings) {
  job same_program = run.work;
  same_program.program = old.program;
  same_program.generate = nullptr;
  runner near{same_program, run.setup};
  near.setup.modes |= old.modes;
  near.setup.epochs = old.epochs.value_or(run.setup.epochs);
  settings.strategy = check::strategy::mixed;
  result found = search_afresh(near, settings, &old);
  if (!found.passed() || !names_by_number) return found;
  result wider = search_afresh({run.work, near.setup}, settings);
  wider.count_on(found);
  return wider;
}

result migrated(const runner& run, token old, const check::settings& settings) {
  const std::string part = old.program;
  if (run.work.complete) old.program = run.work.complete(*old.old_number, part);
  result found = replayed(run, old);
  const bool fails_as_it_stands = found.verdict() == check::verdict::fail;
  if (!fails_as_it_stands) found = search_near(run, old, old.program != part, settings);
  found.owns_token = found.verdict() == check::verdict::fail;
  found.remarks.push_back(
      std::string("The token is of an earlier version") +
      (fails_as_it_stands ? "." : ", and did not fail as it stands, so a search started from it.") +
      (found.owns_token ? " Keep the new one." : ""));
  return found;
}

}  // namespace

bool is_token(std::string_view text) { return parse_token(text).has_value(); }

result search_from_token(const runner& run, const check::settings& settings) {
  const std::optional<token> schedule = parse_token(settings.replay);
  if (!schedule) {
    return reports::undecided(
        reason::bad_setting,
        '"' + text::printable(text::clipped(settings.replay, 40)) +
            "\" is not a replay token: copy all of it from a report's last line");
  }
  return schedule->old_number ? migrated(run, *schedule, settings) : replayed(run, *schedule);
}

}  // namespace tidypool::scheduler
