// The rules prestart, resize, started and start fails.
#include "pool.hpp"

namespace tidypool::detail {
namespace {

void validate(std::size_t core_size, std::size_t max_size, timeout keep_alive) {
  if (max_size < 1) throw std::invalid_argument("tidypool: max_size must be at least 1");
  if (core_size > max_size) {
    throw std::invalid_argument("tidypool: core_size (" + std::to_string(core_size) +
                                ") must not exceed max_size (" + std::to_string(max_size) + ")");
  }
  if (keep_alive < timeout::zero()) {
    throw std::invalid_argument("tidypool: keep_alive must not be negative");
  }
}

}  // namespace

// Rule prestart, once for each worker. Counting them ends the loop even if they retire at once.
std::size_t pool::prestart(std::size_t at_most) {
  const locked guard(mutex_);
  std::size_t count = 0;
  for (; count < std::min(at_most, core_size_) && workers() < core_size_; ++count) {
    if (state_ != run_state::running && queue_.empty()) break;
    std::list<worker> record(1);
    task none;
    if (const std::exception_ptr failure = launch(reserve(record), none)) {
      tidy();
      std::rethrow_exception(failure);
    }
  }
  return count;
}

// Rule resize. From STOP on the queue is empty, so no worker starts.
void pool::resize(const sizes& wanted) {
  const locked guard(mutex_);
  const size_pair asked = asked_sizes_.with(wanted.core_size, wanted.max_size);
  const std::size_t core_size = asked.core_size();
  const std::size_t max_size = asked.max_size();
  const timeout keep_alive = wanted.keep_alive.value_or(keep_alive_);
  validate(core_size, max_size, keep_alive);

  // Allocating comes first, so that bad_alloc changes nothing.
  const std::size_t covered = std::max(core_size_, workers());
  std::list<worker> records(core_size > covered ? std::min(core_size - covered, queue_.size()) : 0);
  std::vector<worker*> reserved(records.size());

  asked_sizes_ = asked;
  core_size_ = core_size;
  max_size_ = max_size;
  keep_alive_ = keep_alive;
  core_timeout_ = wanted.core_timeout.value_or(core_timeout_);
  for (worker*& each : reserved) each = &reserve(records);
  wake_all();
  admission_changed_.notify_all();
  advance_line();

  for (worker* each : reserved) {
    task none;
    if (std::exception_ptr failure = launch(*each, none)) {
      after_failed_start([&] { report(std::move(failure)); });
    }
  }
}

// Takes a slot, with the first of the records. No shutdown takes it back.
worker& pool::reserve(std::list<worker>& records) {
  const auto place = records.begin();
  awake_.splice(awake_.end(), records, place);
  place->place = place;
  place->interrupt.owner = this;
  place->number = ++threads_made_;
  ++starting_;
  largest_ = std::max(largest_, workers());
  return *place;
}

// Makes the reserved worker's thread. On failure its first task moves to `unstarted`, and the
// caller tries to tidy.
std::exception_ptr pool::launch(worker& reserved, task& unstarted) {
  std::unique_ptr<joinable> thread;
  std::exception_ptr failure;
  const auto make = [&] {
    thread = options_.thread_factory([&reserved, this] { serve(reserved); });
  };
  home.note_thread();
  {
    const unlocked gap(mutex_);
    const callout inside(this, callout::factory);
    failure = attempt([&] { start_thread(std::ref(make)); });
  }
  if (failure) {
    start_failed(reserved, unstarted);
    return failure;
  }
  started(reserved);
  reserved.thread = std::move(thread);
  if (reserved.exited) {
    exited_.splice(exited_.end(), awake_, reserved.place);
    somebody_left_.notify_all();
  }
  return nullptr;
}

void pool::start_thread(const std::function<void()>& make) const {
  settings_.lend([&] { options_.block_signals ? with_signals_blocked(make) : make(); });
}

// Rule started, by the thread or by its maker, whichever comes first.
void pool::started(worker& self) {
  if (!std::exchange(self.starting, false)) return;
  --starting_;
  if (self.held) {
    ++busy_;
    ++accepted_;
  } else {
    ++idle_;
  }
  if (workers() > core_size_) wake_all();  // Sleepers may be surplus now, and have no deadline.
  admission_changed_.notify_all();
  advance_line();
}

// Rule start fails.
void pool::start_failed(worker& reserved, task& unstarted) {
  if (reserved.held) --held_;
  if (reserved.future) reserved.future->unhold();
  unstarted = std::move(reserved.work);
  awake_.erase(reserved.place);
  --starting_;
  admission_changed_.notify_all();
  advance_line();
  if (is_idle()) became_idle_.notify_all();
}

// The slot no longer keeps the pool from terminating, and so from being freed under the caller.
void pool::after_failed_start(const std::function<void()>& user_code) {
  ++hooks_owed_;
  {
    const unlocked gap(mutex_);
    const callout inside(this, callout::factory);
    user_code();
  }
  --hooks_owed_;
  tidy();
}

}  // namespace tidypool::detail
