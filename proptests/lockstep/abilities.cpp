#include "proptests/lockstep/abilities.hpp"

#include <algorithm>

namespace tidypool::lockstep {
namespace {

std::string_view queue_kind(const config& settings) {
  if (!settings.queue_capacity) return "unbounded";
  return *settings.queue_capacity == 0 ? "hand_off" : "bounded";
}

bool changes_sizes(op o) {
  return o == op::set_core_size || o == op::set_max_size || o == op::set_core_timeout ||
         o == op::resize;
}

}  // namespace

abilities abilities::standard(std::string name) {
  return {.name = std::move(name),
          .ops = name_set(op_names.begin(), std::ranges::find(op_names, "resize")),
          .policies = {"abort", "caller_runs", "discard", "discard_oldest"},
          .endings = name_set(ending_names.begin(), ending_names.end()),
          .queues = name_set(queue_names.begin(), queue_names.end())};
}

abilities abilities::extended(std::string name) {
  abilities all = standard(std::move(name));
  all.extensions = name_set(std::ranges::find(op_names, "resize"), op_names.end());
  all.extensions.insert({"block", "handler", "grow_first", "futures", "own_factory"});
  all.extensions.emplace(hand_off_discard_oldest);
  return all;
}

bool abilities::allows(const config& settings) const {
  const bool standard_policy = settings.on_reject <= model::policy::discard_oldest;
  const bool fixed = settings.core_size == settings.max_size && !settings.core_timeout;
  return (standard_policy ? policies : extensions).contains(model::name(settings.on_reject)) &&
         queues.contains(queue_kind(settings)) && (elastic || fixed) &&
         (!settings.grow_first || extensions.contains("grow_first")) &&
         (!settings.futures || extensions.contains("futures")) &&
         (!settings.own_factory || extensions.contains("own_factory"));
}

bool abilities::allows(const step& next) const {
  if (next.op == op::foreign) return true;  // It was read only because `extensions` names it.
  const bool finishes = next.op == op::finish;
  const bool needs_interrupts =
      next.op == op::interrupt || (finishes && next.ending == ending::interrupt_self);
  return (is_extension(next.op) ? extensions : ops).contains(lockstep::name(next.op)) &&
         (!finishes || endings.contains(lockstep::name(next.ending))) &&
         (elastic || !changes_sizes(next.op)) && (interrupts || !needs_interrupts);
}

}  // namespace tidypool::lockstep
