// The two commonest steps, each under one half of the lock, so that a submitter and a worker do not
// wait for each other. They buy speed alone: either may always return as if it did not apply.
//
// Each writes only what its half owns. All else that it reads is written under both halves. Its
// guard holds whatever the other does meanwhile: a submit counts on no take that it has not been
// told of, and a take on no such submit. So the two commute, and each is still one atomic step.
#include "pool.hpp"

namespace tidypool::detail {

// Rule submit, when all that it does is to queue the task. Returns the id, or 0 if it did nothing.
task_id pool::just_enqueue(task& work) {
  const half_locked guard(mutex_, mutex_.tail);
  if (state_ != run_state::running) return 0;
  if (live() == 0 || workers() < (options_.grow_first ? max_size_ : core_size_)) return 0;
  if (queue_.size_at_most() >= capacity_ || queue_.needs_memory()) return 0;
  if (needs_searcher()) return 0;

  const task_id id = give_id(work);
  queue_.push(std::move(work));
  ++accepted_;
  call_spinner();
  return id;
}

// Rules finish and take, as one step that leaves the counts of workers as they were. Nobody needs
// waking, since the tasks that stay queued had their searcher already.
bool pool::finish_and_take(worker& self) {
  const half_locked guard(mutex_, mutex_.head);
  if (!queue_.can_pop_alone() || live() > max_size_ || !line_.empty()) return false;

  complete(self);
  queue_.pop_alone(self.work);
  hold(self);
  return true;
}

}  // namespace tidypool::detail
