#include "proptests/pools/judge/write.hpp"

#include <algorithm>
#include <ostream>
#include <utility>

#include "proptests/base/table.hpp"
#include "proptests/base/text.hpp"
#include "proptests/base/verdicts.hpp"

namespace tidypool::history {
namespace {

// By hand, since the installed checker needs no JSON library.
std::string json_string(std::string_view raw) {
  constexpr std::string_view hex = "0123456789abcdef";
  std::string out = "\"";
  for (const char next : raw) {
    const auto byte = static_cast<unsigned char>(next);
    if (byte < ' ' || next == '"' || next == '\\') {
      out.append("\\u00").append({hex[byte / 16], hex[byte % 16]});
    } else {
      out += next;
    }
  }
  return out + '"';
}

std::string json_name(const std::vector<std::string>& names, id which) {
  return which < names.size() ? json_string(names[which]) : std::to_string(which);
}

void write_header(std::ostream& out, const record& log) {
  out << R"({"format":1)";
  if (const auto& c = log.config) {
    out << R"(,"config":{"core_size":)" << c->core_size << R"(,"max_size":)" << c->max_size
        << R"(,"queue_capacity":)"
        << (c->queue_capacity ? std::to_string(*c->queue_capacity) : "null") << R"(,"on_reject":)"
        << json_string(model::name(c->on_reject)) << R"(,"core_timeout":)"
        << (c->core_timeout ? "true" : "false") << (c->grow_first ? R"(,"grow_first":true)" : "")
        << (c->finish_subtasks ? R"(,"finish_subtasks":true})" : "}");
  }
  out << (log.hook ? R"(,"hook":true)" : "") << (log.interrupts ? R"(,"interrupts":true)" : "")
      << "}\n";
}

void write_arguments(std::ostream& out, const event& call) {
  const takes given = info(call.op).takes;
  if (call.periodic) out << R"(,"periodic":true)";
  if (given == takes::size) out << R"(,"value":)" << call.value;
  if (given == takes::flag) out << R"(,"value":)" << (call.value > 0 ? "true" : "false");
  if (call.op == op::resize)
    out << R"(,"core_size":)" << call.value << R"(,"max_size":)" << call.max_size;
  if (call.op == op::finish && call.value == 1) out << R"(,"ending":"interrupt_self")";
}

// Empty if the op has no result.
std::string json_result(const record& log, const event& e) {
  if (e.result == result::yes || e.result == result::no) return std::string(name(e.result));
  if (e.result != result::none) return json_string(name(e.result));
  if (e.op == op::await_termination || e.op == op::wait_idle) return "true";
  if (e.op == op::prestart_all) return std::to_string(e.value);
  if (e.op != op::shutdown_now) return "";
  if (e.value < 0) return "null";
  std::vector<std::string> tasks;
  for (const id task : log.handed_back(e)) tasks.push_back(json_name(log.task_names, task));
  return '[' + text::joined(tasks, ",") + ']';
}

std::string describe_call(const record& log, const event& call) {
  std::string given;
  if (call.task != nobody) {
    given = log.task_name(call.task) + (call.periodic ? ", periodic" : "");
  } else if (info(call.op).takes == takes::task && call.op != op::finish) {
    given = "?";
  } else if (info(call.op).takes == takes::flag) {
    given = call.value > 0 ? "true" : "false";
  } else if (call.value >= 0) {
    given = std::to_string(call.value);
    if (call.op == op::resize) given += ", " + std::to_string(call.max_size);
  }
  return std::string(name(call.op)) + "(" + given + ")";
}

std::string describe_result(const record& log, const event& e) {
  if (e.result != result::none) return " -> " + std::string(name(e.result));
  if (e.value < 0) return " returns";
  if (e.op != op::shutdown_now) return " -> " + std::to_string(e.value);
  constexpr std::size_t most_shown = 8;
  const std::span<const id> all = log.handed_back(e);
  std::vector<std::string> shown;
  for (const id task : all.first(std::min(all.size(), most_shown)))
    shown.push_back(log.task_name(task));
  if (all.size() > most_shown)
    shown.push_back("and " + text::grouped(all.size() - most_shown) + " more");
  return " -> [" + text::joined(shown) + "]";
}

std::string evidence_table(const event_index& d, const finding& found) {
  if (found.evidence.empty()) return "";
  std::vector<text::row> rows{{"line", "time", "thread", "event"}};
  for (const std::size_t at : found.evidence) {
    const id thread = d.log.events[at].thread;
    rows.push_back({d.log.line_name(at), text::clipped(d.log.time_of(at), 40),
                    thread == nobody ? "" : text::clipped(d.log.thread_name(thread), 40),
                    text::clipped(describe(d, static_cast<moment>(at)), 300)});
  }
  if (d.log.times.empty()) {
    for (text::row& cells : rows) cells.erase(cells.begin() + 1);
  }
  return '\n' + text::table(std::move(rows));
}

std::string left_open(const record& log, const judgement& found) {
  std::string page = found.open.empty() ? "" : "\n  left open:\n";
  for (const finding& one : found.open) {
    std::string words = text::printable(text::clipped(one.what, 300));
    if (!one.evidence.empty()) words += " (line " + log.line_name(one.evidence.front()) + ")";
    page += text::paragraph(words, "    - ", "      ");
  }
  return page;
}

}  // namespace

void write_jsonl(std::ostream& out, const record& log) {
  write_header(out, log);
  for (std::size_t at = log.inferred; at < log.events.size(); ++at) {
    const event& e = log.events[at];
    out << R"({"event":")" << name(e.kind) << '"';
    if (!log.time_of(at).empty()) out << R"(,"time":)" << json_string(log.time_of(at));
    if (e.thread != nobody) out << R"(,"thread":)" << json_name(log.thread_names, e.thread);
    if (e.kind == kind::call || e.kind == kind::ret) out << R"(,"op":")" << name(e.op) << '"';
    if (e.task != nobody) out << R"(,"task":)" << json_name(log.task_names, e.task);
    if (e.kind == kind::call) write_arguments(out, e);
    if (e.kind == kind::terminated && e.value >= 0) out << R"(,"workers":)" << e.value;
    if (e.out_of_resources) out << R"(,"out_of_resources":true)";
    const std::string answer = e.kind == kind::ret ? json_result(log, e) : "";
    out << (answer.empty() ? "" : R"(,"result":)") << answer << "}\n";
  }
}

std::string describe(const event_index& d, moment at) {
  const event& e = d[at];
  switch (e.kind) {
    case kind::call:
      return describe_call(d.log, e) + " ...";
    case kind::ret:
      return describe_call(d.log, d[d.partner(at)]) + describe_result(d.log, e);
    case kind::start:
      return "task " + d.log.task_name(e.task) + " starts";
    case kind::end:
      return "task " + d.log.task_name(e.task) + " ends";
    case kind::interrupted:
      return "task " + d.log.task_name(e.task) + " sees an interrupt";
    case kind::dropped:
      return "task " + d.log.task_name(e.task) + " is dropped";
    case kind::terminated:
      return e.value < 0 ? "terminated" : "terminated, workers: " + std::to_string(e.value);
    case kind::quiescent:
      break;
  }
  return "quiescent: nothing more happens";
}

std::string explain(const record& log, const judgement& found) {
  const event_index d(log);
  if (found.verdict == verdict::pass) {
    return "PASS: no promise is broken in " + text::counted(d.size() - log.inferred, "event") +
           " (" + text::counted(d.lives.size(), "task") + ")\n" + left_open(log, found);
  }
  const bool failed = found.verdict == verdict::fail;
  std::string page;
  for (const finding& one : failed ? found.broken : found.owed) {
    if (!page.empty()) page += '\n';
    page += text::verdict_word(found.verdict);
    if (!one.promise.empty()) page.append(" ").append(one.promise);
    page += ": " + text::printable(text::clipped(one.what, 300)) + '\n' + evidence_table(d, one);
    if (!one.doubt.empty()) page += '\n' + text::paragraph(one.doubt, "  ", "  ");
  }
  return page;
}

}  // namespace tidypool::history
