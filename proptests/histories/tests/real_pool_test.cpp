#include <gtest/gtest.h>

#include <set>
#include <sstream>

#include "models/promise.hpp"
#include "proptests/histories/read.hpp"
#include "proptests/histories/tests/workload.hpp"
#include "proptests/histories/write.hpp"

namespace tidypool::history {
namespace {

// By way of the text, as a user's log would come.
testing::AssertionResult passes_strictly(const record& recorded) {
  std::ostringstream text;
  write_jsonl(text, recorded);
  jsonl::reader input("recorded", text.str());
  const record log = read_jsonl(input);
  const judgement found = judge(log, {.strict = true});
  if (found.verdict == verdict::pass && found.checked.size() == model::promises.size()) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << explain(log, found) << text.str();
}

TEST(RealPool, ShortHistoriesOnRealThreadsPassStrictly) {
  std::set<result> answers;
  for (std::uint32_t seed = 1; seed <= 400; ++seed) {
    const record log = workload::run(seed, 12);
    ASSERT_TRUE(passes_strictly(log)) << "seed " << seed;
    for (const event& e : log.events) answers.insert(e.result);
  }
  EXPECT_EQ(answers.size(), result_names.size()) << "the programs never met some answer";
}

TEST(RealPool, LongHistoriesOnRealThreadsPassStrictly) {
  for (std::uint32_t seed = 1; seed <= 12; ++seed) {
    ASSERT_TRUE(passes_strictly(workload::run(seed, 300))) << "seed " << seed;
  }
}

}  // namespace
}  // namespace tidypool::history
