// POSIX barriers.

#include <cstring>

#include "proptests/scheduler/runtime/hooks/mutex.hpp"
#include "proptests/scheduler/runtime/real.hpp"

namespace tidypool::scheduler {
namespace {

constexpr action arrives{.code = op::arrive, .does = "arrives at", .noun = "barrier"};
constexpr action awaits_others{.code = op::wait, .noun = "barrier", .waits = "waits at"};

struct for_the_others final : waiting {
  bool is_interruptible() const override { return true; }
};
constexpr for_the_others all_have_arrived;

/// glibc keeps the count in the third word. Asking it covers a barrier made before the search.
unsigned parties_of(const pthread_barrier_t* barrier) {
  unsigned words[3];
  std::memcpy(words, barrier, sizeof words);
  return words[2];
}

}  // namespace

TIDYPOOL_HOOK int pthread_barrier_wait(pthread_barrier_t* barrier) noexcept {
  const entry in;
  if (!in) return TIDYPOOL_REAL(pthread_barrier_wait)(barrier);
  object& record = in->objects.use(barrier, primitive::barrier);
  in->reach({.what = &arrives, .on = &record});
  in->write(record);
  in->release(barrier);
  if (++record.count < parties_of(barrier)) {
    const unsigned round = record.round;
    const intent step{.what = &awaits_others, .on = &record, .waits = &all_have_arrived};
    while (in->reach(step) == wait_end::interrupted) {
      in->read(record);
      if (record.round != round) return in->acquire(barrier), 0;
    }
    in->acquire(&in.self().next);
    return 0;
  }

  // Each waiter gets an edge of its own, which the next round's arrivals cannot add to.
  in->acquire(barrier);
  record.count = 0;
  ++record.round;
  for (thread* someone : in->live()) {
    if (someone->waiting_as<for_the_others>(record) == nullptr) continue;
    in->resume(*someone, {.what = &goes_on});
    in->release(&someone->next);
  }
  in->reach({.what = &goes_on});
  return PTHREAD_BARRIER_SERIAL_THREAD;
}

TIDYPOOL_WEAK_HOOK int pthread_barrier_destroy(pthread_barrier_t* barrier) noexcept {
  if (const entry in; in) destroy(in, barrier, primitive::barrier);
  return TIDYPOOL_REAL(pthread_barrier_destroy)(barrier);
}

}  // namespace tidypool::scheduler
