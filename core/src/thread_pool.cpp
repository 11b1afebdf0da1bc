#include <limits>

#include "pool.hpp"

namespace tidypool {

thread_pool::thread_pool(options chosen)
    : pool_(std::make_shared<detail::pool>(std::move(chosen))) {}

// pool_ stays set, because tasks may go on calling the pool while this waits.
thread_pool::~thread_pool() { detail::pool::close(pool_); }

detail::pool& thread_pool::unforked() const {
  pool_->home.refuse_if_forked();
  return *pool_;
}

receipt thread_pool::execute(task work) { return unforked().execute(work); }
receipt thread_pool::try_execute(task&& work) { return unforked().try_execute(work); }
bool thread_pool::remove(task_id id) { return unforked().remove(id); }

void thread_pool::shutdown() {
  if (!pool_->home.has_lost_threads()) pool_->shutdown();
}
std::vector<task> thread_pool::shutdown_now() {
  return pool_->home.has_lost_threads() ? std::vector<task>() : pool_->shutdown_now();
}

std::vector<task> thread_pool::shutdown_within(timeout grace) {
  unforked().refuse_to_wait_for_self(detail::callout::any);
  shutdown();
  await_termination(grace);
  return shutdown_now();
}

void thread_pool::await_termination() const { await_termination(timeout::max()); }
bool thread_pool::await_termination(timeout limit) const {
  return unforked().await_termination(limit);
}
void thread_pool::wait_idle() const { wait_idle(timeout::max()); }
bool thread_pool::wait_idle(timeout limit) const { return unforked().wait_idle(limit); }

bool thread_pool::prestart_one() { return unforked().prestart(1) == 1; }
std::size_t thread_pool::prestart_all() {
  return unforked().prestart(std::numeric_limits<std::size_t>::max());
}

void thread_pool::resize(std::size_t core_size, std::size_t max_size) {
  unforked().resize({.core_size = core_size, .max_size = max_size});
}
void thread_pool::set_core_size(std::size_t core_size) {
  unforked().resize({.core_size = core_size});
}
void thread_pool::set_max_size(std::size_t max_size) { unforked().resize({.max_size = max_size}); }
void thread_pool::set_keep_alive(timeout keep_alive) {
  unforked().resize({.keep_alive = keep_alive});
}
void thread_pool::set_core_timeout(bool core_timeout) {
  unforked().resize({.core_timeout = core_timeout});
}

run_state thread_pool::state() const { return stats().state; }
statistics thread_pool::stats() const { return unforked().stats(); }
std::vector<task_id> thread_pool::queued_ids() const { return unforked().queued_ids(); }

}  // namespace tidypool
