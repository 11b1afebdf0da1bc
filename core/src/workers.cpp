// A worker's life: the rules take, finish and retire, and who is woken when.
#include "pool.hpp"

namespace tidypool::detail {

void pool::serve(worker& self) noexcept {
  const callout inside(this, callout::worker);
  last_served_ = serial_;
  settings_.adopt();
  const locked guard(mutex_);
  started(self);
  if (options_.on_thread_start || !options_.name.empty()) {
    const unlocked gap(mutex_);
    name_this_thread(options_.name, self.number);
    call_hook(options_.on_thread_start);
  }
  while (self.held || take_next(self)) {
    {
      const unlocked gap(mutex_);
      do {
        run(self);
      } while (finish_and_take(self));
    }
    finish(self);
  }
  retire();
  leave(self);
}

// This thread is left for a later leaver to join, or for whoever waits for the pool's end.
void pool::leave(worker& self) {
  join_leavers();
  self.exited = true;
  if (self.thread) exited_.splice(exited_.end(), awake_, self.place);
  if (state_ == run_state::terminated) somebody_left_.notify_all();
}

// Waits until this idle worker has taken a task (true) or is to retire (false).
bool pool::take_next(worker& self) {
  std::optional<clock::time_point> idle_since;
  for (;;) {
    // Leaving takes one from `idle`, so it needs the same room as one more task would.
    if (live() > max_size_ && has_room()) return false;
    if (!queue_.empty()) {
      take(self);
      return true;
    }
    if (state_ != run_state::running) return false;

    const bool was_idle = idle_since.has_value();
    if (!was_idle) idle_since = clock::now();
    const bool may_expire = core_timeout_ || workers() > core_size_;
    const deadline end = may_expire ? after(*idle_since, keep_alive_) : never;
    if (has_passed(end)) return false;
    if (!was_idle && !has_spinner_ && spins_.should_spin()) {
      spin();
    } else {
      sleep(self, end);
    }
  }
}

// Rule take.
void pool::take(worker& self) {
  queue_.pop(self.work);
  ++held_;
  hold(self);
  --idle_;
  ++busy_;
  serve_queue();
}

// From here on the task can be interrupted, and can no longer be cancelled.
void pool::hold(worker& self) {
  self.held = self.work.id();
  const auto* future = future_of(self.work);
  if (future && (*future)->hold()) self.future = *future;
}

void pool::run(worker& self) {
  call_hook(options_.before_execute, self.work.id());
  if (ticket_of(self.work)) exchange_ticket(self);
  interruption* const outer = std::exchange(interruption::current, &self.interrupt);
  std::exception_ptr error = self.future ? self.future->run() : attempt(std::ref(self.work));
  interruption::current = outer;
  if (error || options_.after_execute) conclude(self, std::exchange(error, nullptr));
  self.work.reset();
}

// From here on it is as if the layer's work had been queued itself.
void pool::exchange_ticket(worker& self) {
  task work = ticket_of(self.work)->redeem();
  if (!work) return;
  work.id_ = self.work.id_;
  self.work = std::move(work);
  if (const auto* future = future_of(self.work)) {
    (*future)->submitted(weak_from_this(), self.work.id());
    if ((*future)->hold()) self.future = *future;
  }
}

void pool::conclude(const worker& self, std::exception_ptr error) const {
  call_hook(options_.after_execute, self.work.id(), error);
  if (error && !self.future) report(std::move(error));
}

// Rule finish.
void pool::finish(worker& self) {
  complete(self);
  --held_;
  --busy_;
  ++idle_;
  queue_.reconcile();  // The shortcut may have drained it.
  if (!line_.empty() || lacks_worker_) advance_line();
  if (is_idle()) became_idle_.notify_all();
}

// The future becomes ready in the step that counts its task, so whoever sees one sees the other.
void pool::complete(worker& self) {
  self.held = 0;
  self.interrupt.reset();
  ++completed_;
  if (self.future) std::exchange(self.future, nullptr)->publish();
  if (waiting_submitters_ > 0) admission_changed_.notify_one();
}

// Rule retire.
void pool::retire() {
  --idle_;
  admission_changed_.notify_all();
  if (has_usher_) line_moved_.notify_all();  // Or it would hold up termination for a pause.
  if (options_.on_thread_exit) {
    ++hooks_owed_;
    {
      const unlocked gap(mutex_);
      call_hook(options_.on_thread_exit);
    }
    --hooks_owed_;
  }
  tidy();
}

bool pool::interrupt(task_id id) {
  std::stop_source stop(std::nostopstate);
  {
    const locked guard(mutex_);
    const auto holder = std::ranges::find(awake_, id, &worker::held);
    if (holder == awake_.end()) return false;
    stop = holder->interrupt.raise();
  }
  stop.request_stop();
  return true;
}

// While a task is queued and a worker sleeps, some worker is searching. One is enough, since
// whoever queues a task or takes one calls this, and so hands the search on. The shortcuts end no
// search, and queue no task that would lack one. Nobody sleeps while a worker is surplus.
void pool::serve_queue() {
  if (queue_.empty()) return;
  call_spinner();
  if (needs_searcher()) wake_one();
}

// The last to fall asleep goes first, so that under a light load the others can time out.
void pool::wake_one() {
  worker& sleeper = asleep_.back();
  sleeper.asleep = false;
  awake_.splice(awake_.end(), asleep_, sleeper.place);
  ++searching_;
  sleeper.woken.notify_one();
}

void pool::wake_all() {
  call_spinner();
  while (!asleep_.empty()) wake_one();
}

void pool::sleep(worker& self, deadline end) {
  self.asleep = true;
  asleep_.splice(asleep_.end(), awake_, self.place);
  mutex_.wait(self.woken, end);
  if (std::exchange(self.asleep, false)) {
    awake_.splice(awake_.end(), asleep_, self.place);  // Nobody woke it.
  } else {
    --searching_;
  }
}

void pool::call_spinner() {
  if (has_spinner_) spinner_called_.store(true, std::memory_order_relaxed);
}

void pool::spin() {
  has_spinner_ = true;
  ++searching_;
  spinner_called_.store(false, std::memory_order_relaxed);
  bool paid_off = false;
  {
    const unlocked gap(mutex_);
    paid_off = spin_until(spinner_called_);
  }
  spins_.note(paid_off);
  --searching_;
  has_spinner_ = false;
}

}  // namespace tidypool::detail
