// The inside of a child process.

#include "proptests/scheduler/process/schedules.hpp"

#include <fcntl.h>
#include <sys/single_threaded.h>
#include <unistd.h>

#include <cstdio>
#include <sstream>

#include "proptests/scheduler/patching/patches.hpp"
#include "proptests/scheduler/process/failures.hpp"
#include "proptests/scheduler/process/rollback.hpp"
#include "proptests/scheduler/runtime/call_stack.hpp"
#include "proptests/scheduler/runtime/engine.hpp"
#include "proptests/scheduler/runtime/heap.hpp"
#include "proptests/scheduler/runtime/kernel/system_call.hpp"
#include "proptests/scheduler/runtime/memory/library_calls.hpp"
#include "proptests/scheduler/runtime/real.hpp"

namespace tidypool::scheduler {
namespace {

struct assignment {
  const job& work;
  std::string program;
  bool watch_gtest;
};

// It catches nothing, so that an exception is reported from where it was thrown.
void* run_body(void* argument) {
  const auto& [work, program, watch_gtest] = *static_cast<const assignment*>(argument);
  work.body(program);
  const entry in;
  if (watch_gtest && gtest_has_failed()) {
    in->log().is_unexplained = true;
    in->fail("assertion", "a GoogleTest assertion has failed", {});
  }
  return nullptr;
}

/// A program that has started no thread so far has none to start, unless it draws lots.
bool stays_alone(const errand& task, const run_log& log) {
  const std::uint64_t tries = log.choices.size == 0 && log.schedules == 1 ? 1 : 16;
  return task.setup.needs_a_thread && !log.saw_second_thread && log.schedules >= tries;
}

/// Returns false at the end of the search.
bool begin_next(const errand& task, run_log& log) {
  if (log.schedules > 0) log.note_fingerprint();
  const std::optional<std::uint64_t> index =
      stays_alone(task, log) ? std::nullopt : task.strategy->begin();
  log.begun = index.has_value();
  if (!index) {
    if (log.end == ending::none) log.end = ending::sampled;
    return false;
  }
  log.index = *index;
  return true;
}

void run_one(const errand& task, bool watch_gtest, switcher& seats, run_log& log) {
  __atomic_store_n(&log.schedules, log.schedules + 1, __ATOMIC_RELAXED);
  heap::serves_this_thread = true;
  assignment& next =
      *new assignment{task.work, task.work.program_of_schedule(log.index), watch_gtest};
  // Neither is destroyed: threads may be asleep inside, and their heap is about to go.
  (new engine(task.setup, *task.strategy, seats, log))->run(run_body, &next);
  heap::serves_this_thread = false;
  ++log.schedules_ended;
}

/// Saving costs more than a fork, so a body that keeps spending its process is seldom saved for.
void note_short_life(run_log& log, std::uint64_t schedules) {
  constexpr unsigned worth_saving_for = 4, longest_pause = 256;
  const unsigned longer = std::min(2 * log.forks_between_tries + 1, longest_pause);
  log.forks_due = log.forks_between_tries = schedules < worth_saving_for ? longer : 0;
}

std::unique_ptr<switcher> make_switcher(const setup& chosen, run_log& log) {
  std::unique_ptr<switcher> made = chosen.fibers ? make_fibers(log) : nullptr;
  return made ? std::move(made) : make_baton(log);
}

[[gnu::noinline]] void run_schedules(const errand& task, run_log& log) {
  if (!log.begun && !begin_next(task, log)) return;
  switcher& seats = *make_switcher(task.setup, log).release();
  const bool watch_gtest = !task.setup.ends_in_exit && !gtest_has_failed();

  // The first schedule shows which seats are needed.
  const bool may_save = heap::open() && !task.work.always_forks && log.schedules > 0;
  std::optional<rollback> saved;
  if (may_save && log.forks_due == 0) {
    seats.make_seats();
    saved.emplace(__builtin_frame_address(0), seats.shares_one_thread());
    if (!saved->save(log.keeper)) {
      log.forks_due = std::numeric_limits<unsigned>::max();
      log.end = ending::renewed;
      end_process();
    }
  } else if (may_save) {
    --log.forks_due;
  }

  const std::size_t seats_before = log.stack_sizes.size;
  constexpr std::uint64_t warm_up = 256;
  std::uint64_t count = 0;
  do {
    if (count == warm_up) saved->forget_pages(log.sharer);
    run_one(task, watch_gtest, seats, log);
    ++count;
    if (log.racy_code.size > 0) log.end = ending::learnt, end_process();
    if (!begin_next(task, log)) end_process();
  } while (saved && !process_is_spent && seats.clear() && saved->restore());
  if (saved && log.stack_sizes.size == seats_before) note_short_life(log, count);
  log.end = ending::renewed;
  end_process();
}

/// Either way stdout gets no buffer from the schedule's heap.
void send_output_to(int descriptor) {
  static char buffer[BUFSIZ];
  const int file = descriptor >= 0 ? descriptor : open("/dev/null", O_WRONLY);
  dup2(file, STDOUT_FILENO);
  dup2(file, STDERR_FILENO);
  if (file > STDERR_FILENO) close(file);
  std::setvbuf(stdout, buffer, descriptor >= 0 ? _IONBF : _IOFBF, sizeof buffer);
}

/// The search uses these too, and whether they have been set up must not tell schedules apart.
void set_up_libraries() {
  __libc_single_threaded = 0;
  int number = 0;
  std::istringstream("1") >> number;
  call_stack(nullptr, nullptr);
  watch_the_cxx_librarys_calls();
}

void take_over_the_process() {
  signal_table::take_over();
  catch_failures();
  set_up_libraries();
  dispatch::start();
  const char* const runtime = module_of(sanitizer::some_code());
  if (runtime != nullptr && *runtime != 0)
    sanitizers_code = extent_of_module(sanitizer::some_code());
}

}  // namespace

void run_as_child(const errand& task, run_log& log) {
  sanitizer::look_away();
  send_output_to(task.output);
  take_over_the_process();
  log.missed_instructions |= task.setup.has(no_inline_atomics) || !patching::apply();
  try {
    run_schedules(task, log);
  } catch (const std::exception& error) {
    log.conclude(ending::undecided, std::string("the search itself failed: ") + error.what(),
                 reason::resources);
  }
  end_process();
}

void run_as_follower(const errand& task) {
  run_log& log = *make_shared_memory<run_log>().release();
  sanitizer::look_away();
  take_over_the_process();
  std::optional<patching::prepared> patches;
  if (!task.setup.has(no_inline_atomics)) patches.emplace(false), patching::apply();
  heap::open();
  run_one(task, false, *make_switcher(task.setup, log).release(), log);
  end_process();
}

void run_for_debugger(errand task) {
  task.setup.debugging = true;
  // None is destroyed, since threads stay asleep inside them.
  const errand& kept = *new errand(std::move(task));
  run_log& log = *make_shared_memory<run_log>().release();
  sanitizer::look_away();
  watch_the_cxx_librarys_calls();
  if (!kept.setup.has(no_inline_atomics)) patching::apply();
  heap::open();
  begin_next(kept, log);
  run_one(kept, false, *make_baton(log).release(), log);
  sanitizer::look();
}

}  // namespace tidypool::scheduler
