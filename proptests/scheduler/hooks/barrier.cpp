// POSIX barriers.

#include <cstring>

#include "proptests/scheduler/engine/engine.hpp"
#include "proptests/scheduler/engine/real.hpp"

namespace tidypool::scheduler {
namespace {

constexpr action arrives{.does = "arrives at", .noun = "barrier"};
constexpr action awaits_others{.noun = "barrier", .waits = "waits at"};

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
  object& record = in->object_at(barrier);
  in->reach({.what = &arrives, .on = &record});
  in->write(record);
  sanitizer::release(barrier);
  if (++record.count < parties_of(barrier)) {
    in->reach({.what = &awaits_others, .on = &record, .ready = not_by_itself});
    sanitizer::acquire(&in.self().next);
    return 0;
  }

  // Each waiter gets an edge of its own, which the next round's arrivals cannot add to.
  sanitizer::acquire(barrier);
  record.count = 0;
  for (thread* someone : in->live()) {
    if (someone->next.what != &awaits_others || someone->next.on != &record) continue;
    someone->next = {.what = &goes_on};
    sanitizer::release(&someone->next);
  }
  in->reach({.what = &goes_on});
  return PTHREAD_BARRIER_SERIAL_THREAD;
}

}  // namespace tidypool::scheduler
