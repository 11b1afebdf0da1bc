#include "proptests/pools/stress/race.hpp"

#include <nlohmann/json.hpp>
#include <set>

#include "proptests/base/table.hpp"
#include "proptests/base/text.hpp"
#include "proptests/pools/lockstep/decode.hpp"

namespace tidypool::harness {
namespace {

using std::chrono::microseconds;

constexpr count longest_sleep_us = 10'000'000, longest_limit_ms = 3'600'000;

microseconds work_of(const step& submit) { return submit.limit.value_or(microseconds(0)); }

json encode_call(const step& call) {
  if (call.op != op::submit) return encode(call);
  return {{"op", "submit"}, {"task", call.task}, {"work_us", work_of(call).count()}};
}

step decode_call(const jsonl::value& object, int actor, std::set<task>& submitted) {
  step call = decode_step(object);
  const bool is_racy = is_standard(call.op) || call.op == op::resize;
  if (!is_racy || call.op == op::finish || call.op == op::expire) {
    object["op"].fail("a race cannot have " + std::string(name(call.op)) + " here");
  }
  if (call.parent) object["parent"].fail("a race has no subtasks");
  if (info(call.op).takes == takes::task) object["task"].integer(0, 1'000'000);
  if (call.op == op::submit) {
    call.limit = microseconds(object["work_us"].integer(0, longest_sleep_us));
    if (!submitted.insert(call.task).second) object["task"].fail("is submitted twice");
  }
  call.actor = actor;
  return call;
}

}  // namespace

microseconds race::sleeps() const {
  microseconds total{0};
  for (const step& each : program.steps) total += work_of(each);
  for (const auto& each : delays) total += each.second;
  return total;
}

json encode(const race& whole) {
  std::map<int, json> scripts{{afterwards, json::array()}};
  for (const step& each : whole.program.steps) scripts[each.actor].push_back(encode_call(each));
  json request{
      {"op", "race"}, {"config", encode(whole.program.config)}, {"threads", json::array()}};
  for (const auto& [actor, script] : scripts) {
    if (actor < afterwards) request["threads"].push_back(script);
  }
  request["then"] = scripts[afterwards];
  request["then"].push_back({{"op", "shutdown"}});
  request["then"].push_back({{"op", "await_termination"}, {"limit_ms", whole.limit.count()}});
  request["delays"] = json::array();
  for (const auto& [point, length] : whole.delays) {
    request["delays"].push_back({{"point", point}, {"us", length.count()}});
  }
  return request;
}

race decode_race(const jsonl::value& request) {
  race whole{{.config = decode_config(request["config"])}};
  std::vector<step>& steps = whole.program.steps;
  std::set<task> submitted;
  const std::vector<jsonl::value> threads = request["threads"].elements();
  if (std::ssize(threads) > max_threads) {
    request["threads"].fail("a race may have at most " + text::counted(max_threads, "thread"));
  }
  for (int actor = 0; actor < std::ssize(threads); ++actor) {
    for (const jsonl::value& call : threads[actor].elements())
      steps.push_back(decode_call(call, actor, submitted));
  }

  const std::vector<jsonl::value> then = request["then"].elements();
  if (then.size() < 2 || then.end()[-2]["op"].string() != "shutdown" ||
      then.back()["op"].string() != "await_termination") {
    request["then"].fail("must end with shutdown and await_termination");
  }
  whole.limit = std::chrono::milliseconds(then.back()["limit_ms"].integer(0, longest_limit_ms));
  for (std::size_t i = 0; i + 2 < then.size(); ++i)
    steps.push_back(decode_call(then[i], afterwards, submitted));

  for (const jsonl::value& delay : request["delays"].elements()) {
    whole.delays[delay["point"].integer(1)] +=
        microseconds(delay["us"].integer(0, longest_sleep_us));
  }
  return whole;
}

std::string describe(const race& whole) {
  std::map<int, std::vector<std::string>> scripts;
  for (const step& each : whole.program.steps) {
    std::string call = describe(each);
    if (work_of(each).count() > 0)
      call.insert(call.size() - 1, ", " + text::grouped(work_of(each).count()) + " us");
    scripts[each.actor].push_back(std::move(call));
  }
  scripts[afterwards].emplace_back("shutdown(), await_termination()");
  std::vector<text::row> rows{{"pool", describe(program{.config = whole.program.config})}};
  char letter = 'A';
  for (const auto& [actor, calls] : scripts) {
    rows.push_back(
        {actor < afterwards ? std::string("thread ") + letter++ : "then", text::joined(calls)});
  }
  std::vector<std::string> pauses;
  pauses.reserve(whole.delays.size());
  for (const auto& [point, length] : whole.delays) {
    pauses.push_back(text::grouped(length.count()) + " us at point " + std::to_string(point));
  }
  rows.push_back({"delays", pauses.empty() ? "none" : text::joined(pauses)});
  return text::table(std::move(rows));
}

}  // namespace tidypool::harness
