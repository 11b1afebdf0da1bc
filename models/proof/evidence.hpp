#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "models/promise.hpp"
#include "models/proof/fifo_search.hpp"

namespace tidypool::proof {

struct counted_state;

enum class strength {
  proved,     // By induction, for any sizes and any number of tasks.
  exhausted,  // In every state within the bounds.
  broken,     // An obligation of its own is false.
  unknown,    // The solver gave up, or an invariant that the proof assumes is false.
};

std::string_view name(strength s);

// What is known of one promise, lemma or other claim about the model.
struct evidence {
  std::string subject;
  proof::strength strength = strength::proved;
  std::string detail{};  // As "48 obligations", or the bounds of a search.
};

struct findings {
  std::vector<evidence> promises;  // Indexed as model::promises is.
  std::vector<evidence> lemmas;    // With "not_vacuous".
  std::size_t obligations = 0;
  std::size_t discharged = 0;
  std::vector<std::string> counterexamples;  // The first for each broken subject.
};

struct examination {
  search_bounds bounds{};
  // Is given each query: a name that is fit for a file, and an SMT-LIB script.
  std::function<void(const std::string& name, const std::string& script)> on_query{};
};

// Proves the model, and searches it for what the proof cannot express.
findings examine(const examination& how = {});

// The same for other rules, such as a mutant's.
findings examine(const examination& how, const model::rulebook<counted_state>& on_terms,
                 const model::plain_rulebook& on_values);

}  // namespace tidypool::proof
