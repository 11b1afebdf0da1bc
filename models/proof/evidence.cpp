#include "models/proof/evidence.hpp"

#include <algorithm>
#include <array>

#include "models/proof/counterexample.hpp"
#include "models/proof/induction.hpp"

namespace tidypool::proof {
namespace {

// An invariant is assumed by every obligation, so if one falls, nothing stands.
bool premises_stand(const std::vector<answer>& answers) {
  return std::ranges::all_of(answers,
                             [](const answer& a) { return a.discharged || !a.asked.invariant; });
}

evidence weigh(const std::string& subject, const std::vector<answer>& answers,
               const term_rulebook& book, std::vector<std::string>& counterexamples) {
  std::size_t own = 0;
  for (const answer& a : answers) {
    if (a.asked.subject != subject) continue;
    ++own;
    if (a.undecided) return {subject, strength::unknown, "the solver gave up"};
    if (a.discharged) continue;
    counterexamples.push_back(counterexample(a.asked, book));
    const auto& step = a.asked.step;
    return {subject, strength::broken, step ? "by rule " + std::string(name(*step)) : a.asked.says};
  }
  if (own == 0) return {subject, strength::unknown, "no obligation states it"};
  if (!premises_stand(answers)) return {subject, strength::unknown, "an invariant fell"};
  return {subject, strength::proved,
          std::to_string(own) + (own == 1 ? " obligation" : " obligations")};
}

evidence exhaust_fifo(const search_bounds& bounds, const model::plain_rulebook& book,
                      std::vector<std::string>& counterexamples) {
  const std::string subject(name(model::promise::fifo));
  const search_result found = search_fifo(bounds, book);
  if (!found.counterexample.empty()) {
    counterexamples.push_back(found.counterexample);
    return {subject, strength::broken, "by the search"};
  }
  return {subject, strength::exhausted,
          std::to_string(bounds.workers) + " workers, " + std::to_string(bounds.tasks) +
              " tasks: " + std::to_string(found.states) + " states"};
}

}  // namespace

std::string_view name(strength s) {
  constexpr auto names =
      std::to_array<std::string_view>({"proved", "exhausted", "broken", "unknown"});
  return names[std::size_t(s)];
}

findings examine(const examination& how) {
  return examine(how, term_rules(), model::plain_rules());
}

findings examine(const examination& how, const term_rulebook& on_terms,
                 const model::plain_rulebook& on_values) {
  const std::vector<answer> answers = discharge(on_terms, obligations(on_terms), how.on_query);
  findings found;
  found.obligations = answers.size();
  found.discharged = std::size_t(std::ranges::count_if(answers, &answer::discharged));
  for (const auto& p : model::promises) {
    found.promises.push_back(
        p.id == model::promise::fifo
            ? exhaust_fifo(how.bounds, on_values, found.counterexamples)
            : weigh(std::string(p.name), answers, on_terms, found.counterexamples));
  }
  for (const answer& a : answers) {
    const std::string& subject = a.asked.subject;
    if (!model::promise_named(subject) &&
        std::ranges::count(found.lemmas, subject, &evidence::subject) == 0) {
      found.lemmas.push_back(weigh(subject, answers, on_terms, found.counterexamples));
    }
  }
  return found;
}

}  // namespace tidypool::proof
