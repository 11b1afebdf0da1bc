// The pool's mutex, annotated so that clang makes an unguarded access a compile error.
#pragma once

#include "platform.hpp"
#include "spin.hpp"

#ifdef __clang__
#define TIDYPOOL_LOCKING(annotation) __attribute__((annotation))
#else
#define TIDYPOOL_LOCKING(annotation)
#endif
#define GUARDED TIDYPOOL_LOCKING(guarded_by(mutex_))
#define LOCKED TIDYPOOL_LOCKING(requires_capability(mutex_))

namespace tidypool::detail {

class TIDYPOOL_LOCKING(capability("mutex")) mutex {
 public:
  void lock() TIDYPOOL_LOCKING(acquire_capability()) {
    if (!native_.try_lock()) lock_contended();
  }
  void unlock() TIDYPOOL_LOCKING(release_capability()) { native_.unlock(); }

  void wait(std::condition_variable& condition, deadline end = never)
      TIDYPOOL_LOCKING(requires_capability(this)) {
    std::unique_lock adopted(native_, std::adopt_lock);
    wait_until(condition, adopted, end);
    adopted.release();
  }

 private:
  // Backing off lets the holder run many critical sections while the state is in its cache.
  void lock_contended() {
    if (has_second_core_) {
      for (int pauses = 4; pauses <= 1024; pauses *= 4) {
        relax(pauses);
        if (native_.try_lock()) return;
      }
    }
    native_.lock();
  }

  const bool has_second_core_ = usable_cores() > 1;
  std::mutex native_;
};

// Holds the mutex for a scope.
class TIDYPOOL_LOCKING(scoped_lockable) locked {
 public:
  explicit locked(mutex& held) TIDYPOOL_LOCKING(acquire_capability(held)) : held_(held) {
    held_.lock();
  }
  locked(const locked&) = delete;
  ~locked() TIDYPOOL_LOCKING(release_capability()) { held_.unlock(); }

 private:
  mutex& held_;
};

// Lets go of it for a scope. The state may be anything afterwards.
class TIDYPOOL_LOCKING(scoped_lockable) unlocked {
 public:
  explicit unlocked(mutex& held) TIDYPOOL_LOCKING(release_capability(held)) : held_(held) {
    held_.unlock();
  }
  unlocked(const unlocked&) = delete;
  ~unlocked() TIDYPOOL_LOCKING(release_capability()) { held_.lock(); }

 private:
  mutex& held_;
};

}  // namespace tidypool::detail
