#include "proptests/scheduler/strategies/allowances.hpp"

#include <algorithm>

#include "proptests/scheduler/runtime/intent.hpp"

namespace tidypool::scheduler {

allowances::past& allowances::past_of(unsigned thread) {
  if (threads_.size() <= thread) threads_.resize(thread + 1);
  return threads_[thread];
}

std::uint32_t& allowances::version_of(object_number object) {
  if (versions_.size() <= object) versions_.resize(object + 1);
  return versions_[object];
}

void allowances::expect(unsigned thread, const event& next, std::uint32_t visit) {
  past& own = past_of(thread);
  own.next = next;
  own.visit = visit;
  if (next.tries && each_.retries == 0) own.next.blocked_by = is_owned;
}

allowances::attempt* allowances::same_attempt(past& own) {
  const std::span all(own.attempts.items, own.attempts.size);
  const auto same = std::ranges::find_if(all, [&](const attempt& one) {
    return one.object == own.next.object && one.verb == own.next.verb;
  });
  return same == all.end() ? nullptr : &*same;
}

// A loop that polls under a lock writes in every round, and is known by its yield alone.
bool allowances::has_retried_enough(past& own) const {
  if (own.next.polls) return own.visit >= std::max(each_.retries, 1U);
  const attempt* const before = same_attempt(own);
  return before != nullptr && before->count >= each_.retries;
}

bool allowances::is_spent(const option& next) {
  past& own = past_of(next.thread);
  if (next.how == move::expire) return own.timeouts >= each_.early_timeouts;
  if (next.how == move::spurious) return own.spurious >= each_.spurious_wake_ups;
  if (own.next.tries && each_.retries == 0) return next.is_in_vain;
  const auto is_as_it_was = [&](const look& one) { return version_of(one.object) == one.version; };
  return has_retried_enough(own) && std::ranges::all_of(own.looks.view(), is_as_it_was);
}

void allowances::begin_step(turn next, std::pmr::vector<touch>& touches) {
  past& own = past_of(next.thread);
  own.timeouts += next.how == move::expire ? 1 : 0;
  own.spurious += next.how == move::spurious ? 1 : 0;
  own.has_shared = own.has_shared || (own.next.object != 0 && own.next.code != op::join);
  if (!has_retried_enough(own)) return;
  for (const look& one : own.looks.view()) touches.push_back({touch::reads, 0, one.object});
}

// It may have missed the very change that it waits for.
void allowances::count_unusual_value(unsigned thread) {
  past& own = past_of(thread);
  ++own.unusual;
  own.forget_retries();
}

void allowances::end_step(unsigned thread, std::span<const touch> touches) {
  past& own = past_of(thread);
  bool progresses = false;
  for (const touch& one : touches) {
    if (one.how == touch::writes) ++version_of(one.what);
    progresses = progresses || one.how == touch::writes || one.how == touch::enables;
  }
  if (progresses) return own.forget_retries();
  const auto earlier_look = [&](const touch& one) {
    return std::ranges::find(own.looks.items, own.looks.items + own.looks.size, one.what,
                             &look::object);
  };
  const auto is_news = [&](const touch& one) {
    const look* const before = earlier_look(one);
    return before != own.looks.items + own.looks.size && before->version != version_of(one.what);
  };
  const bool is_full = own.looks.room() < touches.size() || own.attempts.room() == 0;
  if (is_full || std::ranges::any_of(touches, is_news)) own.forget_retries();
  for (const touch& one : touches) {
    if (earlier_look(one) == own.looks.items + own.looks.size) {
      own.looks.add({one.what, version_of(one.what)});
    }
  }
  if (own.next.object == 0 || own.next.may_block) return;
  if (same_attempt(own) == nullptr) own.attempts.add({own.next.object, own.next.verb, 0});
  ++same_attempt(own)->count;
}

}  // namespace tidypool::scheduler
