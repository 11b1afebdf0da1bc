#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "models/promise.hpp"

namespace tidypool::proof {

struct query;

enum class strength {
  proved,   // By induction, for any sizes and any number of tasks.
  broken,   // An obligation of its own is false.
  unknown,  // The solver gave up, an invariant that it assumes is false, or it may be vacuous.
};

std::string_view name(strength s);

// What is known of one promise, lemma or other claim about the model.
struct evidence {
  std::string subject;
  proof::strength strength = strength::proved;
  std::string detail{};  // As "48 obligations".
};

struct findings {
  std::vector<evidence> promises;  // Indexed as model::promises is.
  std::vector<evidence> lemmas;    // With "not_vacuous".
  std::size_t obligations = 0;
  std::size_t discharged = 0;
  std::vector<std::string> counterexamples;  // The first for each broken subject.
};

struct examination {
  // Is given each query: a name that is fit for a file, and an SMT-LIB script.
  std::function<void(const std::string& name, const std::string& script)> on_query{};
};

// Proves the rules and the finer model.
findings examine(const examination& how = {});

// The same for other queries, such as a mutant's.
findings examine(const examination& how, const std::vector<query>& queries);

}  // namespace tidypool::proof
