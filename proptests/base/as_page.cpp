#include <algorithm>
#include <map>
#include <span>

#include "proptests/base/folding.hpp"
#include "proptests/base/render.hpp"
#include "proptests/base/text.hpp"

namespace tidypool::reports {
namespace {

constexpr std::string_view schedule_style = R"(
:root { color-scheme: light dark; --line: #8884; --bad: #c2362b; --tint: #8881; }
body { font: 15px/1.4 system-ui, sans-serif; margin: 1.5rem; }
h1 { font-size: 1.25rem; color: var(--bad); white-space: pre-wrap; margin-bottom: 0; }
h2 { font-size: 1rem; margin: 0 0 .3rem; }
code, pre, small { font: 12.5px ui-monospace, monospace; overflow-wrap: anywhere; }
pre { white-space: pre-wrap; background: var(--tint); padding: .6rem; }
small { opacity: .7; margin-left: .6rem; }
.ending { display: flex; flex-wrap: wrap; gap: .8rem; margin: 1rem 0; }
section { border: 1px solid var(--line); border-radius: 6px; padding: .6rem .8rem; }
section div code, td code { display: block; margin: 0 0 .2rem 1rem; opacity: .8; }
table { border-collapse: collapse; margin-bottom: 1rem; }
th { position: sticky; top: 0; background: Canvas; text-align: left; }
th, td { border-left: 1px solid var(--line); padding: .15rem .6rem; min-width: 13rem; max-width: 30rem; }
td span { white-space: pre-wrap; }
.step { background: var(--tint); }
.cause { background: #c2362b26; font-weight: 600; }
.unheard { background: #d9a40033; }
label { cursor: pointer; }
.folded { display: none; opacity: .75; }
tbody:has(:checked) .folded { display: table-row; }
)";

std::string element(std::string_view tag, std::string_view raw) {
  if (raw.empty()) return "";
  return '<' + std::string(tag) + '>' + text::as_html(raw) + "</" + std::string(tag) + '>';
}

std::string with_source(const frame& one) {
  return element("small", one.place()) + element("code", text::clipped(one.source(), 200));
}

std::string cards(const trace& told) {
  constexpr std::size_t most_cards = 60, most_frames = 6;
  std::string html = "<div class=\"ending\">\n";
  for (const auto& [stance, deed] :
       std::span(told.ending).first(std::min(told.ending.size(), most_cards))) {
    html += "<section>" + element("h2", told.threads.at(deed.thread) + ' ' + deed.text);
    const std::span calls = told.stack_of(deed);
    for (const frame& one : calls.first(std::min(calls.size(), most_frames))) {
      html += "<div>" + element("span", one.file.empty() ? "" : one.function) + with_source(one) +
              "</div>";
    }
    html += "</section>\n";
  }
  return html + "</div>\n";
}

std::string leading_tables(const std::vector<section>& sections) {
  std::string html;
  for (const section& each : sections) {
    if (!each.leads) continue;
    html += element("h2", each.heading) + "<table>";
    for (const text::row& cells : each.rows) {
      html += "\n<tr>";
      for (const std::string& cell : cells) {
        html += (&cells == &each.rows.front() ? "<th>" : "<td>") + text::as_html(cell);
      }
    }
    html += "\n</table>\n";
  }
  return html;
}

/// A lane a thread. A row that stands for several steps has a box, which unfolds them.
class lanes {
 public:
  explicit lanes(const trace& told) : told_(told) {
    for (const step& next : told.steps) lane_of_.emplace(next.deed.thread, lane_of_.size());
  }

  std::string html() {
    constexpr std::size_t most_rows = 600;
    std::vector<std::string> headings(lane_of_.size());
    for (const auto& [thread, lane] : lane_of_)
      headings[lane] = element("th", told_.threads[thread]);
    std::string all = "<table>\n<thead><tr>" + text::joined(headings, "") + "</thead>";
    for (const shown_row& next : folded(told_, most_rows)) all += group(next);
    return all + "\n</table>\n";
  }

 private:
  std::string group(const shown_row& shown) {
    const std::size_t count = shown.end - shown.first;
    const bool unfolds = count > 1 && count * lane_of_.size() <= cells_left_;
    if (!unfolds) return "\n<tbody><tr>" + cells(shown.step, "");
    cells_left_ -= count * lane_of_.size();
    std::string rows = "\n<tbody><tr>" + cells(shown.step, "<input type=\"checkbox\">");
    for (const step& next : std::span(told_.steps).subspan(shown.first, count)) {
      rows += "\n<tr class=\"folded\">" + cells(next, "");
    }
    return rows;
  }

  std::string cells(const step& one, std::string_view box) {
    const auto [known, is_new] = sources_.try_emplace(one.deed.stack);
    if (is_new && !told_.stack_of(one.deed).empty()) {
      known->second = with_source(told_.stack_of(one.deed).front());
    }
    const char* const kind = one.kind == step_kind::cause     ? "cause"
                             : one.kind == step_kind::unheard ? "unheard"
                                                              : "step";
    std::string words = element("span", one.deed.text);
    if (!box.empty()) words = "<label>" + std::string(box) + words + "</label>";
    std::vector<std::string> row(lane_of_.size(), "<td>");
    row[lane_of_[one.deed.thread]] =
        "<td class=\"" + std::string(kind) + "\">" + words + known->second;
    return text::joined(row, "");
  }

  const trace& told_;
  std::map<unsigned, std::size_t> lane_of_;
  std::map<std::size_t, std::string> sources_;  // By stack.
  std::size_t cells_left_ = 200'000;            // More would make a browser crawl.
};

}  // namespace

std::string drawing_of(const finding& drawn, const audience& reader) {
  std::string advice;
  for (const reports::advice each : drawn.advice) advice += element("p", in_words(each, reader));
  return element("h1", headline(drawn)) + element("p", in_words(drawn.origin)) +
         element("p", drawn.program_in_words) + leading_tables(drawn.sections) +
         element("pre", text::joined(drawn.trace.remarks, "\n")) + cards(drawn.trace) +
         lanes(drawn.trace).html() + element("pre", drawn.output) + advice +
         element("pre", reader.before_token + drawn.token + reader.after_token);
}

std::string whole_page(std::string_view title, const std::string& body) {
  return "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
         "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n" +
         element("title", text::clipped(title, 80)) + "\n<style>" + std::string(schedule_style) +
         "</style>\n" + body + "\n</html>\n";
}

std::string as_page(const result& found, const audience& reader) {
  const auto drawn =
      std::ranges::find_if(found.findings, [](const finding& one) { return !one.token.empty(); });
  if (drawn == found.findings.end()) return "";
  return whole_page(headline(*drawn), drawing_of(*drawn, reader));
}

}  // namespace tidypool::reports
