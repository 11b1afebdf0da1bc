#include "models/proof/counterexample.hpp"

#include <sstream>

#include "models/proof/symbolic_run.hpp"

namespace tidypool::proof {
namespace {

constexpr std::string_view margin = "\n          ";

void print_config(std::ostream& out, const counted_state& s, const z3::model& m) {
  out << "core_size " << s.core_size.value_in(m) << ", max_size " << s.max_size.value_in(m)
      << ", capacity "
      << (s.bounded.value_in(m) ? std::to_string(s.capacity.value_in(m)) : "unbounded") << ", "
      << name(s.on_reject.value_in(m)) << (s.core_timeout.value_in(m) ? ", core_timeout" : "")
      << (s.grow_first.value_in(m) ? ", grow_first" : "")
      << (s.finish_subtasks.value_in(m) ? ", finish_subtasks" : "")
      << (s.closing.value_in(m) ? ", closing" : "");
}

void print_task(std::ostream& out, const counted_state& s, const z3::model& m) {
  std::string places;
  for (std::size_t at = 0; at < s.copies.size(); ++at) {
    const model::count copies = s.copies[at].value_in(m);
    if (copies == 0) continue;
    places += (places.empty() ? "at " : " and at ") + std::string(model::place_names[at]);
    if (copies != 1) places += " (" + std::to_string(copies) + " times)";
  }
  if (const model::count ahead = s.ahead.value_in(m); ahead > 0) {
    places += " behind " + std::to_string(ahead);
  }
  out << "task T is " << (places.empty() ? "nowhere" : places)
      << (s.accepted.value_in(m) ? ", accepted" : "") << (s.refused.value_in(m) ? ", refused" : "")
      << (s.interrupted.value_in(m) ? ", interrupted" : "") << "; runs " << s.runs.value_in(m);
}

void print_state(std::ostream& out, const counted_state& s, const z3::model& m) {
  out << name(s.state.value_in(m)) << "; ";
  print_config(out, s, m);
  out << margin << "workers: " << s.starting.value_in(m) << " starting, " << s.idle.value_in(m)
      << " idle, " << s.busy.value_in(m) << " busy; hooks " << s.hooks.value_in(m)
      << "; terminated_calls " << s.terminated_calls.value_in(m) << margin
      << "tasks: " << s.size(place::first_task).value_in(m) << " first, "
      << s.size(place::queue).value_in(m) << " queued, " << s.size(place::running).value_in(m)
      << " running; ";
  print_task(out, s, m);
  out << '\n';
}

void print_step(std::ostream& out, rule r, const counted_state& s,
                const counted_state::arguments& given, const z3::model& m) {
  out << name(r);
  if (takes_task(r)) {
    out << (given.task.value_in(m) ? "(T)" : "(another task)");
    if (((s.finish_subtasks || s.closing) && given.subtask).value_in(m)) out << ", as a subtask";
    if ((s.closing && given.subtask && given.wedged).value_in(m)) out << ", wedged";
    if (kind(r) == model::rule_kind::submit && given.trying.value_in(m)) out << ", by try_submit";
  } else if (r == rule::resize) {
    out << '(' << given.core_size.value_in(m) << ", " << given.max_size.value_in(m) << ')';
  } else if (r == rule::set_core_timeout) {
    out << (given.core_timeout.value_in(m) ? "(true)" : "(false)");
  }
  out << '\n';
}

void print_transition(std::ostream& out, std::optional<rule> r, const transition& t,
                      const z3::model& m) {
  out << (r ? "  before  " : "  state   ");
  print_state(out, t.before, m);
  if (!r) return;
  out << "  rule    ";
  print_step(out, *r, t.before, t.given, m);
  out << "  after   ";
  print_state(out, t.after, m);
}

// Prints a shortest run that breaks the obligation, if there is one within the depth.
bool print_run(std::ostream& out, const obligation& failed, const term_rulebook& book, int depth) {
  for (symbolic_run run;; run.extend(book)) {
    const transition t = failed.from(run.last, book);
    if (const auto m = solve(run.possible && t.taken && !failed.goal(t))) {
      print_transition(out, failed.step, t, *m);
      out << (run.steps.empty() ? "  That is a new pool.\n" : "  A new pool gets there by:\n");
      for (const auto& step : run.steps) {
        out << "    ";
        print_step(out, step.which.value_in(*m), t.before, step.given, *m);
      }
      return true;
    }
    if (std::ssize(run.steps) == depth) return false;
  }
}

}  // namespace

std::string counterexample(const obligation& failed, const term_rulebook& book, int depth) {
  std::ostringstream out;
  out << failed.subject << ": this claim is false\n  " << failed.says << "\n";
  if (failed.shape == obligation::form::witness) {
    out << "  This run is not possible, or does not end so:\n";
    for (const rule r : failed.lead_in) out << "    " << name(r) << '\n';
    out << "    " << name(failed.step.value()) << '\n';
  } else if (!print_run(out, failed, book, depth)) {
    const premise start = premise_of(failed.shape);
    const transition t = failed.from(start.state, book);
    print_transition(out, failed.step, t, solve(start.known && t.taken && !failed.goal(t)).value());
    out << "  No run of up to " << depth << " steps gets to such a state: either a longer one does,"
        << " or a lemma is missing.\n";
  }
  return out.str();
}

}  // namespace tidypool::proof
