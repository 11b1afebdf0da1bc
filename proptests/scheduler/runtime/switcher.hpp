#pragma once

#include <pthread.h>

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <vector>

#include "proptests/scheduler/runtime/run_log.hpp"

namespace tidypool::scheduler {

class thread;

/// A one-way signal between real threads or processes that no sanitizer and no hook sees.
struct doorbell {
  void ring();
  void wait();

  int rung;
};

/// A stack and a pthread_t, which serve one thread after another.
struct seat {
  std::size_t stack_size = 0;
  char* stack = nullptr;  // Null if libc provides it.
  pthread_t handle{};
  pid_t id = 0;
  thread* sitter = nullptr;
  doorbell bell{};

  // Of a fiber.
  void* registers = nullptr;
  std::vector<std::pair<char*, std::vector<char>>> as_new{};
};

/// Passes the turn between threads, of which exactly one runs.
class switcher {
 public:
  virtual ~switcher() = default;

  /// Makes the seats that the log lists. A schedule that needs another makes it, and adds it to the
  /// list; but a rollback cannot undo that.
  void make_seats();

  /// The seat of the thread that made the switcher.
  seat& host() { return host_; }
  std::size_t usual_stack_size() const { return host_.stack_size; }
  /// Whether all run on the host's thread, as the kernel sees it.
  virtual bool shares_one_thread() const = 0;

  /// Readies a thread with fresh thread-locals, which begins at its first turn. Throws
  /// std::system_error if the system has no thread to give.
  seat& start(thread&, std::size_t stack_size);
  /// Returns at the next turn of `from`.
  virtual void pass(seat& from, seat& to) = 0;
  /// The last pass of a thread. It need not return.
  virtual void leave(seat& from, seat& to) = 0;
  void vacate(seat&);
  /// In the child of a fork, where libc has forgotten the others.
  void keep_only(const seat&);
  /// After a schedule: returns whether no real thread is left of it.
  virtual bool clear() = 0;

 protected:
  explicit switcher(run_log&);
  virtual void prepare(seat&) = 0;
  virtual void occupy(seat&) = 0;
  /// Starts a real thread on the seat, past the hook and with every signal blocked.
  static void start_real_thread(seat&, void* (*routine)(void*));

  std::deque<seat> seats_;

 private:
  seat& add_seat(std::size_t stack_size);

  run_log& log_;
  seat host_;
};

/// Real threads, each asleep until it is handed the baton.
std::unique_ptr<switcher> make_baton(run_log&);

/// All threads on the caller's, switched in user space. Null where that cannot work. Its threads
/// never end, so it is for a process that is about to.
std::unique_ptr<switcher> make_fibers(run_log&);

}  // namespace tidypool::scheduler
