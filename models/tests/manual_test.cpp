// docs/rules.md against the rules.

#include <gtest/gtest.h>

#include <fstream>
#include <set>
#include <sstream>
#include <string>

#include "models/promise.hpp"
#include "models/proof/obligations.hpp"

namespace tidypool::proof {
namespace {

bool manual_has(const std::string& text) {
  std::ostringstream page;
  page << std::ifstream(TIDYPOOL_SOURCE_DIR "/docs/rules.md").rdbuf();
  return page.str().find(text) != std::string::npos;
}

// An edge wherever the solver finds a step between two run states.
std::string state_diagram() {
  const premise any = premise_of(obligation::form::inductive);
  z3::solver solver(context(), z3::solver::simple());
  solver.add(any.known.expr());
  std::ostringstream out;
  out << "```mermaid\nstateDiagram-v2\n  direction LR\n  [*] --> RUNNING\n";
  for (const auto& r : model::rules) {
    const transition t = apply(term_rules(), r.id, any.state);
    solver.push();
    solver.add((t.taken && t.before.state != t.after.state).expr());
    std::set<std::pair<run_state, run_state>> edges;
    while (solver.check() == z3::sat) {
      const run_state from = t.before.state.value_in(solver.get_model());
      const run_state to = t.after.state.value_in(solver.get_model());
      edges.emplace(from, to);
      solver.add((t.before.state != from || t.after.state != to).expr());
    }
    solver.pop();
    for (const auto& [from, to] : edges) {
      out << "  " << name(from) << " --> " << name(to) << ": " << r.name << '\n';
    }
  }
  out << "```\n";
  return out.str();
}

TEST(Manual, HasTheStateDiagramOfTheRules) {
  const std::string diagram = state_diagram();
  EXPECT_TRUE(manual_has(diagram)) << "docs/rules.md should have:\n" << diagram;
}

TEST(Manual, HasARowForEachRule) {
  for (const auto& r : model::rules) {
    EXPECT_TRUE(manual_has("\n| `" + std::string(r.name) + "` |")) << r.name;
  }
}

TEST(Manual, GivesEachPromiseItsMeaning) {
  for (const auto& p : model::promises) {
    const std::string row = "| `" + std::string(p.name) + "` | " + std::string(p.meaning) + " |";
    EXPECT_TRUE(manual_has(row)) << row;
  }
}

}  // namespace
}  // namespace tidypool::proof
