// The rules submit, policy and remove.
#include "pool.hpp"

namespace tidypool::detail {
namespace {

void refuse_if_empty(const task& work) {
  if (!work) throw std::invalid_argument("tidypool: the task is empty");
}

}  // namespace

receipt pool::execute(task& work) {
  refuse_if_empty(work);
  if (const task_id id = just_enqueue(work)) return {admission::accepted, id};
  return admit_or_apply_policy(work);
}

receipt pool::admit_or_apply_policy(task& work) {
  std::shared_ptr<pool> alive;  // A policy's user code may outlast the thread_pool, or destroy it.
  const bool may_block = has_policy(reject_policy::block);
  const locked guard(mutex_);
  if (const task_id id = admit(work, may_block)) return {admission::accepted, id};
  alive = shared_from_this();
  return apply_policy(work);
}

receipt pool::try_execute(task& work) {
  refuse_if_empty(work);
  if (const task_id id = just_enqueue(work)) return {admission::accepted, id};
  const locked guard(mutex_);
  if (const task_id id = admit(work, false)) return {admission::accepted, id};
  ++rejected_;
  return {admission::rejected, give_id(work)};
}

// Rule submit. Returns the task's id, or 0 if it is left to the policy.
task_id pool::admit(task& work, bool may_block) {
  queue_.reconcile();  // What made the shortcut fail may be out of date.
  if (queue_.needs_memory()) stock_queue();
  while (is_open_to_caller()) {
    const bool may_grow = workers() < max_size_;
    if (workers() < core_size_ || workers() == 0) return start_with(work);
    if (may_grow && options_.grow_first && queue_.size() >= idle_) return start_with(work);
    if (has_room()) {
      // A start can fail, so a task is never queued behind one.
      if (live() > 0) return enqueue(work);
    } else if (may_grow) {
      return start_with(work);
    } else if (!may_block || would_wedge()) {
      break;
    }
    wait_for_admission();
  }
  return 0;
}

// A page's first touch costs as much as fifty tasks, so a long queue gets its memory while others
// have the lock. This comes before the rule has looked at anything.
void pool::stock_queue() {
  const std::size_t count = queue_.chunks_worth_adding();
  if (count == 0 || std::exchange(stocking_, true)) return;
  try {
    task_queue::chunks made;
    {
      const unlocked gap(mutex_);
      made = task_queue::make_chunks(count);
    }
    queue_.add(std::move(made));
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch)
    // The task may need no memory, or get by with one chunk.
  }
  stocking_ = false;
}

task_id pool::start_with(task& work) {
  std::list<worker> record(1);
  worker& reserved = reserve(record);
  const task_id id = give_id(work);
  reserved.work = std::move(work);
  ++held_;
  hold(reserved);
  std::exception_ptr failure = launch(reserved, work);
  if (!failure) return id;
  if (!is_open_to_caller() || !has_room() || live() == 0) {
    tidy();
    std::rethrow_exception(failure);
  }
  const task_id queued = enqueue(work);
  after_failed_start([&] { failure = nullptr; });  // An exception's destructor is user code too.
  return queued;
}

task_id pool::enqueue(task& work) {
  const task_id id = give_id(work);
  try {
    queue_.push(std::move(work));
  } catch (const std::bad_alloc&) {
    admission_changed_.notify_one();  // This may be the one submitter that was told of the room.
    throw;
  }
  ++accepted_;
  serve_queue();
  return id;
}

// If every worker waited for room, the destructor would never return.
bool pool::would_wedge() const { return closing_ && waiting_tasks_ + 1 >= workers(); }

void pool::wait_for_admission() {
  if (live() == 0) refuse_to_wait_for_self(callout::factory);
  const std::size_t own_tasks = is_own_task() ? 1 : 0;
  ++waiting_submitters_;
  waiting_tasks_ += own_tasks;
  mutex_.wait(admission_changed_);
  waiting_tasks_ -= own_tasks;
  --waiting_submitters_;
  if (state_ != run_state::running) somebody_left_.notify_all();
}

// Rule policy, and rule submit in the later states.
receipt pool::apply_policy(task& work) {
  const bool is_open = is_open_to_caller();
  if (is_open && capacity_ > 0 && has_policy(reject_policy::discard_oldest)) {
    const task_id id = enqueue(work);  // First, since it may throw.
    queue_.pop(work);
    discard(work);
    return {admission::accepted, id};
  }
  const task_id id = give_id(work);
  if (const auto* handler = std::get_if<std::function<void(task)>>(&options_.on_reject)) {
    ++rejected_;
    const unlocked gap(mutex_);
    (*handler)(std::move(work));
    return {admission::rejected, id};
  }
  const bool blocks = has_policy(reject_policy::block);  // If it is open, then it would wedge.
  if (has_policy(reject_policy::abort) || (blocks && !is_open)) {
    ++rejected_;
    throw rejected(is_open ? "tidypool: the pool is full" : "tidypool: the pool is shut down");
  }
  if (is_open && (blocks || has_policy(reject_policy::caller_runs))) {
    const unlocked gap(mutex_);
    work();
    return {admission::ran_in_caller, id};
  }
  discard(work);
  return {admission::discarded, id};
}

void pool::discard(task& work) {
  ++discarded_;
  const unlocked gap(mutex_);
  call_hook(options_.on_discard, std::move(work));
  work = task();
}

// Rule remove. A queued task has a live worker, whose leaving will try to tidy.
bool pool::remove(task_id id) {
  task removed;  // Destroyed after the unlock.
  const locked guard(mutex_);
  removed = queue_.remove(id);
  if (!removed) return false;
  admission_changed_.notify_one();
  advance_line();
  if (is_idle()) became_idle_.notify_all();
  return true;
}

task_id pool::give_id(task& work) {
  work.id_ = ++last_id_;
  if (const auto* future = future_of(work)) (*future)->submitted(weak_from_this(), work.id_);
  return work.id_;
}

const std::shared_ptr<future_state>* pool::future_of(const task& work) {
  return work.operations_->has_future ? &stored<call_with_future>(work.storage_).shared() : nullptr;
}

ticket* pool::ticket_of(const task& work) {
  return work.operations_->is_ticket ? &stored<ticket>(work.storage_) : nullptr;
}

bool pool::has_policy(reject_policy policy) const {
  const auto* held = std::get_if<reject_policy>(&options_.on_reject);
  return held && *held == policy;
}

}  // namespace tidypool::detail
