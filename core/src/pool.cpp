// Making a pool, looking at it, and reporting errors.
#include "pool.hpp"

#include <cstdio>
#include <limits>
#include <thread>

namespace tidypool::detail {

thread_factory pool::plain_threads() {
  return [](std::function<void()> body) { return std::thread(std::move(body)); };
}

options pool::with_defaults(options chosen) {
  const auto* handler = std::get_if<std::function<void(task)>>(&chosen.on_reject);
  if (handler && !*handler) throw std::invalid_argument("tidypool: on_reject is an empty function");
  if (!chosen.thread_factory) chosen.thread_factory = plain_threads();
  return chosen;
}

pool::pool(options chosen)
    : asked_sizes_(chosen.core_size, chosen.max_size),
      capacity_(chosen.queue_capacity.value_or(std::numeric_limits<std::size_t>::max())),
      options_(with_defaults(std::move(chosen))) {
  resize({.keep_alive = options_.keep_alive, .core_timeout = options_.core_timeout});
}

statistics pool::stats() const {
  const locked guard(mutex_);
  return {.state = state_,
          .workers = workers(),
          .busy = busy_,
          .queued = queue_.size(),
          .largest = largest_,
          .accepted = accepted_,
          .completed = completed_,
          .rejected = rejected_,
          .discarded = discarded_};
}

std::vector<task_id> pool::queued_ids() {
  const locked guard(mutex_);
  return queue_.ids();
}

// An interrupt that somebody asked for is no news: that of shutdown_now, one that ended a task
// whose future was then dropped, or one that a group's wait throws already.
void pool::print_error(const std::exception_ptr& error, error_source source, const pool* from) {
  constexpr std::array remarks{"", " (nobody read it from its future)",
                               " (its group's wait throws an earlier one)",
                               " (this ends the timer's series: it will not run again)"};
  const char* const remark = remarks.at(static_cast<std::size_t>(source));
  try {
    std::rethrow_exception(error);
  } catch (const interrupted& known) {
    if (source == error_source::unread_future || source == error_source::group) return;
    if (from && from->stats().state >= run_state::stop) return;
    std::fprintf(stderr, "tidypool: unhandled exception: %s%s\n", known.what(), remark);
  } catch (const std::exception& known) {
    std::fprintf(stderr, "tidypool: unhandled exception: %s%s\n", known.what(), remark);
  } catch (...) {
    std::fprintf(stderr, "tidypool: unhandled exception that is not a std::exception%s\n", remark);
  }
}

void pool::report(std::exception_ptr error, error_source source) const noexcept {
  if (!options_.on_error) return print_error(error, source, this);
  attempt([&] { options_.on_error(std::move(error)); });  // Its own exception has nowhere to go.
}

// For a future or a layer, which may be on any thread, and may outlive the pool.
void pool::report_from_outside(std::exception_ptr error, error_source source) noexcept {
  const locked guard(mutex_);
  const bool is_too_late = is_disowned_;
  ++outside_reports_;
  {
    const unlocked gap(mutex_);
    const callout inside(this, callout::outside_report);
    std::exception_ptr told = std::exchange(error, nullptr);
    is_too_late ? print_error(told, source, this) : report(std::move(told), source);
  }
  --outside_reports_;
  somebody_left_.notify_all();
}

}  // namespace tidypool::detail
