#include <list>
#include <map>
#include <tidypool/priority.hpp>

namespace tidypool::detail {

// The calls that wait, and the tickets that are out for them: never fewer tickets than calls.
// To destroy a call cancels it, and is never done locked.
class priority_queue {
 public:
  using calls = std::map<priority_entry::rank, call_with_future>;
  class ticket;

  bool cancel_waiting(const priority_entry& entry);

  std::atomic<std::uint64_t> arrivals = 0;

 private:
  std::mutex mutex_;  // Guards the rest, and the tickets' own members.
  calls waiting_;
  std::list<std::shared_ptr<ticket>> tickets_;
};

// A ticket brings its call, which joins the waiting ones only when the ticket is known not to have
// been refused. Any sooner, and another ticket might run a call whose submit then throws.
// It is a future's state so that the pool tells it where it is, for cancel and interrupt.
class priority_queue::ticket final : public future_state_of<void> {
 public:
  // All the memory is got here, so that nothing can fail once the pool has said yes.
  static std::shared_ptr<ticket> bring(const priority_entry& entry, call_with_future&& call) {
    auto made = std::make_shared<ticket>();
    made->queue_ = entry.queue;
    made->brought_.emplace(entry.place, std::move(call));
    made->node_.emplace_back();
    return made;
  }

  static void accepted(const std::shared_ptr<ticket>& self) {
    priority_queue& all = *self->queue_;
    const std::lock_guard guard(all.mutex_);
    if (self->brought_.empty()) return;  // It has been run or dropped already.
    all.waiting_.merge(self->brought_);
    self->node_.front() = self;
    self->place_ = self->node_.begin();
    all.tickets_.splice(all.tickets_.end(), self->node_);
  }

  void stop_counting() {
    if (place_) queue_->tickets_.erase(*std::exchange(place_, std::nullopt));
  }

 private:
  void call() override {
    std::unique_lock guard(queue_->mutex_);
    calls& waiting = queue_->waiting_;
    stop_counting();
    waiting.merge(brought_);
    if (waiting.empty()) return;
    const calls::node_type highest = waiting.extract(waiting.begin());
    guard.unlock();

    const auto [host, id] = whereabouts();
    highest.mapped().shared()->submitted(host, id);  // For future::interrupt.
    highest.mapped()();
  }

  void destroy_callable() noexcept override {
    calls dropped;
    const std::lock_guard guard(queue_->mutex_);
    calls& waiting = queue_->waiting_;
    stop_counting();
    dropped.swap(brought_);
    if (waiting.size() > queue_->tickets_.size()) {
      dropped.insert(waiting.extract(std::prev(waiting.end())));
    }
  }

  std::shared_ptr<priority_queue> queue_;
  calls brought_;
  std::list<std::shared_ptr<ticket>> node_;
  std::optional<std::list<std::shared_ptr<ticket>>::iterator> place_;
};

// The newest ticket goes with the call, which frees a slot in the pool's queue.
bool priority_queue::cancel_waiting(const priority_entry& entry) {
  std::unique_lock guard(mutex_);
  const calls::node_type leaving = waiting_.extract(entry.place);
  if (!leaving) return false;
  const std::shared_ptr<ticket> spare = tickets_.back();
  spare->stop_counting();
  guard.unlock();
  spare->cancel();
  return true;
}

bool priority_entry::withdraw() { return queue->cancel_waiting(*this); }

}  // namespace tidypool::detail

namespace tidypool {

prioritized::prioritized(thread_pool& pool)
    : pool_(pool), queue_(std::make_shared<detail::priority_queue>()) {}

void prioritized::keep(int priority, detail::priority_entry& entry, detail::call_with_future call) {
  using ticket = detail::priority_queue::ticket;
  entry.queue = queue_;
  entry.place = {-std::int64_t{priority}, queue_->arrivals++};
  const std::shared_ptr<ticket> sent = ticket::bring(entry, std::move(call));
  if (pool_.execute(detail::call_with_future(sent)).outcome == admission::accepted) {
    ticket::accepted(sent);
  }
}

}  // namespace tidypool
