#include <algorithm>
#include <map>
#include <span>

#include "proptests/base/folding.hpp"
#include "proptests/base/render.hpp"
#include "proptests/base/table.hpp"
#include "proptests/base/text.hpp"
#include "proptests/base/timeline.hpp"

namespace tidypool::reports {
namespace {

/// Wraps each line, and indents all but the first.
std::string hanging(std::string_view raw) {
  std::string result = text::paragraph(raw, "", "  ");
  result.erase(result.find_last_not_of(" \n") + 1);
  return result + '\n';
}

std::string columns(const trace& told, const std::vector<shown_row>& shown) {
  std::vector<text::moment> moments;
  for (const shown_row& next : shown) {
    const auto& [kind, deed] = next.step;
    std::string what = deed.text;
    if (kind == step_kind::cause) what.insert(what.find_first_not_of(' '), "-- ") += " --";
    moments.push_back({told.threads.at(deed.thread), what, told.place_of(deed.stack)});
  }
  return text::timeline(moments);
}

std::string short_stack(const stack& calls) {
  constexpr std::size_t most_frames = 4;
  std::vector<text::row> rows;
  for (const frame& next : std::span(calls).first(std::min(calls.size(), most_frames))) {
    if (next.function.starts_with("testing::")) break;
    const bool has_both = !next.file.empty() && !next.function.empty();
    rows.push_back({"  " + (has_both ? text::clipped(next.function, 56) : next.place())});
    if (has_both) rows.back().push_back(next.place());
  }
  return rows.empty() ? "" : text::table(std::move(rows));
}

/// Threads that are stuck alike stand together.
std::string stacks(const trace& told) {
  constexpr std::size_t most_groups = 12, most_names = 2;
  struct group {
    std::string text, stack;
    std::vector<std::string> names;
  };
  std::vector<group> groups;
  for (const standing& next : told.ending) {
    const std::string stack = short_stack(told.stack_of(next.deed));
    if (next.stance == stance::at_fault && stack.empty()) continue;
    auto alike = std::ranges::find_if(groups, [&](const group& known) {
      return told.ending.size() > 4 && known.text == next.deed.text && known.stack == stack;
    });
    if (alike == groups.end()) alike = groups.insert(alike, {next.deed.text, stack, {}});
    alike->names.push_back(told.threads.at(next.deed.thread));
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

/// For objects that the report knows by a number, and whose first use it does not show.
std::string first_uses(const trace& told, const std::vector<shown_row>& shown) {
  constexpr std::size_t most_objects = 12;
  std::map<std::size_t, std::size_t> first_shown;  // From an object to a stack.
  for (const shown_row& next : shown)
    first_shown.emplace(next.step.deed.object, next.step.deed.stack);
  for (const standing& next : told.ending) first_shown.emplace(next.deed.object, 0);
  std::vector<text::row> rows;
  for (std::size_t index = 1; index < told.objects.size() && rows.size() < most_objects; ++index) {
    const shared_object& one = told.objects[index];
    if (!one.is_numbered || !(one.is_in_headline || first_shown.contains(index))) continue;
    const std::string place = told.place_of(one.first_use);
    if (place.empty() || place == told.place_of(first_shown[index])) continue;
    rows.push_back({one.name + " was first used in " + place});
  }
  return rows.empty() ? "" : text::table(std::move(rows));
}

std::string tables(const std::vector<section>& sections, bool leading = false) {
  std::string page;
  for (auto [heading, rows, leads] : sections) {
    if (rows.empty() || leads != leading) continue;
    if (!heading.empty()) {
      for (text::row& each : rows) each.front().insert(0, "  ");
    }
    page += '\n' + (heading.empty() ? "" : text::paragraph(heading)) + text::table(std::move(rows));
  }
  return page;
}

std::string sentences(std::span<const std::string> all) {
  std::string lines;
  for (const std::string& one : all) lines += text::paragraph(text::printable(one));
  return lines;
}

std::string schedule_of(const finding& one) {
  constexpr std::size_t most_rows = 100;
  const std::string first = headline(one), aside = '(' + in_words(one.origin) + ')';
  const std::string one_line = text::printable(first) + "  " + aside;
  const bool fits = text::width(one_line) + 2 <= text::page_width;
  std::string page = fits && first.find('\n') == std::string::npos
                         ? one_line + '\n'
                         : hanging(first) + "  " + hanging(aside);
  page += tables(one.sections, true);
  const std::vector<shown_row> shown = folded(one.trace, most_rows);
  const std::string output = one.output.empty() ? "" : "  " + hanging("output:\n" + one.output);
  for (const std::string& part : {columns(one.trace, shown), sentences(one.trace.remarks),
                                  stacks(one.trace), first_uses(one.trace, shown), output}) {
    if (!part.empty()) page += '\n' + part;
  }
  return page;
}

/// The command that replays it is its last line, so the `remarks` come before that.
std::string account_of(const finding& one, const std::string& remarks, const audience& reader) {
  std::string advice;
  for (const reports::advice each : one.advice) advice += text::paragraph(in_words(each, reader));
  if (one.token.empty()) return hanging(headline(one)) + advice + tables(one.sections) + remarks;
  const std::string program =
      one.program_in_words.empty() ? "" : text::paragraph("program: " + one.program_in_words);
  return schedule_of(one) + tables(one.sections) + '\n' + advice + program + remarks +
         "  replay: " + reader.before_token + one.token + reader.after_token + '\n';
}

}  // namespace

std::string as_text(const result& found, const audience& reader) {
  const std::string rest = tables(found.sections) + sentences(found.remarks);
  if (found.passed()) {
    std::string page = hanging(headline(found));
    for (const std::string& caveat : found.caveats) page += text::paragraph(caveat, "  ", "  ");
    return page + rest;
  }
  std::string page;
  for (const finding& one : found.findings) {
    if (!page.empty()) page += '\n';
    page += account_of(one, &one == &found.findings.back() ? rest : "", reader);
  }
  return page;
}

}  // namespace tidypool::reports
