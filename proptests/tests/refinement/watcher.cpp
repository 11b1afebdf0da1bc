// Compiled with -fno-access-control, so that the pool needs no hook.

#include "proptests/tests/refinement/watcher.hpp"

#include "core/src/pool.hpp"
#include "proptests/scheduler/search.hpp"

namespace tidypool::refinement {
namespace {

using model::count;

model::policy policy_of(const options& chosen) {
  const auto* policy = std::get_if<reject_policy>(&chosen.on_reject);
  return policy ? model::policy(*policy) : model::policy::handler;
}

model_state configuration_of(const detail::pool& p) {
  model_state s;
  s.core_size = count(p.core_size_);
  s.max_size = count(p.max_size_);
  s.bounded = p.options_.queue_capacity.has_value();
  s.capacity = s.bounded ? count(p.capacity_) : 0;
  s.on_reject = policy_of(p.options_);
  s.core_timeout = p.core_timeout_;
  s.grow_first = p.options_.grow_first;
  s.finish_subtasks = p.options_.finish_subtasks;
  return s;
}

count sleepers_on(const std::condition_variable& condition) {
  return std::ssize(scheduler::waiters_on(&condition));
}

}  // namespace

watcher::watcher(const thread_pool& watched)
    : pool_(*watched.pool_), model_(configuration_of(pool_)) {
  scheduler::after_each_step([this] { look(); });
}

watcher::~watcher() { scheduler::after_each_step(nullptr); }

// There is a scheduling point on each side of an unlock, so this sees every section end, before
// any other thread has run.
void watcher::look() {
  const std::optional<unsigned> head = scheduler::holder_of(&pool_.mutex_.head.native);
  const std::optional<unsigned> tail = scheduler::holder_of(&pool_.mutex_.tail.native);
  const bool tail_let_go = tail_holder_ && !tail;
  const bool head_let_go = head_holder_ && !head;

  if (tail_let_go && tail_holder_ == head_holder_) {
    scheduler::tally(whole_sections);
    const reading now = read();
    require(model_.after_both_halves(now), now);
    left_idle_[*tail_holder_] = model_.allow_wait_idle_to_end();
  } else if (tail_let_go) {
    model_.after_tail_alone();
  }
  if (head_let_go && !held_both_) model_.after_head_alone();
  if ((tail_let_go || head_let_go) && !head && !tail) {
    scheduler::tally(rests);
    reading now = read();
    read_sleepers(now);
    require(model_.at_rest(now), now);
  }

  held_both_ = head && (held_both_ || head == tail);
  head_holder_ = head;
  tail_holder_ = tail;
  note_overlap();
}

// Counts the times that two threads are inside the two shortcuts at once, and both have acted.
void watcher::note_overlap() {
  if (!head_holder_) pops_when_free_ = pool_.queue_.popped_;
  if (!tail_holder_) pushes_when_free_ = pool_.queue_.pushed_;
  const bool overlap = !held_both_ && pool_.queue_.popped_ != pops_when_free_ &&
                       pool_.queue_.pushed_ != pushes_when_free_;
  if (!std::exchange(overlapping_, overlap) && overlap) scheduler::tally(overlapping_shortcuts);
}

reading watcher::read() const {
  const detail::pool& p = pool_;
  const detail::task_queue& queue = p.queue_;
  model_state s = configuration_of(p);
  s.state = model::run_state(p.state_);
  s.closing = p.closing_ && p.state_ == run_state::shutdown;
  s.starting = count(p.starting_);
  s.idle = count(p.idle_);
  s.busy = count(p.busy_);
  s.completed = count(p.completed_);
  s.sizes = {count(p.held_ - p.busy_), count(queue.pushed_ - queue.popped_), s.busy};
  s.head_sees = count(queue.pop_limit_ - queue.popped_);
  s.tail_sees = count(queue.pushed_ - queue.popped_for_sure_);
  s.asleep = std::ssize(p.asleep_);
  s.spinning = p.has_spinner_ ? 1 : 0;
  s.searching = count(p.searching_);
  s.spinner_called = p.spinner_called_.load();
  return {s, count(p.waiting_submitters_)};
}

// The scheduler is asked, since the pool's own word for whom it has notified would show nothing.
void watcher::read_sleepers(reading& into) const {
  into.fields.blocked = sleepers_on(pool_.admission_changed_);
  into.fields.idle_waiters = sleepers_on(pool_.became_idle_);
  into.fields.end_waiters = sleepers_on(pool_.wound_down_);
  for (const detail::worker& each : pool_.asleep_) {
    for (const unsigned thread : scheduler::waiters_on(&each.woken)) {
      if (!scheduler::has_deadline(thread)) into.fields.untimed = true;
    }
  }
  for (const detail::worker& each : pool_.awake_) into.fields.asleep += sleepers_on(each.woken);
}

void watcher::begin_destructor(thread_pool& watched) { watched.pool_->begin_to_close(); }

void watcher::saw_idle() {
  if (left_idle_.at(scheduler::thread_number())) return;
  scheduler::fail({follows_finer_model}, "wait_idle has ended where the finer model's cannot");
}

void watcher::require(bool explained, const reading& now) const {
  if (explained) return;
  scheduler::fail({follows_finer_model},
                  "no steps of the finer model make this change:" + model_.mismatch(now));
}

}  // namespace tidypool::refinement
