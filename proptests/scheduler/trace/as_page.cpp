#include <algorithm>

#include "proptests/base/text.hpp"
#include "proptests/scheduler/trace/layout.hpp"

namespace tidypool::scheduler {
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
)";

std::string element(std::string_view tag, std::string_view raw) {
  if (raw.empty()) return "";
  return '<' + std::string(tag) + '>' + text::as_html(raw) + "</" + std::string(tag) + '>';
}

std::string with_source(const frame& one) {
  return element("small", one.place()) + element("code", text::clipped(one.source(), 200));
}

std::string cards(const trace_view& trace) {
  constexpr std::size_t most_cards = 60, most_frames = 6;
  std::string html = "<div class=\"ending\">\n";
  for (const auto& next :
       std::span(trace.ending).first(std::min(trace.ending.size(), most_cards))) {
    html += "<section>" + element("h2", trace.name_of(next.thread) + ' ' + next.text);
    for (const frame& one : std::span(next.stack).first(std::min(next.stack.size(), most_frames))) {
      html += "<div>" + element("span", one.file.empty() ? "" : one.function) + with_source(one) +
              "</div>";
    }
    html += "</section>\n";
  }
  return html + "</div>\n";
}

std::string lanes(const trace_view& trace) {
  constexpr std::size_t most_rows = 600;
  const std::vector<trace_view::line> steps = folded(trace.steps, most_rows);
  std::vector<unsigned> threads;
  std::string html = "<table>\n<tr>";
  for (const trace_view::line& next : steps) {
    if (std::ranges::count(threads, next.thread) != 0) continue;
    threads.push_back(next.thread);
    html += element("th", trace.name_of(next.thread));
  }
  for (const trace_view::line& next : steps) {
    html += "\n<tr>";
    for (const unsigned thread : threads) {
      if (thread != next.thread) {
        html += "<td>";
        continue;
      }
      html += next.kind == line_kind::cause     ? "<td class=\"cause\">"
              : next.kind == line_kind::unheard ? "<td class=\"unheard\">"
                                                : "<td class=\"step\">";
      html += element("span", next.text) + (next.stack.empty() ? "" : with_source(next.stack[0]));
    }
  }
  return html + "\n</table>\n";
}

}  // namespace

std::string as_page(const trace_view& trace, const failure_text& words) {
  return "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
         "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n" +
         element("title", text::clipped(words.headline, 80)) + "\n<style>" +
         std::string(schedule_style) + "</style>\n" + element("h1", words.headline) +
         element("p", words.origin) + element("p", words.program) +
         element("pre", text::joined(trace.remarks, "\n")) + cards(trace) + lanes(trace) +
         element("pre", words.output) + element("p", trace.advice) + element("pre", words.replay) +
         "\n</html>\n";
}

}  // namespace tidypool::scheduler
