#include <algorithm>
#include <span>

#include "proptests/base/table.hpp"
#include "proptests/base/text.hpp"
#include "proptests/base/timeline.hpp"
#include "proptests/scheduler/trace/layout.hpp"

namespace tidypool::scheduler {
namespace {

std::string columns(const trace_view& trace) {
  constexpr std::size_t most_rows = 100;
  std::vector<text::moment> moments;
  for (const trace_view::line& next : folded(trace.steps, most_rows)) {
    std::string what = next.text;
    if (next.kind == line_kind::cause) what.insert(what.find_first_not_of(' '), "-- ") += " --";
    moments.push_back({trace.name_of(next.thread), what, next.place()});
  }
  return text::timeline(moments);
}

std::string short_stack(const trace_view::line& one) {
  constexpr std::size_t most_frames = 4;
  std::vector<text::row> rows;
  for (const frame& next : std::span(one.stack).first(std::min(one.stack.size(), most_frames))) {
    if (next.function.starts_with("testing::")) break;
    const bool has_both = !next.file.empty() && !next.function.empty();
    rows.push_back({"  " + (has_both ? text::clipped(next.function, 56) : next.place())});
    if (has_both) rows.back().push_back(next.place());
  }
  return rows.empty() ? "" : text::table(std::move(rows));
}

/// Threads that are stuck alike stand together.
std::string stacks(const trace_view& trace) {
  constexpr std::size_t most_groups = 12, most_names = 2;
  struct group {
    std::string text, stack;
    std::vector<std::string> names;
  };
  std::vector<group> groups;
  for (const trace_view::line& next : trace.ending) {
    const std::string stack = short_stack(next);
    if (next.kind == line_kind::failure && stack.empty()) continue;
    auto alike = std::ranges::find_if(groups, [&](const group& known) {
      return trace.ending.size() > 4 && known.text == next.text && known.stack == stack;
    });
    if (alike == groups.end()) alike = groups.insert(alike, {next.text, stack, {}});
    alike->names.push_back(trace.name_of(next.thread));
  }
  std::string page;
  std::size_t left_out = 0;
  for (std::size_t index = 0; index < groups.size(); ++index) {
    auto& [what, stack, names] = groups[index];
    if (index >= most_groups) {
      left_out += names.size();
      continue;
    }
    const std::size_t others = names.size() - std::min(names.size(), most_names);
    names.resize(names.size() - others);
    const std::string more = others == 0 ? "" : " and " + text::counted(others, "other");
    std::string heading = text::joined(names) + more;
    page += text::paragraph(heading.append(names.size() > 1 ? ": each " : " ").append(what));
    page += stack;
  }
  return left_out == 0 ? page : page + "  and " + text::counted(left_out, "more thread") + '\n';
}

/// For objects that the rest of the report names, but whose first use it does not show.
std::string first_uses(const trace_view& trace, const std::string& rest) {
  constexpr std::size_t most_objects = 12;
  std::vector<text::row> rows;
  for (const trace_view::line& one : trace.numbered) {
    std::size_t at = rest.find(one.text);
    while (at != std::string::npos && std::isdigit(rest[at + one.text.size()]) != 0) {
      at = rest.find(one.text, at + 1);
    }
    if (at == std::string::npos || rows.size() == most_objects) continue;
    const bool is_shown =
        std::string_view(rest).substr(0, rest.find('\n', at)).ends_with(one.place());
    if (!is_shown) rows.push_back({one.text + " was first used in " + one.place()});
  }
  return rows.empty() ? "" : text::table(std::move(rows));
}

}  // namespace

std::string paragraph(std::string_view raw) {
  std::string result = text::paragraph(raw, "", "  ");
  result.erase(result.find_last_not_of(" \n") + 1);
  return result + '\n';
}

std::string as_text(const trace_view& trace, const failure_text& words) {
  const std::string aside = "(" + words.origin + ")";
  const std::string one_line = text::printable(words.headline) + "  " + aside;
  const bool fits = text::width(one_line) + 2 <= text::page_width;
  std::string page = fits && words.headline.find('\n') == std::string::npos
                         ? one_line + '\n'
                         : paragraph(words.headline) + "  " + paragraph(aside);
  const std::string steps = columns(trace), stuck = stacks(trace);
  const std::string output =
      words.output.empty() ? "" : "  " + paragraph("output:\n" + words.output);
  std::string remarks;
  for (const std::string& remark : trace.remarks)
    remarks += text::paragraph(text::printable(remark));
  const std::string legend = first_uses(trace, steps + stuck + page);
  for (const std::string& part : {steps, remarks, stuck, legend, output}) {
    if (!part.empty()) page += '\n' + part;
  }
  page += '\n';
  if (!trace.advice.empty()) page += "  " + trace.advice + '\n';
  if (!words.program.empty()) page += text::paragraph("program: " + words.program);
  return page + "  replay: " + words.replay + '\n';
}

}  // namespace tidypool::scheduler
