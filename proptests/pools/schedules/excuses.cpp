#include "proptests/pools/schedules/excuses.hpp"

#include <set>

#include "proptests/pools/schedules/duties.hpp"
#include "proptests/pools/schedules/subject_run.hpp"

namespace tidypool::harness {
namespace {

/// The same program, with the pool made by the one thread that waits for it or shuts it down.
std::optional<program> with_waiter_as_owner(program p) {
  std::set<int> waiters;
  for (const step& s : p.steps) {
    if (is_for_the_owner(s) && s.actor != afterwards) waiters.insert(s.actor);
  }
  if (waiters.size() != 1) return std::nullopt;
  const int waiter = *waiters.begin();
  for (step& s : p.steps) s.actor = s.actor == waiter ? 0 : s.actor == 0 ? waiter : s.actor;
  return p;
}

struct inquiry {
  check::detail::subject with(bool contract::* field) const {
    check::detail::subject excused = pool;
    if (field != nullptr) excused.contract.*field = true;
    return excused;
  }

  scheduler::result replayed(bool contract::* field) const {
    const check::detail::subject excused = with(field);
    check::settings again = how;
    again.replay = failure.token;
    scheduler::job work = space_of(programs_of(excused, again), again).work;
    work.shows_places = false;
    return scheduler::search(work, again);
  }

  bool recurs(bool contract::* field, const program& p) const {
    return fails_alike(programs_of(with(field), how), p, failure, how);
  }

  const check::detail::subject& pool;
  const check::settings& how;
  const reports::finding& failure;
};

}  // namespace

// A duty excuses the failure if its schedule broke that duty, and its program does not fail
// otherwise.
contract narrowest_excuse(const check::detail::subject& pool, const check::settings& how,
                          const program& failed, const reports::finding& failure) {
  const inquiry ask{pool, how, failure};
  const std::uint64_t marks = ask.replayed(nullptr).marks;
  if ((marks & submitted_in_destructor) != 0 &&
      !ask.recurs(&contract::no_subtasks_in_destructor, failed)) {
    return {.no_subtasks_in_destructor = true};
  }
  if ((marks & submitted_in_shutdown) != 0 &&
      !ask.recurs(&contract::no_submit_after_shutdown, failed)) {
    return {.no_submit_after_shutdown = true};
  }
  if (!pool.contract.destructor_drops && std::ranges::count(failure.broken, "no_task_lost") > 0 &&
      ask.replayed(&contract::destructor_drops).passed()) {
    return {.destructor_drops = true};
  }
  const contract against = ruling_out(failed);
  const std::optional<program> swapped =
      against.owner_waits ? with_waiter_as_owner(failed) : std::nullopt;
  if (against.owner_waits && !(swapped && ask.recurs(&contract::owner_waits, *swapped))) {
    return {.owner_waits = true};
  }
  if (against.per_worker_queues) return {.per_worker_queues = true};
  if (against.one_submitter) return {.one_submitter = true};
  const bool needs_both = swapped && ruling_out(*swapped).one_submitter;
  return {.one_submitter = needs_both, .owner_waits = needs_both};
}

}  // namespace tidypool::harness
