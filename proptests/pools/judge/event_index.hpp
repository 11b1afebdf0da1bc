// A history with its events paired up and sorted by task. Every check reads this, with hindsight:
// at a call it already knows the result.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "proptests/pools/judge/history.hpp"

namespace tidypool::history {

// A place in record::events. `never` comes after them all.
using moment = std::uint32_t;
inline constexpr moment never = ~moment{0};

// What became of one submitted task.
struct life {
  id task = nobody;
  moment submit = never;  // `never` if that was before a slice.
  moment answer = never;
  result outcome = result::none;
  bool repeats = false;  // It is periodic, or may be for all that a slice shows.
  bool subtask = false;  // A task on a worker submitted it, or may have.

  moment start = never;  // Of its first run on a worker.
  moment end = never;
  moment worker_free = 0;  // When that worker's thread ended the task before.

  moment outside = never;  // The start of its first run by a caller, which the pool has no part in.
  moment outside_again = never;

  moment left = never;          // The event that shows it handed back, removed or dropped.
  moment left_since = never;    // The earliest that this can have happened.
  moment evictor = never;       // If it was dropped, a guess at the submit that did it.
  std::uint32_t rank = 0;       // Its place among the tasks handed back.
  moment cancelled = never;     // The return of the first cancel that succeeded.
  moment again = never;         // A second run on a worker, or a second leaving.
  moment latest_start = never;  // On a worker.
  moment forbade = never;       // If it repeats, `again` is only what this earlier event rules out.

  moment interrupted = never;
  bool provoked = false;  // By then there had been a shutdown_now, or an interrupt aimed at it.

  bool inherited() const { return submit == never; }
  bool accepted() const {
    return outcome == result::accepted || (answer == never && start != never);
  }
  // The first event that shows the pool to have the task.
  moment accepted_by() const { return accepted() ? std::min(answer, start) : never; }
};

struct note {
  moment partner = never;  // Pairs a call with its return, and a start with its end.
  moment outer = never;    // The call that this call nests in, or the run that this run overlaps.
  id life = nobody;
  bool on_worker = false;  // Of a start.
};

// How to read a slice. A whole log has nothing outside it, so the two are the same for one.
enum class reading {
  lenient,  // Whatever could excuse the executor has happened outside the slice.
  literal   // Nothing has, but for the calls and tasks whose ends the slice shows.
};

struct event_index {
  // Throws malformed.
  explicit event_index(const record& source, reading = reading::lenient);

  const record& log;
  const bool lenient;       // It is a slice, and is read so.
  std::vector<note> notes;  // One for each event.
  std::vector<life> lives;  // In the order of their submits.

  moment shutdown_called = never;  // The first of shutdown and shutdown_now.
  moment shutdown_returned = never;
  moment stop_called = never;  // The first shutdown_now.
  moment stop_returned = never;
  moment blind_stop = never;  // The return of the last shutdown_now that gave no list.
  moment blind_aim = never;   // The last return that may have hit a task, of a call before a slice.
  moment hook = never;        // The first `terminated`.
  moment awaited = never;     // The first await_termination that succeeded.
  moment last_calm = 0;       // The last event after which no call was open.
  moment unended = never;     // The first start that has no end.
  moment quiescent = never;   // Also `never` if a task that has not ended belies it.
  bool awaits = false;        // It has an await_termination.
  bool shows_running = false;  // It accepts a submit that a shutdown would have refused.

  moment size() const { return static_cast<moment>(notes.size()); }
  const event& operator[](moment at) const { return log.events[at]; }
  moment partner(moment at) const { return notes[at].partner; }
  const life& life_at(moment at) const { return lives[notes[at].life]; }
  moment termination() const { return std::min(hook, awaited); }
  // Whether only shutdown_now need refuse it. A slice may lack the config.
  bool is_spared(const life& one) const {
    return one.subtask && (log.config ? log.config->finish_subtasks : lenient);
  }
  // What the call at this place returned, if it did.
  result result_of(moment call) const {
    return partner(call) == never ? result::none : (*this)[partner(call)].result;
  }
  // "task 2"
  std::string called(const life& one) const { return "task " + log.task_name(one.task); }
};

}  // namespace tidypool::history
