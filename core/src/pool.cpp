// Making a pool, looking at it, and reporting errors.
#include "pool.hpp"

#include <cstdio>
#include <limits>
#include <thread>

namespace tidypool::detail {
namespace {

options with_defaults(options chosen) {
  const auto* handler = std::get_if<std::function<void(task)>>(&chosen.on_reject);
  if (handler && !*handler) throw std::invalid_argument("tidypool: on_reject is an empty function");
  if (!chosen.max_size) chosen.max_size = std::max<std::size_t>(chosen.core_size, 1);
  if (!chosen.thread_factory) {
    chosen.thread_factory = [](std::function<void()> body) { return std::thread(std::move(body)); };
  }
  return chosen;
}

}  // namespace

pool::pool(options chosen)
    : capacity_(chosen.queue_capacity.value_or(std::numeric_limits<std::size_t>::max())),
      options_(with_defaults(std::move(chosen))) {
  resize({options_.core_size, options_.max_size, options_.keep_alive, options_.core_timeout});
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

void pool::print_error(const std::exception_ptr& error) const {
  try {
    std::rethrow_exception(error);
  } catch (const interrupted&) {
    if (stats().state >= run_state::stop) return;  // The task did as shutdown_now asked.
    std::fputs("tidypool: unhandled exception: tidypool: the task was interrupted\n", stderr);
  } catch (const std::exception& known) {
    std::fprintf(stderr, "tidypool: unhandled exception: %s\n", known.what());
  } catch (...) {
    std::fputs("tidypool: unhandled exception that is not a std::exception\n", stderr);
  }
}

void pool::report(std::exception_ptr error) const noexcept {
  if (!options_.on_error) return print_error(error);
  attempt([&] { options_.on_error(std::move(error)); });  // Its own exception has nowhere to go.
}

}  // namespace tidypool::detail
