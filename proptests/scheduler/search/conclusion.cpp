#include "proptests/scheduler/search/conclusion.hpp"

#include <algorithm>
#include <cmath>

#include "proptests/base/text.hpp"
#include "proptests/scheduler/runtime/kernel/system_call.hpp"
#include "proptests/scheduler/runtime/memory/memory.hpp"
#include "proptests/scheduler/runtime/sanitizer.hpp"

namespace tidypool::scheduler {
namespace {

std::string what_was_outside(const unseen_log& unseen) {
  std::vector<std::string> calls;
  for (std::size_t number = 0; number < unseen_log::most_calls; ++number) {
    if (unseen.calls[number]) calls.push_back(name_of_call(static_cast<long>(number)));
  }
  if (calls.empty()) return "What came from outside the program, and when, was not controlled.";
  return "These system calls were made, and are not controlled: " + text::joined(calls) + '.';
}

void add_what_was_not_seen(const totals& seen, result& into) {
  const auto add = [&](const char* name, std::string words) {
    into.unseen.emplace_back(name);
    into.caveats.push_back(std::move(words));
  };
  const unseen_log& unseen = seen.unseen;
  if (unseen.has(unseen_log::plain_memory)) {
    add("plain_memory",
        "Plain memory was not seen: data races take -fsanitize=thread, or tidypool_instrument with "
        "MEMORY.");
  }
  if (seen.saw_sanitizers_atomics && !seen.saw_atomics) {
    into.caveats.emplace_back("Under ThreadSanitizer every load read the newest store.");
  } else if (!seen.saw_atomics && !seen.missed_instructions) {
    into.caveats.emplace_back(
        "Of atomics, only the locked instructions were scheduling points. Loads, weaker stores and "
        "old values take tidypool_instrument.");
  } else if (!seen.saw_atomics) {
    add("atomics", sanitizer::keeps_the_atomics()
                       ? "Atomics were not seen: that takes a shared ThreadSanitizer runtime, and "
                         "code built for it."
                       : "Atomics were not seen: that takes tidypool_instrument.");
  }
  if (unseen.has(unseen_log::files)) {
    add("files", "Files were changed and not put back, so each schedule found what the last left.");
  }
  if (unseen.has(unseen_log::processes)) {
    add("processes", "A child process was not followed to its end, so it was not searched.");
  }
  if (unseen.has(unseen_log::outside)) add("outside", what_was_outside(unseen));
  if (unseen.has(unseen_log::timeouts)) {
    add("timeouts", (seen.modes & no_early_timeouts) == 0
                        ? "No timer of a second or more fired while a thread could run."
                    : seen.brief_waits_end_early
                        ? "No wait of over 1 ms timed out while a thread could run: that takes "
                          "--early-timeouts."
                        : "No wait timed out while a thread could run: that takes early_timeouts.");
  }
  if (unseen.has(unseen_log::inner_calls)) {
    into.caveats.emplace_back("System calls inside libc, or by an instruction, were not watched.");
  }
}

std::string left_out_of_the_model(const totals& seen, bool is_bounded) {
  if ((seen.modes & sequential) != 0)
    return "Every load read the newest store, whatever its order.";
  return std::string(is_bounded ? "An old value or a failed weak exchange counts as a preemption. "
                                : "") +
         "Left out: load buffering, "
         "orders of stores that x86 never gives, all but the last " +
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
    all.left += part.left;
    all.grows |= part.grows;
    all.limited_retries |= part.limited_retries;
    all.limited_timeouts |= part.limited_timeouts;
    all.limited_wake_ups |= part.limited_wake_ups;
    all.limited_values |= part.limited_values;
  }
  return all;
}

/// How far a search has come that was cut short. The estimate is rough, and has one digit.
std::string progress_of(const coverage& all, bool is_bounded) {
  const unsigned done = all.bounds_finished;
  std::string words =
      is_bounded && done > 0 ? "; it did finish within " + std::to_string(done - 1) : "";
  if (all.left < 1 || (is_bounded && done == 0)) return words;
  const double left = std::min(all.left, 1e18), unit = std::pow(10, std::floor(std::log10(left)));
  words +=
      ". The branches that are still open suggest that it takes some " +
      text::counted(static_cast<std::uint64_t>(std::round(left / unit) * unit), "more schedule");
  return is_bounded ? words + " to finish within " + std::to_string(done) : words;
}

/// Those that kept some thread from something.
void add_allowances(const coverage& all, const check::allowance& each,
                    std::vector<std::string>& caveats) {
  if (all.limited_retries && each.retries == 0) {
    caveats.emplace_back("A try of a mutex that was held waited for it.");
  }
  if (all.limited_retries) {
    caveats.push_back("A thread that had made " +
                      text::counted(std::max(each.retries, 1U), "look") +
                      " in vain, or as many yields in one place, went on only after a change or "
                      "when no other could run.");
  }
  if (all.limited_timeouts) {
    caveats.push_back("After " + text::counted(each.early_timeouts, "timeout") +
                      ", a thread's waits timed out only when no other could run.");
  }
  if (all.limited_wake_ups) {
    caveats.push_back("Each thread had at most " +
                      text::counted(each.spurious_wake_ups, "spurious wake-up") + '.');
  }
  if (all.limited_values) {
    caveats.push_back("Each thread met at most " +
                      text::counted(each.unusual_values, "unusual value") +
                      ", such as an old one or a weak exchange that fails.");
  }
}

std::string what_the_reduction_rests_on(const totals& seen) {
  const bool looks_for_races = seen.saw_plain_accesses || sanitizer::watches_threads();
  if (looks_for_races && (seen.modes & ignores_races) == 0) {
    return "The reduction needs the absence of data races, which was checked in the code that is "
           "instrumented.";
  }
  return "The reduction assumes that threads share memory only under locks or through instrumented "
         "atomics. That was not checked: it takes tidypool_instrument's MEMORY.";
}

}  // namespace

std::string in_words_of_a_bound(unsigned preemptions) {
  if (preemptions == check::unbounded) return "with no bound on preemptions";
  return "within " + text::counted(preemptions, "preemption");
}

void totals::add(const run_log& log) {
  counted.count_on(
      {.schedules = log.schedules, .marks = log.marks, .tallies = std::to_array(log.tallies)});
  counted.threads = std::max(counted.threads, log.most_threads);
  ended += log.schedules_ended;
  counted.behaviours += log.behaviours;
  saw_second_thread |= log.saw_second_thread;
  saw_atomics |= log.saw_atomics;
  saw_plain_accesses |= log.saw_plain_accesses;
  saw_sanitizers_atomics |= log.saw_sanitizers_atomics;
  missed_instructions |= log.missed_instructions;
  left_out_instructions |= log.left_out_instructions;
  went_fair |= log.went_fair;
  unseen.add(log.unseen);
}

result conclude_sample(const totals& seen, std::string_view how) {
  result done{.summary = "nothing failed in " + seen.ran + " (" + std::string(how) +
                         "): a sample, not a proof"};
  add_what_was_not_seen(seen, done);
  return done;
}

result conclude_exhaustive(const totals& seen, std::span<const coverage> parts,
                           const check::settings& settings) {
  const coverage all = least_of(parts, settings.preemptions);
  const bool is_bounded = settings.preemptions != check::unbounded;
  const std::string within = in_words_of_a_bound(settings.preemptions);
  const auto undecided = [&](reason why, const std::string& words) {
    return reports::undecided(why, "nothing failed in " + seen.ran + ", but " + words);
  };
  if (all.diverged) {
    return undecided(reason::not_deterministic,
                     "the body is not deterministic: the same choices led to different steps, so "
                     "its schedules cannot be listed");
  }
  if (all.grows) {
    return undecided(
        reason::step_limit,
        "its schedules grow without end, as they do if a thread polls under a lock and "
        "never yields. A bound on preemptions ends that");
  }
  if (!all.finished) {
    return undecided(reason::budget, "the budget ran out before the search " + within +
                                         " was finished" + progress_of(all, is_bounded));
  }
  if (all.drew_at_random) {
    return undecided(reason::too_many_values, "the body draws from too many random values to list");
  }
  if (seen.unseen.has(unseen_log::childs_schedule)) {
    return undecided(reason::unsupported,
                     "a child process has threads, whose schedules can only be sampled");
  }
  if (seen.left_out_instructions) {
    return undecided(reason::budget,
                     "a thread ran one atomic operation on shared memory so often that its later "
                     "turns were left out");
  }
  if (seen.went_fair) {
    result found = undecided(reason::step_limit,
                             "a schedule ran past half of its step limit, where choices end");
    found.findings.front().advice = {advice::raise_step_limit};
    return found;
  }

  result done{.summary = "exhausted " + within + " by " + seen.ran, .exhausted = true};
  if (all.unbounded) done.summary += "; a higher bound would add none";
  if (all.turn_cut_at > 0) {
    done.caveats.push_back("A thread that ran " + text::counted(all.turn_cut_at, "step") +
                           " on end was taken to be spinning, and made to give way.");
  }
  if (seen.saw_atomics) done.caveats.push_back(left_out_of_the_model(seen, is_bounded));
  add_allowances(all, settings.allowance, done.caveats);
  if (all.reduced) done.caveats.push_back(what_the_reduction_rests_on(seen));
  add_what_was_not_seen(seen, done);
  if (!done.unseen.empty()) {
    done.summary += ", but for what was not seen: " + text::joined(done.unseen);
  }
  return done;
}

result conclude_alone() {
  return reports::undecided(reason::no_second_thread,
                            "no second thread started in any process that the scheduler could "
                            "follow, so there was nothing "
                            "to interleave");
}

}  // namespace tidypool::scheduler
