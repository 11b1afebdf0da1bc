#include "proptests/pools/lockstep/encode.hpp"

#include <nlohmann/json.hpp>

#include "proptests/base/jsonl/value.hpp"

namespace tidypool::harness {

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
  for (const option_flag& flag : option_flags) {
    if (settings.*flag.member) object[std::string(flag.name)] = true;
  }
  for (const auto& [option, value] : settings.foreign) object[option] = json::parse(value);
  return object;
}

json encode(const step& next) {
  if (next.op == op::foreign) return json::parse(next.foreign);
  json object;
  object["op"] = name(next.op);
  const takes arguments = info(next.op).takes;
  if (arguments == takes::task) object["task"] = next.task;
  if (next.op == op::submit) object["on_interrupt"] = next.exits_on_interrupt ? "exit" : "ignore";
  if (next.parent) object["parent"] = *next.parent;
  if (next.op == op::finish) object["ending"] = name(next.ending);
  if (arguments == takes::size) object["value"] = next.value;
  if (arguments == takes::flag) object["value"] = next.value != 0;
  if (arguments == takes::sizes)
    object["core_size"] = next.value, object["max_size"] = next.max_size;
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

}  // namespace tidypool::harness
