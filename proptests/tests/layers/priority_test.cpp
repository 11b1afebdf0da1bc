#include <tidypool/priority.hpp>

#include "race.hpp"

namespace tidypool::test {
namespace {

struct ranked_job : outcome {
  void submit(prioritized& ranked) {
    const int priority = one_of({0, 1});
    was_refused = throws<rejected>([&] { result = ranked.submit(priority, watching(nothing)); });
    if (!was_refused && one_in(3)) was_cancelled = result.cancel();
  }

  future<void> result;
  bool was_refused = false;
  bool was_cancelled = false;
};

TEST(PriorityRace, TicketsRunTheHighestAndDropTheLowest) {
  expect_always([] {
    std::vector<std::pair<int, std::size_t>> expected,
        ran;  // The negated priority, and the arrival.
    held_pool host;
    prioritized ranked(host.pool);
    std::vector<future<void>> results;
    const std::size_t withdrawn = check::choose(5);
    for (std::size_t arrival = 0; arrival < 5; ++arrival) {
      const std::pair rank(one_of({-1, 0, 1}), arrival);
      results.push_back(ranked.submit(-rank.first, [&, rank] { ran.push_back(rank); }));
      if (arrival != withdrawn) expected.push_back(rank);
    }
    std::ranges::sort(expected);
    require(results[withdrawn].cancel() && host.pool.stats().queued == 4, "a cancel frees a slot");

    if (one_in(2)) {
      std::vector<task> tickets = host.pool.shutdown_now();
      while (!tickets.empty()) {
        one_in(2) ? tickets.back()() : expected.pop_back();
        tickets.pop_back();
      }
    }
    host.busy.open();
    for (const future<void>& each : results) each.wait();
    require(ran == expected, "higher first, and equals in order of arrival");
  });
}

TEST(PriorityRace, AnInterruptReachesTheTaskWhicheverTicketRunsIt) {
  expect_always([] {
    held_pool host;
    prioritized ranked(host.pool);
    future<bool> low = ranked.submit(0, this_task::is_interrupted);
    future<void> high = ranked.submit(1, [] { this_task::sleep_for(for_ever); });
    host.busy.open();
    wait_until_quiet();
    require(!low.interrupt() && high.interrupt(), "only the running task can be interrupted");
    require(throws<interrupted>([&] { high.get(); }) && !low.get(), "and it alone is");
  });
}

TEST(PriorityRace, EveryProgramKeepsThePromises) {
  expect_of_every_program([] {
    closing_pool host(true);
    std::array<ranked_job, 4> jobs;
    {
      prioritized ranked(host.pool);
      const std::jthread other([&] {
        for (const int i : {0, 1}) jobs.at(i).submit(ranked);
      });
      for (const int i : {2, 3}) jobs.at(i).submit(ranked);
    }
    host.drain();
    const bool throws_refusals =
        host.policy == reject_policy::abort || host.policy == reject_policy::block;
    const bool may_lose = host.may_drop() || (host.may_refuse() && !throws_refusals);
    for (ranked_job& each : jobs) {
      require(each.is_released, "every task is destroyed");
      require(each.was_refused || is_ready(each.result), "every future ends");
      const bool ran = !each.was_refused && !throws<cancelled>([&] { each.result.get(); });
      require(each.runs == (ran ? 1 : 0), "a task runs once, or is refused or cancelled");
      require(!(ran && each.was_cancelled), "a cancel that succeeds is final");
      require(ran || each.was_refused || each.was_cancelled || may_lose, "an accepted task runs");
    }
  });
}

}  // namespace
}  // namespace tidypool::test
