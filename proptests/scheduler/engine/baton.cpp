#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <deque>
#include <system_error>
#include <utility>

#include "proptests/scheduler/engine/real.hpp"
#include "proptests/scheduler/engine/sanitizer.hpp"
#include "proptests/scheduler/engine/switcher.hpp"

namespace tidypool::scheduler {
namespace {

class baton final : public switcher {
 public:
  explicit baton(life live) : live_(std::move(live)), runners_(1) {}

  pthread_t start(unsigned seat) override {
    runner& next = runners_.emplace_back(runner{.owner = this, .seat = seat});
    return next.handle = start_real_thread(run, &next);
  }

  void pass(unsigned from, unsigned to) override {
    doorbell& mine = runners_[from].turn;  // Once the baton is gone, the deque is another's.
    runners_[to].turn.ring();
    mine.wait();
  }

  // Joining no sooner keeps each pthread_t unique within a schedule, as it is with fibers.
  void clear() override {
    for (; runners_.size() > 1; runners_.pop_back()) {
      TIDYPOOL_REAL(pthread_join)(runners_.back().handle, nullptr);
    }
  }

 private:
  struct runner {
    baton* owner = nullptr;
    unsigned seat = 0;
    pthread_t handle{};
    doorbell turn{};
  };

  static void* run(void* argument) {
    runner& self = *static_cast<runner*>(argument);
    sanitizer::look_away();
    self.turn.wait();
    const unsigned next = self.owner->live_(self.seat);
    self.owner->runners_[next].turn.ring();
    sanitizer::look();
    return nullptr;
  }

  life live_;
  std::deque<runner> runners_;
};

}  // namespace

std::unique_ptr<switcher> make_baton(switcher::life live) {
  return std::make_unique<baton>(std::move(live));
}

void doorbell::ring() {
  __atomic_store_n(&rung_, 1, __ATOMIC_RELEASE);
  TIDYPOOL_REAL(syscall)(SYS_futex, &rung_, FUTEX_WAKE_PRIVATE, 1);
}

void doorbell::wait() {
  const int programs_errno = errno;
  while (__atomic_exchange_n(&rung_, 0, __ATOMIC_ACQUIRE) == 0) {
    TIDYPOOL_REAL(syscall)(SYS_futex, &rung_, FUTEX_WAIT_PRIVATE, 0, nullptr);
  }
  errno = programs_errno;
}

pthread_t start_real_thread(void* (*routine)(void*), void* argument) {
  pthread_t handle;
  const int error = TIDYPOOL_REAL(pthread_create)(&handle, nullptr, routine, argument);
  if (error != 0) throw std::system_error(error, std::generic_category(), "pthread_create");
  return handle;
}

}  // namespace tidypool::scheduler
