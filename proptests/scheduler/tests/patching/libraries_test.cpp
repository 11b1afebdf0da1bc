// The locks of packaged libraries, which are inline atomics.

#include <glib.h>

#include <QtCore/QMutex>

#include "proptests/scheduler/tests/patching/withdrawals.hpp"

namespace tidypool::scheduler {
namespace {

struct glib_mutex {
  void lock() { g_mutex_lock(&mutex); }
  void unlock() { g_mutex_unlock(&mutex); }

  GMutex mutex{};
};

TEST(InlineLock, OfGLibIsInSight) { expect_only_the_faulty_twin_to_fail<glib_mutex>(); }

TEST(InlineLock, OfQtIsInSight) { expect_only_the_faulty_twin_to_fail<QMutex>(); }

TEST(InlineLock, OfOpenMPIsInSight) {
  const auto twin = [](bool is_sound) {
    return [=] {
      int total = 0;
#pragma omp parallel num_threads(2)
      {
        int seen = 0;
#pragma omp critical
        seen = total;
#pragma omp critical
        total = (is_sound ? total : seen) + 1;
      }
      require(total == 2);
    };
  };
  expect_pass(twin(true), {.schedules = 100, .background_threads = true});
  expect_failure("assertion", twin(false), {.background_threads = true});
}

}  // namespace
}  // namespace tidypool::scheduler
