// pthread_once, and through it std::call_once and the setting of a promise.

#include "proptests/scheduler/engine/engine.hpp"
#include "proptests/scheduler/engine/modules.hpp"
#include "proptests/scheduler/engine/real.hpp"

namespace tidypool::scheduler {
namespace {

constexpr action calls_once{.noun = "once flag", .waits = "waits for"};
constexpr action leaves_once{.hides_accesses = true};

/// Keeps other threads out of the real call, where they would block unseen.
class once_holder {
 public:
  // A static flag's routine runs in the first schedule alone. It must take no steps there, or that
  // schedule would not be like the others, and they would not replay in a new process.
  once_holder(const entry& in, pthread_once_t* flag)
      : in_(in), record_(in->object_at(flag)), hidden_(has_static_storage(flag)) {
    if (hidden_) ++in.self().undisturbed;
    const auto ready = [](const thread& someone) { return someone.next.on->owner == nullptr; };
    in->reach({.what = &calls_once, .on = &record_, .ready = ready});
    in->write(record_);
    record_.owner = &in.self();
  }
  once_holder(const once_holder&) = delete;
  once_holder& operator=(const once_holder&) = delete;

  ~once_holder() {
    record_.owner = nullptr;
    in_->write(record_);
    in_->reach({.what = &leaves_once});
    if (hidden_) --in_.self().undisturbed;
  }

 private:
  const entry& in_;
  object& record_;
  bool hidden_;
};

}  // namespace

TIDYPOOL_HOOK int pthread_once(pthread_once_t* flag, void (*routine)()) {
  const auto call = TIDYPOOL_REAL(pthread_once);
  const entry in;
  if (!in) return call(flag, routine);
  const once_holder holder(in, flag);
  const excursion out(in.self());
  return call(flag, routine);
}

}  // namespace tidypool::scheduler
