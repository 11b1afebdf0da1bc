#include "proptests/search/program_search.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "proptests/base/interrupts.hpp"
#include "proptests/base/text.hpp"
#include "proptests/base/time_budget.hpp"
#include "proptests/base/verdicts.hpp"

namespace tidypool::search {
namespace {

using reports::result;

constexpr std::size_t most_cuts_tried = 200;

scheduler::job job_for(const program_space& space, std::string program) {
  scheduler::job work = space.work;
  work.program = std::move(program);
  work.generate = nullptr;
  return work;
}

// A failure of another kind may come first, so a few seeds are tried. `how` keeps the last.
bool fails_with(const std::string& name, const scheduler::job& work, check::settings& how,
                std::string& token) {
  for (int tries = 0; tries < 4; ++tries, ++how.seed) {
    const result again = scheduler::search(work, how);
    if (again.verdict() != check::verdict::fail) return false;
    if (again.broken().front() != name) continue;
    token = again.token();
    return true;
  }
  return false;
}

/// Shrinks the program, and then the schedule. `work` and `how` are the search that found it.
void shrink_failure(const program_space& space, scheduler::job work, check::settings how,
                    const reports::time_budget& time, reports::finding& failure) {
  std::string token = failure.token;
  const reports::origin found_at = failure.origin;
  check::settings retry = how;
  retry.jobs = 1;
  retry.shard = {};
  std::set<std::string> tried{failure.program};
  shrink<std::string>(failure.program, space.any_cut, [&](const std::string& less) {
    if (time.is_spent() || reports::interrupted() != 0) return false;
    if (tried.size() > most_cuts_tried || !tried.insert(less).second) return false;
    retry.schedules = space.schedules_for_a_cut(less);
    retry.time = time.left();
    scheduler::job smaller = job_for(space, less);
    smaller.shows_places = false;
    if (!fails_with(failure.broken.front(), smaller, retry, token)) return false;
    work = smaller;
    how = retry;
    return true;
  });

  // The search that last failed is made again. If it is cut short, a replay at least gives lines.
  how.shrink = work.shows_places = true;
  how.time = time.for_a_failure().left();
  result shrunk = scheduler::search(work, how);
  if (shrunk.verdict() != check::verdict::fail) {
    how.replay = token;
    shrunk = scheduler::search(work, how);
  }
  if (shrunk.verdict() != check::verdict::fail) return;
  failure = std::move(shrunk.findings.front());
  failure.origin.schedule = found_at.schedule;
  failure.origin.seed = found_at.seed;
}

void count_on(result& found, const result& before) {
  found.count_on(before);
  if (found.why() == reports::reason::interrupted) {
    found.findings = {reports::interrupted_after(found.schedules)};
  }
}

result exhaust(const program_space& space, const check::settings& how) {
  const reports::time_budget time(how.time);
  check::settings rest = how;
  result all;
  reports::section programs;
  for (const std::string& each : space.small_programs) {
    rest.schedules = how.schedules - std::min(all.schedules, how.schedules);
    rest.time = time.left();
    result found = scheduler::search(job_for(space, each), rest);
    programs.rows.push_back({space.work.describe(each) + (found.exhausted ? " (" : " (not ") +
                             "exhausted by " + text::counted(found.schedules, "schedule") + ")"});
    text::add_new(found.caveats, all.caveats);
    count_on(found, all);
    all = std::move(found);
    if (!all.exhausted) break;
  }
  if (all.exhausted) {
    all.summary = text::counted(space.small_programs.size(), "small program") + " exhausted " +
                  scheduler::in_words_of_a_bound(how.preemptions) + " by " +
                  text::counted(all.schedules, "schedule");
    if (!all.unseen.empty())
      all.summary += ", but for what was not seen: " + text::joined(all.unseen);
  }
  if (all.token().empty()) all.sections.push_back(std::move(programs));
  return all;
}

}  // namespace

result sample_programs(const program_space& space, check::settings how, std::uint64_t first_number,
                       std::uint64_t schedules, const result& before) {
  // Each of several failures has its own program, so only their schedules are shrunk.
  const bool shrinks = !how.keep_going && std::exchange(how.shrink, false);
  how.schedules = schedules;
  scheduler::job work = space.work;
  work.first_number = first_number + ((how.seed - 1) << 32 >> 8);  // Each seed has its own.
  work.shows_places = !shrinks;
  const reports::time_budget time(how.time);
  result found = scheduler::search(work, how);
  const bool had_no_time = time.is_spent() && found.why() == reports::reason::budget;
  if (had_no_time && before.schedules > 0) found.findings.clear();
  count_on(found, before);
  for (reports::finding& each : found.findings) each.origin.schedule += before.schedules;
  if (shrinks && found.verdict() == check::verdict::fail) {
    shrink_failure(space, work, how, time.for_a_failure(), found.findings.front());
  }
  return found;
}

result search_programs(const program_space& space, const check::settings& how) {
  if (!how.replay.empty()) return scheduler::search(space.work, how);
  if (how.strategy == check::strategy::exhaustive) return exhaust(space, how);
  return sample_programs(space, how, 0, how.schedules);
}

}  // namespace tidypool::search
