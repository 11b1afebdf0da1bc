#include "proptests/pools/program/abilities.hpp"

namespace tidypool::harness {
namespace {

std::string_view queue_kind(const config& settings) {
  if (!settings.queue_capacity) return "unbounded";
  return *settings.queue_capacity == 0 ? "hand_off" : "bounded";
}

name_set set_of(const auto& names) { return {names.begin(), names.end()}; }

}  // namespace

abilities abilities::standard(std::string name) {
  return {.name = std::move(name),
          .ops = set_of(call_names(in_format_1)),
          .policies = {"abort", "caller_runs", "discard", "discard_oldest"},
          .endings = set_of(ending_names),
          .queues = set_of(queue_names)};
}

abilities abilities::extended(std::string name) {
  abilities all = standard(std::move(name));
  all.extensions = set_of(call_names(in_extension));
  all.extensions.insert({"block", "handler", std::string(hand_off_discard_oldest)});
  for (const option_flag& flag : option_flags) all.extensions.emplace(flag.name);
  return all;
}

bool abilities::allows(const config& settings) const {
  const bool standard_policy = settings.on_reject <= model::policy::discard_oldest;
  const bool fixed = settings.core_size == settings.max_size && !settings.core_timeout;
  return (standard_policy ? policies : extensions).contains(model::name(settings.on_reject)) &&
         queues.contains(queue_kind(settings)) && (elastic || fixed) &&
         std::ranges::all_of(option_flags, [&](const option_flag& flag) {
           return !(settings.*flag.member) || extensions.contains(flag.name);
         });
}

bool abilities::allows(const step& next) const {
  if (next.op == op::foreign) return true;  // It was read only because `extensions` names it.
  if (next.parent && !extensions.contains("finish_subtasks")) return false;
  const bool finishes = next.op == op::finish;
  const bool needs_interrupts =
      next.op == op::interrupt || (finishes && next.ending == ending::interrupt_self);
  return has(next.op) && (!finishes || endings.contains(harness::name(next.ending))) &&
         (elastic || !changes_sizes(next.op)) && (interrupts || !needs_interrupts);
}

}  // namespace tidypool::harness
