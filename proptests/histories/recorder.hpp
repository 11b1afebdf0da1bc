// A real tidypool::thread_pool that logs every call and task as a history.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <tidypool/thread_pool.hpp>
#include <unordered_map>

#include "proptests/histories/history.hpp"

namespace tidypool::history {

// Any thread may make any call, tasks and hooks too. A call that throws returns result::error.
// The caller numbers the tasks: small, and each used once.
class recorder {
 public:
  using body = std::function<void()>;
  // Runs its argument with nobody else in the log. The default takes a mutex; under the controlled
  // scheduler, open a scheduler::bookkeeping scope instead.
  using exclusion = std::function<void(const std::function<void()>&)>;

  // The hooks in `chosen` still run. Its keep-alive may be anything, since the model has no clock.
  explicit recorder(options chosen, exclusion exclusively = {});
  recorder(const recorder&) = delete;
  recorder& operator=(const recorder&) = delete;
  ~recorder() { destroy(); }

  result submit(id task, body work = {});              // execute()
  result try_submit(id task, body work = {});          // try_execute()
  result submit_with_future(id task, body work = {});  // submit(), for cancel and interrupt

  // Until the task's submit has returned, these have no handle on it: they log nothing and say no.
  result remove(id task);
  result cancel(id task);
  result interrupt(id task);
  future<void>* future_of(id task);  // Or null. It lasts as long as the recorder.

  void shutdown();
  std::vector<task> shutdown_now();
  result await_termination(timeout limit = timeout::max());
  result wait_idle(timeout limit = timeout::max());
  // Destroys the pool, which the log shows as a shutdown inside an await_termination.
  void destroy();

  result prestart_one();
  result prestart_all();
  result resize(std::int32_t core_size, std::int32_t max_size);
  result set_core_size(std::int32_t size);
  result set_max_size(std::int32_t size);
  result set_core_timeout(bool on);

  // For a task's body. A flag that is still set at its end is logged unasked, and so is an escaping
  // tidypool::interrupted, which goes no further. A body that clears its flag must say so.
  void saw_interrupt();
  void interrupt_self();

  // For what is not logged, such as stats() and set_keep_alive().
  thread_pool& pool() { return *pool_; }

  // The log so far. Add quiescent() to it if nothing more can happen.
  record history();

 private:
  struct caller {
    id thread;
    id outermost = nobody;  // The running task that this thread's interrupt flag belongs to.
    // What last happened on this thread: a submit with a future gets no receipt to say.
    id ran = nobody;
    task_id discarded = 0, handled = 0;
  };
  struct handle {
    task_id in_pool = 0;
    future<void>* result = nullptr;
    bool discarded = false;
  };

  template <class Update>
  void write(Update update);
  template <class Call>
  result logged(event call, Call make);
  template <class Call>
  result submitted(op how, id task, Call make);
  caller& self();  // Only inside write().
  options hooked(options chosen);
  std::function<void()> wrapped(id task, body work);
  handle handle_of(id task);

  std::mutex mutex_;
  const exclusion exclusively_;
  // Tasks that are dropped or handed back stand here by the pool's ids, as their submitters may not
  // have learnt those yet. history() translates.
  record log_;
  std::unordered_map<std::thread::id, caller> callers_;
  std::vector<handle> handles_;
  std::deque<future<void>> futures_;
  std::unique_ptr<thread_pool> owned_;
  thread_pool* pool_;  // Stays set while the destructor waits, as tasks may go on calling.
};

}  // namespace tidypool::history
