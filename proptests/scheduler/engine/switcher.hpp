#pragma once

#include <pthread.h>

#include <functional>
#include <memory>

namespace tidypool::scheduler {

/// Passes the turn between threads, of which exactly one runs. Each has a seat; the thread that
/// made the switcher has seat 0.
class switcher {
 public:
  /// A thread's whole life. It gets its own seat, and returns the seat that has the next turn.
  using life = std::function<unsigned(unsigned)>;

  virtual ~switcher() = default;
  /// Readies a thread with fresh thread-locals, which begins at its first turn. Seats are filled
  /// in order, from 1. Throws std::system_error if the system has no thread to give.
  virtual pthread_t start(unsigned seat) = 0;
  /// Returns at the next turn of `from`.
  virtual void pass(unsigned from, unsigned to) = 0;
  /// Empties the seats, once every life has ended.
  virtual void clear() = 0;
};

/// Real threads, each asleep until it is handed the baton.
std::unique_ptr<switcher> make_baton(switcher::life);

/// All threads on the caller's, switched in user space. Null where that cannot work. Its threads
/// never end, so it is for a process that is about to.
std::unique_ptr<switcher> make_fibers(switcher::life);

/// A one-way signal between real threads that no sanitizer and no hook sees.
class doorbell {
 public:
  void ring();
  void wait();

 private:
  int rung_ = 0;
};

/// Starts a real thread, past the hook.
pthread_t start_real_thread(void* (*routine)(void*), void* argument);

}  // namespace tidypool::scheduler
