#include "proptests/pools/lockstep/gates.hpp"

#include <algorithm>
#include <tidypool/thread_pool.hpp>

namespace tidypool::harness {

void gates::hold(task id, bool exits_on_interrupt) {
  std::unique_lock lock(mutex_);
  const auto place = waiting_.emplace(id, this_task::stop_token());
  changed_.notify_one();
  const ending how = wait_at(place->second, id, exits_on_interrupt, lock);
  waiting_.erase(place);
  lock.unlock();
  changed_.notify_one();
  if (how == ending::by_throw) throw std::runtime_error("the scenario told this task to throw");
  if (how == ending::interrupt_self) this_task::interrupt();
}

ending gates::wait_at(gate& own, task id, bool exits_on_interrupt,
                      std::unique_lock<std::mutex>& lock) {
  for (;;) {
    try {
      this_task::wait(own.opening, lock,
                      [&] { return own.opened || all_open_ || own.call.valid(); });
      if (!own.call.valid()) return own.opened.value_or(ending::by_return);
      auto call = std::move(own.call);
      lock.unlock();
      call();
      lock.lock();
    } catch (const tidypool::interrupted&) {
      interrupted_.insert(id);
      if (exits_on_interrupt) return ending::by_return;
      changed_.notify_one();
    }
  }
}

gates::gate& gates::gate_of(task id) {
  const auto place = waiting_.find(id);
  if (place != waiting_.end()) return place->second;
  throw std::runtime_error("task " + std::to_string(id) + " is not running");
}

std::future<reply> gates::call_from(task id, std::function<reply()> call) {
  const std::lock_guard lock(mutex_);
  gate& own = gate_of(id);
  own.call = std::packaged_task<reply()>(std::move(call));
  own.opening.notify_one();
  return own.call.get_future();
}

void gates::open(task id, ending how) {
  const std::lock_guard lock(mutex_);
  gate& own = gate_of(id);
  own.opened = how;
  own.opening.notify_one();
}

void gates::open_all() {
  const std::lock_guard lock(mutex_);
  all_open_ = true;
  for (auto& [id, closed] : waiting_) closed.opening.notify_one();
}

void gates::announce() { changed_.notify_one(); }

tasks gates::running() const {
  tasks ids;
  ids.reserve(waiting_.size());
  for (const auto& entry : waiting_) ids.push_back(entry.first);
  return ids;
}

bool gates::at_rest() const {
  return std::ranges::none_of(waiting_, [&](const auto& entry) {
    const auto& [id, own] = entry;
    return own.opened || (own.interrupt.stop_requested() && !interrupted_.contains(id));
  });
}

}  // namespace tidypool::harness
