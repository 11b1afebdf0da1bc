// C11's <threads.h>, which glibc builds on pthreads by calls that no hook sees.

#include <pthread.h>
#include <sched.h>
#include <threads.h>

#include <cerrno>
#include <cstdint>
#include <memory>

#include "proptests/scheduler/runtime/real.hpp"

namespace tidypool::scheduler {
namespace {

int as_c11(int error) {
  switch (error) {
    case 0:
      return thrd_success;
    case EBUSY:
      return thrd_busy;
    case ETIMEDOUT:
      return thrd_timedout;
    case ENOMEM:
      return thrd_nomem;
    default:
      return thrd_error;
  }
}

pthread_mutex_t* posix(mtx_t* mutex) { return reinterpret_cast<pthread_mutex_t*>(mutex); }
pthread_cond_t* posix(cnd_t* condition) { return reinterpret_cast<pthread_cond_t*>(condition); }

// NOLINTNEXTLINE(performance-no-int-to-ptr)
void* as_result(int status) { return reinterpret_cast<void*>(std::intptr_t{status}); }

struct c11_start {
  thrd_start_t routine;
  void* argument;
};

void* run_c11_thread(void* start) {
  const auto [routine, argument] = *std::unique_ptr<c11_start>(static_cast<c11_start*>(start));
  return as_result(routine(argument));
}

}  // namespace

TIDYPOOL_WEAK_HOOK int thrd_create(thrd_t* handle, thrd_start_t routine, void* argument) {
  auto* const start = new c11_start{routine, argument};
  const int error = pthread_create(handle, nullptr, run_c11_thread, start);
  if (error != 0) delete start;
  return as_c11(error);
}

TIDYPOOL_WEAK_HOOK int thrd_join(thrd_t handle, int* status) {
  void* result = nullptr;
  const int error = pthread_join(handle, &result);
  if (status != nullptr) *status = static_cast<int>(word(result));
  return as_c11(error);
}

TIDYPOOL_WEAK_HOOK int thrd_detach(thrd_t handle) { return as_c11(pthread_detach(handle)); }
TIDYPOOL_WEAK_HOOK void thrd_exit(int status) { pthread_exit(as_result(status)); }
TIDYPOOL_WEAK_HOOK void thrd_yield() { sched_yield(); }

TIDYPOOL_WEAK_HOOK int thrd_sleep(const timespec* length, timespec* left) {
  const int error = clock_nanosleep(CLOCK_REALTIME, 0, length, left);
  return error == 0 ? 0 : error == EINTR ? -1 : -2;
}

TIDYPOOL_WEAK_HOOK int mtx_lock(mtx_t* mutex) { return as_c11(pthread_mutex_lock(posix(mutex))); }

TIDYPOOL_WEAK_HOOK int mtx_timedlock(mtx_t* mutex, const timespec* time) {
  return as_c11(pthread_mutex_timedlock(posix(mutex), time));
}

TIDYPOOL_WEAK_HOOK int mtx_trylock(mtx_t* mutex) {
  return as_c11(pthread_mutex_trylock(posix(mutex)));
}

TIDYPOOL_WEAK_HOOK int mtx_unlock(mtx_t* mutex) {
  return as_c11(pthread_mutex_unlock(posix(mutex)));
}

TIDYPOOL_WEAK_HOOK void mtx_destroy(mtx_t* mutex) { pthread_mutex_destroy(posix(mutex)); }

TIDYPOOL_WEAK_HOOK int cnd_wait(cnd_t* condition, mtx_t* mutex) {
  return as_c11(pthread_cond_wait(posix(condition), posix(mutex)));
}

TIDYPOOL_WEAK_HOOK int cnd_timedwait(cnd_t* condition, mtx_t* mutex, const timespec* time) {
  return as_c11(pthread_cond_timedwait(posix(condition), posix(mutex), time));
}

TIDYPOOL_WEAK_HOOK int cnd_signal(cnd_t* condition) {
  return as_c11(pthread_cond_signal(posix(condition)));
}

TIDYPOOL_WEAK_HOOK int cnd_broadcast(cnd_t* condition) {
  return as_c11(pthread_cond_broadcast(posix(condition)));
}

TIDYPOOL_WEAK_HOOK void cnd_destroy(cnd_t* condition) { pthread_cond_destroy(posix(condition)); }

TIDYPOOL_WEAK_HOOK void call_once(once_flag* flag, void (*routine)()) {
  pthread_once(reinterpret_cast<pthread_once_t*>(flag), routine);
}

TIDYPOOL_WEAK_HOOK int tss_create(tss_t* key, tss_dtor_t destructor) {
  return as_c11(pthread_key_create(key, destructor));
}

}  // namespace tidypool::scheduler
