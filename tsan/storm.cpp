#include "tsan/storm.hpp"

#include <algorithm>
#include <deque>
#include <stdexcept>
#include <string>
#include <thread>

#include "tsan/caller.hpp"

namespace tidypool::stress {

storm::storm(std::uint64_t seed)
    : seed_(seed), owned_(std::make_unique<thread_pool>(draw_options())), pool_(owned_.get()) {}

options storm::draw_options() {
  dice roll(seed_);
  options chosen{.core_size = roll(3)};
  chosen.max_size = chosen.core_size + 1 + roll(2);
  chosen.keep_alive = std::chrono::microseconds(roll(50));
  chosen.core_timeout = roll(2) == 0;
  chosen.grow_first = roll(3) == 0;
  if (roll(4) != 0) chosen.queue_capacity = roll(5);
  const std::size_t policy = roll(6);
  chosen.on_reject = static_cast<reject_policy>(policy % 5);
  if (policy == 5) chosen.on_reject = caller::give_up;
  chosen.on_discard = caller::give_up;
  chosen.on_error = [](const std::exception_ptr&) {};
  chosen.on_terminated = [this] { at_end_ = pool_->stats(); };
  chosen.thread_factory = [this, flaky = roll(4) == 0](std::function<void()> body) {
    if (starts_.fetch_add(1, std::memory_order_relaxed) % 5 == 4 && flaky) throw planned_failure();
    return std::thread(std::move(body));
  };
  // Each of these makes the pool unlock at one more place.
  if (roll(2) == 0) chosen.on_thread_start = chosen.on_thread_exit = chosen.on_shutdown = [] {};
  return chosen;
}

void storm::round(int calls_each, totals& sum) { race(calls_each, false, sum); }

void storm::last_round(int calls_each, totals& sum) { race(calls_each, true, sum); }

void storm::race(int calls_each, bool is_last, totals& sum) {
  constexpr std::uint64_t threads = 3;
  std::deque<caller> callers;
  {
    std::vector<std::jthread> running;
    running.reserve(threads);
    for (std::uint64_t n = 0; n < threads; ++n) {
      caller& next =
          callers.emplace_back(*pool_, (seed_ << 24) + ++callers_made_, calls_each, is_last);
      running.emplace_back(&caller::run, &next);
    }
  }
  if (is_last) {
    owned_.reset();
  } else {
    pool_->wait_idle();
    at_end_ = pool_->stats();
  }

  std::vector<task_id> given_up;
  for (const caller& each : callers) {
    given_up.insert(given_up.end(), each.given_up().begin(), each.given_up().end());
  }
  try {
    const std::uint64_t before = sum.ran_on_worker;
    for (const caller& each : callers) audit(each.tickets(), given_up, sum);
    ran_on_worker_ += sum.ran_on_worker - before;
    if (at_end_.completed != ran_on_worker_) throw std::runtime_error("`completed` is wrong");
  } catch (const std::runtime_error& fault) {
    throw std::runtime_error("storm " + std::to_string(seed_) + ": " + fault.what());
  }
}

}  // namespace tidypool::stress
