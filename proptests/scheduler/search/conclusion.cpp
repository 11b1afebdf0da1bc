#include "proptests/scheduler/search/conclusion.hpp"

#include <algorithm>

#include "proptests/base/text.hpp"
#include "proptests/scheduler/runtime/memory/memory.hpp"
#include "proptests/scheduler/runtime/sanitizer.hpp"

namespace tidypool::scheduler {
namespace {

void add_what_was_not_seen(const totals& seen, std::vector<std::string>& caveats) {
  if (seen.saw_sanitizers_atomics && !seen.saw_atomics) {
    caveats.emplace_back("Under ThreadSanitizer every load read the newest store.");
  } else if (!seen.saw_atomics) {
    caveats.emplace_back(sanitizer::keeps_the_atomics()
                             ? "Atomics were not seen: that takes a shared ThreadSanitizer "
                               "runtime, and code built for it."
                             : "Atomics were not seen, as in shared_ptr or counting_semaphore: "
                               "that takes tidypool_instrument.");
  }
  if (!seen.whole_program) return;
  caveats.emplace_back("Uncontended locks of Rust and GLib are inline atomics, and were not seen.");
  if ((seen.modes & no_early_timeouts) != 0) {
    caveats.emplace_back(
        "No wait timed out while a thread could run: that takes --early-timeouts.");
  }
}

std::string left_out_of_the_model(const totals& seen) {
  if ((seen.modes & sequential) != 0)
    return "Every load read the newest store, whatever its order.";
  return "An old value or a failed weak exchange counts as a preemption. Left out: load buffering, "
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
  }
  return all;
}

}  // namespace

void totals::add(const run_log& log) {
  counted.count_on(
      {.schedules = log.schedules, .marks = log.marks, .tallies = std::to_array(log.tallies)});
  counted.threads = std::max(counted.threads, log.most_threads);
  ended += log.schedules_ended;
  counted.behaviours += log.behaviours;
  saw_second_thread |= log.saw_second_thread;
  saw_atomics |= log.saw_atomics;
  saw_sanitizers_atomics |= log.saw_sanitizers_atomics;
  went_fair |= log.went_fair;
}

result conclude_sample(const totals& seen, std::string_view how) {
  result done{.summary = "nothing failed in " + seen.ran + " (" + std::string(how) +
                         "): a sample, not a proof"};
  add_what_was_not_seen(seen, done.caveats);
  return done;
}

result conclude_exhaustive(const totals& seen, std::span<const coverage> parts,
                           unsigned preemptions) {
  const coverage all = least_of(parts, preemptions);
  const std::string within = "within " + text::counted(preemptions, "preemption");
  const auto undecided = [&](reason why, const std::string& words) {
    return reports::undecided(why, "nothing failed in " + seen.ran + ", but " + words);
  };
  if (all.diverged) {
    return undecided(reason::not_deterministic,
                     "the body is not deterministic: the same choices led to different steps, so "
                     "its schedules cannot be listed");
  }
  if (!all.finished) {
    const unsigned done = all.bounds_finished;
    return undecided(reason::budget,
                     "the budget ran out before the search " + within + " was finished" +
                         (done > 0 ? "; it did finish within " + std::to_string(done - 1) : ""));
  }
  if (all.drew_at_random) {
    return undecided(reason::too_many_values, "the body draws from too many random values to list");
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
  if (seen.saw_atomics) done.caveats.push_back(left_out_of_the_model(seen));
  if (all.reduced) {
    done.caveats.emplace_back(
        "The reduction assumes that threads share memory only under locks or through instrumented "
        "atomics.");
  }
  add_what_was_not_seen(seen, done.caveats);
  return done;
}

result conclude_alone() {
  return reports::undecided(
      reason::no_second_thread,
      "no second thread started, so there was nothing to interleave. The scheduler does not follow "
      "a program into the processes that it starts, nor see threads that it makes by its own "
      "system calls");
}

}  // namespace tidypool::scheduler
