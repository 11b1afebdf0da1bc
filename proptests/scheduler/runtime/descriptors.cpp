#include "proptests/scheduler/runtime/descriptors.hpp"

#include <fcntl.h>
#include <sys/syscall.h>

#include <algorithm>

#include "proptests/scheduler/runtime/engine.hpp"
#include "proptests/scheduler/runtime/real.hpp"

namespace tidypool::scheduler {
namespace {

descriptor_wait* wait_of(const thread& someone) {
  if (someone.next.what->code != op::descriptor) return nullptr;
  return const_cast<descriptor_wait*>(someone.waiting_as<descriptor_wait>());
}

}  // namespace

bool descriptor_table::is_inside(int descriptor) const {
  const auto index = static_cast<std::size_t>(descriptor);
  return index < entries_.size() && entries_[index].inside;
}

virtual_timer* descriptor_table::timer_of(int descriptor) const {
  return is_inside(descriptor) ? entries_[descriptor].timer.get() : nullptr;
}

std::optional<channels> descriptor_table::channels_of(int descriptor) const {
  const auto index = static_cast<std::size_t>(descriptor);
  return index < entries_.size() ? entries_[index].ways : std::nullopt;
}

void descriptor_table::put(int descriptor, entry made) {
  if (descriptor < 0) return;
  entries_.resize(std::max<std::size_t>(entries_.size(), descriptor + 1));
  entries_[descriptor] = std::move(made);
}

void descriptor_table::add(int descriptor, std::shared_ptr<virtual_timer> timer) {
  const std::uint64_t own = ++channels_made_;
  put(descriptor, {true, std::move(timer), channels{own, own}});
}

void descriptor_table::add_pair(int first, int second) {
  const std::uint64_t there = ++channels_made_, back = ++channels_made_;
  put(first, {true, nullptr, channels{back, there}});
  put(second, {true, nullptr, channels{there, back}});
}

void descriptor_table::duplicate(int original, int copy) {
  if (channels_of(original)) put(copy, entries_[original]);
}

void descriptor_table::expose(int descriptor) {
  if (is_inside(descriptor)) entries_[descriptor] = {false, nullptr, entries_[descriptor].ways};
  update_waiters();
}

// A call that is blocked keeps its file open, and the close does not wake it.
void descriptor_table::before_closing(int descriptor) {
  if (std::ranges::binary_search(older_descriptors, descriptor)) process_is_spent = true;
  for (const thread* someone : engine::active->live()) {
    descriptor_wait* const wait = wait_of(*someone);
    if (wait == nullptr) continue;
    for (pollfd& watched : wait->watched_) {
      if (watched.fd != descriptor || descriptor < 0) continue;
      constexpr long out_of_the_way = 512;
      const long copy = real_syscall(SYS_fcntl, descriptor, F_DUPFD_CLOEXEC, out_of_the_way);
      if (copy < 0) continue;
      watched.fd = wait->stand_ins_.emplace_back(static_cast<int>(copy));
      duplicate(descriptor, watched.fd);
    }
  }
  forget(descriptor);
}

void descriptor_table::forget(int descriptor) {
  if (channels_of(descriptor)) entries_[descriptor] = {};
  update_waiters();
}

void descriptor_table::fire_timers(instant now) {
  for (std::size_t descriptor = 0; descriptor < entries_.size(); ++descriptor) {
    virtual_timer* const timer = entries_[descriptor].timer.get();
    if (timer == nullptr || timer->expiry > now) continue;
    const instant count = timer->interval == 0 ? 1 : (now - timer->expiry) / timer->interval + 1;
    const bool repeats = timer->interval != 0 && timer->interval < never - now;
    timer->expiry = repeats ? timer->expiry + count * timer->interval : never;
    timer->fired = true;
    real_syscall(SYS_write, static_cast<long>(descriptor), word(&count), sizeof count);
    update_waiters();
  }
}

instant descriptor_table::next_expiry() const {
  instant earliest = never;
  for (const entry& open : entries_) {
    if (open.timer && !open.timer->fired) earliest = std::min(earliest, open.timer->expiry);
  }
  return earliest;
}

void descriptor_table::update_waiters() {
  for (thread* someone : engine::active->live()) {
    if (descriptor_wait* const wait = wait_of(*someone)) wait->update(someone->next);
  }
}

descriptor_wait::descriptor_wait(const char* call, std::vector<pollfd> watched, instant deadline)
    : call_(call), watched_(std::move(watched)), deadline_(deadline) {
  if (engine::active->trace.is_on()) waits_.waits = words_ = std::string("waits in ") + call;
}

descriptor_wait::~descriptor_wait() {
  for (const int copy : stand_ins_) {
    engine::active->descriptors.forget(copy);
    real_syscall(SYS_close, copy);
  }
}

bool descriptor_wait::is_ready() const {
  timespec no_time{};
  const auto count = static_cast<long>(watched_.size());
  return real_syscall(SYS_ppoll, word(watched_.data()), count, word(&no_time)) != 0;
}

void descriptor_wait::update(intent& step) {
  const descriptor_table& table = engine::active->descriptors;
  const auto is_outside = [&](const pollfd& one) {
    return one.fd >= 0 && (table.all_exposed || !table.is_inside(one.fd));
  };
  is_outside_ = std::ranges::any_of(watched_, is_outside);
  step.deadline = std::min(deadline_, table.next_expiry());
}

bool descriptor_wait::await() {
  engine& schedule = *engine::active;
  descriptor_table& table = schedule.descriptors;
  do {
    intent step{.what = &waits_, .waits = this};
    update(step);
    schedule.reach(step);
    table.fire_timers(schedule.clock.now());
    if (is_ready()) return schedule.write(table.all), true;
    schedule.read(table.all);
  } while (schedule.clock.now() < deadline_);
  return false;
}

}  // namespace tidypool::scheduler
