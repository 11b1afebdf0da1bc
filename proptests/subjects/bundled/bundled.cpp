#include "proptests/subjects/bundled/bundled.hpp"

#include "proptests/subjects/bundled/elastic_pool.hpp"
#include "proptests/subjects/bundled/textbook_pool.hpp"

namespace tidypool::subjects {
namespace {

using check::detail::erase;

std::vector<bundled_subject> teaching_subjects() {
  using enum textbook_fault;
  return {
      {"textbook", "A mutex, a condition variable and fixed threads", erase<textbook_pool<none>>()},
      {"stop_outside_lock", "Sets its stop flag without the lock",
       erase<textbook_pool<stop_outside_lock>>(), "terminates"},
      {"no_drain", "Its workers leave without draining the queue", erase<textbook_pool<no_drain>>(),
       "no_task_lost"},
      {"wake_when_empty", "Wakes a worker only if the queue was empty",
       erase<textbook_pool<wake_when_empty>>(), "queue_is_served"},
      {"early_wait_idle", "Its wait_idle looks at the queue alone",
       erase<textbook_pool<early_wait_idle>>(), "idle_means_no_tasks"},
      {"check_then_enqueue", "Unlocks between its check and its enqueue",
       erase<textbook_pool<check_then_enqueue>>(), "no_task_lost"},
      {"elastic", "Threads that start on demand and time out",
       erase<elastic_pool<elastic_fault::none>>()},
      {"retire_race", "A worker's retirement races a submit",
       erase<elastic_pool<elastic_fault::retire_race>>(), "no_task_lost"},
      {"undone_reservation", "Gives up a reserved worker at shutdown, as the JDK does",
       erase<elastic_pool<elastic_fault::undone_reservation>>(), "no_task_lost"},
  };
}

std::vector<bundled_subject> gather() {
  std::vector<bundled_subject> all;
  const auto add = [&](const std::vector<bundled_subject>& more) {
    all.insert(all.end(), more.begin(), more.end());
  };
  add(teaching_subjects());
#ifdef TIDYPOOL_WITH_ASIO
  add(asio_subjects());
#endif
#ifdef TIDYPOOL_WITH_GLIB
  add(glib_subjects());
#endif
#ifdef TIDYPOOL_WITH_POCO
  add(poco_subjects());
#endif
#ifdef TIDYPOOL_WITH_LIBUV
  add(libuv_subjects());
#endif
#ifdef TIDYPOOL_WITH_TBB
  add(tbb_subjects());
#endif
#ifdef TIDYPOOL_WITH_QT
  add(qt_subjects());
#endif
#ifdef TIDYPOOL_WITH_OPENMP
  add(openmp_subjects());
#endif
  return all;
}

}  // namespace

const std::vector<bundled_subject>& bundled() {
  static const std::vector<bundled_subject> all = gather();
  return all;
}

}  // namespace tidypool::subjects
