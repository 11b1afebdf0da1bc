#include <algorithm>
#include <list>
#include <thread>
#include <tidypool/timer.hpp>

#include "../src/attempt.hpp"
#include "../src/platform.hpp"
#include "timer_heap.hpp"

namespace tidypool::detail {

// A call that is due. Its timer's lock guards it.
struct timer_offer final : errand {
  using list = std::list<std::shared_ptr<timer_offer>>;

  task redeem() noexcept override;
  void dropped() noexcept override;
  bool is_waiting() const { return entry && runner == std::thread::id(); }

  std::shared_ptr<timer_queue> queue;
  list::iterator place;
  timer_entry* entry = nullptr;  // Null once it is withdrawn, or has run.
  call_with_future call;
  std::thread::id runner;
};

// The calls that have not ended, and the thread that waits for the first to be due. Futures and
// series may keep it after it is closed. To destroy a call cancels it, which may resume a
// coroutine. So that is never done locked, nor by the timer's thread.
class timer_queue : public std::enable_shared_from_this<timer_queue> {
 public:
  explicit timer_queue(const thread_pool& served) : pool(served) {}

  static std::shared_ptr<timer_queue> make(const thread_pool& served) {
    auto made = std::make_shared<timer_queue>(served);
    made->on_shutdown_.emplace(made->shutdown_, [watched = made->weak_from_this()] {
      const auto self = watched.lock();
      if (self && !self->home_.has_lost_threads()) self->close_timer(false);
    });
    return made;
  }

  std::unique_lock<std::mutex> lock() {
    home_.refuse_if_forked();
    return std::unique_lock(mutex_);
  }

  // Needs the lock. Leaves the call where it is if this is closed.
  void add_timer(deadline due, timer_entry& entry, call_with_future& call) {
    if (closed_ || shutdown_.stop_requested()) return;
    if (!thread_.joinable()) {
      home_.note_thread();
      pool.start_thread(
          [this] { thread_ = std::thread([self = shared_from_this()] { self->keep_time(); }); });
    }
    heap_.push(due, entry);
    entry.queue = shared_from_this();
    entry.pending_call = std::move(call);
    if (due < wakes_at_) {
      wakes_at_ = due;
      changed_.notify_one();
    }
  }

  bool cancel_timer(timer_entry& entry) {
    call_with_future unrun;
    const auto guard = lock();
    if (entry.offer && entry.offer->is_waiting()) {
      unrun = withdraw_offer(*entry.offer);
    } else if (!closed_ && entry.pending_call) {
      heap_.erase(entry);
      unrun = std::move(entry.pending_call);
    }
    return static_cast<bool>(unrun);
  }

  std::size_t count_pending() {
    const auto guard = lock();
    return heap_.size();
  }

  task start_offer(timer_offer& offer) {
    const std::lock_guard guard(mutex_);
    if (!offer.is_waiting()) return {};
    offer.runner = std::this_thread::get_id();
    return std::move(offer.call);
  }

  void offer_again(timer_offer& offer) {
    call_with_future unrun;
    std::unique_lock guard(mutex_);
    if (offer.is_waiting() && !send_offer(offer, guard).is_accepted && offer.is_waiting()) {
      unrun = withdraw_offer(offer);
    }
  }

  void end_offer(timer_entry& entry) {
    const std::lock_guard guard(mutex_);
    offers_.erase(detach(*entry.offer));
    if (closed_) run_ended_.notify_all();
  }

  void destroy_timer() {
    if (!home_.is_here()) {
      forever_ = shared_from_this();
      return;
    }
    close_timer(true);
    const std::thread::id self = std::this_thread::get_id();
    // The timer's thread calls the pool's factory and on_error, and either may be the caller.
    if (thread_.joinable()) thread_.get_id() == self ? thread_.detach() : thread_.join();
    std::unique_lock guard(mutex_);
    run_ended_.wait(guard, [&] {
      return std::ranges::all_of(offers_, [&](const auto& each) { return each->runner == self; });
    });
  }

  const pool_link pool;

 private:
  // At a shutdown, a single call that is in the pool's queue already is left to run with the rest.
  void close_timer(bool takes_all_back) {
    timer_offer::list unrun;
    std::unique_lock guard(mutex_);
    closed_ = true;
    const timer_heap never_due = std::exchange(heap_, {});
    // The newest go first, or those in the line would take the places that the others leave.
    for (auto end = offers_.end(); end != offers_.begin();) {
      timer_offer& each = **std::prev(end);
      if (each.is_waiting() && (takes_all_back || each.entry->repeats || !pool.was_queued(each))) {
        pool.recall(each);
        unrun.splice(unrun.begin(), offers_, detach(each));
      } else {
        --end;
      }
    }
    changed_.notify_one();
    guard.unlock();
    for (const auto& each : unrun) each->call = {};
    never_due.for_each([](timer_entry& each) { each.pending_call = {}; });
  }

  static timer_offer::list::iterator detach(timer_offer& offer) {
    std::exchange(offer.entry, nullptr)->offer = nullptr;
    return offer.place;
  }

  call_with_future withdraw_offer(timer_offer& offer) {
    pool.recall(offer);
    call_with_future call = std::move(offer.call);
    offers_.erase(detach(offer));
    return call;
  }

  delivery send_offer(timer_offer& offer, std::unique_lock<std::mutex>& guard) {
    guard.unlock();
    delivery sent = pool.send(offer);
    if (sent.delay) pool.report(std::exchange(sent.delay, nullptr), error_source::task);
    guard.lock();
    if (!offer.entry) pool.recall(offer);  // It may have been withdrawn before it got there.
    return sent;
  }

  // If the pool refuses it, the pool's shutdown is about to close the timer, and so to cancel it.
  bool offer_first(std::unique_lock<std::mutex>& guard) {
    std::shared_ptr<timer_offer> offer;
    if (attempt([&] { offer = offers_.emplace_back(std::make_shared<timer_offer>()); })) {
      wait_until(changed_, guard, after(longest_retry_pause));  // For memory.
      return true;
    }
    timer_entry& entry = heap_.first();
    heap_.erase(entry);
    entry.offer = offer.get();
    offer->queue = shared_from_this();
    offer->place = std::prev(offers_.end());
    offer->entry = &entry;
    offer->call = std::move(entry.pending_call);
    return send_offer(*offer, guard).needs_retry;
  }

  bool retry_pool(std::unique_lock<std::mutex>& guard) const {
    guard.unlock();
    const bool needs_retry = pool.retry();
    guard.lock();
    return needs_retry;
  }

  void keep_time() {
    std::unique_lock guard(mutex_);
    for (deadline retries_at = never; !closed_;) {
      const deadline first_due = heap_.first_due();
      wakes_at_ = std::min(first_due, retries_at);
      if (!has_passed(wakes_at_)) {
        wait_until(changed_, guard, wakes_at_);
        continue;
      }
      const bool needs_retry = wakes_at_ == first_due ? offer_first(guard) : retry_pool(guard);
      retries_at = needs_retry ? after(longest_retry_pause) : never;
    }
  }

  const std::stop_token shutdown_ = pool.shutdown_token();
  std::optional<std::stop_callback<std::function<void()>>> on_shutdown_;
  home_process home_;
  std::shared_ptr<timer_queue> forever_;  // Set in a forked child, which lacks the thread.

  std::mutex mutex_;  // Guards the rest, each entry and each series. Taken before the pool's lock.
  std::condition_variable changed_;
  std::condition_variable run_ended_;
  timer_heap heap_;
  timer_offer::list offers_;
  deadline wakes_at_ = never;
  bool closed_ = false;
  std::thread thread_;
};

task timer_offer::redeem() noexcept { return queue->start_offer(*this); }
void timer_offer::dropped() noexcept { queue->offer_again(*this); }

bool timer_entry::withdraw() { return queue && queue->cancel_timer(*this); }

// Only whoever has the call changes `offer`.
void timer_entry::released() noexcept {
  if (offer) queue->end_offer(*this);
}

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
    made->queue_->pool.adopt(*made);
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
    next->repeats = true;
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
    if (host) self->submitted(host, id);  // For future::interrupt.

    self->failure_ = attempt(std::cref(self->work_));
    if (self->failure_) {
      guard.lock();
      self->has_failed_ = true;
      guard.unlock();
      self->report_end(self->failure_);
      self->mark_as_read();
      ending();
    } else if (auto no_memory = attempt([&] { self->enter_next_run(self->next_due(), ending); })) {
      self->report_end(std::move(no_memory));
    }
  }

  void report_end(std::exception_ptr cause) const {
    queue_->pool.report(std::move(cause), error_source::series);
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

timer::timer(thread_pool& pool) : queue_(detail::timer_queue::make(pool)) {}
timer::~timer() { queue_->destroy_timer(); }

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
  queue_->pool.adopt(*call.shared());
  const auto guard = queue_->lock();
  queue_->add_timer(due, entry, call);
}

}  // namespace tidypool
