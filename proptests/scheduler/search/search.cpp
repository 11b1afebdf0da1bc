// The one file that reads `check::settings`.

#include "proptests/scheduler/search.hpp"

#include <sched.h>

#include <algorithm>
#include <cstdio>
#include <iostream>
#include <stdexcept>

#include "proptests/base/progress.hpp"
#include "proptests/base/text.hpp"
#include "proptests/scheduler/process/process_state.hpp"
#include "proptests/scheduler/runtime/engine.hpp"
#include "proptests/scheduler/search/failures.hpp"
#include "proptests/scheduler/trace/verdict.hpp"

namespace tidypool::scheduler {
namespace {

constexpr std::string_view no_second_thread =
    "no second thread started, so there was nothing to interleave. The scheduler does not follow a "
    "program into the processes that it starts, nor see threads that it makes by its own system "
    "calls";

setup setup_of(const check::settings& settings) {
  const unsigned modes =
      (settings.early_timeouts ? 0U : no_early_timeouts) |
      (settings.background_threads ? background_threads : 0U) |
      (settings.memory == check::memory_model::sequential ? sequential : 0U) |
      (std::ranges::count(settings.ignore, "data_race") != 0 ? ignores_races : 0U);
  return setup{.modes = modes,
               .patience = settings.patience,
               .epochs = present_epochs(),
               .fibers = settings.thread_switch == check::thread_switch::fibers}
      .with_limit(std::min(settings.step_limit, every_step / 16));
}

std::uint64_t job_count(unsigned wanted) {
  constexpr unsigned most_jobs = 256;
  if (wanted != 0) return std::min(wanted, most_jobs);
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

/// How many of a sample's schedules before `end` belong to the lane.
std::uint64_t share_of(lane part, std::uint64_t end) {
  const std::uint64_t round = part.count * block_size;
  const std::uint64_t first = part.index * block_size;
  return end / round * block_size + std::clamp(end % round, first, first + block_size) - first;
}

class fresh_search {
 public:
  /// It starts from the `guide`, if there is one.
  fresh_search(const runner& run, const check::settings& settings, const token* guide)
      : run_(run),
        settings_(settings),
        guide_(guide),
        exhausts_(settings.strategy == check::strategy::exhaustive),
        shard_{
            (std::uint64_t{settings.shard.index} + settings.shard.count - 1) % settings.shard.count,
            settings.shard.count} {}

  result finish() {
    do {
      start_workers();
      supervise();
    } while (takes_up_races());
    result found = failures_.empty() ? conclude() : failures_.explain();
    found.marks |= seen_.marks;
    found.tallies = seen_.tallies;
    const bool stopped = !settings_.keep_going && !failures_.empty();
    const std::uint64_t end = stopped ? failures_.first_index() + 1 : shared_->stop_at;
    const bool is_counted = !exhausts_ && (seen_.saw_second_thread || !run_.work.is_whole_program);
    found.report.schedules = is_counted ? share_of(shard_, end) : stopped ? end : seen_.schedules;
    return found;
  }

 private:
  void start_workers() {
    shared_->stop_at = settings_.schedules;
    workers_.clear();
    listers_.clear();
    const std::uint64_t jobs = job_count(settings_.jobs);
    for (std::uint64_t number = 0; number < jobs; ++number) {
      const lane part{shard_.index + number * shard_.count, jobs * shard_.count};
      const bounds limits{settings_.preemptions, settings_.reduction, run_.setup.step_limit / 4};
      errand task = run_.errand_for(
          run_.work.first,
          exhausts_ ? listers_.emplace_back(make_exhaustive(limits, part, *shared_))
                    : make_sampler(settings_.strategy, settings_.seed, part, *shared_, guide_));
      if (!exhausts_) task.work.schedules_per_variant = run_.work.schedules_per_variant;
      workers_.push_back(std::make_unique<worker>(std::move(task)));
    }
  }

  /// When a schedule has shown new races, a sample goes on from there with their accesses as
  /// scheduling points. An exhaustive search starts again.
  bool takes_up_races() {
    const run_log* earliest = nullptr;
    for (const auto& next : workers_) {
      const run_log& log = next->log();
      seen_.add(log);
      if (log.end == ending::learnt && log.index == shared_->stop_at) earliest = &log;
    }
    if (earliest == nullptr) return false;
    failures_.forget_after(earliest->index);
    std::vector<const void*>& racy = run_.setup.racy_code;
    racy.insert(racy.end(), earliest->racy_code.view().begin(), earliest->racy_code.view().end());
    std::ranges::sort(racy);
    shared_->start_at = earliest->index + 1;
    return true;
  }

  void supervise() {
    text::progress progress("schedules");
    std::vector<bool> finished(workers_.size());
    while (std::ranges::count(finished, false) > 0) {
      worker::any_runs_on(workers_);
      std::uint64_t done = 0;
      for (std::size_t index = 0; index < workers_.size(); ++index) {
        worker& next = *workers_[index];
        done += __atomic_load_n(&next.log().schedules, __ATOMIC_RELAXED);
        if (next.ended() && !finished[index]) finished[index] = !goes_on(next);
      }
      progress.update(done, exhausts_ ? 0 : share_of(shard_, settings_.schedules));
    }
  }

  /// After a failure the others go on up to its index, so that the earliest wins however they race.
  bool goes_on(worker& ended) {
    const run_log& log = ended.log();
    if (log.end == ending::sampled) return false;
    std::string origin = "schedule " + text::grouped(log.index + 1);
    if (!exhausts_) origin += " of seed " + std::to_string(settings_.seed);
    if (!run_.work.origin.empty()) origin = run_.work.origin;
    if (log.end == ending::learnt ||
        !failures_.add(log.index, run_.outcome_of(log, run_.work.first.payload), origin)) {
      __atomic_store_n(&shared_->stop_at, std::min(shared_->stop_at, log.index), __ATOMIC_RELAXED);
      return false;
    }
    if (log.end == ending::too_long) ended.next_setup() = run_.briefly().setup;
    ended.resume();
    return true;
  }

  result conclude() const {
    const bool has_no_share = !exhausts_ && share_of(shard_, settings_.schedules) == 0;
    if (settings_.schedules == 0 || (run_.work.is_whole_program && has_no_share)) {
      return plain_result(check::verdict::undecided, "the budget allows no schedule");
    }
    if (run_.work.is_whole_program && !seen_.saw_second_thread && seen_.schedules > 0) {
      return plain_result(check::verdict::undecided, no_second_thread);
    }
    totals seen = seen_;
    seen.whole_program = run_.work.is_whole_program;
    seen.modes = run_.setup.modes;
    if (!exhausts_) seen.schedules = share_of(shard_, settings_.schedules);
    seen.ran = text::counted(seen.schedules, "schedule");
    if (const auto [index, count] = settings_.shard; count > 1) {
      seen.ran += " in shard " + std::to_string(index) + '/' + std::to_string(count);
    }
    std::vector<coverage> covered(listers_.size());
    std::ranges::transform(listers_, covered.begin(), &exhaustive_chooser::covered);
    const std::string name(strategy_names.at(static_cast<std::size_t>(settings_.strategy)));
    return exhausts_ ? conclude_exhaustive(seen, covered, settings_.preemptions)
                     : conclude_sample(seen, name + ", seed " + std::to_string(settings_.seed));
  }

  runner run_;
  const check::settings& settings_;
  const token* guide_;
  totals seen_;
  bool exhausts_;
  lane shard_;
  failure_list failures_{run_, settings_.keep_going, settings_.shrink};
  shared_memory<rendezvous> shared_ = make_shared_memory<rendezvous>();
  std::vector<std::shared_ptr<exhaustive_chooser>> listers_;
  std::vector<std::unique_ptr<worker>> workers_;
};

/// A token of version 1 may name steps that are no longer there.
result search_from(const runner& run, const token& old, const check::settings& settings) {
  job same_program = run.work;
  same_program.first = old.variant;
  same_program.schedules_per_variant = 0;
  check::settings sample = settings;
  sample.strategy = check::strategy::mixed;
  result found = fresh_search({same_program, run.setup}, sample, &old).finish();
  std::string& page = found.report.text;
  page.insert(std::min(page.find("\n\n"), page.size() - 1) + 1,
              "  The version-1 token did not fail as it stands, so this search started from it.\n");
  return found;
}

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

result replay_token(const runner& run, const check::settings& settings) {
  const std::optional<token> schedule = parse_token(settings.replay);
  if (!schedule) {
    return plain_result(check::verdict::undecided,
                        "\"" + text::printable(text::clipped(settings.replay, 40)) +
                            "\" is not a replay token: copy all of it from a report's last line");
  }
  outcome last = replay_whole(run, *schedule);
  if (schedule->version == 1 && last.end != ending::failed)
    return search_from(run, *schedule, settings);
  if (last.end == ending::sampled && !last.faithful) {
    last.end = ending::undecided;
    last.message =
        "the replay diverged: the code is not what the token was made from, or it "
        "depends on more than its schedule";
  }
  if (last.end == ending::sampled && run.work.is_whole_program && !last.saw_second_thread) {
    return plain_result(check::verdict::undecided, no_second_thread);
  }
  if (last.end != ending::failed) last.schedule = *schedule;
  result found = last.end == ending::sampled
                     ? plain_result(check::verdict::pass, "the replayed schedule does not fail")
                     : recount(last, run.work, "replayed");
  found.report.schedules = 1;
  found.marks = last.marks;
  found.faithful = last.faithful || schedule->version == 1;
  if (last.end == ending::failed && under_debugger()) {
    std::fprintf(stderr, "%s\nRunning that schedule again, in the debugger's process.\n",
                 found.report.text.c_str());
    run.debug(*schedule);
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
  std::cout.flush();
  runner run{work, setup_of(settings)};
  run.setup.whole_program = work.is_whole_program;
  if (!settings.replay.empty()) return replay_token(run, settings);
  return fresh_search(run, settings, nullptr).finish();
}

}  // namespace tidypool::scheduler

// NOLINTNEXTLINE(performance-unnecessary-value-param): callers pass temporaries.
tidypool::check::report tidypool::check::explore(std::function<void()> body, settings chosen) {
  const scheduler::job work{.body = [&](const scheduler::variant&) { body(); }};
  const auto check = [&](const settings& how) { return scheduler::search(work, how); };
  return scheduler::under_environment(std::move(chosen), check).report;
}
