#include "proptests/scheduler/strategies/step_order.hpp"

#include <algorithm>

namespace tidypool::scheduler {

step_order::step_order(std::pmr::memory_resource& heap)
    : steps_(&heap),
      touches_(&heap),
      links_(&heap),
      times_(&heap),
      threads_(&heap),
      latest_steps_(&heap),
      latest_touches_(&heap),
      conflicts_(&heap),
      rivals_(&heap),
      taken_first_(&heap),
      firsts_(&heap),
      starts_(&heap),
      way_(&heap) {}

void step_order::reset() {
  steps_.clear(), touches_.clear(), links_.clear(), times_.clear();
  threads_.clear(), latest_steps_.clear(), latest_touches_.clear();
  latest_partial_ = latest_barrier_ = none;
}

bool step_order::precedes(std::size_t index, clock known) const {
  const unsigned thread = steps_[index].by.thread;
  return thread < known.size && times_[known.start + thread] > index;
}

step_order::clock step_order::copy_of(clock original) {
  const clock made{static_cast<std::uint32_t>(times_.size()),
                   static_cast<std::uint32_t>(threads_.size())};
  times_.resize(times_.size() + made.size);
  join(made, original);
  return made;
}

void step_order::join(clock into, clock from) {
  for (std::uint32_t thread = 0; thread < from.size; ++thread) {
    std::uint32_t& time = times_[into.start + thread];
    time = std::max(time, times_[from.start + thread]);
  }
}

void step_order::know_thread(unsigned thread) {
  if (thread < threads_.size()) return;
  threads_.resize(thread + 1);
  latest_steps_.resize(thread + 1, none);
}

std::uint32_t step_order::latest_write(object_number object) const {
  const std::uint32_t latest = object < latest_touches_.size() ? latest_touches_[object] : none;
  return latest == none || touches_[latest].changes() ? latest : links_[latest].write_before;
}

void step_order::link_touch(const touch& one) {
  const auto own = static_cast<std::uint32_t>(steps_.size());
  link made{own, none, none};
  if (one.how != touch::enables) {
    if (latest_touches_.size() <= one.what) latest_touches_.resize(one.what + 1, none);
    made = {own, latest_touches_[one.what], latest_write(one.what)};
    latest_touches_[one.what] = touches_.size();
    for (auto read = made.before; one.changes() && read != made.write_before;
         read = links_[read].before) {
      conflicts_.push_back(links_[read].step);
    }
    if (made.write_before != none) conflicts_.push_back(links_[made.write_before].step);
  }
  touches_.push_back(one);
  links_.push_back(made);
}

void step_order::add(turn by, const footprint& done, bool is_barrier) {
  const auto own = static_cast<std::uint32_t>(steps_.size());
  const auto first_touch = static_cast<std::uint32_t>(touches_.size());
  know_thread(by.thread);
  conflicts_.clear();
  for (const touch& one : done.touches) link_touch(one);
  conflicts_.push_back(latest_partial_);
  if (done.is_partial || is_barrier) {
    conflicts_.insert(conflicts_.end(), latest_steps_.begin(), latest_steps_.end());
  }

  known_before_ = own_past_ = threads_[by.thread];
  if (latest_barrier_ != none && !precedes(latest_barrier_, known_before_)) {
    known_before_ = copy_of(known_before_);
    join(known_before_, steps_[latest_barrier_].known);
  }
  std::erase_if(conflicts_, [&](std::size_t other) {
    return other == none || other == own || precedes(other, known_before_);
  });
  std::ranges::sort(conflicts_);
  conflicts_.erase(std::unique(conflicts_.begin(), conflicts_.end()), conflicts_.end());

  const clock known = copy_of(known_before_);
  for (const std::size_t other : conflicts_) join(known, steps_[other].known);
  times_[known.start + by.thread] = own + 1;
  steps_.push_back({by, known, first_touch, static_cast<std::uint32_t>(touches_.size()),
                    done.is_partial || is_barrier});
  threads_[by.thread] = known;
  latest_steps_[by.thread] = own;
  if (done.is_partial) latest_partial_ = own;
  if (is_barrier) latest_barrier_ = own, conflicts_.clear();
  for (const touch& one : done.touches) {
    if (one.how != touch::enables) continue;
    know_thread(one.what);
    threads_[one.what] = copy_of(threads_[one.what]);
    join(threads_[one.what], known);
  }
}

// A lock cannot be taken before the unlock that let it be. Its rival is the latest step on its
// object before which it would not have had to wait, whatever else the two threads did since.
// A barrier that came while it waited is no exception.
void step_order::add_rival_at_the_gate(const event& begun, std::uint32_t write) {
  for (; write != none; write = links_[write].write_before) {
    const std::uint32_t other = links_[write].step;
    if (other + 1 == steps_.size()) continue;
    if (precedes(other, own_past_)) return;
    // Only a step's first write shows how the object was before that step.
    const std::uint32_t earlier = links_[write].write_before;
    if (earlier != none && links_[earlier].step == other) continue;
    if ((touches_[write].found & begun.blocked_by) == 0) return rivals_.push_back(other);
    // One that can time out may come before any of them.
    if (!begun.has_deadline) std::erase(rivals_, other);
  }
}

std::span<const std::size_t> step_order::rivals_of_latest(const event& begun) {
  rivals_.clear();
  for (const std::size_t one : conflicts_) {
    const auto lies_between = [&](std::size_t other) {
      return other > one && precedes(one, steps_[other].known);
    };
    if (std::ranges::none_of(conflicts_, lies_between)) rivals_.push_back(one);
  }
  if (begun.blocked_by != 0) add_rival_at_the_gate(begun, latest_write(begun.object));
  return rivals_;
}

std::span<const std::size_t> step_order::rivals_of_waiting(turn by, const event& waits) {
  add(by, {}, false);
  conflicts_.clear();
  return rivals_of_latest(waits);
}

reversal step_order::reverse(std::size_t earlier) {
  const step& later = steps_.back();
  taken_first_.clear(), firsts_.clear(), starts_.clear(), way_.clear();
  for (std::size_t index = earlier + 1; index + 1 < steps_.size(); ++index) {
    const step& one = steps_[index];
    if (precedes(earlier, one.known)) continue;
    taken_first_.push_back(index);
    if (precedes(index, later.known)) way_.push_back(one.by);
    if (std::ranges::any_of(firsts_, [&](auto first) { return precedes(first, one.known); }))
      continue;
    firsts_.push_back(index);
    starts_.push_back(one.by);
  }
  way_.push_back(later.by);
  return {earlier, starts_, way_};
}

}  // namespace tidypool::scheduler
