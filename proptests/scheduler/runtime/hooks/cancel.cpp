// pthread_cancel. libc never hears of the request: the thread calls pthread_exit in its place.

#include "proptests/scheduler/runtime/hooks/thread.hpp"
#include "proptests/scheduler/runtime/kernel/cancellation.hpp"
#include "proptests/scheduler/runtime/real.hpp"

namespace tidypool::scheduler {
namespace {

constexpr action cancels{.code = op::signal, .does = "cancels"};
constexpr action tests_cancellation{.code = op::signal, .polls = true};

void act_if_asynchronous(const entry& in) {
  if (in.self().cancellation.is_asynchronous) test_cancellation(in);
}

}  // namespace

void act_on_cancellation(const entry& in) {
  thread& self = in.self();
  in->acquire(&self.cancellation);
  in->trace.step("acts on its cancellation", {}, nullptr, line_kind::notification);
  self.result = PTHREAD_CANCELED;  // NOLINT(performance-no-int-to-ptr)
  self.cancellation.is_enabled = false;
  TIDYPOOL_REAL(pthread_exit)(self.result);
  __builtin_unreachable();
}

TIDYPOOL_HOOK int pthread_cancel(pthread_t handle) {
  const entry in;
  if (!in) return TIDYPOOL_REAL(pthread_cancel)(handle);
  thread& target = thread_of(in, handle);
  in->reach({.what = &cancels, .on = &target.life});
  in->read_everything();  // It may come before any step of its target.
  in->release(&target.cancellation);
  target.cancellation.is_requested = true;
  if (!target.has_ended() && &target != &in.self()) in->interrupt(target);
  act_if_asynchronous(in);
  in->reach({.what = &goes_on});
  return 0;
}

TIDYPOOL_WEAK_HOOK void pthread_testcancel() {
  const entry in;
  if (!in) return TIDYPOOL_REAL(pthread_testcancel)();
  in->reach({.what = &tests_cancellation});
  test_cancellation(in);
}

TIDYPOOL_WEAK_HOOK int pthread_setcancelstate(int state, int* before) {
  const entry in;
  if (!in) return TIDYPOOL_REAL(pthread_setcancelstate)(state, before);
  if (state != PTHREAD_CANCEL_ENABLE && state != PTHREAD_CANCEL_DISABLE) return EINVAL;
  const bool was = std::exchange(in.self().cancellation.is_enabled, state == PTHREAD_CANCEL_ENABLE);
  if (before != nullptr) *before = was ? PTHREAD_CANCEL_ENABLE : PTHREAD_CANCEL_DISABLE;
  act_if_asynchronous(in);
  return 0;
}

TIDYPOOL_WEAK_HOOK int pthread_setcanceltype(int type, int* before) {
  const entry in;
  if (!in) return TIDYPOOL_REAL(pthread_setcanceltype)(type, before);
  if (type != PTHREAD_CANCEL_DEFERRED && type != PTHREAD_CANCEL_ASYNCHRONOUS) return EINVAL;
  const bool was =
      std::exchange(in.self().cancellation.is_asynchronous, type == PTHREAD_CANCEL_ASYNCHRONOUS);
  if (before != nullptr) *before = was ? PTHREAD_CANCEL_ASYNCHRONOUS : PTHREAD_CANCEL_DEFERRED;
  act_if_asynchronous(in);
  return 0;
}

}  // namespace tidypool::scheduler
