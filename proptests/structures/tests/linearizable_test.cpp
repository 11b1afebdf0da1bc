#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <set>

#include "proptests/base/render.hpp"
#include "proptests/structures/tests/specs.hpp"

namespace tidypool::structures::tests {
namespace {

using check::verdict;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

const check::settings briefly{.schedules = 1000};
const check::settings at_length{.schedules = 100'000};
const check::settings unshrunk{.shrink = false};

TEST(Linearizable, AWrongModelIsReportedAsThat) {
  check::structure<lock_free_stack, items> spec(
      [] { return lock_free_stack(lock_free_stack::has_no_count); });
  spec.call("push", &lock_free_stack::push, push_back);
  spec.call("pop", &lock_free_stack::pop, pop_front);
  const reports::finding found = explore_structure(spec.erased(), {}).findings.at(0);
  EXPECT_EQ(found.program_in_words, "A: push(1), push(2), pop()");
  EXPECT_EQ(found.what,
            "even one call at a time, the structure and its model disagree: pop() -> 2, where the "
            "model gives 1");
}

TEST(Linearizable, AModelThatThrowsIsNamed) {
  check::structure<int, items> spec;
  spec.call("front", [](int&) { return 0; }, [](items& all) { return all.at(0); });
  const check::report found = check::linearizable(spec);
  EXPECT_THAT(found.broken, ElementsAre("exception"));
  EXPECT_THAT(found.text, HasSubstr("the model throws"));
}

TEST(Linearizable, AReportHasTheCallsThenTheStepsAndSoHasItsPage) {
  const reports::result found = explore_structure(spec_of(locked_map::checks_then_inserts), {});
  const std::vector<text::row>& rows = found.findings.at(0).sections.at(0).rows;
  EXPECT_THAT(rows.front(), ElementsAre("thread A", "thread B"));
  EXPECT_THAT(rows.back(), Contains("... -> true"));
  EXPECT_EQ(rows.back().back(), "<- no order explains this");
  for (const std::string& shown : {as_text(found, {}), as_page(found, {})}) {
    EXPECT_THAT(shown,
                testing::ContainsRegex("insert.1, [12].*no order explains this.*subjects.hpp:"));
  }
}

// The push returns first, and is lawful if the pop has made room. The pop then gives the wrong
// item.
TEST(Linearizable, TheCulpritIsTheFirstReturnThatLeavesNoOrder) {
  EXPECT_THAT(explore_structure(spec_of(ring::frees_the_slot_first), {}).findings.at(0).what,
              testing::EndsWith("pop() -> 3, where the model gives 1"));
}

TEST(Linearizable, ValuesArePositiveAndUniqueAndEachRoleHasItsOwnThread) {
  struct witness {
    void note(std::size_t role, int value) {
      const std::lock_guard held(mutex);
      const std::thread::id self = std::this_thread::get_id();
      if (players[role] == std::thread::id()) players[role] = self;
      check::require(players[role] == self && players[1 - role] != self);
      check::require(value > 0 && values.insert(value).second);
    }
    std::mutex mutex;
    std::array<std::thread::id, 2> players;
    std::set<int> values;
  };
  const auto with = [](const char* second_role) {
    check::structure<witness, int> spec;
    const auto nothing = [](int&, int) {};
    spec.call("a", [](witness& w, int v) { w.note(0, v); }, nothing).only_in("first");
    spec.call("b", [](witness& w, int v) { w.note(1, v); }, nothing).only_in(second_role);
    spec.call("c", [](auto& w) { const std::lock_guard held(w.mutex); }, [](auto&) {});
    return check::linearizable(spec, briefly);
  };
  EXPECT_TRUE(with("second").passed());
  EXPECT_THAT(with("first").broken, ElementsAre("assertion"));
}

struct contended_counter {
  int next() {
    const std::unique_lock held(mutex, std::try_to_lock);
    return held && count != fails_at ? ++count : 0;
  }
  int fails_at;
  int count = 0;
  std::mutex mutex{};
};

TEST(Linearizable, MayGiveExcusesAResultOnlyBesideAnotherCall) {
  const auto judged = [](int fails_at, int excused) {
    check::structure<contended_counter, int> spec([=] { return contended_counter{fails_at}; });
    spec.call("next", &contended_counter::next, [](int& count) { return ++count; })
        .may_give(excused);
    return check::linearizable(spec, briefly);
  };
  EXPECT_TRUE(judged(-1, 0).passed());
  EXPECT_EQ(judged(-1, -1).verdict, verdict::fail);
  EXPECT_THAT(judged(3, 0).text, HasSubstr("overlaps"));
}

// Each flag alone is as good as any. Two show that neither thread's store need reach the other.
TEST(Linearizable, ItsOwnRecordsHideNoOldValue) {
  const auto judged = [](std::memory_order store, std::memory_order load) {
    using flags = std::array<std::atomic<bool>, 2>;
    check::structure<flags, std::array<bool, 2>> spec;
    spec.call(
        "set", [=](flags& f, check::key k) { f[k % 2].store(true, store); },
        [](auto& m, check::key k) { m[k % 2] = true; });
    spec.call(
        "get", [=](flags& f, check::key k) { return f[k % 2].load(load); },
        [](auto& m, check::key k) { return m[k % 2]; });
    return check::linearizable(spec, load == seq_cst ? briefly : at_length);
  };
  EXPECT_TRUE(judged(seq_cst, seq_cst).passed());
  EXPECT_THAT(judged(release, acquire).broken, ElementsAre("linearizable"));
}

// A load may miss a store that has returned, unless that happens before it.
TEST(Linearizable, OneRelaxedAtomicIsARegister) {
  check::structure<std::atomic<int>, int> spec;
  spec.call("set", [](auto& a, int v) { a.store(v, relaxed); }, [](int& m, int v) { m = v; });
  spec.call("get", [](auto& a) { return a.load(relaxed); }, [](int& m) { return m; });
  const check::report found = check::linearizable(spec, {.schedules = 3000});
  EXPECT_TRUE(found.passed()) << found;
}

// It may be full to its producer while it is empty to its consumer.
TEST(Linearizable, ARingOfReleasesAndAcquiresNeedsMayGiveOrSequentialMemory) {
  const any_structure spec = spec_of(ring::none, false);
  EXPECT_THAT(explore_structure(spec, at_length).broken(), ElementsAre("linearizable"));
  const reports::result found =
      explore_structure(spec, {.schedules = 2000, .memory = check::memory_model::sequential});
  EXPECT_TRUE(found.passed()) << found;
}

TEST(Linearizable, ItsOwnRecordsHideNoRace) {
  struct cell {
    int value = 0;
    std::atomic<int> point = 0;
  };
  check::structure<cell, int> spec;
  spec.call(
      "set", [](cell& c, int v) { c.point.load(relaxed), c.value = v; },
      [](int& m, int v) { m = v; });
  EXPECT_THAT(check::linearizable(spec, unshrunk).broken, ElementsAre("data_race"));
  EXPECT_TRUE(check::linearizable(spec, {.schedules = 500, .ignore = {"data_race"}}).passed());
}

check::report with_a_waiter(void (*wait)(semaphore&), bool has_guard, const check::settings& how) {
  check::structure<semaphore, int> spec([] { return semaphore(semaphore::none); });
  spec.call("post", &semaphore::post, [](int& count) { ++count; });
  auto& waits = spec.call("wait", wait, [](int& count) { --count; });
  if (has_guard) waits.waits_until([](int count) { return count > 0; });
  return check::linearizable(spec, how);
}

TEST(Linearizable, AWaitThatPollsIsRightOnlyUnderAGuard) {
  const auto polls = [](semaphore& s) {
    while (!s.try_wait()) std::this_thread::yield();
  };
  const auto sleeps = [](semaphore& s) {
    while (!s.try_wait()) std::this_thread::sleep_for(std::chrono::seconds(1));
  };
  EXPECT_TRUE(with_a_waiter(polls, true, briefly).passed());
  EXPECT_TRUE(with_a_waiter(sleeps, true, briefly).passed());
  EXPECT_THAT(with_a_waiter(polls, false, {.step_limit = 20'000, .shrink = false}).broken,
              ElementsAre("linearizable", "livelock"));
}

TEST(Linearizable, AWaitMustNotGiveUp) {
  const auto tires = [](semaphore& s) {
    for (int tries = 0; tries < 5000 && !s.try_wait(); ++tries) {
    }
  };
  EXPECT_THAT(with_a_waiter(tires, true, unshrunk).broken, ElementsAre("linearizable"));
}

TEST(Linearizable, ALongScanIsNoSpin) {
  using table = std::array<std::atomic<bool>, 1500>;
  check::structure<table, int> spec;
  spec.call(
      "count",
      [](table& t) { return std::ranges::count(t, true, [](auto& a) { return a.load(); }); },
      [](int&) { return 0; });
  const check::report found = check::linearizable(spec, {.schedules = 2, .step_limit = 10'000});
  EXPECT_NE(found.verdict, verdict::fail) << found;
}

TEST(Linearizable, IsUndecidedIfNoCallsOverlap) {
  check::structure<int, int> spec;
  spec.call("nothing", [](int&) {}, [](int&) {});
  EXPECT_EQ(explore_structure(spec.erased(), briefly).why(), reports::reason::untested);
}

TEST(Linearizable, IsExhaustedInSmallPrograms) {
  const check::settings how{
      .schedules = 1'000'000, .strategy = check::strategy::exhaustive, .preemptions = 1};
  const reports::result sound = explore_structure(spec_of(blocking_queue::none), how);
  EXPECT_TRUE(sound.exhausted) << sound;
  EXPECT_EQ(explore_structure(spec_of(ring::frees_the_slot_first), how).verdict(), verdict::fail);
  EXPECT_THAT(explore_structure(spec_of(blocking_queue::wakes_only_if_it_was_empty), how).broken(),
              Contains("deadlock"));
}

TEST(Linearizable, ATimeEndsASampleOfAnyLength) {
  const reports::result found = explore_structure(
      spec_of(locked_map::none),
      {.schedules = ~std::uint64_t{0} >> 1, .time = std::chrono::milliseconds(200)});
  EXPECT_NE(found.verdict(), verdict::fail) << found;
}

TEST(Linearizable, RefusesWhatItCannotCheck) {
  EXPECT_THROW(check::linearizable(check::structure<int, int>()), std::invalid_argument);
  EXPECT_THROW(explore_structure(spec_of(ring::none), {.ignore = {"linearizable"}}),
               std::invalid_argument);
  const std::string token =
      explore_structure(spec_of(locked_map::checks_then_inserts), unshrunk).token();
  EXPECT_EQ(explore_structure(spec_of(ring::none), {.replay = token}).why(),
            reports::reason::diverged);
}

TEST(Linearizable, ShowsResultsOfManyTypes) {
  using check::detail::shown_as_text;
  enum class colour { red, green };
  EXPECT_EQ(shown_as_text(std::vector<item>{1, {}}), "[1, nothing]");
  EXPECT_EQ(shown_as_text(std::pair(colour::green, true)), "(1, true)");
  EXPECT_EQ(shown_as_text(std::optional<std::string>("a")), "a");
}

}  // namespace
}  // namespace tidypool::structures::tests
