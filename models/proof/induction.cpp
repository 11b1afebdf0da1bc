#include "models/proof/induction.hpp"

#include <map>

namespace tidypool::proof {
namespace {

// As "0042-no_task_lost-take".
std::string query_name(std::size_t index, const obligation& o) {
  std::string label = std::to_string(index + 1);
  label.insert(0, label.size() < 4 ? 4 - label.size() : 0, '0');
  label += "-" + o.subject;
  if (o.shape == obligation::form::base) label += "-new_pool";
  if (o.step) label += "-" + std::string(name(*o.step));
  return label;
}

std::string smtlib(const obligation& o, const truth& known, const truth& question) {
  const std::string title = o.subject + ": " + o.says;
  const char* const status = o.shape == obligation::form::witness ? "sat" : "unsat";
  const Z3_ast assumption = known.expr();
  return Z3_benchmark_to_smtlib_string(context(), title.c_str(), "QF_LIA", status, "", 1,
                                       &assumption, question.expr());
}

// A solver that keeps one premise, and what it has learnt of it, from question to question.
struct session {
  explicit session(obligation::form shape) : start(premise_of(shape)) {
    solver.add(start.known.expr());
  }

  z3::check_result ask(const truth& question) {
    solver.push();
    solver.add(question.expr());
    const z3::check_result result = solver.check();
    solver.pop();
    return result;
  }

  premise start;
  z3::solver solver{context(), z3::solver::simple()};
};

}  // namespace

std::vector<answer> discharge(const term_rulebook& book, const std::vector<obligation>& all,
                              const query_sink& sink) {
  std::map<obligation::form, session> sessions;
  std::vector<answer> answers;
  for (const obligation& o : all) {
    session& own = sessions.try_emplace(o.shape, o.shape).first->second;
    const bool seeks_witness = o.shape == obligation::form::witness;
    const transition t = o.from(own.start.state, book);
    const truth question = t.taken && (seeks_witness ? o.goal(t) : !o.goal(t));
    if (sink) sink(query_name(answers.size(), o), smtlib(o, own.start.known, question));
    const z3::check_result result = own.ask(question);
    answers.push_back({o, result == (seeks_witness ? z3::sat : z3::unsat), result == z3::unknown});
  }
  return answers;
}

}  // namespace tidypool::proof
