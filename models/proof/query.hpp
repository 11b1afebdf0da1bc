#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "models/proof/term.hpp"

namespace tidypool::proof {

// The finer model's proof rests on that of the rules.
enum class layer { rules, finer_model };

// The subject of each query that asks for a sample run.
inline constexpr std::string_view not_vacuous = "not_vacuous";

// One question for the solver: can `known` and `question` both hold? For a sample run they must,
// and for any other subject they must not.
struct query {
  std::string subject;
  std::string says;
  std::string step;  // The rule or step that it is about, "new_pool", or nothing.
  proof::layer layer;
  bool assumed;  // By the other queries of its layer, and by the layer that rests on that.
  truth known;
  truth question;
  std::function<std::string()> explain;  // Why it failed.
  std::string_view vouches_for{};  // A sample run: the promise or lemma whose case it reaches.

  bool seeks_run() const { return subject == not_vacuous; }
};

enum class answer { discharged, refuted, undecided };

// Is given a name that is fit for a file, and a whole SMT-LIB script with its expected :status.
using query_sink = std::function<void(const std::string& name, const std::string& script)>;

// Puts each query to Z3.
std::vector<answer> discharge(const std::vector<query>& all, const query_sink& sink = {});

std::optional<z3::model> solve(const truth& formula);

}  // namespace tidypool::proof
