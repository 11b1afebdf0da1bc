#include "proptests/lockstep/encode.hpp"

#include <nlohmann/json.hpp>

#include "proptests/jsonl/value.hpp"

namespace tidypool::lockstep {

json encode(const reading& value) {
  return std::visit([](const auto& plain) { return json(plain); }, value);
}

json encode(const observation& seen) {
  json object = json::object();
  for (const auto& [which, value] : seen) object[std::string(name(which))] = encode(value);
  return object;
}

json encode(const config& settings) {
  json object;
  object["core_size"] = settings.core_size;
  object["max_size"] = settings.max_size;
  object["queue_capacity"] = settings.queue_capacity ? json(*settings.queue_capacity) : json();
  object["on_reject"] = name(settings.on_reject);
  object["core_timeout"] = settings.core_timeout;
  if (settings.grow_first) object["grow_first"] = true;
  if (settings.futures) object["futures"] = true;
  if (settings.own_factory) object["own_factory"] = true;
  for (const auto& [option, value] : settings.foreign) object[option] = json::parse(value);
  return object;
}

json encode(const step& next) {
  if (next.op == op::foreign) return json::parse(next.foreign);
  json object;
  object["op"] = name(next.op);
  if (names_task(next.op)) object["task"] = next.task;
  if (next.op == op::submit) object["on_interrupt"] = next.exits_on_interrupt ? "exit" : "ignore";
  if (next.op == op::finish) object["ending"] = name(next.ending);
  if (next.op == op::set_core_size) object["value"] = next.core_size;
  if (next.op == op::set_max_size) object["value"] = next.max_size;
  if (next.op == op::set_core_timeout || next.op == op::set_starts_fail) object["value"] = next.on;
  if (next.op == op::resize) {
    object["core_size"] = next.core_size;
    object["max_size"] = next.max_size;
  }
  return object;
}

std::string to_line(const scenario& whole) {
  json object;
  object["format"] = jsonl::format_version;
  object["name"] = whole.name;
  object["config"] = encode(whole.config);
  json& steps = object["steps"] = json::array();
  for (const step& next : whole.steps) {
    steps.push_back(encode(next));
    steps.back()["expect"] = encode(next.expect);
  }
  return object.dump() + '\n';
}

}  // namespace tidypool::lockstep
