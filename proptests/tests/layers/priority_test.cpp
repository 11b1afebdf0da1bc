#include <tidypool/priority.hpp>

#include "race.hpp"

namespace tidypool::test {
namespace {

struct ranked_job : outcome {
  void submit(prioritized& ranked) {
    const int priority = one_of({0, 1});
    auto work = watching([this] {
      require(!being_submitted || being_submitted == this, "a caller runs its own task alone");
      if (one_in(3)) fail();
    });
    being_submitted = this;
    was_refused = throws<no_thread>([&] {
                    was_rejected = throws<rejected>(
                        [&] { result = ranked.submit(priority, std::move(work)); });
                  }) ||
                  was_rejected;
    being_submitted = nullptr;
    if (!was_refused && one_in(3)) was_cancelled = result.cancel();
    if (one_in(3)) result = {};
  }

  static inline constinit thread_local const ranked_job* being_submitted = nullptr;
  future<void> result;
  bool was_refused = false, was_rejected = false, was_cancelled = false;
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

TEST(PriorityRace, ATicketThatAHandlerKeepsStandsForItsOwnTask) {
  expect_always([] {
    std::vector<task> kept;
    held_pool host({.queue_capacity = 1,
                    .on_reject = [&](task refused) { kept.push_back(std::move(refused)); }});
    prioritized ranked(host.pool);
    const future<void> high = ranked.submit(9, nothing);
    future<int> low = ranked.submit(0, [] { return 0; });
    future<void> withdrawn = ranked.submit(5, nothing);
    require(withdrawn.cancel() && host.pool.stats().queued == 1, "it had no slot to free");
    for (const task& each : kept) each();
    require(low.get() == 0 && !is_ready(high), "the accepted task waits for its own ticket");
  });
}

TEST(PriorityRace, EveryProgramKeepsThePromises) {
  expect_of_every_program([] {
    std::array<ranked_job, 4> jobs;
    closing_pool host(true);
    std::optional<prioritized> ranked(std::in_place, host.pool);
    {
      const std::jthread other([&] {
        for (const int i : {0, 1}) jobs.at(i).submit(*ranked);
      });
      for (const int i : {2, 3}) jobs.at(i).submit(*ranked);
    }
    if (one_in(2)) ranked.reset();
    host.drain();
    require(!ranked || throws<rejected>([&] { ranked->submit(0, nothing); }), "the pool is gone");
    const bool throws_refusals =
        host.policy == reject_policy::abort || host.policy == reject_policy::block;
    const bool may_lose = host.may_drop() || (host.may_refuse() && !throws_refusals);
    for (ranked_job& each : jobs) {
      require(each.is_released && each.runs <= 1, "every task is destroyed");
      if (each.result.valid()) {
        require(is_ready(each.result), "every future ends");
        const bool ran = !throws<cancelled>([&] { catches_failure([&] { each.result.get(); }); });
        require(each.runs == (ran ? 1 : 0), "a future says what became of its task");
      }
      each.require_heard();
      const bool is_excused = each.was_refused || each.was_cancelled;
      require(each.runs == 0 || !is_excused, "a refusal, or a cancel that succeeds, is final");
      require(each.runs == 1 || is_excused || may_lose, "an accepted task runs");
    }
  });
}

}  // namespace
}  // namespace tidypool::test
