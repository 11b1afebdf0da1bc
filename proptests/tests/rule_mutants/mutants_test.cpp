// Do the proof and the recordings have teeth? Each mutant must be rejected by one of them, and the
// table in rejections.md must say truly by which.

#include "proptests/tests/rule_mutants/mutants.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <fstream>
#include <iostream>
#include <set>
#include <sstream>
#include <string>

#include "models/promise.hpp"
#include "models/proof/obligations.hpp"
#include "proptests/base/text.hpp"
#include "proptests/pools/lockstep/decode.hpp"
#include "proptests/pools/lockstep/model_executor.hpp"
#include "proptests/pools/lockstep/run.hpp"

namespace tidypool::model {
namespace {

// The promises that the solver refutes. A lemma or a sample run that fails is not counted, since a
// sound change to the rules may need other lemmas and other samples.
std::vector<std::string> refuted(const proof::term_rulebook& book) {
  std::vector<proof::query> queries = proof::rule_queries(book);
  std::erase_if(queries, [](const proof::query& q) { return !promise_named(q.subject); });
  const std::vector<proof::answer> answers = proof::discharge(queries);
  std::set<std::string> names;
  for (std::size_t i = 0; i < queries.size(); ++i) {
    if (answers[i] == proof::answer::refuted) names.insert("`" + queries[i].subject + "`");
  }
  return {names.begin(), names.end()};
}

std::ptrdiff_t recordings_contradicted(const plain_rulebook& book) {
  static const std::vector<harness::scenario> recordings = harness::jdk_recordings();
  harness::model_executor model(book);
  return std::ranges::count_if(recordings, [&](const harness::scenario& s) {
    return harness::run(s, model).end != harness::run_end::agreed;
  });
}

TEST(RuleMutants, TheRulesAsWrittenAreRejectedByNeither) {
  EXPECT_EQ(refuted(proof::term_rules()), std::vector<std::string>{});
  EXPECT_EQ(recordings_contradicted(plain_rules()), 0);
}

TEST(RuleMutants, EachIsRejectedByWhatTheTableSays) {
  std::ostringstream table;
  table << std::ifstream(TIDYPOOL_SOURCE_DIR "/proptests/tests/rule_mutants/rejections.md").rdbuf();
  for (const mutant& m : rule_mutants()) {
    plain_rulebook on_values = plain_rules();
    proof::term_rulebook on_terms = proof::term_rules();
    m.fault.on_values(on_values);
    m.fault.on_terms(on_terms);

    const std::vector<std::string> promises = refuted(on_terms);
    const std::ptrdiff_t recordings = recordings_contradicted(on_values);
    const std::string row = "| " + std::string(m.what) + " | " +
                            (promises.empty() ? "none" : text::joined(promises)) + " | " +
                            std::to_string(recordings) + " |\n";
    std::cout << row;
    EXPECT_TRUE(!promises.empty() || recordings > 0) << "it survives: " << m.what;
    EXPECT_NE(table.str().find(row), std::string::npos) << "rejections.md lacks this row";
  }
}

}  // namespace
}  // namespace tidypool::model
