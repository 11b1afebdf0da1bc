#include "proptests/suites/summary.hpp"

#include <algorithm>
#include <cmath>
#include <span>
#include <tuple>

#include "proptests/base/text.hpp"
#include "proptests/base/verdicts.hpp"

namespace tidypool::suites {
namespace {

bool went_wrong(const test& one) { return !one.is_skipped() && !one.found.passed(); }
bool has_failed(const test& one) { return one.found.verdict() == check::verdict::fail; }

/// Failures come first, and known tests after the others.
std::vector<const test*> wrong_ones(const suite_run& run) {
  std::vector<const test*> wrong;
  for (const test& one : run.tests) {
    if (went_wrong(one)) wrong.push_back(&one);
  }
  std::ranges::sort(
      wrong, {}, [](const test* one) { return std::tuple(one->is_known, !has_failed(*one), one); });
  return wrong;
}

std::string opening_line(const suite_run& run, const reports::result& all) {
  const check::verdict verdict = all.verdict();
  const auto count = std::ranges::count_if(run.tests, [&](const test& one) {
    return !one.is_skipped() && one.found.verdict() == verdict && (!one.is_known || one.passed());
  });
  const std::string of_all = text::counted(run.tests.size(), "test");
  const std::string which = run.was_interrupted && verdict != check::verdict::fail
                                ? "interrupted, in a suite of " + of_all
                            : count == 0 ? "none of " + of_all + " passed"
                                         : text::grouped(count) + " of " + of_all;
  return text::verdict_word(verdict) + ": " + which + "  (" +
         text::grouped(std::llround(run.seconds)) + " s, " +
         text::counted(all.schedules, "schedule") + ", seed " + std::to_string(run.seed) + ')';
}

std::string label_of(const test& one) {
  if (one.is_skipped() || one.passed()) return std::string(verdict_of(one));
  return one.is_known ? "known" : text::verdict_word(one.found.verdict());
}

/// A hang's message is the same for every hang, so a thread that is stuck stands for it.
std::string in_brief(const reports::finding& found) {
  std::string what = found.what.substr(0, found.what.find('\n'));
  const auto& ending = found.trace.ending;
  // The first thread is often the framework's own.
  const auto stuck = std::find_if(ending.rbegin(), ending.rend(), [](const reports::standing& one) {
    return one.stance == reports::stance::waits;
  });
  if (stuck != ending.rend() && std::ranges::count(found.broken, "deadlock") != 0) {
    const std::string place = found.trace.place_of(stuck->deed.stack);
    what = found.trace.threads.at(stuck->deed.thread) + ' ' + stuck->deed.text +
           (place.empty() ? "" : " (" + place + ')');
  }
  return text::clipped(found.is_failure() ? text::joined(found.broken) + ": " + what : what, 160);
}

std::string when(const test& one) {
  const reports::finding& first = one.found.findings.front();
  if (!first.is_failure()) return "";
  if (std::ranges::count(first.advice, reports::advice::needs_no_preemption) != 0)
    return "without any preemption";
  return first.origin.schedule == 0 ? "replayed"
                                    : "schedule " + text::grouped(first.origin.schedule);
}

/// A table would break a long name in two, so each test then gets two lines.
std::string listed(std::vector<text::row> rows) {
  constexpr std::size_t columns = 4, gutter = 2;
  std::size_t width = 0;
  for (std::size_t column = 0; column < columns; ++column) {
    std::size_t widest = 0;
    for (const text::row& cells : rows) widest = std::max(widest, text::width(cells[column]));
    width += gutter + widest;
  }
  if (width <= text::page_width) return rows.empty() ? "" : text::table(std::move(rows));
  std::string lines;
  for (const text::row& cells : rows) {
    lines += "  " + cells[0] + ' ' + text::printable(cells[1]) +
             (cells[3].empty() ? "" : "  (" + cells[3] + ')') + '\n';
    lines += text::paragraph(cells[2], "    ", "    ");
  }
  return lines;
}

std::string tally_of(const suite_run& run) {
  std::map<std::string, std::size_t> skips;
  std::size_t skipped = 0;
  for (const test& one : run.tests) {
    if (one.is_skipped()) ++skips[one.skipped], ++skipped;
  }
  std::vector<std::string> kinds;
  kinds.reserve(skips.size());
  for (const auto& [why, count] : skips) kinds.push_back(why + ": " + text::grouped(count));
  return "passed " + text::grouped(std::ranges::count_if(run.tests, &test::passed)) +
         (skipped == 0 ? ""
                       : ", skipped " + text::grouped(skipped) + " (" + text::joined(kinds) + ')');
}

/// Those with fewer than a hundred, or else the one with the fewest.
std::string fewest_schedules(const suite_run& run) {
  constexpr std::size_t few = 100, most_named = 5;
  std::vector<const test*> sampled;
  for (const test& one : run.tests) {
    if (one.passed() && !one.found.exhausted) sampled.push_back(&one);
  }
  if (sampled.empty()) return "";
  std::ranges::sort(sampled, {},
                    [](const test* one) { return std::pair(one->found.schedules, one); });
  const std::size_t count =
      std::ranges::count_if(sampled, [&](const test* one) { return one->found.schedules < few; });
  std::vector<std::string> named;
  for (const test* one : std::span(sampled).first(std::clamp<std::size_t>(count, 1, most_named))) {
    named.push_back(one->name + ", " + text::grouped(one->found.schedules));
  }
  if (count > most_named)
    named.push_back(text::grouped(count - most_named) + " more got fewer than 100");
  return "fewest schedules: " + text::joined(named, "; ");
}

std::vector<std::string> closing_lines(const suite_run& run, const reports::result& all) {
  std::vector<std::string> lines{tally_of(run)};
  if (std::string fewest = fewest_schedules(run); !fewest.empty())
    lines.push_back(std::move(fewest));
  for (const test& one : run.tests) {
    if (one.is_known && one.passed())
      lines.push_back(one.name + " is listed as known, and now passes.");
  }
  if (run.was_interrupted && all.verdict() == check::verdict::fail)
    lines.emplace_back("The suite was interrupted.");
  lines.insert(lines.end(), all.remarks.begin(), all.remarks.end());
  return lines;
}

std::string tagged(std::string_view tag, std::string_view raw) {
  return '<' + std::string(tag) + '>' + text::as_html(raw) + "</" + std::string(tag) + ">\n";
}

}  // namespace

std::string_view verdict_of(const test& one) {
  return one.is_skipped() ? "skipped" : to_string(one.found.verdict());
}

reports::result result_of(const suite_run& run) {
  constexpr std::size_t most_caveats = 8;
  reports::result all;
  if (run.was_interrupted)
    all.add({.why = reports::reason::interrupted, .what = "the suite was interrupted"});
  for (const test& one : run.tests) {
    all.count_on(one.found);
    if (one.passed() && all.caveats.size() < most_caveats)
      text::add_new(all.caveats, one.found.caveats);
    if (!went_wrong(one) || one.is_known) continue;
    all.add({.broken = one.found.broken(),
             .why = one.found.why(),
             .what = one.name + ": " + one.found.findings.front().what,
             .token = one.found.token()});
  }
  if (all.passed() && std::ranges::none_of(run.tests, &test::passed)) {
    all.add({.why = reports::reason::untested, .what = "no test passed"});
  }
  return all;
}

std::string as_text(const suite_run& run, const reports::result& all) {
  constexpr std::size_t most_in_full = 3, most_out_of_time = 10;
  const std::vector<const test*> wrong = wrong_ones(run);
  std::vector<text::row> rows;
  rows.reserve(wrong.size());
  std::size_t out_of_time = 0;
  for (const test* one : wrong) {
    const bool is_cut = one->found.why() == reports::reason::budget ||
                        one->found.why() == reports::reason::interrupted;
    if (is_cut && ++out_of_time > most_out_of_time) continue;
    rows.push_back({label_of(*one), one->name, in_brief(one->found.findings.front()), when(*one)});
  }
  std::string page = opening_line(run, all) + "\n\n" + listed(std::move(rows));
  if (out_of_time > most_out_of_time) {
    page += "  and " + text::grouped(out_of_time - most_out_of_time) +
            " more for which there was no time\n";
  }
  for (const std::string& line : closing_lines(run, all))
    page += text::paragraph(text::printable(line));
  if (!all.caveats.empty()) page += '\n';
  for (const std::string& caveat : all.caveats) page += text::paragraph(caveat, "  ", "  ");
  std::size_t shown = 0;
  for (const test* one : wrong) {
    if (!has_failed(*one)) continue;
    page += '\n' + text::printable(one->name) + ":\n";
    page += !one->is_known && ++shown <= most_in_full
                ? reports::as_text(one->found, one->reader)
                : "  replay: " + one->reader.before_token + one->found.token() +
                      one->reader.after_token + '\n';
  }
  return page;
}

std::string as_page(const suite_run& run, const reports::result& all) {
  const std::string title = opening_line(run, all);
  std::string body = tagged("h2", title);
  for (const std::string& line : closing_lines(run, all)) body += tagged("p", line);
  for (const std::string& caveat : all.caveats) body += tagged("p", caveat);
  for (const test* one : wrong_ones(run)) {
    body += "<details><summary>" + tagged("b", label_of(*one) + ' ' + one->name) +
            tagged("span", in_brief(one->found.findings.front())) + "</summary>\n";
    for (const reports::finding& each : one->found.findings) {
      body += each.token.empty() ? tagged("p", headline(each)) : drawing_of(each, one->reader);
    }
    body += "</details>\n";
  }
  body += "<table>\n<thead><tr><th>test<th>verdict<th>schedules</thead>\n";
  for (const test& one : run.tests) {
    body += "<tr>" + tagged("td", one.name) + tagged("td", label_of(one)) +
            tagged("td", one.is_skipped() ? one.skipped : text::grouped(one.found.schedules));
  }
  return reports::whole_page(title, body + "</table>");
}

}  // namespace tidypool::suites
