#include <algorithm>
#include <thread>
#include <tidypool/timer.hpp>

#include "../src/attempt.hpp"
#include "../src/deadline.hpp"
#include "../src/platform.hpp"

namespace tidypool::detail {

// The calls that are not yet due, and the thread that waits for the first. Futures and series may
// keep it after its timer has closed it. To destroy a call cancels it, and is never done locked.
class timer_queue : public std::enable_shared_from_this<timer_queue> {
 public:
  explicit timer_queue(thread_pool& served) : pool_(served) {}

  std::unique_lock<std::mutex> lock() {
    home_.refuse_if_forked();
    return std::unique_lock(mutex_);
  }

  // Needs the lock. Leaves the call where it is if the timer is gone.
  void add_timer(deadline due, timer_entry& entry, call_with_future& call) {
    if (closed_) return;
    if (!thread_.joinable()) {
      home_.note_thread();
      layer::start_thread(pool_, [this] {
        thread_ = std::thread([self = shared_from_this()] { self->keep_time(); });
      });
    }
    heap_.push_back({{due, arrivals_++}, &entry});
    sift(heap_.size() - 1, heap_.back());
    ++pending_;
    entry.queue = shared_from_this();
    entry.pending_call.emplace(std::move(call));
    if (due < wakes_at_) {
      wakes_at_ = due;
      changed_.notify_one();
    }
  }

  bool cancel_timer(timer_entry& entry) {
    auto guard = lock();
    if (closed_ || !entry.pending_call) return false;
    const call_with_future unrun = take_out(entry);
    guard.unlock();
    return true;
  }

  std::size_t count_pending() {
    const auto guard = lock();
    return pending_;
  }

  void close_timer() {
    if (!home_.is_here()) {
      forever_ = shared_from_this();
      return;
    }
    auto guard = lock();
    closed_ = true;
    pending_ = 0;
    const std::vector<slot> never_due = std::move(heap_);
    changed_.notify_one();
    guard.unlock();
    for (const slot& each : never_due) {
      if (!each.entry) continue;
      const call_with_future unrun = std::move(*each.entry->pending_call);
    }
    if (!thread_.joinable()) return;
    // A refused task is destroyed on the timer's thread, and may have owned the timer.
    thread_.get_id() == std::this_thread::get_id() ? thread_.detach() : thread_.join();
  }

 private:
  struct slot {
    std::pair<deadline, std::uint64_t> due_and_arrival;
    timer_entry* entry;  // Null once it has been taken out.
    bool operator<(const slot& other) const { return due_and_arrival < other.due_and_arrival; }
  };

  void put(std::size_t index, const slot& moved) {
    heap_[index] = moved;
    if (moved.entry) moved.entry->index = index;
  }

  // Fills a hole in the heap. The standard's heap would not tell the entries where they are.
  void sift(std::size_t hole, slot moving) {
    const auto fill_from = [&](std::size_t from) { put(std::exchange(hole, from), heap_[from]); };
    while (hole > 0 && moving < heap_[(hole - 1) / 2]) fill_from((hole - 1) / 2);
    for (std::size_t child = 2 * hole + 1; child < heap_.size(); child = 2 * hole + 1) {
      if (child + 1 < heap_.size() && heap_[child + 1] < heap_[child]) ++child;
      if (moving < heap_[child]) break;
      fill_from(child);
    }
    put(hole, moving);
  }

  void drop_empty_first_slots() {
    while (!heap_.empty() && !heap_.front().entry) {
      const slot last = heap_.back();
      heap_.pop_back();
      if (!heap_.empty()) sift(0, last);
    }
  }

  void drop_empty_slots() {
    std::erase_if(heap_, [](const slot& each) { return !each.entry; });
    std::make_heap(heap_.begin(), heap_.end(), [](auto& one, auto& other) { return other < one; });
    for (std::size_t index = 0; index < heap_.size(); ++index) heap_[index].entry->index = index;
    heap_.shrink_to_fit();
  }

  // It leaves its slot empty, since to close the gap would touch an entry at each level of the
  // heap.
  call_with_future take_out(timer_entry& entry) {
    heap_[entry.index].entry = nullptr;
    --pending_;
    if (heap_.capacity() > 8 * pending_ + 64) drop_empty_slots();
    call_with_future call = std::move(*entry.pending_call);
    entry.pending_call.reset();
    return call;
  }

  void keep_time() {
    std::unique_lock guard(mutex_);
    while (!closed_) {
      drop_empty_first_slots();
      wakes_at_ = heap_.empty() ? never : heap_.front().due_and_arrival.first;
      if (!has_passed(wakes_at_)) {
        wait_until(changed_, guard, wakes_at_);
        continue;
      }
      task due = take_out(*heap_.front().entry);
      guard.unlock();
      if (std::exception_ptr failure = attempt([&] { pool_.try_execute(std::move(due)); })) {
        layer::report(pool_, std::move(failure));  // No thread, or no memory.
      }
      due = task();
      guard.lock();
    }
  }

  thread_pool& pool_;  // It may be gone once this is closed.
  home_process home_;
  std::shared_ptr<timer_queue> forever_;  // Set in a forked child, which lacks the thread.

  std::mutex mutex_;  // Guards the rest, each entry, and each series.
  std::condition_variable changed_;
  std::vector<slot> heap_;
  std::size_t pending_ = 0;  // The slots that are not empty.
  std::uint64_t arrivals_ = 0;
  deadline wakes_at_ = never;
  bool closed_ = false;
  std::thread thread_;
};

bool timer_entry::withdraw() { return queue && queue->cancel_timer(*this); }

namespace {

// Each run is a call of its own, which enters the next one when it is done. The task's side of the
// series' future, its `ending`, passes from run to run: so whatever drops a run cancels the series.
class series final : public future_state_of<void> {
 public:
  enum class pace { fixed_rate, fixed_delay };

  series(std::shared_ptr<timer_queue> queue, pace kind, timeout period, task work)
      : queue_(std::move(queue)), pace_(kind), period_(period), work_(std::move(work)) {}

  static future<void> start(std::shared_ptr<timer_queue> queue, pace kind, timeout period,
                            task work) {
    require_callable(work);
    const auto made = std::make_shared<series>(std::move(queue), kind, period, std::move(work));
    future<void> result = layer::future_of<void>(made);
    call_with_future ending(made);
    made->enter_next_run(after(period), ending);
    return result;
  }

  bool cancel() override {
    auto guard = queue_->lock();
    if (has_failed_) return false;
    is_cancelled_ = true;
    const std::shared_ptr<future_state> latest = latest_run_;
    guard.unlock();
    if (latest->cancel()) future_state::cancel();  // Else it is under way, and will be the last.
    return true;
  }

 private:
  void enter_next_run(deadline due, call_with_future& ending) {
    const auto next =
        std::make_shared<kept_call<timer_entry, void, decltype(&run_once), call_with_future>>(
            std::in_place, &run_once, std::move(ending));
    call_with_future call(next);
    const auto guard = queue_->lock();
    if (is_cancelled_) return;
    due_ = due;
    latest_run_ = next;
    queue_->add_timer(due, *next, call);
  }

  static void run_once(call_with_future&& ending) {
    const auto self = std::static_pointer_cast<series>(ending.shared());
    auto guard = self->queue_->lock();
    if (self->is_cancelled_) return;
    const auto [host, id] = self->latest_run_->whereabouts();
    guard.unlock();
    self->submitted(host, id);  // For future::interrupt.

    self->failure_ = attempt(std::cref(self->work_));
    if (self->failure_) {
      guard.lock();
      self->has_failed_ = true;
      guard.unlock();
      layer::report(*self, self->failure_);
      ending();
    } else if (auto no_memory = attempt([&] { self->enter_next_run(self->next_due(), ending); })) {
      layer::report(*self, std::move(no_memory));
    }
  }

  deadline next_due() const {
    const deadline now = clock::now();
    return after(now, pace_ == pace::fixed_rate ? period_ - (now - due_) % period_ : period_);
  }

  void call() override { std::rethrow_exception(std::exchange(failure_, nullptr)); }
  void destroy_callable() noexcept override { work_ = task(); }

  const std::shared_ptr<timer_queue> queue_;
  const pace pace_;
  const std::chrono::nanoseconds period_;

  // These belong to whoever has the ending.
  task work_;
  deadline due_;
  std::exception_ptr failure_;

  std::shared_ptr<future_state> latest_run_;
  bool is_cancelled_ = false;
  bool has_failed_ = false;
};

}  // namespace
}  // namespace tidypool::detail

namespace tidypool {

timer::timer(thread_pool& pool) : queue_(std::make_shared<detail::timer_queue>(pool)) {}
timer::~timer() { queue_->close_timer(); }

future<void> timer::every(timeout period, task work) {
  if (period <= timeout::zero()) throw std::invalid_argument("tidypool: period must be positive");
  return detail::series::start(queue_, detail::series::pace::fixed_rate, period, std::move(work));
}

future<void> timer::with_delay(timeout gap, task work) {
  return detail::series::start(queue_, detail::series::pace::fixed_delay, gap, std::move(work));
}

std::size_t timer::pending() const { return queue_->count_pending(); }

timer::time timer::from_now(timeout delay) { return detail::after(delay); }

void timer::keep(time due, detail::timer_entry& entry, detail::call_with_future& call) {
  const auto guard = queue_->lock();
  queue_->add_timer(due, entry, call);
}

}  // namespace tidypool
