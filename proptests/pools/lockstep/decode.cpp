#include "proptests/pools/lockstep/decode.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "proptests/base/text.hpp"
#include "proptests/pools/lockstep/oracle.hpp"

namespace tidypool::harness {
namespace {

using jsonl::value;

constexpr auto option_names = std::to_array<std::string_view>(
    {"core_size", "max_size", "queue_capacity", "on_reject", "core_timeout"});
const std::vector<std::string_view> op_names = call_names(in_format_1 | in_extension);
constexpr auto reaction_names = std::to_array<std::string_view>({"exit", "ignore"});
constexpr auto answer_names = std::to_array<std::string_view>(
    {"accepted", "rejected", "ran_in_caller", "discarded", "blocked", "error"});

// Many languages write a field that they do not have as null.
std::optional<value> given(const value& object, std::string_view key) {
  std::optional<value> found = object.find(key);
  return found && !found->is_null() ? found : std::nullopt;
}

bool is_foreign(std::string_view word, std::span<const std::string_view> known,
                const name_set& extensions) {
  return extensions.contains(word) && std::ranges::count(known, word) == 0;
}

tasks decode_tasks(const value& list) {
  tasks all;
  for (const value& element : list.elements()) all.push_back(element.integer());
  return all;
}

reading decode_field(field which, const value& content) {
  if (which == field::state) {
    return std::string(model::run_state_names[content.one_of(model::run_state_names)]);
  }
  if (which == field::queued) return decode_tasks(content);
  if (which == field::running || which == field::interrupted || which == field::blocked) {
    tasks unordered = decode_tasks(content);
    std::ranges::sort(unordered);
    return unordered;
  }
  return content.integer();
}

reading decode_result_of(op which, const value& result) {
  const gives type = info(which).gives;
  const bool any_type = which == op::foreign;
  const bool prestarts = info(which).rule == model::rule::prestart;
  if (which == op::submit) return std::string(answer_names[result.one_of(answer_names)]);
  if (result.is_string() && (any_type || (prestarts && result.string() == "error"))) {
    return result.string();
  }
  if (type == gives::tasks || (any_type && result.is_array())) return decode_tasks(result);
  if (type == gives::number || (any_type && result.is_integer())) return result.integer();
  return result.boolean();
}

bool has_result(op which) { return info(which).gives != gives::nothing; }

// Only the op gives `result` a type. With none that has a result, it is left out.
observation decode_observation(const value& object, op after) {
  observation seen;
  for (std::size_t i = 0; i < field_names.size(); ++i) {
    const auto which = static_cast<field>(i);
    const std::optional<value> content = given(object, name(which));
    if (content && which != field::result) seen[which] = decode_field(which, *content);
  }
  if (const auto result = given(object, "result");
      result && (has_result(after) || after == op::foreign)) {
    seen[field::result] = decode_result_of(after, *result);
  }
  return seen;
}

// Where a recording and the model disagree the recording is right, so its word on what is running
// makes a `finish` valid. Running it will then show the disagreement.
bool is_recorded_as_running(const step& next, const std::vector<step>& before) {
  if (next.op != op::finish || before.empty()) return false;
  const auto* const running = look<tasks>(before.back().expect, field::running);
  return running != nullptr && std::ranges::count(*running, next.task) > 0;
}

// Other unknown fields are ignored, but a misspelt `expect` would pass unread.
std::vector<std::string> stray_expectations(const value& request) {
  std::vector<std::string> keys;
  request.for_each_field([&](std::string_view key, const value& content) {
    const auto has = [&](auto name) { return content.find_exactly(name).has_value(); };
    if (content.is_object() && std::ranges::any_of(field_names, has)) keys.emplace_back(key);
  });
  return keys;
}

scenario decode_scenario(const value& line, const name_set& extensions) {
  line.check_format();
  if (line.find_exactly("race") && !line.find_exactly("steps")) {
    line.fail("this is a race and no scenario; run it with tidypool stress --replay");
  }
  scenario whole{.config = decode_config(line["config"], extensions)};
  if (const auto name = given(line, "name")) whole.name = name->string();
  oracle model(whole.config);
  for (const value& element : line["steps"].elements()) {
    step next = decode_step(element, extensions);
    if (const auto expect = given(element, "expect")) {
      next.expect = decode_observation(*expect, next.op);
      for (const std::string& key : expect->keys()) {
        if (std::ranges::count(field_names, key) == 0) next.unknown_fields.push_back(key);
      }
      if (const auto result = given(*expect, "result");
          result && !next.expect.contains(field::result)) {
        result->fail(std::string(name(next.op)) + " has no result");
      }
    } else if (next.op != op::foreign) {
      next.unknown_fields = stray_expectations(element);
    }
    const std::optional<objection> fault = model.objection_to(next);
    if (fault && !(fault->field == "task" && is_recorded_as_running(next, whole.steps))) {
      element[fault->field].fail(fault->why);
    }
    model.take(next);
    whole.steps.push_back(std::move(next));
  }
  return whole;
}

// A name that means nothing is refused: a slip of the pen would otherwise narrow the check unseen.
void narrow(name_set& allowed, const value& hello, std::string_view key,
            std::span<const std::string_view> known, const name_set& also_fine = {}) {
  const std::optional<value> list = given(hello, key);
  if (!list) return;
  allowed.clear();
  for (const value& element : list->elements()) {
    if (!also_fine.contains(element.string())) allowed.emplace(known[element.one_of(known)]);
  }
}

}  // namespace

config decode_config(const value& object, const name_set& extensions) {
  config settings;
  for (const std::string& key : object.keys()) {
    if (const auto* flag = std::ranges::find(option_flags, key, &option_flag::name);
        flag != option_flags.end()) {
      settings.*flag->member = given(object, key) && object[key].boolean();
    } else if (is_foreign(key, option_names, extensions)) {
      settings.foreign[key] = object[key].raw().dump();
    } else if (std::ranges::count(option_names, key) == 0) {
      object[key].fail(
          "unknown option; format 1 has core_size, max_size, queue_capacity, on_reject and "
          "core_timeout");
    }
  }
  settings.max_size = object["max_size"].integer(1);
  settings.core_size = object["core_size"].integer(0);
  if (settings.core_size > settings.max_size) {
    object["core_size"].fail("is above max_size " + std::to_string(settings.max_size));
  }
  if (const value capacity = object["queue_capacity"]; !capacity.is_null()) {
    settings.queue_capacity = capacity.integer(0);
  }
  if (const value policy = object["on_reject"];
      is_foreign(policy.string(), model::policy_names, extensions)) {
    settings.foreign["on_reject"] = policy.raw().dump();
  } else {
    settings.on_reject = static_cast<model::policy>(policy.one_of(model::policy_names));
  }
  settings.core_timeout = object["core_timeout"].boolean();
  return settings;
}

step decode_step(const value& object, const name_set& extensions) {
  if (is_foreign(object["op"].string(), op_names, extensions)) {
    nlohmann::json request = object.raw();
    request.erase("expect");
    return {.op = op::foreign, .foreign = request.dump()};
  }
  step next{.op = call_named(op_names[object["op"].one_of(op_names)])};
  const takes arguments = info(next.op).takes;
  if (arguments == takes::task) next.task = object["task"].integer();
  if (const auto reaction = next.op == op::submit ? given(object, "on_interrupt") : std::nullopt) {
    next.exits_on_interrupt = reaction->one_of(reaction_names) == 0;
  }
  if (const auto parent = next.op == op::submit ? given(object, "parent") : std::nullopt) {
    next.parent = parent->integer();
  }
  if (const auto how = next.op == op::finish ? given(object, "ending") : std::nullopt) {
    next.ending = static_cast<ending>(how->one_of(ending_names));
  }
  if (arguments == takes::size) next.value = object["value"].integer(next.op == op::set_max_size);
  if (arguments == takes::flag) next.value = object["value"].boolean();
  if (arguments == takes::sizes) {
    next.value = object["core_size"].integer(0);
    next.max_size = object["max_size"].integer(1);
  }
  return next;
}

std::vector<scenario> read_scenarios(jsonl::reader& lines, const name_set& extensions) {
  std::vector<scenario> all;
  while (const std::optional<value> line = lines.next()) {
    all.push_back(decode_scenario(*line, extensions));
    all.back().origin = lines.name() + ":" + std::to_string(line->line());
  }
  return all;
}

abilities decode_hello(const value& hello) {
  hello["format"].integer();
  hello.check_format();
  abilities can = abilities::standard(text::clipped(text::printable(hello["name"].string()), 60));
  if (const auto list = given(hello, "extensions")) {
    for (const value& element : list->elements()) can.extensions.insert(element.string());
  }
  name_set other_ops = can.extensions;
  other_ops.insert({"hello", "new", "observe"});
  narrow(can.ops, hello, "ops", op_names, other_ops);
  narrow(can.policies, hello, "policies", model::policy_names, can.extensions);
  narrow(can.endings, hello, "endings", ending_names, can.extensions);
  narrow(can.queues, hello, "queues", queue_names, can.extensions);
  if (const auto elastic = hello.find("elastic")) can.elastic = elastic->boolean();
  if (const auto interrupts = hello.find("interrupts")) can.interrupts = interrupts->boolean();
  return can;
}

reply decode_reply(const value& object, op after) {
  object["running"].elements();
  const std::optional<value> settled = given(object, "settled");
  reply answer{decode_observation(object, after), settled && settled->boolean()};
  if (has_result(after) && !answer.seen.contains(field::result)) {
    object["result"].fail("must not be null");
  }
  return answer;
}

}  // namespace tidypool::harness
