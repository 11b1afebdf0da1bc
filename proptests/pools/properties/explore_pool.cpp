#include "proptests/pools/program/payload.hpp"
#include "proptests/pools/schedules/explore.hpp"
#include "proptests/pools/schedules/program_kind.hpp"
#include "proptests/pools/schedules/scheduled.hpp"
#include "proptests/pools/shipped/pool_run.hpp"

namespace tidypool::harness {
namespace {

void run_on_pool(const program& p, const promise_names& ignored) {
  scheduled where;
  where.name_thread("thread A");
  pool_run run(p.config, where, ignored);
  scheduler::on_quiet([&](bool deadlock) { deadlock ? (void)run.log().judge(true) : void(); });
  const history::judgement found = run.direct(p);
  scheduler::on_quiet(nullptr);
  if (found.verdict == check::verdict::undecided) {
    scheduler::give_up(reports::reason::incomplete, found.owed.front().what);
  }
  count_tested(found.checked);
}

program_kind pool_programs() {
  return {.generate = [](auto number, auto&) { return numbered_pool_program(number); },
          .run = run_on_pool,
          .encode = encode_for_pool,
          .decode = decode_for_pool,
          .describe = describe,
          .schedules_per_program = 1};
}

// The pool's state is under its lock. Its few atomics are searched in the instrumented copy.
check::settings at_its_locks(check::settings how) {
  how.inline_atomics = false;
  return how;
}

}  // namespace

scheduler::result explore_pool(const check::settings& asked) {
  const check::settings how = at_its_locks(asked);
  program_kind kind = pool_programs();
  for (const count workers : {2, 1}) {  // With one, the second task queues.
    for (const op closing : {op::shutdown, op::shutdown_now}) {
      kind.small_programs.push_back(two_task_program(closing, workers));
    }
  }
  const search::program_space space = space_of(kind, how);
  const bool samples = how.replay.empty() && how.strategy != check::strategy::exhaustive;
  return with_promises_checked(samples
                                   ? sample_programs(space, how, first_with_subtasks, how.schedules)
                                   : search_programs(space, how));
}

scheduler::result explore_pool(const program& only, const check::settings& asked) {
  const check::settings how = at_its_locks(asked);
  program_kind kind = pool_programs();
  kind.generate = [&](auto, auto&) { return only; };
  kind.small_programs = {only};
  return with_promises_checked(search_programs(space_of(kind, how), how));
}

}  // namespace tidypool::harness
