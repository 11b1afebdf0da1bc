// pthread_once, and through it std::call_once and the setting of a promise.

#include "proptests/scheduler/runtime/heap.hpp"
#include "proptests/scheduler/runtime/hooks/mutex.hpp"
#include "proptests/scheduler/runtime/modules.hpp"
#include "proptests/scheduler/runtime/real.hpp"

namespace tidypool::scheduler {
namespace {

constexpr action calls_once{.code = op::once, .noun = "once flag", .waits = "waits for"};
constexpr action leaves_once{.hides_accesses = true};
constexpr int once_done = 2;  // As glibc keeps it.

/// Keeps other threads out of the real call, where they would block unseen.
class once_holder {
 public:
  once_holder(const entry& in, pthread_once_t* flag, bool is_static)
      : in_(in), record_(in->objects.at(flag)), is_static_(is_static) {
    if (is_static_) ++in.self().initialising;
    in->reach({.what = &calls_once, .on = &record_, .waits = &is_free});
    in->write(record_);
    in->acquire(flag);
    record_.owner = &in.self();
    was_done_ = *flag == once_done;
  }
  once_holder(const once_holder&) = delete;
  once_holder& operator=(const once_holder&) = delete;

  ~once_holder() {
    in_->write(record_);
    record_.owner = nullptr;
    if (!was_done_) in_->release(record_.address);
    in_->reach({.what = &leaves_once});
    if (is_static_) --in_.self().initialising;
  }

 private:
  const entry& in_;
  object& record_;
  bool is_static_;
  bool was_done_;
};

/// Each stream that is made asks this of the same few flags, and the loader is slow to answer.
bool is_a_static(const pthread_once_t* flag) {
  static constinit const pthread_once_t* known[16] = {};
  const pthread_once_t*& slot = known[std::uintptr_t(flag) / sizeof *flag % std::size(known)];
  if (slot != flag && !heap::owns(flag) && module_of(flag) != nullptr) slot = flag;
  return slot == flag;
}

}  // namespace

TIDYPOOL_HOOK int pthread_once(pthread_once_t* flag, void (*routine)()) {
  const auto call = TIDYPOOL_REAL(pthread_once);
  const entry in;
  if (!in) return call(flag, routine);
  const bool is_static = is_a_static(flag);
  if (is_static && *flag == once_done) {
    in->read(in->objects.at(flag));
    in->acquire(flag);
    return call(flag, routine);
  }
  const once_holder holder(in, flag, is_static);
  const program_code out(in.self());
  return call(flag, routine);
}

}  // namespace tidypool::scheduler
