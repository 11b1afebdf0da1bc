#include "proptests/scheduler/search.hpp"

#include <sched.h>

#include <algorithm>
#include <cstdio>
#include <stdexcept>

#include "proptests/report/progress.hpp"
#include "proptests/report/text.hpp"
#include "proptests/scheduler/driver/child.hpp"
#include "proptests/scheduler/driver/process_state.hpp"
#include "proptests/scheduler/driver/verdict.hpp"
#include "proptests/scheduler/engine/engine.hpp"
#include "proptests/scheduler/strategies/strategies.hpp"

namespace tidypool::scheduler {
namespace {

using children = std::vector<std::unique_ptr<child>>;

bool is_exhaustive(const check::settings& settings) {
  return settings.strategy == check::strategy::exhaustive;
}

bool was_cut_short(const ledger& record) {
  return record.end != ending::sampled && record.end != ending::exhausted;
}

std::uint64_t job_count(const check::settings& settings) {
  constexpr unsigned most_jobs = 256;
  if (settings.jobs != 0) return std::min(settings.jobs, most_jobs);
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

lane shard_lane(const check::shard& part) {
  return {(std::uint64_t{part.index} + part.count - 1) % part.count, part.count};
}

/// How many of a sample's schedules before `end` belong to the lane.
std::uint64_t share_of(lane part, std::uint64_t end) {
  const std::uint64_t round = part.count * block_size;
  const std::uint64_t first = part.index * block_size;
  return end / round * block_size + std::clamp(end % round, first, first + block_size) - first;
}

children start_children(const job& work, const check::settings& settings, rendezvous& shared) {
  const lane shard = shard_lane(settings.shard);
  const std::uint64_t jobs = job_count(settings);
  children started;
  for (std::uint64_t number = 0; number < jobs; ++number) {
    const lane part{shard.index + number * shard.count, jobs * shard.count};
    const auto strategy = [&](ledger& record) {
      return is_exhaustive(settings) ? make_exhaustive(settings, part, shared, record)
                                     : make_sampler(settings, part, shared);
    };
    started.push_back(std::make_unique<child>(errand{work, settings, strategy}));
  }
  return started;
}

/// After a failure the others go on up to its index, so that the earliest wins however they race.
void supervise(const children& searchers, const check::settings& settings, rendezvous& shared) {
  const std::uint64_t total =
      is_exhaustive(settings) ? 0 : share_of(shard_lane(settings.shard), settings.schedules);
  text::progress progress("schedules");
  while (child::any_runs_on(searchers)) {
    std::uint64_t done = 0;
    for (const auto& searcher : searchers) {
      const ledger& record = searcher->record();
      done += __atomic_load_n(&record.schedules, __ATOMIC_RELAXED);
      if (searcher->ended() && was_cut_short(record) && record.index < shared.stop_at) {
        __atomic_store_n(&shared.stop_at, record.index, __ATOMIC_RELAXED);
      }
    }
    progress.update(done, total);
  }
}

result explain(const ledger& record, const job& work, const check::settings& settings) {
  outcome last = outcome_of(record, work.first.payload, false);
  std::string origin = "schedule " + text::grouped(record.index + 1);
  if (!is_exhaustive(settings)) origin += " of seed " + std::to_string(settings.seed);
  if (!work.origin.empty()) origin = work.origin;
  if (last.end == ending::undecided) return recount(last, work, origin);

  const std::size_t before = last.schedule.deviations.size();
  std::optional<outcome> again = reproduce(work, settings, last);
  if (again && settings.shrink) again = shrink(work, settings, std::move(*again));
  if (again) again = run_token(work, settings, again->schedule, purpose::report);
  if (!again || !again->fails_like(last)) {
    return recount(last, work,
                   origin +
                       "; it did not fail again alone, so the body depends on more than its "
                       "schedule, and the token may not replay it");
  }
  if (const std::size_t after = again->schedule.deviations.size(); after < before) {
    origin += ", shrunk from " + text::counted(before, "choice") + " to " + std::to_string(after);
  }
  return recount(*again, work, origin);
}

result search_afresh(job work, const check::settings& settings) {
  if (is_exhaustive(settings)) work.schedules_per_variant = 0;
  const auto shared = make_shared_memory<rendezvous>();
  shared->stop_at = settings.schedules;
  const children searchers = start_children(work, settings, *shared);
  supervise(searchers, settings, *shared);

  std::vector<const ledger*> records;
  const ledger* earliest = nullptr;
  std::uint64_t marks = 0;
  for (const auto& searcher : searchers) {
    const ledger& record = searcher->record();
    records.push_back(&record);
    marks |= record.marks;
    if (was_cut_short(record) && (earliest == nullptr || record.index < earliest->index)) {
      earliest = &record;
    }
  }
  result found =
      earliest == nullptr ? conclude(records, settings) : explain(*earliest, work, settings);
  if (earliest != nullptr) {
    const std::uint64_t end = earliest->index + 1;
    found.report.schedules =
        is_exhaustive(settings) ? end : share_of(shard_lane(settings.shard), end);
  }
  found.marks = marks;
  for (const ledger* record : records) {
    std::ranges::transform(found.tallies, record->tallies, found.tallies.begin(), std::plus());
  }
  return found;
}

result replay_token(const job& work, const check::settings& settings) {
  const std::optional<token> schedule = parse_token(settings.replay);
  if (!schedule) {
    return plain_result(check::verdict::undecided,
                        "\"" + text::printable(text::clipped(settings.replay, 40)) +
                            "\" is not a replay token: copy all of it from a report's last line");
  }
  outcome last = run_token(work, settings, *schedule, purpose::replay);
  if (last.end != ending::failed) last.schedule = *schedule;
  result found = last.end == ending::sampled
                     ? plain_result(check::verdict::pass, "the replayed schedule does not fail")
                     : recount(last, work, "replayed");
  found.report.schedules = 1;
  found.marks = last.marks;
  if (last.end == ending::failed && under_debugger()) {
    std::fprintf(stderr, "%s\nRunning that schedule again, in the debugger's process.\n",
                 found.report.text.c_str());
    debug_token(work, settings, *schedule);
  }
  return found;
}

}  // namespace

result search(const job& work, const check::settings& settings) {
  if (engine::active != nullptr) throw std::logic_error("a body cannot start a search of its own");
  const auto [index, count] = settings.shard;
  if (count == 0 || index > count) {
    throw std::invalid_argument("shard " + std::to_string(index) + '/' + std::to_string(count) +
                                " does not exist");
  }
  return settings.replay.empty() ? search_afresh(work, settings) : replay_token(work, settings);
}

}  // namespace tidypool::scheduler

// NOLINTNEXTLINE(performance-unnecessary-value-param): callers pass temporaries.
tidypool::check::report tidypool::check::explore(std::function<void()> body, settings chosen) {
  return scheduler::search({.body = [&](const scheduler::variant&) { body(); }}, chosen).report;
}
