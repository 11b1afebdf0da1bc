#include <sys/syscall.h>

#include <utility>

#include "proptests/scheduler/runtime/real.hpp"
#include "proptests/scheduler/runtime/sanitizer.hpp"
#include "proptests/scheduler/runtime/switcher.hpp"
#include "proptests/scheduler/runtime/thread.hpp"

namespace tidypool::scheduler {
namespace {

void* await_baton(void* argument) {
  seat& self = *static_cast<seat*>(argument);
  sanitizer::look_away();
  self.bell.wait();
  self.id = static_cast<pid_t>(real_syscall(SYS_gettid));
  run_to_the_end(*self.sitter);
  return nullptr;
}

void join_real_thread(seat& place) {
  if (place.handle != 0) TIDYPOOL_REAL(pthread_join)(std::exchange(place.handle, 0), nullptr);
}

class baton final : public switcher {
 public:
  explicit baton(run_log& log) : switcher(log) {}

  bool shares_one_thread() const override { return false; }

  void pass(seat& from, seat& to) override {
    to.bell.ring();
    from.bell.wait();
  }

  void leave(seat&, seat& to) override {
    to.bell.ring();
    sanitizer::look();
  }

  bool clear() override {
    for (seat& place : seats_) {
      if (place.sitter != nullptr && !place.sitter->has_ended()) return false;
      join_real_thread(place);
    }
    return true;
  }

 private:
  void prepare(seat&) override {}

  void occupy(seat& place) override {
    join_real_thread(place);
    start_real_thread(place, await_baton);
  }
};

}  // namespace

std::unique_ptr<switcher> make_baton(run_log& log) { return std::make_unique<baton>(log); }

}  // namespace tidypool::scheduler
