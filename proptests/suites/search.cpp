#include "proptests/suites/search.hpp"

#include <poll.h>
#include <sched.h>

#include <algorithm>
#include <list>
#include <utility>

#include "proptests/base/interrupts.hpp"
#include "proptests/base/progress.hpp"
#include "proptests/base/text.hpp"
#include "proptests/suites/attempt.hpp"
#include "proptests/suites/dealer.hpp"

namespace tidypool::suites {
namespace {

using namespace std::chrono_literals;
using reports::reason;

/// A search that overruns by the first is asked to report, and has the second in which to do so.
constexpr milliseconds overrun = 3s, last_words = 4s;

unsigned jobs_for(unsigned wanted) {
  constexpr unsigned most_jobs = 256;
  cpu_set_t cores;
  if (wanted == 0 && sched_getaffinity(0, sizeof cores, &cores) == 0) wanted = CPU_COUNT(&cores);
  return std::clamp(wanted, 1U, most_jobs);
}

bool exclude_each_other(const test& one, const test& other) {
  return one.is_serial || other.is_serial ||
         std::ranges::find_first_of(one.locks, other.locks) != one.locks.end();
}

/// A failure that was found beside other tests, until it has been seen alone.
struct suspect {
  suites::turn turn;
  reports::result before;
};

struct running {
  running(const test& one, const check::settings& how, const suites::turn& given)
      : turn(given), search(one, how, given.round == 0 && how.replay.empty()) {}

  suites::turn turn;
  attempt search;
  bool had_company = false;
  std::optional<suspect> confirms;
};

class suite_search {
 public:
  suite_search(std::vector<test>& tests, const check::settings& how,
               const reports::time_budget& time)
      : tests_(tests),
        how_(how),
        time_(time),
        jobs_(jobs_for(how.jobs)),
        dealer_({tests.size(), how.schedules, how.strategy == check::strategy::exhaustive}) {
    for (std::size_t index = 0; index < tests.size(); ++index) {
      tests[index].step_limit = how.step_limit;
      if (tests[index].command.words.empty()) {
        dealer_.retire(index);
      } else {
        tests[index].found = reports::undecided(reason::budget, "the time ran out before its turn");
      }
    }
  }

  std::vector<std::string> finish() {
    text::progress progress("tests");
    for (start_more(); !running_.empty(); start_more()) {
      progress.show([&] { return standing(); });
      wait_a_moment();
      stop_the_late();
    }
    for (const suspect& each : suspects_) {
      tests_[each.turn.test].found.remarks.emplace_back(
          "It failed beside other tests, and there was no time to run it alone.");
    }
    for (test& one : tests_) {
      if (reports::interrupted() != 0 && one.found.why() == reason::budget)
        one.found.findings = {reports::interrupted_after(one.found.schedules)};
    }
    return remarks_;
  }

 private:
  bool is_overdue(milliseconds by) const {
    return time_.is_limited() && time_.spent() > how_.time + by;
  }

  check::settings settings_for(const turn& next) const {
    check::settings how = how_;
    how.schedules = next.schedules;
    how.time = next.time;
    how.jobs = 1;
    how.shard = {};
    how.step_limit = tests_[next.test].step_limit;
    if (next.round == 0 && how.strategy == check::strategy::exhaustive)
      how.strategy = check::strategy::mixed;
    // Far from the seeds of the next few builds, if a CI counts those.
    if (next.round > 1) how.seed += std::uint64_t{1'000'000} * (next.round - 1);
    return how;
  }

  void start_more() {
    if (reports::interrupted() != 0) return;
    if (!suspects_.empty() && running_.empty() && !is_overdue(overrun)) confirm_one();
    if (!suspects_.empty() || (!running_.empty() && running_.front().confirms)) return;
    const auto may_run = [&](std::size_t index) {
      return std::ranges::none_of(running_, [&](const running& other) {
        return exclude_each_other(tests_[index], tests_[other.turn.test]);
      });
    };
    while (running_.size() < jobs_ && !time_.is_spent()) {
      const std::optional<turn> next = dealer_.next(time_.left(), jobs_, may_run);
      if (!next) return;
      running_.emplace_back(tests_[next->test], settings_for(*next), *next);
      for (running& each : running_) each.had_company |= running_.size() > 1;
    }
  }

  void confirm_one() {
    const turn& failed = suspects_.back().turn;
    check::settings how = settings_for(failed);
    how.replay = tests_[failed.test].found.token();
    running_.emplace_back(tests_[failed.test], how, failed).confirms = std::move(suspects_.back());
    suspects_.pop_back();
  }

  void wait_a_moment() {
    std::vector<pollfd> watched;
    for (const running& each : running_) watched.push_back({each.search.descriptor(), POLLIN, 0});
    poll(watched.data(), watched.size(), 100);
    auto event = watched.begin();
    running_.remove_if([&](running& each) {
      std::optional<attempt::ending> ended;
      if (event++->revents != 0) ended = each.search.take();
      if (!ended) return false;
      tests_[each.turn.test].seconds += std::chrono::duration<double>(each.search.age()).count();
      each.confirms ? take_confirmation(*each.confirms, ended->found) : take_turn(each, *ended);
      return true;
    });
  }

  /// A search keeps to its time by itself, unless it hangs before it begins or has a failure to
  /// work up. So one that is killed may have found something, and cannot count as a pass.
  void stop_the_late() {
    for (running& each : running_) {
      const bool is_late =
          !each.confirms && each.turn.time > 0ms && each.search.age() > each.turn.time + overrun;
      if (is_late || is_overdue(overrun) || reports::interrupted() != 0) each.search.interrupt();
    }
    if (!is_overdue(overrun + last_words)) return;
    for (running& each : running_) {
      if (each.confirms) {
        suspects_.push_back(*each.confirms);
      } else {
        reports::result& found = tests_[each.turn.test].found;
        const std::uint64_t schedules = found.schedules;
        found = reports::undecided(reason::budget, "the time ran out before it could report");
        found.schedules = schedules;
      }
    }
    running_.clear();
  }

  void take_confirmation(suspect& doubted, const reports::result& alone) {
    if (alone.verdict() == check::verdict::fail) return;
    if (alone.why() == reason::interrupted) return suspects_.push_back(doubted);
    test& one = tests_[doubted.turn.test];
    one.found = std::move(doubted.before);
    dealer_.take_back(doubted.turn);
    if (std::exchange(jobs_, 1) == 1) return;
    remarks_.push_back(one.name +
                       " failed beside other tests and not alone, so the suite went on with one "
                       "job. The tests may share something, such as a scratch path.");
  }

  void take_turn(const running& ran, attempt::ending& ended) {
    test& one = tests_[ran.turn.test];
    reports::result& found = ended.found;
    one.step_limit = std::max(one.step_limit, ended.step_limit);
    const bool is_first = ran.turn.round == 0;
    // If one has ended before, a schedule that was too long to judge may be a livelock.
    const bool is_unended =
        (found.why() == reason::interrupted && found.schedules == 0) ||
        (found.why() == reason::step_limit && is_first && ran.search.was_interrupted());
    if (is_unended) {
      found = reports::undecided(reason::budget, "the time ran out before any schedule had ended");
    }
    const bool is_cut = found.why() == reason::budget || found.why() == reason::interrupted;
    const bool is_alone = found.why() == reason::no_second_thread || !ended.has_own_threads;
    if (is_first && (found.passed() || is_alone)) {
      if (is_alone) one.skipped = "no thread";
      if ((found.marks & scheduler::skipped_itself) != 0) one.skipped = "by the test";
      if (one.is_skipped()) return one.found = {}, dealer_.retire(ran.turn.test);
    }
    if (found.passed() || is_cut || is_alone) {
      dealer_.record(ran.turn, {ran.search.age(), found.schedules, found.behaviours});
    } else {
      dealer_.retire(ran.turn.test);
    }
    if (found.verdict() == check::verdict::fail && ran.had_company)
      suspects_.push_back({ran.turn, one.found});
    // The first round begins with the schedule that the test has had already.
    const std::uint64_t before = ran.turn.round > 1 ? one.found.schedules : 0;
    const std::uint64_t schedules = std::max(before + found.schedules, one.found.schedules);
    const bool exhausts = how_.strategy == check::strategy::exhaustive;
    if (is_first || exhausts || !(is_cut || is_alone)) one.found = std::move(found);
    if (is_first && exhausts && one.found.passed()) {
      one.found.add({.why = reason::budget, .what = "the time ran out before its search began"});
    }
    one.found.schedules = schedules;
  }

  std::string standing() const {
    std::uint64_t begun = 0, failed = 0, schedules = 0;
    for (const test& one : tests_) {
      begun += one.seconds > 0 || one.command.words.empty() ? 1 : 0;
      failed += one.found.verdict() == check::verdict::fail ? 1 : 0;
      schedules += one.found.schedules;
    }
    return text::grouped(begun) + " of " + text::grouped(tests_.size()) + " begun, " +
           text::grouped(failed) + " failed, " + text::counted(schedules, "schedule") + ", " +
           std::to_string(time_.spent() / 1s) + " s";
  }

  std::vector<test>& tests_;
  const check::settings& how_;
  const reports::time_budget& time_;
  unsigned jobs_;
  dealer dealer_;
  std::list<running> running_;
  std::vector<suspect> suspects_;
  std::vector<std::string> remarks_;
};

}  // namespace

std::vector<std::string> search_tests(std::vector<test>& tests, const check::settings& how,
                                      const reports::time_budget& time) {
  return suite_search(tests, how, time).finish();
}

void replay_test(test& one, const check::settings& how) {
  if (one.command.words.empty()) return;
  attempt replay(one, how, false);
  std::optional<attempt::ending> ended;
  while (!ended) {
    pollfd watched{replay.descriptor(), POLLIN, 0};
    if (poll(&watched, 1, 100) > 0) ended = replay.take();
    if (!ended && reports::interrupted() != 0) replay.interrupt();
  }
  one.found = std::move(ended->found);
  one.step_limit = ended->step_limit;
}

}  // namespace tidypool::suites
