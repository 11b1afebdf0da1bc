#include "proptests/pools/program/program.hpp"

#include "proptests/base/text.hpp"

namespace tidypool::harness {
namespace {

std::string describe_limit(time_limit limit) {
  if (!limit) return "";
  return limit == tick ? "tick" : std::to_string(limit->count()) + " us";
}

std::string describe_config(const config& c) {
  std::vector<std::string> parts{"core " + std::to_string(c.core_size),
                                 "max " + std::to_string(c.max_size)};
  if (c.queue_capacity) parts.push_back("capacity " + std::to_string(*c.queue_capacity));
  if (c.on_reject != model::policy::abort) parts.emplace_back(name(c.on_reject));
  if (c.keep_alive) parts.push_back("keep_alive " + describe_limit(c.keep_alive));
  if (c.core_timeout) parts.emplace_back("core_timeout");
  for (const option_flag& flag : option_flags) {
    if (c.*flag.member) parts.emplace_back(flag.name);
  }
  for (int call = 0; call < 32; ++call) {
    if (c.failing_starts >> call & 1)
      parts.push_back("start " + std::to_string(call + 1) + " fails");
  }
  if (c.hooks) parts.emplace_back("hooks");
  if (c.warm) parts.emplace_back("prestarted");
  if (c.lingers) parts.emplace_back("destroyed at rest");
  return text::joined(parts);
}

std::string describe_on_subject(const step& s) {
  constexpr std::array kinds{"",        " slow",     " holder",
                             " parent", " throwing", " parent_in_destructor"};
  if (s.kind == task_kind::burst) return "submit burst of " + text::grouped(s.value);
  if (s.op == op::sleep) return "pause";
  return std::string(name(s.op)) + kinds.at(static_cast<std::size_t>(s.kind));
}

std::string with_steps(std::string heading, const program& p, char letter,
                       std::string (*describe_step)(const step&)) {
  std::map<int, std::vector<std::string>> scripts;
  for (const step& each : p.steps) scripts[each.actor].push_back(describe_step(each));
  for (const auto& [actor, script] : scripts) {
    heading += actor < afterwards    ? std::string("; ") + letter++ + ": "
               : actor == afterwards ? "; then "
                                     : "; task " + std::to_string(actor - actor_of(0)) + ": ";
    heading += text::joined(script);
  }
  return heading;
}

}  // namespace

void apply(const step& setter, config& c) {
  if (setter.op == op::set_core_size || setter.op == op::resize) {
    c.core_size = setter.value;
    c.max_size = std::max(c.max_size, c.core_size);
  }
  if (setter.op == op::set_max_size || setter.op == op::resize) {
    c.max_size = setter.op == op::resize ? setter.max_size : setter.value;
    c.core_size = std::min(c.core_size, c.max_size);
  }
  if (setter.op == op::set_core_timeout) c.core_timeout = setter.value != 0;
}

std::string describe(const step& s) {
  const takes given = info(s.op).takes;
  std::string words = std::to_string(given == takes::task ? s.task : s.value);
  if (given == takes::nothing || given == takes::limit) words = describe_limit(s.limit);
  if (given == takes::flag) words = s.value != 0 ? "true" : "false";
  if (given == takes::sizes) words += ", " + std::to_string(s.max_size);
  if (s.parent) words += ", from task " + std::to_string(*s.parent);
  if (given == takes::gate) words = "gate " + words;
  return std::string(name(s.op)) + '(' + words + ')';
}

// The shipped pool has three ways to submit.
std::string describe_on_pool(const step& s) {
  if (!submits(s.op) || s.handle != handle::receipt) return describe(s);
  return (s.op == op::submit ? "execute(" : "try_execute(") + std::to_string(s.task) + ')';
}

// Thread A of a pool's program only directs the others.
std::string describe(const program& p) {
  return with_steps(describe_config(p.config), p, 'B', describe_on_pool);
}

std::string describe_for_subject(const program& p) {
  const char* starts = p.config.failing_starts != 0 ? ", starts may fail" : "";
  return with_steps(text::counted(p.config.max_size, "worker") + starts, p, 'A',
                    describe_on_subject);
}

}  // namespace tidypool::harness
