#include <gtest/gtest.h>

#include <set>
#include <sstream>

#include "models/promise.hpp"
#include "proptests/pools/judge/write.hpp"
#include "proptests/pools/logs/read.hpp"
#include "proptests/pools/shipped/storm.hpp"

namespace tidypool::history {
namespace {

// By way of the text, as a user's log would come.
judgement judged_strictly(const record& recorded) {
  std::ostringstream text;
  write_jsonl(text, recorded);
  jsonl::reader input("recorded", text.str());
  const record log = read_jsonl(input);
  judgement found = judge(log, {.strict = true});
  EXPECT_EQ(found.verdict, verdict::pass) << explain(log, found) << text.str();
  return found;
}

TEST(RealPool, ShortHistoriesOnRealThreadsPassStrictly) {
  std::set<result> answers;
  std::set<std::string_view> tested;
  for (std::uint32_t seed = 1; seed <= 400 && !HasFailure(); ++seed) {
    const record log = harness::storm(seed).last_round(12);
    for (const std::string_view promise : judged_strictly(log).checked) tested.insert(promise);
    for (const event& e : log.events) answers.insert(e.result);
  }
  EXPECT_EQ(answers.size(), harness::result_names.size()) << "the programs never met some answer";
  EXPECT_EQ(tested.size(), model::promises.size());
}

TEST(RealPool, LongHistoriesOnRealThreadsPassStrictly) {
  for (std::uint32_t seed = 1; seed <= 12 && !HasFailure(); ++seed) {
    judged_strictly(harness::storm(seed).last_round(300));
  }
}

}  // namespace
}  // namespace tidypool::history
