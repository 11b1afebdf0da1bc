#include "proptests/tests/refinement/explanations.hpp"

#include <algorithm>

#include "models/fine_steps.hpp"

namespace tidypool::refinement {
namespace {

using model::rule;
using model_step = model::fine_step<model_state>;
using model_states = std::vector<model_state>;

const model::fine_steps<model_state> all_steps = model::write_fine_steps<model_state>();

const model_step& step_called(std::string_view name) { return model::step_named(all_steps, name); }

void insert(model_states& states, const model_state& s) {
  if (std::ranges::find(states, s) == states.end()) states.push_back(s);
}

// Adds what one step of this kind leads to.
void extend(model_states& states, const model_step& step) {
  for (std::size_t i = 0, count = states.size(); i < count; ++i) {
    if (step.guard(states[i], {})) insert(states, step.after(states[i], {}));
  }
}

// Adds what any number of them lead to.
void exhaust(model_states& states, const model_step& step) {
  for (std::size_t i = 0; i < states.size(); ++i) {
    if (step.guard(states[i], {})) insert(states, step.after(states[i], {}));
  }
}

// Nothing says which call a section belongs to, so each step is tried with any arguments.
model_states after_any_step(const model_states& from, const model_state& now) {
  model_states next = from;
  for (const model_step& step : all_steps) {
    if (model::is_shortcut(step.name)) continue;
    // The programs use no layer, so a ticket must not explain what a submit may not do.
    if (!step.stands_for.empty() && model::kind(step.stands_for[0]) == model::rule_kind::line)
      continue;
    for (unsigned bits = 0; bits < (now.closing ? 16 : 8); ++bits) {
      const model_state::arguments a = {{.core_size = now.core_size,
                                         .max_size = now.max_size,
                                         .core_timeout = now.core_timeout,
                                         .subtask = (bits & 1) != 0,
                                         .trying = (bits & 2) != 0,
                                         .wedged = (bits & 8) != 0},
                                        (bits & 4) != 0};
      for (const model_state& s : from) {
        if (step.guard(s, a)) insert(next, step.after(s, a));
      }
    }
  }
  return next;
}

// The pool fuses steps that the model keeps apart. Before it unlocks, a worker goes on to look at
// the queue, and prestart_all to its next worker; and a hook that is unset takes no time.
model_states after_fused_steps(const model_states& from) {
  model_states next = from;
  for (const auto* name : {"take", "retire_surplus", "retire_drained", "retire_expired", "sleep",
                           "spin", "prestart"}) {
    const model_step& step = step_called(name);
    for (const model_state& s : from) {
      if (step.guard(s, {})) insert(next, step.after(s, {}));
    }
  }
  // The pool counts more kinds of user code as hooks than the rules do, so they are not compared.
  const model_step& hook_returns = step_called("hook_returns");
  for (model_state& s : next) {
    while (hook_returns.guard(s, {})) s = hook_returns.after(s, {});
  }
  for (const auto* name : {"tidy", "terminate", "reconcile"}) extend(next, step_called(name));
  return next;
}

// Without what the pool does not store.
model_state stored_part(model_state s) {
  s.terminated_calls = s.woken = s.blocked = s.told = s.idle_waiters = s.end_waiters = 0;
  s.untimed = s.outsiders = s.tryers = false;
  return s;
}

bool fits(const model_state& s, const reading& now) {
  return stored_part(s) == stored_part(now.fields) && s.blocked + s.told <= now.waiting_submitters;
}

bool has_the_sleepers(const model_state& s, const model_state& now) {
  return s.blocked == now.blocked && s.idle_waiters == now.idle_waiters &&
         s.end_waiters == now.end_waiters && (s.untimed || !now.untimed);
}

}  // namespace

void explanations::allow(std::string_view step) { extend(states_, step_called(step)); }

void explanations::after_head_alone() {
  exhaust(states_, step_called("submitter_stirs"));
  allow("finish_and_take");
}

bool explanations::after_both_halves(const reading& now) {
  model_states next = states_;
  exhaust(next, step_called("submitter_stirs"));
  extend(next, step_called("reconcile"));
  next = after_fused_steps(after_any_step(next, now.fields));
  std::erase_if(next, [&](const model_state& s) { return !fits(s, now); });
  return keep(std::move(next));
}

bool explanations::at_rest(const reading& now) {
  model_states next = states_;
  for (const auto* name : {"submitter_stirs", "idle_waiter_stirs", "end_waiter_stirs"}) {
    exhaust(next, step_called(name));
  }
  std::erase_if(next, [&](const model_state& s) {
    return !fits(s, now) || !has_the_sleepers(s, now.fields);
  });
  return keep(std::move(next));
}

bool explanations::keep(model_states next) {
  if (next.empty()) return false;
  states_ = std::move(next);
  return true;
}

bool explanations::allow_wait_idle_to_end() const {
  return step_called(name(rule::wait_idle)).guard(states_.front(), {});
}

std::string explanations::mismatch(const reading& now) const {
  std::string text;
  model::for_each_fine_field(
      [&](const std::string& field, auto before, auto after) {
        const std::string from = std::to_string(model::count(before));
        const std::string to = std::to_string(model::count(after));
        if (from != "0" || to != "0") {
          text += "\n    " + field + " " + from + (from == to ? "" : " -> " + to);
        }
      },
      states_.front(), now.fields);
  return text;
}

}  // namespace tidypool::refinement
