// The pool's lock, annotated so that clang makes an unguarded access a compile error.
#pragma once

#include "platform.hpp"
#include "spin.hpp"

#ifdef __clang__
#define TIDYPOOL_LOCKING(annotation) __attribute__((annotation))
#else
#define TIDYPOOL_LOCKING(annotation)
#endif

// To clang, whoever holds one half shares the whole: it may read what is GUARDED, and not write it.
// Clang takes any member call for a read, so what a half does to the queue is left to TSan.
#define GUARDED TIDYPOOL_LOCKING(guarded_by(mutex_))
#define OWNED_BY(half) TIDYPOOL_LOCKING(guarded_by(mutex_.half))
#define LOCKED TIDYPOOL_LOCKING(requires_capability(mutex_, mutex_.head, mutex_.tail))
#define EITHER_HALF TIDYPOOL_LOCKING(requires_shared_capability(mutex_))
#define HOLDING(half) EITHER_HALF TIDYPOOL_LOCKING(requires_capability(mutex_.half))
// libc++ annotates std::mutex too. This is for code that locks one and leaves the unlock to others.
#define UNCHECKED TIDYPOOL_LOCKING(no_thread_safety_analysis)

namespace tidypool::detail {

class alignas(cache_line) TIDYPOOL_LOCKING(capability("mutex")) half_mutex {
 public:
  void lock() UNCHECKED {
    if (!native.try_lock()) lock_contended();
  }
  void unlock() UNCHECKED { native.unlock(); }

  std::mutex native;

 private:
  // Backing off lets the holder run many critical sections while the state is in its cache.
  [[gnu::noinline]] void lock_contended() UNCHECKED {
    if (has_second_core_) {
      for (int pauses = 4; pauses <= 1024; pauses *= 4) {
        relax(pauses);
        if (native.try_lock()) return;
      }
    }
    native.lock();
  }

  const bool has_second_core_ = usable_cores() > 1;
};

// A half for each end of the queue. To lock it is to take both; shortcuts.cpp takes just one.
// The head is taken first and let go last, so whoever has both knows that nobody is on the way out.
class TIDYPOOL_LOCKING(capability("mutex")) mutex {
 public:
  void lock() {
    head.lock();
    tail.lock();
  }
  void unlock() {
    tail.unlock();
    head.unlock();
  }

  // No wake-up is lost while only the head is held, since whoever notifies needs the head too.
  void wait(std::condition_variable& condition, deadline end = never)
      TIDYPOOL_LOCKING(requires_capability(this)) UNCHECKED {
    tail.unlock();
    std::unique_lock adopted(head.native, std::adopt_lock);
    wait_until(condition, adopted, end);
    adopted.release();
    tail.lock();
  }

  half_mutex head;
  half_mutex tail;
};

// Holds the mutex for a scope.
class TIDYPOOL_LOCKING(scoped_lockable) locked {
 public:
  explicit locked(mutex& held) TIDYPOOL_LOCKING(acquire_capability(held, held.head, held.tail))
      : held_(held) {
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
  explicit unlocked(mutex& held) TIDYPOOL_LOCKING(release_capability(held, held.head, held.tail))
      : held_(held) {
    held_.unlock();
  }
  unlocked(const unlocked&) = delete;
  ~unlocked() TIDYPOOL_LOCKING(release_capability()) { held_.lock(); }

 private:
  mutex& held_;
};

// Holds one half of it for a scope.
class TIDYPOOL_LOCKING(scoped_lockable) half_locked {
 public:
  half_locked([[maybe_unused]] mutex& whole, half_mutex& held)
      TIDYPOOL_LOCKING(acquire_shared_capability(whole)) TIDYPOOL_LOCKING(acquire_capability(held))
      : held_(held) {
    held_.lock();
  }
  half_locked(const half_locked&) = delete;
  ~half_locked() TIDYPOOL_LOCKING(release_capability()) { held_.unlock(); }

 private:
  half_mutex& held_;
};

}  // namespace tidypool::detail
