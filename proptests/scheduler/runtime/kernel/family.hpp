#pragma once

// A schedule's processes. Each has an engine of its own, and a child takes its choices from one
// seed, which is a choice of its parent's. They take turns and share one clock, so time passes, or
// a deadlock is called, only when none can go on.

#include <optional>
#include <string>

#include "proptests/scheduler/runtime/kernel/family_record.hpp"

namespace tidypool::scheduler {

class engine;

/// Tells a new program where the record is and which member it is: "PATH GENERATION NUMBER".
inline constexpr const char* family_variable = "TIDYPOOL_RUN_FAMILY";

/// This process's place among them.
class family {
 public:
  explicit family(engine& owner) : engine_(owner) {}

  /// Null where no child can be followed.
  static inline constinit family_record* record = nullptr;
  /// The library that makes a new program join, or null if there is none.
  static inline constinit const char* preloaded_library = nullptr;

  /// For a new program. Returns its seed, or nothing if its schedule is over.
  static std::optional<std::uint64_t> join(const char* variable);
  static setup shared_setup();

  /// Whether the schedule has had more than one program.
  static bool exists() { return place_.number >= 0; }
  /// It is not the one that keeps the schedule's log.
  static bool is_follower() { return place_.is_follower; }

  /// From now on, something other than the schedule's threads may end a wait.
  void expose();
  bool is_exposed() const;
  bool has_company() const { return is_exposed_ || exists(); }
  /// A child is running out of the scheduler's sight.
  bool has_stray_child() const;

  /// Makes room for a child. Nothing if it cannot be followed.
  std::optional<int> expect_child(bool is_a_new_program);
  /// A `pid` below 0 means that it was not made.
  void note_birth(int child, pid_t pid);
  void become(int child, std::size_t trace_at_fork);
  /// Returns the member that the new program is to be, if that can be followed.
  std::optional<int> before_exec();
  void after_failed_exec();
  std::string variable_for(int member) const;

  /// Before each choice of a thread.
  void tick();
  /// A choice, after a fork and before a wait that another process may end: whether those go first.
  void offer_turn();
  /// Lets each other process run. If none has anything to do, it returns how they all stand.
  std::optional<standstill> give_way(const standstill& own, bool has_moved);
  /// When they all stand still: whether this process is the one to pass time, or to fail.
  bool goes_first(const standstill& all) const;
  /// The real time that has gone by since any took a step.
  instant& waited() { return exists() ? record->waited : waited_; }

  /// The first process is about to end, and lets the others do what they still can.
  void see_others_out();
  [[noreturn]] void exit_as_follower(int status);
  void before_dying_of(int signal);
  /// The log has a failure or a reason to give up, which then holds for the whole schedule.
  void share_verdict();

 private:
  using member = family_record::member;
  struct place {
    int number;
    std::uint64_t generation;
    bool is_follower;
  };

  static member& own() { return record->members.items[place_.number]; }
  static std::span<member> members() { return {record->members.items, record->members.size}; }
  static int next_after(int number);
  static void await_turn(run_log*);
  static void take_turn_from(int holder, bool is_silent);
  bool found();
  void share_sightings();
  void give_account(std::string_view words);

  static inline constinit place place_{-1, 0, false};
  engine& engine_;
  bool is_exposed_ = false;
  std::size_t threads_at_birth_ = 1;
  std::uint64_t gave_way_at_ = 0;
  instant waited_ = 0;
};

}  // namespace tidypool::scheduler
