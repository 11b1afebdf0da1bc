#include "models/proof/query.hpp"

#include <map>

namespace tidypool::proof {
namespace {

// As "0042-no_task_lost-take".
std::string query_name(std::size_t index, const query& q) {
  std::string label = std::to_string(index + 1);
  label.insert(0, label.size() < 4 ? 4 - label.size() : 0, '0');
  return label + "-" + q.subject + (q.step.empty() ? "" : "-" + q.step);
}

std::string smtlib(const query& q) {
  const std::string title = q.subject + ": " + q.says;
  const Z3_ast assumption = q.known.expr();
  return Z3_benchmark_to_smtlib_string(context(), title.c_str(), "QF_LIA",
                                       q.seeks_run() ? "sat" : "unsat", "", 1, &assumption,
                                       q.question.expr());
}

// A solver that keeps one premise, and what it has learnt of it, from question to question.
struct session {
  explicit session(const truth& known) { solver.add(known.expr()); }

  z3::check_result ask(const truth& question) {
    solver.push();
    solver.add(question.expr());
    const z3::check_result result = solver.check();
    solver.pop();
    return result;
  }

  z3::solver solver{context(), z3::solver::simple()};
};

}  // namespace

std::vector<answer> discharge(const std::vector<query>& all, const query_sink& sink) {
  std::map<unsigned, session> sessions;
  std::vector<answer> answers;
  for (const query& q : all) {
    if (sink) sink(query_name(answers.size(), q), smtlib(q));
    session& own = sessions.try_emplace(q.known.expr().id(), q.known).first->second;
    const z3::check_result result = own.ask(q.question);
    const bool as_hoped = result == (q.seeks_run() ? z3::sat : z3::unsat);
    answers.push_back(result == z3::unknown ? answer::undecided
                      : as_hoped            ? answer::discharged
                                            : answer::refuted);
  }
  return answers;
}

std::optional<z3::model> solve(const truth& formula) {
  z3::solver solver(context(), z3::solver::simple());
  solver.add(formula.expr());
  if (solver.check() != z3::sat) return std::nullopt;
  return solver.get_model();
}

}  // namespace tidypool::proof
