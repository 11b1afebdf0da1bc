#include "proptests/scheduler/report/verdict.hpp"

#include <algorithm>

#include "proptests/report/text.hpp"
#include "proptests/scheduler/report/trace_view.hpp"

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

constexpr std::string_view atomics_unseen =
    "\nAtomics were not seen, as in shared_ptr or counting_semaphore: that takes "
    "tidypool_instrument.";

coverage least_of(std::span<const coverage> parts, unsigned preemptions) {
  coverage all{.finished = true, .bounds_finished = preemptions, .unbounded = true};
  for (const coverage& part : parts) {
    if (!part.finished) all.bounds_finished = std::min(all.bounds_finished, part.bounds_finished);
    all.finished &= part.finished;
    all.unbounded &= part.unbounded;
    all.reduced |= part.reduced;
    all.diverged |= part.diverged;
    all.drew_at_random |= part.drew_at_random;
    if (all.turn_cut_at == 0) all.turn_cut_at = part.turn_cut_at;
  }
  return all;
}

}  // namespace

result plain_result(check::verdict verdict, std::string_view message) {
  const std::string word = verdict == check::verdict::pass ? "PASS: " : "UNDECIDED: ";
  return {.report = {.verdict = verdict, .text = paragraph(word + std::string(message))},
          .message = std::string(message)};
}

result conclude_sample(const totals& seen, std::string_view how) {
  std::string message =
      "nothing failed in " + seen.ran + " (" + std::string(how) + "): a sample, not a proof";
  if (!seen.saw_atomics) message += atomics_unseen;
  return plain_result(check::verdict::pass, message);
}

result conclude_exhaustive(const totals& seen, std::span<const coverage> parts,
                           unsigned preemptions) {
  const coverage all = least_of(parts, preemptions);
  const std::string within = "within " + text::counted(preemptions, "preemption");
  const auto undecided = [&](const std::string& why) {
    return plain_result(check::verdict::undecided,
                        "nothing failed in " + seen.ran + ", but " + why);
  };
  if (all.diverged) {
    return undecided(
        "the body is not deterministic: the same choices led to different steps, so "
        "its schedules cannot be listed");
  }
  if (!all.finished) {
    const unsigned done = all.bounds_finished;
    return undecided("the budget ran out before the search " + within + " was finished" +
                     (done > 0 ? "; it did finish within " + std::to_string(done - 1) : ""));
  }
  if (all.drew_at_random) return undecided("the body draws from too many random values to list");
  if (seen.went_fair) return undecided("a schedule ran past half of step_limit, where choices end");

  std::string message = "exhausted " + within + " by " + seen.ran;
  if (all.unbounded) message += "; a higher bound would add none";
  if (all.turn_cut_at > 0) {
    message += "\nA thread that ran " + text::counted(all.turn_cut_at, "step") +
               " on end was taken to be spinning, and made to give way.";
  }
  if (all.reduced) {
    message +=
        "\nThe reduction assumes that threads share memory only under locks or through "
        "instrumented atomics.";
  }
  if (!seen.saw_atomics) message += atomics_unseen;
  result done = plain_result(check::verdict::pass, message);
  done.exhausted = true;
  return done;
}

result recount(const outcome& last, const job& work, std::string_view origin) {
  const trace_view told(last.trace, work.unnamed);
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
  if (!last.output.empty()) page += "\n  " + paragraph("output:\n" + last.output);
  page += "\n  replay: ";
  page += work.replay_command.empty() ? "settings.replay = \"" + done.report.token + "\"\n"
                                      : work.replay_command + ' ' + done.report.token + '\n';
  return done;
}

}  // namespace tidypool::scheduler
