#include "proptests/scheduler/runtime/memory/weak_memory.hpp"

#include <algorithm>

namespace tidypool::scheduler {

vector_clock weak_memory::everything() const {
  vector_clock all;
  for (const view& one : views_) all.join(one.now);
  return all;
}

auto weak_memory::overlapping(const void* start, std::size_t size)
    -> std::pair<locations::iterator, locations::iterator> {
  const auto from = std::uintptr_t(start);
  auto first = locations_.lower_bound(from);
  if (first != locations_.begin() &&
      std::prev(first)->first + std::prev(first)->second.size > from) {
    --first;
  }
  auto last = first;
  while (last != locations_.end() && last->first < from + size) ++last;
  return {first, last};
}

// Code that is not instrumented shows only by the values that it leaves. Whoever acquires such a
// value is taken to learn everything, which may hide a fault in this schedule but invents none.
weak_memory::location& weak_memory::locate(const atomic_call& call, wide value) {
  const auto [first, last] = overlapping(call.address, call.size);
  const bool is_known = first != last;
  const bool fits =
      is_known && first->first == std::uintptr_t(call.address) && first->second.size == call.size;
  if (fits && first->second.stores.back().value == value) return first->second;

  store found{.value = value};
  for (auto part = first; part != last; ++part)
    found.released.join(part->second.stores.back().released);
  if (fits || (!is_known && call.does == atomic_call::load && value != 0)) {
    found.unseen = everything();
    for (unsigned thread = 0; thread < views_.size(); ++thread) views_[thread].now.tick(thread);
  }
  locations_.erase(first, last);
  return locations_[std::uintptr_t(call.address)] = {call.size, {std::move(found)}};
}

bool weak_memory::read_in_parts(unsigned thread, const atomic_call& call) {
  const auto [first, last] = overlapping(call.address, call.size);
  if (first == last ||
      (first->first == std::uintptr_t(call.address) && first->second.size == call.size)) {
    return false;
  }
  for (auto part = first; part != last; ++part)
    read(thread, part->second.stores.back(), call.on_success);
  return true;
}

// Coherence, and then the four rules of [atomics.order] on the order of seq_cst operations: between
// two accesses, a fence and an access either way, and two fences, which `exchange_views` covers.
std::size_t weak_memory::oldest_readable(unsigned thread, const location& place, order how) {
  const vector_clock& known = clock_of(thread);
  const bool is_total = how == order::seq_cst;
  const auto is_visible = [&](const std::pair<std::uint16_t, moment>& sighting) {
    const auto [who, when] = sighting;
    return when <= known.visible(who) || when <= settled_.visible(who) ||
           (is_total && when <= fenced_.visible(who));
  };
  std::size_t index = place.stores.size() - 1;
  for (; index > 0; --index) {
    const store& one = place.stores[index];
    if (one.published && (is_total || *one.published < known.fence)) break;
    if (std::ranges::any_of(one.seen, is_visible)) break;
  }
  return index;
}

bool weak_memory::read(unsigned thread, store& one, order how) {
  view& reader = view_of(thread);
  vector_clock& learner = is_acquire(how) ? reader.now : reader.for_acquire_fence;
  learner.join(one.released);
  if (one.unseen) learner.join(*one.unseen);
  if (std::ranges::count(one.seen, thread, &std::pair<std::uint16_t, moment>::first) == 0) {
    one.seen.emplace_back(thread, reader.now.ordered(thread));
  }
  if (how != order::seq_cst || one.published) return false;
  one.published = fenced_.fence;
  return true;
}

weak_memory::store& weak_memory::write(unsigned thread, location& place, wide value, order how,
                                       bool updates) {
  view& writer = view_of(thread);
  store made{.value = value,
             .released = is_release(how) ? writer.now : writer.at_release_fence,
             .seen = {{thread, writer.now.ordered(thread)}},
             .thread = static_cast<std::uint16_t>(thread),
             .how = how};
  if (updates) made.released.join(place.stores.back().released);
  if (how == order::seq_cst) made.published = fenced_.fence;
  if (is_release(how)) writer.now.tick(thread);
  if (place.stores.size() == most_stores) place.stores.erase(place.stores.begin());
  return place.stores.emplace_back(std::move(made));
}

void weak_memory::fence(unsigned thread, order how) {
  view& own = view_of(thread);
  if (is_acquire(how)) own.now.join(own.for_acquire_fence);
  if (how == order::seq_cst) exchange_views(thread);
  if (!is_release(how)) return;
  own.at_release_fence = own.now;
  own.now.tick(thread);
}

void weak_memory::exchange_views(unsigned thread) {
  vector_clock& own = clock_of(thread);
  ++fenced_.fence;
  fenced_.see(own);
  own.see(fenced_);
  own.tick(thread);
}

void weak_memory::settle() {
  settled_ = everything();
  for (unsigned thread = 0; thread < views_.size(); ++thread) views_[thread].now.tick(thread);
}

void weak_memory::release(unsigned thread, const void* edge) {
  vector_clock& own = clock_of(thread);
  edges_[edge].join(own);
  own.tick(thread);
}

void weak_memory::forget(const void* start, std::size_t size) {
  const auto [first, last] = overlapping(start, size);
  locations_.erase(first, last);
}

}  // namespace tidypool::scheduler
