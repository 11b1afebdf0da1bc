#include "proptests/pools/logs/page/page.hpp"

#include <sstream>

#include "models/promise.hpp"
#include "proptests/base/text.hpp"
#include "proptests/pools/judge/write.hpp"
#include "proptests/pools/logs/page/layout.hpp"
#include "proptests/pools/logs/page/style.hpp"

namespace tidypool::history {
namespace {

// All that comes from the log goes through here.
std::string html_text(std::string_view raw) {
  return text::as_html(text::printable(text::clipped(raw, 300)));
}

class page_writer {
 public:
  page_writer(const record& log, const judgement& found)
      : d_(log),
        found_(found),
        findings_(found.verdict == verdict::fail ? found.broken : found.owed),
        layout_(d_, findings_) {}

  std::string write(std::string_view title) {
    const std::string_view word = to_string(found_.verdict);
    out_ << "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
         << R"(<meta name="viewport" content="width=device-width, initial-scale=1">)" << '\n'
         << "<title>" << word << ": " << html_text(title) << "</title>\n<style>" << page_style
         << "</style>\n<body class=\"" << word << "\">\n<h1><b>" << word << "</b> "
         << html_text(title) << "</h1>\n";
    summary();
    out_ << "<div class=\"findings\">\n";
    for (const finding& one : findings_) card(one);
    out_ << "</div>\n";
    if (d_.size() > 0) chart();
    out_ << "</body>\n</html>\n";
    return std::move(out_).str();
  }

 private:
  void summary() {
    out_ << "<p>" << text::counted(d_.size() - d_.log.inferred, "event") << ", "
         << text::counted(d_.lives.size(), "task") << '.';
    const std::vector<std::string>& times = d_.log.times;
    if (const auto first = std::ranges::find_if_not(times, &std::string::empty);
        first != times.end()) {
      out_ << " From " << html_text(*first) << " to " << html_text(times.back()) << '.';
    }
    if (const auto& c = d_.log.config) {
      out_ << " Core size " << c->core_size << ", max size " << c->max_size << ", queue "
           << (c->queue_capacity ? "of " + std::to_string(*c->queue_capacity) : "unbounded")
           << ", policy " << model::name(c->on_reject) << '.';
    }
    if (found_.verdict == verdict::pass) {
      out_ << " Held to: " << text::joined({found_.checked.begin(), found_.checked.end()}) << '.';
    }
    out_ << "</p>\n";
    for (const finding& one : found_.open)
      out_ << "<p>Left open: " << html_text(one.what) << ".</p>\n";
  }

  // "line 3, at 12:00:01"
  std::string place_of(moment at) const {
    const std::string time = d_.log.time_of(at);
    if (at < d_.log.inferred) return "before the log";
    return "line " + d_.log.line_name(at) + (time.empty() ? "" : ", at " + time);
  }

  void card(const finding& one) {
    out_ << "<section><h2><code>" << one.promise << "</code> " << html_text(one.what) << "</h2>\n";
    if (const auto promise = model::promise_named(one.promise)) {
      out_ << "<p>The promise: " << model::meaning(*promise) << "</p>\n";
    }
    out_ << "<table>\n";
    for (const std::size_t at : one.evidence) {
      const id thread = d_.log.events[at].thread;
      out_ << "<tr><td><a href=\"#line-" << d_.log.line_of(at) << "\">"
           << html_text(place_of(static_cast<moment>(at))) << "</a></td><td>"
           << (thread == nobody ? "" : html_text(d_.log.thread_name(thread))) << "</td><td>"
           << html_text(describe(d_, static_cast<moment>(at))) << "</td></tr>\n";
    }
    out_ << "</table>";
    if (!one.doubt.empty()) out_ << "<p>" << text::as_html(one.doubt) << "</p>";
    out_ << "</section>\n";
  }

  void chart() {
    out_ << R"(<div class="chart"><div class="lanes" style="--n:)" << layout_.columns.size()
         << "\">\n";
    for (std::size_t x = 0; x < layout_.columns.size(); ++x) {
      const auto [first, skipped] = layout_.columns[x];
      if (skipped > 0 || layout_.is_evidence(first))
        box(skipped > 0 ? "gap" : "stripe", x, x, 0, "");
    }
    ruler();
    if (!d_.log.times.empty()) clock();
    run_state();
    for (const lane& one : layout_.lanes) thread_lane(one);
    other_events();
    out_
        << "</div></div>\n"
        << R"(<p class="key"><span class="call">call</span> <span class="refused">refused or failed</span> )"
        << R"(<span class="task">task</span> <span class="changing">state changes in here</span> )"
        << R"(<span class="marked">evidence</span> One column is one line of the log.</p>)" << '\n';
  }

  void open_lane(std::string_view title, std::size_t rows = 1, std::string_view style = "lane") {
    out_ << "<div class=\"" << style << "\" style=\"--rows:" << rows
         << R"("><div class="name" title=")" << html_text(title) << "\">" << html_text(title)
         << "</div>\n";
  }

  void box(std::string_view style, std::size_t first, std::size_t last, std::size_t row,
           std::string_view label, std::string_view tip = {}, std::string_view attributes = {}) {
    out_ << "<div class=\"at " << style << "\" style=\"--x:" << first << ";--n:" << last + 1 - first
         << ";--y:" << row << '"' << attributes;
    if (!tip.empty()) out_ << " title=\"" << html_text(tip) << '"';
    out_ << "><span>" << html_text(label) << "</span></div>\n";
  }

  void ruler() {
    // The browser scrolls to the focus, so a wide chart opens at the first finding's last event.
    const bool has_focus = !findings_.empty() && !findings_[0].evidence.empty();
    open_lane("line", 1, "lane ruler");
    for (std::size_t x = 0; x < layout_.columns.size(); ++x) {
      const auto [at, skipped] = layout_.columns[x];
      const std::string line = d_.log.line_name(at);
      if (skipped > 0) {
        box("point", x, x, 0, "+" + text::grouped(skipped),
            text::counted(skipped, "event") + " left out");
        continue;
      }
      std::string attributes = at < d_.log.inferred && at > 0
                                   ? ""
                                   : " id=\"line-" + std::to_string(d_.log.line_of(at)) + '"';
      if (has_focus && at == findings_[0].evidence.back())
        attributes += R"( tabindex="-1" autofocus)";
      box(layout_.is_evidence(at) ? "marked" : "", x, x, 0, line, describe(d_, at), attributes);
    }
    out_ << "</div>\n";
  }

  // A column has room for the end of a time, which is the part that changes.
  void clock() {
    constexpr std::size_t room = 10;
    open_lane("time");
    for (std::size_t x = 0; x < layout_.columns.size(); ++x) {
      const auto [at, skipped] = layout_.columns[x];
      const std::string time = d_.log.time_of(at);
      if (skipped > 0 || time.empty()) continue;
      const std::size_t point = std::min({time.find('.'), time.find('Z'), time.size()});
      const std::size_t from = time.size() > room && point > 2 ? point - 2 : 0;
      box("point", x, x, 0, time.substr(from, room - 1), time);
    }
    out_ << "</div>\n";
  }

  // A state is entered at some instant of the call that asks for it.
  void run_state() {
    const std::pair<moment, std::string_view> stages[] = {
        {0, d_.log.partial && !d_.shows_running ? "unknown" : "RUNNING"},
        {d_.shutdown_called, ""},
        {d_.shutdown_returned, "SHUTDOWN"},
        {d_.stop_called, ""},
        {d_.stop_returned, "STOP"},
        {d_.termination(), "TERMINATED"}};
    open_lane("run state");
    std::size_t end = layout_.columns.size();
    for (std::size_t stage = std::size(stages); stage-- > 0;) {
      const auto [from, state] = stages[stage];
      if (from == never || layout_.column_of(from) >= end) continue;
      box("state " + std::string(state.empty() ? "changing" : state), layout_.column_of(from),
          end - 1, 0, state, state);
      end = layout_.column_of(from);
    }
    out_ << "</div>\n";
  }

  void thread_lane(const lane& one) {
    open_lane(d_.log.thread_name(one.thread), one.rows);
    for (const auto& [from, to, row] : one.bars) {
      const bool is_task = d_[from].kind == kind::start;
      const bool refused =
          !is_task && (refusal(d_.result_of(from)) || d_.result_of(from) == result::no);
      std::string style = is_task ? "task" : refused ? "refused" : "call";
      if (to == never) style += " open";
      if (layout_.is_evidence(from) || layout_.is_evidence(to)) style += " marked";
      std::string label = is_task ? d_.called(d_.lives[d_.notes[from].life])
                                  : describe(d_, to == never ? from : to);
      if (const auto arrow = label.rfind(" -> "); !is_task && arrow != std::string::npos)
        label.replace(arrow, 4, " → ");
      if (!is_task && label.ends_with(") returns")) label.resize(label.rfind(' '));
      std::string lines = place_of(from) + (to == never ? " on" : " to " + place_of(to));
      box(style, layout_.column_of(from), layout_.column_of(to), row, label,
          lines.append(": ").append(label));
    }
    out_ << "</div>\n";
  }

  void other_events() {
    open_lane("events");
    for (std::size_t x = 0; x < layout_.columns.size(); ++x) {
      const auto [at, skipped] = layout_.columns[x];
      if (skipped > 0 || d_[at].thread != nobody) continue;
      box(layout_.is_evidence(at) ? "point refused marked" : "point refused", x, x, 0,
          name(d_[at].kind), describe(d_, at));
    }
    out_ << "</div>\n";
  }

  const event_index d_;
  const judgement& found_;
  const std::vector<finding>& findings_;
  const layout layout_;
  std::ostringstream out_;
};

}  // namespace

std::string html_page(const record& log, const judgement& found, std::string_view title) {
  return page_writer(log, found).write(title);
}

}  // namespace tidypool::history
