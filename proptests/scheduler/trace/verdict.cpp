#include "proptests/scheduler/trace/verdict.hpp"

#include <algorithm>
#include <fstream>

#include "proptests/base/text.hpp"
#include "proptests/base/verdicts.hpp"
#include "proptests/scheduler/runtime/memory/memory.hpp"
#include "proptests/scheduler/runtime/sanitizer.hpp"
#include "proptests/scheduler/trace/layout.hpp"

namespace tidypool::scheduler {
namespace {

std::string own_command_line() {
  std::ifstream arguments("/proc/self/cmdline");
  std::vector<std::string> words;
  for (std::string word; std::getline(arguments, word, '\0');) words.push_back(word);
  return text::for_shell(words);
}

std::string replay_line(const job& work, const std::string& token) {
  if (work.replay_command.empty()) return "TIDYPOOL_REPLAY=" + token + ' ' + own_command_line();
  return work.replay_command + ' ' + token + work.replay_arguments;
}

std::string what_was_not_seen(const totals& seen) {
  std::string lines;
  if (seen.saw_sanitizers_atomics && !seen.saw_atomics) {
    lines += "\nUnder ThreadSanitizer every load read the newest store.";
  } else if (!seen.saw_atomics) {
    lines += sanitizer::watches_threads() ? "\nAtomics were not seen: that takes a shared "
                                            "ThreadSanitizer runtime, and code built for it."
                                          : "\nAtomics were not seen, as in shared_ptr or "
                                            "counting_semaphore: that takes tidypool_instrument.";
  }
  if (!seen.whole_program) return lines;
  lines += "\nUncontended locks of Rust and GLib are inline atomics, and were not seen.";
  if ((seen.modes & no_early_timeouts) != 0) {
    lines += "\nNo wait timed out while a thread could run: that takes --early-timeouts.";
  }
  return lines;
}

std::string left_out_of_the_model(const totals& seen) {
  if ((seen.modes & sequential) != 0)
    return "\nEvery load read the newest store, whatever its order.";
  return "\nAn old value or a failed weak exchange counts as a preemption. Left out: load "
         "buffering, "
         "stores that take effect out of the order in which they ran, all but the last " +
         std::to_string(weak_memory::most_stores) + " stores to a location, and more than " +
         std::to_string(memory::most_stale_in_a_row) + " old values in a row.";
}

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

void totals::add(const run_log& log) {
  schedules += log.schedules;
  marks |= log.marks;
  std::ranges::transform(tallies, log.tallies, tallies.begin(), std::plus());
  saw_second_thread |= log.saw_second_thread;
  saw_atomics |= log.saw_atomics;
  saw_sanitizers_atomics |= log.saw_sanitizers_atomics;
  went_fair |= log.went_fair;
}

result plain_result(check::verdict verdict, std::string_view message) {
  const std::string word = text::verdict_word(verdict) + ": ";
  return {.report = {.verdict = verdict, .text = paragraph(word + std::string(message))},
          .message = std::string(message)};
}

result conclude_sample(const totals& seen, std::string_view how) {
  std::string message =
      "nothing failed in " + seen.ran + " (" + std::string(how) + "): a sample, not a proof";
  message += what_was_not_seen(seen);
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
  if (seen.saw_atomics) message += left_out_of_the_model(seen);
  if (all.reduced) {
    message +=
        "\nThe reduction assumes that threads share memory only under locks or through "
        "instrumented atomics.";
  }
  message += what_was_not_seen(seen);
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
              .too_long = last.end == ending::too_long,
              .marks = last.marks};

  const failure_text words{
      .headline =
          (failed ? "FAIL " + text::joined(last.broken) : "UNDECIDED") + ": " + done.message,
      .origin = std::string(origin),
      .program = work.describe ? work.describe(done.variant) : "",
      .output = last.output,
      .replay = replay_line(work, done.report.token)};
  done.report.text = as_text(told, words);
  if (work.shows_places) done.page = as_page(told, words);
  return done;
}

void add_remark(check::report& report, std::string_view line) {
  const std::size_t last_line = report.text.rfind("\n  replay: ");
  const bool has_one = !report.token.empty() && last_line != std::string::npos;
  report.text.insert(has_one ? last_line + 1 : report.text.size(),
                     text::paragraph(text::printable(line)));
}

}  // namespace tidypool::scheduler
