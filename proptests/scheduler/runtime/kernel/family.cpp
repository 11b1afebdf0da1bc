// The births and deaths of a schedule's processes. Their turns are in family_turns.cpp.

#include "proptests/scheduler/runtime/kernel/family.hpp"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <sstream>

#include "proptests/scheduler/runtime/engine.hpp"
#include "proptests/scheduler/runtime/real.hpp"

namespace tidypool::scheduler {

std::optional<std::uint64_t> family::join(const char* variable) {
  std::string path;
  place joined{.number = 0, .generation = 0, .is_follower = true};
  std::istringstream(variable) >> path >> joined.generation >> joined.number;
  const int file = open(path.c_str(), O_RDWR);
  void* const memory = mmap(nullptr, sizeof *record, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  if (memory == MAP_FAILED) return std::nullopt;
  record = static_cast<family_record*>(memory);
  const auto number = static_cast<std::size_t>(joined.number);
  if (record->generation != joined.generation || number >= members().size()) return std::nullopt;
  // A program that was not followed has passed the variable on to its own child.
  const pid_t expected = __atomic_load_n(&members()[number].pid, __ATOMIC_SEQ_CST);
  if (expected != 0 && expected != getpid()) return std::nullopt;
  place_ = joined;
  own().pid = getpid();
  own().is_unfollowed = false;
  await_turn(nullptr);
  return own().seed;
}

setup family::shared_setup() {
  const family_record::shared_setup& shared = record->settings;
  return setup{.modes = shared.modes,
               .step_limit = shared.step_limit,
               .fair_after = shared.fair_after,
               .patience = std::chrono::milliseconds(shared.patience),
               .epochs = shared.epochs,
               .fibers = shared.fibers,
               .steps_to_trace = shared.steps_to_trace,
               .places_near = shared.shows_places ? std::optional<std::uint64_t>(0) : std::nullopt,
               .watched = shared.watched}
      .for_whole_program();
}

/// Returns false if there can be no family.
bool family::found() {
  process_is_spent = true;
  if (exists() || record == nullptr) return exists();
  const setup& chosen = engine_.settings();
  record->settings = {
      chosen.modes,          chosen.step_limit,       chosen.fair_after,
      chosen.steps_to_trace, chosen.patience.count(), chosen.epochs,
      chosen.watched,        chosen.fibers,           chosen.places_near.has_value()};
  record->turn = 0;
  record->idle_turns = 0;
  record->now = 0;
  record->members.add({getpid(), member::followed, false, 0, {}});
  place_ = {0, record->generation, false};
  return true;
}

void family::expose() { process_is_spent = is_exposed_ = true; }

// A child that was not followed may have left children of its own.
bool family::is_exposed() const {
  return is_exposed_ || (exists() && std::ranges::any_of(members(), [](const member& one) {
                           return one.is == member::away ||
                                  (one.is == member::ended && one.is_unfollowed);
                         }));
}

bool family::has_stray_child() const {
  if (exists() && std::ranges::count(members(), member::away, &member::is) > 0) return true;
  if (!is_exposed_) return false;
  siginfo_t ended{};
  const int programs_errno = errno;
  const bool has_children = waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) == 0;
  errno = programs_errno;
  return has_children && ended.si_pid == 0;
}

namespace {

/// An exhaustive search cannot list a child's schedules, so it takes the usual one.
std::uint64_t choose_a_seed(engine& schedule) {
  const std::uint64_t count = schedule.settings().is_exhaustive ? 1 : std::uint64_t{1} << 32;
  return schedule.ask(topic::childs_seed, count, false);
}

}  // namespace

std::optional<int> family::expect_child(bool is_a_new_program) {
  const std::uint64_t seed = choose_a_seed(engine_);
  engine_.read_everything();
  engine_.trace.step("starts a process");
  const bool can_follow = is_a_new_program ? preloaded_library != nullptr : dispatch::is_on();
  if (!can_follow || !found() || record->members.room() == 0) {
    engine_.log().unseen.note(unseen_log::processes);
    expose();
    return std::nullopt;
  }
  record->members.add(
      {0, is_a_new_program ? member::loading : member::followed, is_a_new_program, seed, {}});
  return static_cast<int>(members().size() - 1);
}

void family::note_birth(int child, pid_t pid) {
  member& born = members()[child];
  if (pid > 0) return __atomic_store_n(&born.pid, pid, __ATOMIC_SEQ_CST);
  born.is = member::ended;
  born.is_unfollowed = false;
}

// The log becomes this process's own, at the address at which the engine knows it.
void family::become(int child, std::size_t trace_at_fork) {
  run_log& log = engine_.log();
  const std::string history(log.trace.items, trace_at_fork);
  real_syscall(SYS_mmap, word(&log), sizeof log, PROT_READ | PROT_WRITE,
               MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1);
  log.trace.append(history);
  place_.number = child;
  place_.is_follower = true;
  threads_at_birth_ = engine_.threads().size();
  await_turn(&log);
  engine_.go_on_alone(*new std::shared_ptr(engine_.settings().strategy_for_child(own().seed)));
  engine_.clock.catch_up(record->now);
  engine_.trace.step("goes on as the child", {}, nullptr, line_kind::cause);
}

std::optional<int> family::before_exec() {
  const std::uint64_t seed = choose_a_seed(engine_);
  if (!found()) return engine_.log().unseen.note(unseen_log::processes), std::nullopt;
  share_sightings();
  own().seed = seed;
  own().is_unfollowed = true;
  own().is = preloaded_library != nullptr ? member::loading : member::away;
  return preloaded_library != nullptr ? std::optional(place_.number) : std::nullopt;
}

void family::after_failed_exec() {
  if (!exists()) return;
  own().is_unfollowed = false;
  await_turn(&engine_.log());
}

std::string family::variable_for(int number) const {
  return std::string(family_variable) + '=' + record->path + ' ' +
         std::to_string(place_.generation) + ' ' + std::to_string(number);
}

void family::share_sightings() {
  if (record->generation != place_.generation) return;
  run_log& log = engine_.log();
  record->now = std::max(record->now, engine_.clock.peek());
  log.saw_second_thread |= record->saw_second_thread && !is_follower();
  if (!is_follower()) return;
  if (engine_.threads().size() > threads_at_birth_) log.unseen.note(unseen_log::childs_schedule);
  record->unseen.add(log.unseen);
  record->saw_second_thread |= log.saw_second_thread;
  record->most_threads = std::max(record->most_threads, log.most_threads);
  record->saw_atomics |= log.saw_atomics;
  record->saw_sanitizers_atomics |= log.saw_sanitizers_atomics;
}

// A sanitizer may hold its locks, so this must not allocate.
void family::give_account(std::string_view words) {
  if (record->generation != place_.generation || record->end != ending::none) return;
  record->has_account = true;
  record->is_of_the_first = place_.number == 0;
  record->message.clear();
  record->message.append(words);
  const std::string_view lines = engine_.log().trace.text();
  record->trace.clear();
  if (lines.size() <= record->trace.room()) record->trace.append(lines);
}

void family::share_verdict() {
  if (!is_follower() || record->generation != place_.generation) return;
  const run_log& log = engine_.log();
  give_account(log.message.text());
  record->broken = log.broken;
  record->why = log.why;
  record->by_sanitizer = log.by_sanitizer;
  record->watched = log.watched;
  record->saw_second_thread |= log.saw_second_thread;
  // Only the first process can be run again to tell a livelock.
  ending how = log.end == ending::too_long ? ending::undecided : log.end;
  __atomic_store(&record->end, &how, __ATOMIC_SEQ_CST);
}

// One that has no threads, such as a shell, only passes on the failure of another.
void family::before_dying_of(int signal) {
  if (!is_follower()) return;
  if (engine_.threads().size() > threads_at_birth_) {
    give_account(mention(engine_.running().number) + " dies of " + name_of_signal(signal));
  }
  share_sightings();
}

void family::exit_as_follower(int status) {
  if (status != 0 && engine_.threads().size() > threads_at_birth_) {
    engine_.trace.add(engine_.running(), line_kind::failure, "calls exit here");
    give_account(mention(engine_.running().number) + " exits with status " +
                 std::to_string(status));
  }
  if (place_.number == 0 && status == 0) see_others_out();
  share_sightings();
  if (record->generation == place_.generation) own().is = member::ending;
  real_syscall(SYS_futex, word(&record->turn), FUTEX_WAKE, INT_MAX);
  for (;;) real_syscall(SYS_exit_group, status);
}

}  // namespace tidypool::scheduler
