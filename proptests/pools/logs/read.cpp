#include "proptests/pools/logs/read.hpp"

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>
#include <unordered_map>

#include "proptests/base/text.hpp"
#include "proptests/pools/logs/slice.hpp"

namespace tidypool::history {
namespace {

using jsonl::value;

constexpr std::int64_t most_int32 = std::numeric_limits<std::int32_t>::max();

// No pool tells two sizes apart that are both this large. SIZE_MAX is a usual way to say "no
// limit".
std::int32_t size_from(const value& field, std::int64_t least = INT64_MIN) {
  if (field.is_number() && field.raw().get<double>() > most_int32) return most_int32;
  return static_cast<std::int32_t>(std::max<std::int64_t>(field.integer(least), -1));
}

model::config config_from(const value& object) {
  constexpr auto known =
      std::to_array<std::string_view>({"core_size", "max_size", "queue_capacity", "on_reject",
                                       "core_timeout", "grow_first", "finish_subtasks"});
  for (const std::string& key : object.keys()) {
    if (std::ranges::count(known, key) == 0) object[key].fail("unknown option");
  }
  model::config c;
  c.core_size = size_from(object["core_size"], 0);
  c.max_size = size_from(object["max_size"], std::max<model::count>(c.core_size, 1));
  if (const auto n = object.find("queue_capacity"); n && !n->is_null())
    c.queue_capacity = size_from(*n, 0);
  if (const auto p = object.find("on_reject"))
    c.on_reject = static_cast<model::policy>(p->one_of(model::policy_names));
  if (const auto flag = object.find("core_timeout")) c.core_timeout = flag->boolean();
  if (const auto flag = object.find("grow_first")) c.grow_first = flag->boolean();
  if (const auto flag = object.find("finish_subtasks")) c.finish_subtasks = flag->boolean();
  return c;
}

// Numbers names in order of appearance. The integer 1 and the string "1" are two names.
class name_table {
 public:
  explicit name_table(std::vector<std::string>& names) : names_(names) {}

  id number(const value& field) {
    const auto next = static_cast<id>(names_.size());
    if (field.is_string()) {
      const auto [entry, is_new] = texts_.try_emplace(field.string(), next);
      if (is_new) names_.push_back(field.string());
      return entry->second;
    }
    std::uint64_t bits = 0;
    const bool is_unsigned = text::read_number(field.text(), bits);  // It may be above INT64_MAX.
    if (!is_unsigned && !field.is_integer()) field.fail("expected a string or an integer");
    if (!is_unsigned) bits = static_cast<std::uint64_t>(field.integer());
    const auto [entry, is_new] = integers_.try_emplace(bits, next);
    if (is_new)
      names_.push_back(is_unsigned ? std::to_string(bits) : std::to_string(field.integer()));
    return entry->second;
  }

 private:
  std::vector<std::string>& names_;
  std::unordered_map<std::string, id> texts_;
  std::unordered_map<std::uint64_t, id> integers_;
};

bool is_header(const value& line) {
  return !line.find("event") && (line.find("format") || line.find("config") || line.find("hook"));
}

// A line that closes all that it opens is wrong, and not cut. To skip it could hide a `quiescent`.
bool looks_whole(std::string_view text) {
  const auto count = [&](char mark) { return std::ranges::count(text, mark); };
  return text.starts_with('{') && (text.ends_with('}') || text.ends_with("}\r")) &&
         count('{') == count('}') && count('"') % 2 == 0;
}

class event_reader {
 public:
  explicit event_reader(record& log)
      : log_(log), threads_(log.thread_names), tasks_(log.task_names) {}

  void read_first(const value& line) {
    line.check_format();
    if (!is_header(line)) return read_event(line);
    if (const auto config = line.find("config")) log_.config = config_from(*config);
    if (const auto flag = line.find("hook")) log_.hook = flag->boolean();
    if (const auto flag = line.find("interrupts")) log_.interrupts = flag->boolean();
  }

  void read_event(const value& line) {
    if (line.line() > max_lines)
      line.fail("a history may have at most " + std::to_string(max_lines) + " lines");
    event e{.kind = static_cast<kind>(line["event"].one_of(kind_names)),
            .line = static_cast<std::uint32_t>(line.line())};
    if (e.kind <= kind::end) e.thread = threads_.number(line["thread"]);
    if (e.kind <= kind::ret) e.op = harness::call_named(ops_[line["op"].one_of(ops_)]);
    if (e.kind == kind::call) read_arguments(line, e);
    if (e.kind == kind::ret) read_result(line, e);
    if (e.kind >= kind::start && e.kind <= kind::dropped) e.task = tasks_.number(line["task"]);
    if (e.kind == kind::terminated) {
      const auto workers = line.find("workers");
      if (workers && !workers->is_null())
        e.value = static_cast<std::int32_t>(workers->integer(0, most_int32));
    }
    read_time(line);
    log_.events.push_back(e);
  }

 private:
  // It is only shown, since the order of the lines is what counts. So any spelling will do.
  void read_time(const value& line) {
    const auto time = line.find_exactly("time");
    if (!time || !(time->is_string() || time->is_number())) return;
    log_.times.resize(log_.events.size());
    log_.times.push_back(time->is_string() ? time->string() : std::string(time->text()));
  }

  void read_arguments(const value& line, event& e) {
    const takes given = info(e.op).takes;
    if (given == takes::task && e.op != op::finish) {
      e.task = tasks_.number(line["task"]);
      const auto periodic = submits(e.op) ? line.find("periodic") : std::nullopt;
      e.periodic = periodic && !periodic->is_null() && periodic->boolean();
    } else if (given == takes::sizes) {
      e.value = size_from(line["core_size"]);
      e.max_size = size_from(line["max_size"]);
    } else if (given == takes::size) {
      if (const auto size = line.find("value")) e.value = size_from(*size);
    } else if (given == takes::flag) {
      if (const auto flag = line.find("value")) e.value = flag->boolean() ? 1 : 0;
    } else if (e.op == op::finish) {
      if (const auto task = line.find("task")) e.task = tasks_.number(*task);
      if (const auto how = line.find("ending"); how && how->string() == "interrupt_self")
        e.value = 1;
    }
  }

  void read_result(const value& line, event& e) {
    if (submits(e.op)) {
      constexpr auto answers = std::span(harness::result_names).subspan<1, 5>();
      e.result = static_cast<result>(1 + line["result"].one_of(answers));
      const auto lack = e.result == result::error ? line.find("out_of_resources") : std::nullopt;
      e.out_of_resources = lack && !lack->is_null() && lack->boolean();
      return;
    }
    const auto given = line.find("result");
    if (given && given->is_string() && given->string() == name(result::error)) {
      e.result = result::error;
    } else if (e.op == op::shutdown_now) {
      if (!line["result"].is_null()) read_list(*given, e);
    } else if (e.op == op::prestart_all) {
      e.value = size_from(line["result"], 0);
    } else if (info(e.op).gives == gives::whether &&
               (e.op != op::interrupt || (given && !given->is_null()))) {
      e.result = line["result"].boolean() ? result::yes : result::no;
    }
  }

  void read_list(const value& list, event& e) {
    e.value = static_cast<std::int32_t>(log_.lists.size());
    std::vector<id>& tasks = log_.lists.emplace_back();
    for (const value& task : list.elements()) tasks.push_back(tasks_.number(task));
  }

  const std::vector<std::string_view> ops_ = call_names(harness::in_history);
  record& log_;
  name_table threads_, tasks_;
};

}  // namespace

record read_jsonl(jsonl::reader& input) {
  record log;
  event_reader into(log);
  if (const auto first = input.next()) into.read_first(*first);
  while (const auto line = input.next()) into.read_event(*line);
  return log;
}

record read_slice(jsonl::reader& input) {
  record log;
  event_reader into(log);
  for (bool first = true; const auto text = input.next_text(); first = false) {
    const std::uint64_t number = input.line();
    std::optional<value> line;
    try {
      line = value::parse(*text, input.name(), number);
    } catch (const jsonl::input_error&) {
      if (looks_whole(*text) || (!first && input.next_text())) throw;
    }
    if (line) {
      first ? into.read_first(*line) : into.read_event(*line);
    } else {
      log.torn_lines.push_back(number);
    }
  }
  mark_as_slice(log);
  return log;
}

record read_events(const value& list) {
  record log;
  event_reader into(log);
  for (const value& each : list.elements()) into.read_event(each);
  return log;
}

}  // namespace tidypool::history
