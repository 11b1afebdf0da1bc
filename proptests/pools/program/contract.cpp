#include "proptests/pools/program/contract.hpp"

#include "models/promise.hpp"
#include "proptests/pools/program/generate.hpp"

namespace tidypool::harness {
namespace {

constexpr unsigned first_of_contracts = 32;  // Leaves the model room for more.
static_assert(model::promises.size() <= first_of_contracts);

bool has_kind(const program& p, task_kind kind) {
  return std::ranges::count(p.steps, kind, &step::kind) > 0;
}

}  // namespace

const promise_names& all_promises() {
  static const promise_names all = [] {
    promise_names names;
    for (const model::promise_text& each : model::promises) names.emplace_back(each.name);
    for (const contract_field& each : promising_fields) {
      if (!model::promise_named(each.name)) names.emplace_back(each.name);
    }
    return names;
  }();
  return all;
}

std::optional<unsigned> number_of_promise(std::string_view name) {
  if (const auto known = model::promise_named(name)) return static_cast<unsigned>(*known);
  const auto* const found = std::ranges::find(promising_fields, name, &contract_field::name);
  if (found == promising_fields.end()) return std::nullopt;
  return first_of_contracts + (found - promising_fields.begin());
}

std::string_view promise_numbered(unsigned number) {
  if (number < first_of_contracts) return model::promises[number % model::promises.size()].name;
  return promising_fields[(number - first_of_contracts) % promising_fields.size()].name;
}

contract relied_on_by(const program& p) {
  return {.tasks_may_throw = has_kind(p, task_kind::throwing),
          .task_destructors_may_submit = has_kind(p, task_kind::parent_in_destructor),
          .shutdowns_may_overlap = closers_of(p).size() > 1,
          .many_workers = p.config.max_size > usual_workers,
          .survives_failed_starts = p.config.failing_starts != 0};
}

bool is_for_the_owner(const step& s) {
  return shuts_down(s.op) || s.op == op::wait_idle || s.op == op::await_termination;
}

contract ruling_out(const program& p) {
  const auto submits_elsewhere = [](const step& s) {
    return (submits(s.op) && s.actor != 0 && s.actor != afterwards) || has_child(s.kind);
  };
  const auto waits_elsewhere = [](const step& s) {
    return is_for_the_owner(s) && s.actor != 0 && s.actor != afterwards;
  };
  return {.one_submitter = std::ranges::any_of(p.steps, submits_elsewhere),
          .per_worker_queues = has_kind(p, task_kind::holder),
          .owner_waits = std::ranges::any_of(p.steps, waits_elsewhere)};
}

}  // namespace tidypool::harness
