#pragma once

// Schedules that do not end.

namespace tidypool::scheduler {

class engine;

/// No thread can run. Returns whether one now can, or false if time has to pass. If neither, it
/// ends the schedule.
[[gnu::noinline]] bool comes_unstuck(engine&);

/// Fails the schedule if some threads wait for each other.
[[gnu::noinline]] void fail_at_a_cycle(engine&);

/// The schedule is past its step limit.
[[noreturn, gnu::noinline]] void stop_as_too_long(engine&);

}  // namespace tidypool::scheduler
