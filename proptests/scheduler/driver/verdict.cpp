#include "proptests/scheduler/driver/verdict.hpp"

#include <algorithm>

#include "proptests/report/text.hpp"
#include "proptests/scheduler/driver/story.hpp"

namespace tidypool::scheduler {
namespace {

/// Wraps the first line of the text, and indents all but the first.
std::string paragraph(std::string_view raw) {
  const std::string clean = text::printable_lines(raw);
  const std::size_t line_end = std::min(clean.find('\n'), clean.size());
  const std::string head = clean.substr(0, line_end);
  std::string result = text::joined(text::wrapped(head, text::page_width - 2), "\n  ");
  for (const char next : std::string_view(clean).substr(line_end)) {
    result += next == '\n' ? "\n  " : std::string(1, next);
  }
  result.erase(result.find_last_not_of(" \n") + 1);
  return result + '\n';
}

std::string shard_note(const check::shard& part) {
  if (part.count == 1) return "";
  return " in shard " + std::to_string(part.index) + '/' + std::to_string(part.count);
}

std::string sample_note(const check::settings& settings) {
  const char* name = settings.strategy == check::strategy::mixed    ? "mixed"
                     : settings.strategy == check::strategy::random ? "random"
                                                                    : "pct";
  return std::string(" (") + name + ", seed " + std::to_string(settings.seed) +
         "): a sample, not a proof";
}

result conclude_exhaustive(std::span<const ledger* const> records, const check::settings& settings,
                           const std::string& ran) {
  bool finished = true;
  bool unbounded = true;
  bool reduced = false;
  unsigned bounds = settings.preemptions;
  for (const ledger* record : records) {
    const bool done = record->end == ending::exhausted;
    if (!done) bounds = std::min(bounds, record->bounds_finished);
    finished = finished && done;
    unbounded = unbounded && record->unbounded;
    reduced = reduced || record->reduced;
  }
  const std::string within = "within " + text::counted(settings.preemptions, "preemption");
  if (!finished) {
    std::string message = "nothing failed in " + ran + ", but the budget ran out before the " +
                          "search " + within + " was finished";
    if (bounds > 0) message += "; it did finish within " + std::to_string(bounds - 1);
    return plain_result(check::verdict::undecided, message);
  }
  std::string message = "exhausted " + within + " by " + ran;
  if (unbounded) message += "; a higher bound would add none";
  if (reduced) {
    message +=
        "\nThe reduction assumes that threads share memory only under locks or through "
        "instrumented atomics.";
  }
  result done = plain_result(check::verdict::pass, message);
  done.exhausted = true;
  return done;
}

}  // namespace

result plain_result(check::verdict verdict, std::string_view message) {
  const std::string word = verdict == check::verdict::pass ? "PASS: " : "UNDECIDED: ";
  return {.report = {.verdict = verdict, .text = paragraph(word + std::string(message))},
          .message = std::string(message)};
}

result conclude(std::span<const ledger* const> records, const check::settings& settings) {
  std::uint64_t schedules = 0;
  for (const ledger* record : records) schedules += record->schedules;
  const std::string ran = text::counted(schedules, "schedule") + shard_note(settings.shard);
  result done;
  if (settings.schedules == 0) {
    done = plain_result(check::verdict::undecided, "the budget allows no schedule");
  } else if (settings.strategy == check::strategy::exhaustive) {
    done = conclude_exhaustive(records, settings, ran);
  } else {
    done = plain_result(check::verdict::pass, "nothing failed in " + ran + sample_note(settings));
  }
  done.report.schedules = schedules;
  return done;
}

result recount(const outcome& last, const job& work, std::string_view origin) {
  const story told(last.trace, work.unnamed);
  const bool failed = last.end == ending::failed;
  result done{.report = {.verdict = failed ? check::verdict::fail : check::verdict::undecided,
                         .broken = last.broken,
                         .token = to_string(last.schedule)},
              .variant = last.schedule.variant,
              .message = told.with_names(last.message),
              .attachment = last.attachment,
              .marks = last.marks};

  std::string headline = failed ? "FAIL " + text::joined(last.broken) : "UNDECIDED";
  headline += ": " + done.message;
  const std::string aside = "(" + std::string(origin) + ")";
  const bool fits = text::width(headline) + aside.size() + 4 <= text::page_width;
  std::string& page = done.report.text;
  page = fits && headline.find('\n') == std::string::npos
             ? text::printable(headline) + "  " + aside + '\n'
             : paragraph(headline) + "  " + paragraph(aside);
  for (const std::string& part : {told.columns(), told.blocked()}) {
    if (!part.empty()) page += '\n' + part;
  }
  page += "\n  replay: ";
  page += work.replay_command.empty() ? "settings.replay = \"" + done.report.token + "\"\n"
                                      : work.replay_command + ' ' + done.report.token + '\n';
  return done;
}

}  // namespace tidypool::scheduler
