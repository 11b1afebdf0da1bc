#include "proptests/scheduler/search/fresh_search.hpp"

#include <sched.h>

#include <algorithm>

#include "proptests/base/interrupts.hpp"
#include "proptests/base/progress.hpp"
#include "proptests/base/text.hpp"
#include "proptests/scheduler/search/conclusion.hpp"
#include "proptests/scheduler/search/failures.hpp"
#include "proptests/scheduler/search/weak_failures.hpp"

namespace tidypool::scheduler {
namespace {

std::uint64_t job_count(unsigned wanted) {
  constexpr unsigned most_jobs = 256;
  if (wanted != 0) return std::min(wanted, most_jobs);
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

class fresh_search {
 public:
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
    workers_.clear();
    result found = failures_.empty() ? conclude() : result();
    run_.time = time_.for_a_failure();
    failures_.explain(found);
    found.count_on(seen_.counted);
    const bool stopped = !settings_.keep_going && !failures_.empty();
    const std::uint64_t end = stopped ? failures_.first_index() + 1 : shared_->stop_at;
    const bool is_counted = !exhausts_ && (seen_.saw_second_thread || !run_.setup.needs_a_thread);
    if (is_counted || stopped) found.schedules = is_counted ? shard_.share_of(end) : end;
    if (cut_at_ && !stopped) found.schedules = seen_.ended + failed_;
    if (was_interrupted_ && settings_.keep_going && !failures_.empty()) {
      found.remarks.push_back("The search was interrupted after " +
                              text::counted(found.schedules, "schedule") + '.');
    }
    return found;
  }

 private:
  void start_workers() {
    shared_->stop_at = settings_.schedules;
    workers_.clear();
    listers_.clear();
    const std::uint64_t jobs = job_count(settings_.jobs);
    const bounds limits{settings_.preemptions, settings_.reduction, run_.setup.step_limit / 4,
                        settings_.allowance, settings_.patience};
    // Which branches it needs depends on all the others, so each shard makes the whole of it.
    if (exhausts_ && limits.preemptions == check::unbounded)
      listers_ = make_unbounded(limits, jobs, *shared_);
    for (std::uint64_t number = 0; number < jobs; ++number) {
      const lane part{shard_.index + number * shard_.count, jobs * shard_.count};
      if (exhausts_ && number == listers_.size())
        listers_.push_back(make_exhaustive(limits, part, *shared_));
      errand task = run_.errand_for(
          run_.work.program,
          exhausts_ ? listers_[number]
                    : make_sampler(settings_.strategy, settings_.seed, part, *shared_, guide_));
      if (!exhausts_) task.work = run_.work;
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
    if (earliest == nullptr || cut_at_) return false;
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
      worker::any_runs_on(workers_, cut_at_ ? std::chrono::milliseconds() : time_.left());
      if (must_stop()) return;
      std::uint64_t done = 0;
      for (std::size_t index = 0; index < workers_.size(); ++index) {
        worker& next = *workers_[index];
        done += __atomic_load_n(&next.log().schedules, __ATOMIC_RELAXED);
        if (next.ended() && !finished[index]) finished[index] = !goes_on(next);
      }
      const bool knows_total = !exhausts_ && !time_.is_limited();
      progress.update(done, knows_total ? shard_.share_of(settings_.schedules) : 0);
    }
  }

  /// Once the time is up no schedule begins, and those that run get a moment to end and clean up.
  /// After a signal nothing that the workers say counts, since it may have gone to them too.
  bool must_stop() {
    was_interrupted_ = reports::interrupted() != 0;
    if (!cut_at_ && (was_interrupted_ || time_.is_spent())) {
      cut_at_ = time_.spent();
      __atomic_store_n(&shared_->stop_at, 0, __ATOMIC_RELAXED);
    }
    if (was_interrupted_) worker::any_runs_on(workers_);
    using namespace std::chrono_literals;
    const auto grace = std::clamp<std::chrono::milliseconds>(settings_.time / 10, 50ms, 1s);
    return was_interrupted_ || (cut_at_ && time_.spent() > *cut_at_ + grace);
  }

  /// After a failure the others go on up to its index, so that the earliest wins however they race.
  bool goes_on(worker& ended) {
    const run_log& log = ended.log();
    if (log.end == ending::sampled) return false;
    if (log.end != ending::learnt) ++failed_;
    reports::origin origin{.schedule = log.index + 1};
    if (!exhausts_) origin.seed = settings_.seed;
    const std::string program =
        exhausts_ ? run_.work.program : run_.work.program_of_schedule(log.index);
    if (log.end == ending::learnt ||
        !failures_.add(log.index, run_.outcome_of(log, program), origin)) {
      __atomic_store_n(&shared_->stop_at, std::min(shared_->stop_at, log.index), __ATOMIC_RELAXED);
      return false;
    }
    if (log.end == ending::too_long) ended.next_setup() = run_.briefly().setup;
    ended.resume();
    return true;
  }

  result conclude() const {
    const bool has_no_share = !exhausts_ && shard_.share_of(settings_.schedules) == 0;
    if (settings_.schedules == 0 || (run_.setup.needs_a_thread && has_no_share)) {
      return reports::undecided(reason::budget, "the budget allows no schedule");
    }
    if (was_interrupted_) return {.findings = {reports::interrupted_after(seen_.ended)}};
    if (cut_at_ && seen_.ended == 0) {
      return reports::undecided(reason::budget, "the time ran out before any schedule had ended");
    }
    if (run_.setup.needs_a_thread && !seen_.saw_second_thread && seen_.counted.schedules > 0) {
      return conclude_alone();
    }
    totals seen = seen_;
    seen.brief_waits_end_early = run_.setup.brief_wait > 0;
    seen.modes = run_.setup.modes;
    const std::uint64_t whole =
        exhausts_ ? seen.counted.schedules : shard_.share_of(settings_.schedules);
    seen.ran = text::counted(cut_at_ ? seen.ended : whole, "schedule");
    if (const auto [index, count] = settings_.shard; count > 1) {
      seen.ran += " in shard " + std::to_string(index) + '/' + std::to_string(count);
    }
    std::vector<coverage> covered(listers_.size());
    std::ranges::transform(listers_, covered.begin(), &exhaustive_chooser::covered);
    const std::string name(strategy_names.at(static_cast<std::size_t>(settings_.strategy)));
    return exhausts_ ? conclude_exhaustive(seen, covered, settings_)
                     : conclude_sample(seen, name + ", seed " + std::to_string(settings_.seed));
  }

  runner run_;
  const check::settings& settings_;
  const token* guide_;
  reports::time_budget time_{settings_.time};
  std::optional<std::chrono::milliseconds> cut_at_;
  bool was_interrupted_ = false;
  totals seen_;
  std::uint64_t failed_ = 0;
  bool exhausts_;
  lane shard_;
  failure_list failures_{run_, settings_.keep_going, settings_.shrink};
  shared_memory<rendezvous> shared_ = make_shared_memory<rendezvous>();
  std::vector<std::shared_ptr<exhaustive_chooser>> listers_;
  std::vector<std::unique_ptr<worker>> workers_;
};

/// Jobs that share something, such as a scratch path, can make each other fail.
result confirmed_alone(const runner& run, check::settings settings, const token* guide) {
  const reports::time_budget time(settings.time);
  result found = fresh_search(run, settings, guide).finish();
  const auto needs_company = [](const finding& one) { return !one.origin.recurs; };
  if (job_count(settings.jobs) == 1 || std::erase_if(found.findings, needs_company) == 0) {
    return found;
  }
  settings.jobs = 1;
  settings.time = time.for_a_failure().left();
  result alone = fresh_search(run, settings, guide).finish();
  if (alone.verdict() != check::verdict::fail && found.verdict() == check::verdict::fail) {
    alone.findings = std::move(found.findings);
  }
  alone.remarks.emplace_back(
      "A schedule failed beside other jobs and not alone, so the search went on with one job. The "
      "jobs may share something, such as a scratch path.");
  return alone;
}

}  // namespace

result search_afresh(const runner& run, const check::settings& settings, const token* guide) {
  const reports::interrupt_catcher catcher;
  const reports::time_budget time(settings.time);
  result found = confirmed_alone(run, settings, guide);
  check::settings again = settings;
  again.time = time.for_a_failure().left();
  std::optional<advice> sequentially;
  for (finding& one : found.findings) {
    const auto untried = std::ranges::find(one.advice, advice::was_not_tried_sequentially);
    if (untried == one.advice.end() || !run.work.shows_places) continue;  // Or nobody reads it.
    if (!sequentially) sequentially = search_sequentially(run, again, guide);
    *untried = *sequentially;
  }
  return found;
}

}  // namespace tidypool::scheduler
