#pragma once

// The kinds of thing that a finding can say. Code decides by these, and never by a message.

#include <cstdint>
#include <string_view>

namespace tidypool::reports {

/// Why there is no verdict. Scripts test their names, so a name never changes.
enum class reason : std::uint8_t {
  none,
  bad_setting,        // A token or a variable of the environment cannot be read.
  budget,             // It ran out, or allowed nothing.
  diverged,           // A replay did not take the steps of its token.
  not_deterministic,  // The same choices led to different steps.
  too_many_values,    // They cannot be listed.
  step_limit,
  outside,           // A thread waits for something that the scheduler does not control.
  out_of_sight,      // A thread runs on and on with no scheduling point.
  unsupported,       // The program does something that the scheduler cannot follow.
  no_second_thread,  // There was nothing to interleave.
  untested,          // No promise was put to the test.
  incomplete,        // The evidence settles neither way.
  resources,         // The checker itself ran out of memory, threads or the like.
  interrupted,       // By SIGINT or SIGTERM.
};

std::string_view name(reason);

/// What a user can do about a finding. The words for it depend on what that user can type.
enum class advice : std::uint8_t {
  allow_background_threads,
  raise_step_limit,
  raise_patience,
  show_the_spin,
  needs_no_preemption,
  build_with_lines,
  install_a_symbolizer,
  // The failure rests on an old value, or on a weak exchange that failed for no reason. The same
  // search with sequential memory:
  fails_sequentially_too,
  passes_sequentially,
  is_undecided_sequentially,
  was_not_tried_sequentially,  // Since this was a replay.
};

enum class step_kind : std::uint8_t {
  plain,
  notification,
  unheard,  // A notification that reached nobody.
  timeout,
  value,  // The search gave the thread a number.
  cause,  // The schedule departs from the usual one here.
  note,
  call,
  result,  // Of the latest call.
};

/// How many counters a search has: one for each pair of a structure's calls.
inline constexpr unsigned tally_count = 528;

/// How a thread stands when a schedule ends badly.
enum class stance : std::uint8_t { at_fault, waits, joins, goes_round };

}  // namespace tidypool::reports
