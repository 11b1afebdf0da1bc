#include "models/proof/evidence.hpp"

#include <algorithm>
#include <array>

#include "models/proof/fine_obligations.hpp"
#include "models/proof/obligations.hpp"

namespace tidypool::proof {
namespace {

std::string count_of(std::size_t n, const std::string& noun) {
  return std::to_string(n) + " " + noun + (n == 1 ? "" : "s");
}

evidence weigh(const std::string& subject, const std::vector<query>& queries,
               const std::vector<answer>& answers, std::vector<std::string>& counterexamples) {
  std::size_t own = 0;
  layer top = layer::rules;
  for (std::size_t i = 0; i < queries.size(); ++i) {
    const query& q = queries[i];
    if (q.subject != subject) continue;
    ++own;
    top = std::max(top, q.layer);
    if (answers[i] == answer::undecided) return {subject, strength::unknown, "the solver gave up"};
    if (answers[i] == answer::discharged) continue;
    counterexamples.push_back(q.explain());
    return {subject, strength::broken, q.step.empty() || q.seeks_run() ? q.says : "by " + q.step};
  }
  if (own == 0) return {subject, strength::unknown, "no obligation states it"};
  std::size_t runs = 0;
  for (std::size_t i = 0; i < queries.size(); ++i) {
    const query& q = queries[i];
    if (q.vouches_for == subject) ++runs;
    if (answers[i] == answer::discharged) continue;
    if (q.assumed && q.layer <= top) return {subject, strength::unknown, "an invariant fell"};
    if (q.vouches_for == subject) return {subject, strength::unknown, "it may be vacuous"};
  }
  if (runs == 0 && model::promise_named(subject)) {
    return {subject, strength::unknown, "no sample run reaches its case"};
  }
  return {subject, strength::proved,
          count_of(own, "obligation") +
              (runs == 0 ? "" : "; not vacuous, by " + count_of(runs, "sample run"))};
}

}  // namespace

std::string_view name(strength s) {
  constexpr auto names = std::to_array<std::string_view>({"proved", "broken", "unknown"});
  return names[std::size_t(s)];
}

findings examine(const examination& how) {
  std::vector<query> all = rule_queries(term_rules());
  for (query& q : fine_queries(term_steps())) all.push_back(std::move(q));
  return examine(how, all);
}

findings examine(const examination& how, const std::vector<query>& queries) {
  const std::vector<answer> answers = discharge(queries, how.on_query);
  findings found;
  found.obligations = answers.size();
  found.discharged = std::size_t(std::ranges::count(answers, answer::discharged));
  for (const auto& p : model::promises) {
    found.promises.push_back(weigh(std::string(p.name), queries, answers, found.counterexamples));
  }
  for (const query& q : queries) {
    if (!model::promise_named(q.subject) &&
        std::ranges::count(found.lemmas, q.subject, &evidence::subject) == 0) {
      found.lemmas.push_back(weigh(q.subject, queries, answers, found.counterexamples));
    }
  }
  return found;
}

}  // namespace tidypool::proof
