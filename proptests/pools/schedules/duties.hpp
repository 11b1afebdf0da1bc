#pragma once

// A contract may make it the callers' duty not to submit during a shutdown or the destructor. This
// does that duty as a lock would: it leaves later submits out, and waits for those under way.

#include <cstdint>
#include <tidypool/check/contract.hpp>

#include "proptests/pools/schedules/scheduled.hpp"

namespace tidypool::harness {

/// For `scheduler::result::marks`: the schedule did what one of those fields rules out.
inline constexpr std::uint64_t submitted_in_shutdown = 2, submitted_in_destructor = 4;

class duties {
 public:
  duties(const check::contract& terms, scheduled& where)
      : where_(where),
        shutdown_{terms.no_submit_after_shutdown, submitted_in_shutdown},
        destructor_{terms.no_subtasks_in_destructor, submitted_in_destructor} {}

  /// These two are for use inside `exclusively`. False if the submit is to be left out.
  bool begin_submit();
  void end_submit();

  void begin_shutdown() { begin(shutdown_); }
  /// By then, only tasks submit.
  void begin_destructor() { begin(destructor_); }

 private:
  struct ending {
    bool bars_submits;
    std::uint64_t mark;
    bool has_begun = false;
  };

  void begin(ending&);

  scheduled& where_;
  ending shutdown_, destructor_;
  unsigned open_submits_ = 0;
};

}  // namespace tidypool::harness
