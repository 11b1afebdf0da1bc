// The line of errands: the rules ticket_starts and ticket_queues.
//
// An errand waits here only while the pool is full, and each step that makes room serves the line
// before it unlocks. Or else a thread or memory was not to be had. The line is then *stalled*: no
// step may ever come, so a thread of its own, the usher, tries again from time to time.
#include "pool.hpp"

namespace tidypool::detail {

delivery pool::send(errand& sent, terms asked) {
  const locked guard(mutex_);
  const bool is_spared = asked.is_owed && state_ == run_state::shutdown;
  if (has_given_up_ || !(is_spared || is_open_to_caller())) return {};
  sent.in_line_ = sent.shared_from_this();
  sent.queued_as_ = 0;
  line_.append(sent);
  ++in_line_;
  std::exception_ptr delay = serve_line();

  if (asked.may_block && has_policy(reject_policy::block) &&
      !callout::is_inside(this, callout::any)) {
    while (sent.in_line_ && state_ == run_state::running && is_full()) mutex_.wait(line_moved_);
  }
  return {.is_accepted = true, .needs_retry = needs_usher(), .delay = std::move(delay)};
}

bool pool::retry() {
  const locked guard(mutex_);
  retry_line();
  return needs_usher();
}

bool pool::recall(errand& sent) {
  const locked guard(mutex_);
  if (sent.in_line_) {
    leave_line(sent);
  } else {
    task queued = queue_.remove(sent.queued_as_);
    if (!queued) return false;
    ticket_of(queued)->revoke();
    admission_changed_.notify_one();
    advance_line();
  }
  if (is_idle()) became_idle_.notify_all();
  return true;
}

bool pool::was_queued(const errand& sent) const {
  const locked guard(mutex_);
  return sent.queued_as_ != 0;
}

// Rule ticket_starts, where a submit would start a worker. This one starts with no task, and then
// lends the queue a place, so an errand is in the line until it is in the queue.
std::exception_ptr pool::serve_line() {
  std::exception_ptr failure;
  if (would_start_worker()) {
    try {
      std::list<worker> record(1);
      task none;
      failure = launch(reserve(record), none);
    } catch (const std::bad_alloc&) {
      failure = std::current_exception();
    }
  }
  if (failure) lacks_worker_ = true;
  advance_line();
  if (failure) tidy();
  return failure;
}

bool pool::would_start_worker() const {
  const bool would_grow = !has_room() || (options_.grow_first && queue_.size() >= idle_);
  return workers() < core_size_ || workers() == 0 || (workers() < max_size_ && would_grow);
}

// A ticket whose worker failed to start may be queued, behind a worker that is waiting for it.
bool pool::is_line_stalled() const {
  if (has_given_up_ || starting_ > 0) return false;
  if (!line_.empty()) return !is_full();
  return lacks_worker_ && queue_.size() > idle_ && would_start_worker();
}

void pool::retry_line() {
  if (!is_line_stalled()) return;
  if (std::exception_ptr failure = serve_line()) {
    const unlocked gap(mutex_);
    failure = nullptr;  // An exception's destructor is user code too.
  }
}

// Rule ticket_queues, for as many as there is room for.
void pool::advance_line() {
  while (!line_.empty() && !has_given_up_ && live() > 0 && has_room()) {
    errand& first = *line_.oldest();
    task issued = ticket(first.in_line_);
    try {
      first.queued_as_ = enqueue(issued);
    } catch (const std::bad_alloc&) {
      ticket_of(issued)->revoke();
      break;
    }
    leave_line(first);
  }
  if (line_.empty() && queue_.size() <= idle_) lacks_worker_ = false;
  if (needs_usher()) start_usher();
}

std::shared_ptr<errand> pool::leave_line(errand& leaving) {
  line_.erase(leaving);
  --in_line_;
  line_moved_.notify_all();
  return std::move(leaving.in_line_);
}

// For shutdown_now, which hands the line back after the queue.
void pool::issue_unqueued_ticket(task& into) {
  into = ticket(leave_line(*line_.oldest()));
  give_id(into);
  ++accepted_;
}

// It is no worker, and does not come from the factory. But it is joined as a worker is.
void pool::start_usher() {
  try {
    std::list<worker> record(1);
    worker& usher = record.front();
    home.note_thread();
    start_thread([&] { usher.thread = plain_threads()([&usher, this] { usher_line(usher); }); });
    usher.place = record.begin();
    awake_.splice(awake_.end(), record);
    has_usher_ = true;
    ++hooks_owed_;
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // Then it is left to the next sender, a timer's thread, wait_idle or a shutdown.
  }
}

// A pool that is shut down has to end, so one that has no worker tries only so often.
void pool::usher_line(worker& self) noexcept {
  const callout inside(this, callout::worker);
  last_served_ = serial_;
  const locked guard(mutex_);
  std::chrono::milliseconds pause(1);
  for (int last_tries = 8; last_tries > 0 && is_line_stalled();) {
    mutex_.wait(line_moved_, after(pause));
    pause = std::min(2 * pause, longest_retry_pause);
    if (state_ != run_state::running && workers() == 0) --last_tries;
    retry_line();
  }
  has_usher_ = false;
  --hooks_owed_;
  tidy();
  leave(self);
}

// The pool is shut down and can get no thread, or shutdown_now had no memory to hand the line back.
void pool::give_up_line() {
  has_given_up_ = true;
  ++hooks_owed_;
  const callout inside(this, callout::shutdown_hook);
  {
    const unlocked gap(mutex_);
    report(attempt(
        [] { throw rejected("tidypool: the pool has ended with work that it could not start"); }));
  }
  while (!line_.empty()) {
    std::shared_ptr<errand> unrun = leave_line(*line_.oldest());
    const unlocked gap(mutex_);
    std::exchange(unrun, nullptr)->dropped();
  }
  became_idle_.notify_all();
  --hooks_owed_;
}

}  // namespace tidypool::detail
