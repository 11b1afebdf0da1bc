#include <algorithm>
#include <deque>
#include <map>
#include <tidypool/priority.hpp>

#include "../src/attempt.hpp"

namespace tidypool::detail {

// The calls that wait, and the tickets that are out for them: never fewer tickets than calls.
// To destroy a call cancels it, and is never done locked.
//
// Each call brings a ticket, and the two are pooled with the rest only when the pool is known to
// have accepted it. Any sooner, and another ticket might run a call whose submit then throws.
class priority_queue {
 public:
  explicit priority_queue(const thread_pool& served) : pool_(served) {}

  void submit_ranked(priority_entry& entry, call_with_future call) {
    pool_.adopt(*call.shared());
    task brought = ticket(std::shared_ptr<kept_work>(call.shared(), &entry));
    {
      const std::lock_guard guard(mutex_);
      levels_[entry.priority].append(entry);
      entry.call = std::move(call);
    }
    receipt given{admission::rejected, 0};
    const priority_entry* const outer = std::exchange(submitting, &entry);
    const std::exception_ptr refusal = attempt([&] { given = pool_.execute(std::move(brought)); });
    submitting = outer;
    note_receipt(entry, given);
    if (refusal) std::rethrow_exception(refusal);
  }

  task redeem_ticket(priority_entry& bringer) {
    const std::lock_guard guard(mutex_);
    // A worker may have the ticket before its submit has returned.
    if (bringer.stage == stage::offered && submitting != &bringer) pool_up(bringer);
    if (bringer.stage != stage::pooled) return as_task(take_unpooled(bringer));
    spend_ticket();
    return as_task(waiting_ > 0 ? take_pooled(highest()) : call_with_future());
  }

  call_with_future drop_ticket(priority_entry& bringer) {
    const std::lock_guard guard(mutex_);
    if (bringer.stage != stage::pooled) return take_unpooled(bringer);
    spend_ticket();
    return waiting_ > tickets_ ? take_pooled(lowest()) : call_with_future();
  }

  // The newest ticket goes with the call, which frees a slot in the pool's queue.
  bool cancel_waiting(priority_entry& entry) {
    call_with_future unrun;
    std::unique_lock guard(mutex_);
    if (!entry.call) return false;
    unrun = entry.stage == stage::pooled ? take_pooled(entry) : take_unpooled(entry);
    if (entry.stage != stage::pooled || ticket_ids_.empty()) return true;
    const task_id spare = ticket_ids_.back();
    ticket_ids_.pop_back();
    guard.unlock();
    pool_.remove(spare);
    return true;
  }

 private:
  using stage = priority_entry::ticket_stage;
  using level = chain<priority_entry, &priority_entry::place>;

  static task as_task(call_with_future call) { return call ? task(std::move(call)) : task(); }

  void note_receipt(priority_entry& entry, receipt given) {
    const std::lock_guard guard(mutex_);
    if (entry.stage != stage::offered) return;  // The ticket has been used already.
    if (given.outcome != admission::accepted) {
      unlist(entry);  // A handler has kept the ticket, which stands for this call alone.
      entry.stage = stage::apart;
      return;
    }
    pool_up(entry);
    // With no memory for this, some cancel will leave a ticket in the queue.
    attempt([&] { ticket_ids_.insert(std::ranges::upper_bound(ticket_ids_, given.id), given.id); });
  }

  void pool_up(priority_entry& entry) {
    entry.stage = stage::pooled;
    ++waiting_;
    ++tickets_;
  }

  // Tickets leave the pool's queue from its head, unless a cancel takes them.
  void spend_ticket() {
    if (ticket_ids_.size() > --tickets_) ticket_ids_.pop_front();
  }

  call_with_future take_pooled(priority_entry& entry) {
    --waiting_;
    unlist(entry);
    return std::move(entry.call);
  }

  call_with_future take_unpooled(priority_entry& entry) {
    if (std::exchange(entry.stage, stage::apart) == stage::offered && entry.call) unlist(entry);
    return std::move(entry.call);
  }

  void unlist(priority_entry& entry) {
    const auto found = levels_.find(entry.priority);
    found->second.erase(entry);
    if (found->second.empty()) levels_.erase(found);
  }

  // These pass over one call for each submit that is under way. Some call must be waiting.
  priority_entry& highest() {
    for (auto at = levels_.rbegin();; ++at) {
      for (priority_entry* each = at->second.oldest(); each; each = each->place.newer) {
        if (each->stage == stage::pooled) return *each;
      }
    }
  }
  priority_entry& lowest() {
    for (auto at = levels_.begin();; ++at) {
      for (priority_entry* each = at->second.newest(); each; each = each->place.older) {
        if (each->stage == stage::pooled) return *each;
      }
    }
  }

  static inline constinit thread_local const priority_entry* submitting = nullptr;

  const pool_link pool_;
  std::mutex mutex_;  // Guards the rest, and each entry.
  std::map<int, level> levels_;
  std::size_t waiting_ = 0;  // Both count only what is pooled.
  std::size_t tickets_ = 0;
  std::deque<task_id> ticket_ids_;
};

bool priority_entry::withdraw() { return queue->cancel_waiting(*this); }
task priority_entry::redeem() noexcept { return queue->redeem_ticket(*this); }
void priority_entry::dropped() noexcept { queue->drop_ticket(*this); }

}  // namespace tidypool::detail

namespace tidypool {

prioritized::prioritized(thread_pool& pool)
    : queue_(std::make_shared<detail::priority_queue>(pool)) {}

void prioritized::keep(int priority, detail::priority_entry& entry, detail::call_with_future call) {
  entry.queue = queue_;
  entry.priority = priority;
  entry.queue->submit_ranked(entry, std::move(call));
}

}  // namespace tidypool
