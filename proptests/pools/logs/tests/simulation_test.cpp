#include "proptests/pools/logs/tests/simulation.hpp"

#include <gtest/gtest.h>

#include <map>
#include <sstream>

#include "proptests/pools/judge/write.hpp"
#include "proptests/pools/logs/tests/script.hpp"

namespace tidypool::history {
namespace {

using model::rule;

std::string as_jsonl(const record& log) {
  std::ostringstream text;
  write_jsonl(text, log);
  return text.str();
}

// The verdict may be undecided, as the log is cut off, but the search must have found an order.
bool has_an_order(const judgement& found) {
  return found.broken.empty() && std::ranges::count(found.owed, no_order, &finding::promise) == 0;
}

TEST(SimulatedHistory, AlwaysHasAnOrder) {
  for (std::uint32_t seed = 1; seed <= 2'000; ++seed) {
    const record log = simulation(seed, model::plain_rules()).run(seed % 50 == 0 ? 2'000 : 250);
    const judgement found = judge(log, {.strict = true});
    ASSERT_TRUE(has_an_order(found)) << seed << '\n' << explain(log, found) << as_jsonl(log);
  }
}

// How often each verdict is given to histories of a model with a fault.
std::map<std::string, int> verdicts_on(const model::plain_rulebook& faulty) {
  std::map<std::string, int> tally;
  for (std::uint32_t seed = 1; seed <= 100; ++seed) {
    ++tally[summary(judge(simulation(seed, faulty).run(250), {.strict = true, .budget = 20'000}))];
  }
  return tally;
}

TEST(SimulatedHistory, ShowsAPoolThatTakesTheNewestTask) {
  model::plain_rulebook book = model::plain_rules();
  book.set_update(rule::take, [](model::plain_state& p) {
    std::ranges::rotate(p.queue, p.queue.end() - 1);
    model::plain_rules().update(rule::take, p, {});
  });
  EXPECT_GT(verdicts_on(book)["fifo"], 0);
}

TEST(SimulatedHistory, ShowsAPoolThatQueuesWhatItShouldRefuse) {
  model::plain_rulebook book = model::plain_rules();
  book.set_update(rule::policy_abort, [](model::plain_state& p, const model::arguments& a) {
    model::plain_rules().update(rule::submit_queues, p, a);
  });
  EXPECT_GT(verdicts_on(book)["within_capacity"], 0);
}

TEST(SimulatedHistory, ShowsAPoolThatGrowsWhenItShouldRefuse) {
  model::plain_rulebook book = model::plain_rules();
  book.set_update(rule::policy_abort, [](model::plain_state& p, const model::arguments& a) {
    model::plain_rules().update(rule::submit_starts_extra, p, a);
  });
  EXPECT_GT(verdicts_on(book)["within_max_size"], 0);
}

TEST(SimulatedHistory, IsJudgedAlikeOnceWrittenAndRead) {
  for (std::uint32_t seed = 1; seed <= 50; ++seed) {
    const record log = simulation(seed, model::plain_rules()).run(400);
    jsonl::reader input("written", as_jsonl(log));
    const record again = read_jsonl(input);
    EXPECT_EQ(again.config, log.config);
    EXPECT_EQ(explain(again, judge(again, {.strict = true})),
              explain(log, judge(log, {.strict = true})));
  }
}

}  // namespace
}  // namespace tidypool::history
