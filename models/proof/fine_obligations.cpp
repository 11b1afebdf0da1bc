#include "models/proof/fine_obligations.hpp"

#include <algorithm>
#include <sstream>

#include "models/proof/fields.hpp"
#include "models/proof/witnesses.hpp"

namespace tidypool::proof {
namespace {

using step_names = std::vector<std::string_view>;

constexpr auto for_each_fine_argument = [](auto visit, auto& a) {
  for_each_argument(visit, a);
  visit("given.told", a.told);
};

fine_state::arguments any_fine_call(const std::string& suffix = "") {
  return unknowns<fine_state::arguments>(suffix, for_each_fine_argument);
}

fine_state any_fine_state() { return unknowns<fine_state>("", model::for_each_fine_field); }

fine_state new_fine_pool() {
  fine_state s;
  static_cast<model::basic_config<term>&>(s) = any_fine_state();
  return s;
}

truth all_invariants(const fine_state& s) {
  truth known = true;
  for (const invariant& c : invariants()) known = known && c.holds(as_the_rules_see(s));
  for (const fine_invariant& c : fine_invariants()) known = known && c.holds(s);
  return known;
}

template <class T>
std::string shown(const term<T>& field, const z3::model& m) {
  if constexpr (std::is_enum_v<T>) {
    return std::string(name(field.value_in(m)));
  } else {
    return std::to_string(field.value_in(m));
  }
}

// Each field that is not 0, and what the step does to it.
std::string changes(const fine_state& before, const fine_state& after, const z3::model& m) {
  std::ostringstream out;
  model::for_each_fine_field(
      [&](const std::string& field, const auto& old_value, const auto& new_value) {
        const std::string from = shown(old_value, m);
        const std::string to = shown(new_value, m);
        if (from == "0" && to == "0") return;
        out << "    " << field << ' ' << from << (from == to ? "" : " -> " + to) << '\n';
      },
      before, after);
  return out.str();
}

// A state, what is known of it, and perhaps a step from it.
struct situation {
  std::string step;
  truth known;
  fine_state before;
  truth taken;
  fine_state after;

  query shows(std::string_view subject, std::string_view says, const truth& goal,
              bool assumed) const {
    query q{std::string(subject),
            std::string(says),
            step,
            layer::finer_model,
            assumed,
            known,
            taken && !goal,
            {}};
    q.explain = [q, *this] {
      return q.subject + ": this claim is false\n  " + q.says + "\n  " +
             (step.empty() ? "in this state" : "by " + step) + ", where all else is 0:\n" +
             changes(before, after, solve(known && q.question).value());
    };
    return q;
  }
};

// Between them and the rules' own, these runs take every step. They also reach what the claims are
// about: a task queued while workers sleep, a place that frees while submitters do, waits that end,
// and both shortcuts at once, each on a stale view.
std::vector<step_names> fine_sample_runs() {
  return {
      {"prestart", "prestart", "started_idle", "started_idle", "sleep", "sleep", "submit_queues",
       "sleeper_wakes", "take", "sleeper_stirs", "spin", "just_enqueue", "spin_ends"},
      {"submit_starts_core", "started_busy", "policy_block", "policy_block", "policy_block",
       "submitter_stirs", "idle_waiter_sleeps", "idle_waiter_stirs", "finish", "submit_throws"},
      {"end_waiter_sleeps", "end_waiter_sleeps", "end_waiter_stirs"},
      {"submit_starts_core", "started_busy", "just_enqueue", "just_enqueue", "reconcile",
       "finish_and_take", "just_enqueue"},
  };
}

query sample_run(std::string_view lemma, const std::string& says, const step_names& run,
                 const fine_steps& steps, const std::function<truth(const fine_state&)>& goal) {
  fine_state s = new_fine_pool();
  const truth known = valid_config(as_the_rules_see(s));
  truth taken = true;
  std::string listing;
  for (std::size_t i = 0; i < run.size(); ++i) {
    const fine_step& step = step_named(steps, run[i]);
    const fine_state::arguments a = any_fine_call("." + std::to_string(i + 1));
    taken = taken && step.guard(s, a);
    s = step.after(s, a);
    listing += "    " + std::string(run[i]) + "\n";
  }
  const std::string subject(not_vacuous);
  const std::string why = subject + ": this claim is false\n  " + says +
                          "\n  This run is not possible, or does not end so:\n" + listing;
  return {subject, says,  std::string(run.back()), layer::finer_model,
          false,   known, taken && goal(s),        [why] { return std::string(why); },
          lemma};
}

// The sample run that ends with this step. One that is in none has to apply to a new pool.
step_names fine_run_up_to(const fine_step& step) {
  for (const step_names& run : fine_sample_runs()) {
    const auto at = std::ranges::find(run, step.name);
    if (at != run.end()) return {run.begin(), at + 1};
  }
  if (step.stands_for.size() != 1) return {step.name};
  step_names run;
  for (const rule r : run_up_to(step.stands_for.front())) run.push_back(name(r));
  run.back() = step.name;
  return run;
}

std::string_view lemma_about(const fine_step& step) {
  return model::is_shortcut(step.name) ? shortcuts_refine_rules : no_lost_wake_up;
}

void add_sample_runs(std::vector<query>& all, const fine_steps& steps) {
  using S = const fine_state&;
  for (const fine_step& step : steps) {
    all.push_back(sample_run(lemma_about(step),
                             "a run of the finer model takes " + std::string(step.name),
                             fine_run_up_to(step), steps, [](S) { return truth(true); }));
  }
  const auto up_to = [&](std::string_view step) { return fine_run_up_to(step_named(steps, step)); };
  all.push_back(sample_run(
      no_lost_wake_up, "a task is queued, one worker is woken for it and another sleeps on",
      up_to("submit_queues"), steps,
      [](S s) { return s.size(place::queue) == 1 && s.woken == 1 && s.asleep == 1; }));
  all.push_back(sample_run(
      no_lost_wake_up, "a place frees, one submitter is told of it and another sleeps on",
      up_to("finish"), steps, [](S s) { return s.told == 1 && s.blocked == 1; }));
  all.push_back(sample_run(shortcuts_refine_rules,
                           "both shortcuts apply, each on a stale view of a bounded queue",
                           fine_sample_runs().back(), steps, [&](S s) {
                             return s.bounded && s.head_sees < s.size(place::queue) &&
                                    s.size(place::queue) < s.tail_sees &&
                                    step_named(steps, "just_enqueue").guard(s, {}) &&
                                    step_named(steps, "finish_and_take").guard(s, {});
                           }));
}

}  // namespace

const fine_steps& term_steps() {
  static const fine_steps steps = model::write_fine_steps<fine_state>();
  return steps;
}

std::vector<query> fine_queries(const fine_steps& steps) {
  std::vector<query> all;
  const auto keeps_invariants = [&all](const situation& where) {
    for (const fine_invariant& c : fine_invariants()) {
      all.push_back(where.shows(c.subject, c.says, c.holds(where.after), true));
    }
  };
  const fine_state fresh = new_fine_pool();
  keeps_invariants({"new_pool", valid_config(as_the_rules_see(fresh)), fresh, true, fresh});

  const fine_state s = any_fine_state();
  const fine_state::arguments a = any_fine_call();
  const truth known = all_invariants(s);
  for (const fine_step& step : steps) {
    const situation where{std::string(step.name), known, s, step.guard(s, a), step.after(s, a)};
    all.push_back(where.shows(lemma_about(step),
                              "the rules allow the step, and see it as they would their own",
                              refines_rules(step, s, a), true));
    keeps_invariants(where);
  }
  for (const fine_corollary& c : fine_corollaries()) {
    all.push_back(
        situation{"", known, s, true, s}.shows(c.subject, c.says, c.holds(s, a, steps), false));
  }
  add_sample_runs(all, steps);
  return all;
}

}  // namespace tidypool::proof
