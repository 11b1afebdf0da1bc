#include "proptests/scheduler/runtime/memory/weak_memory.hpp"

#include <algorithm>

namespace tidypool::scheduler {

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

// A value that no instrumented atomic store left is an initial one, or a plain write's, or one from
// code that is not instrumented. Nothing tells these apart, so it orders nothing: a guess that it
// did would hide races. It may come from an update, and so goes on with the release sequence.
weak_memory::location& weak_memory::locate(const atomic_call& call, wide value) {
  const auto [first, last] = overlapping(call.address, call.size);
  const bool fits = first != last && first->first == std::uintptr_t(call.address) &&
                    first->second.size == call.size;
  if (fits && first->second.stores.back().value == value) return first->second;

  store found{.value = value};
  for (auto part = first; part != last; ++part)
    found.released.join(part->second.stores.back().released);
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
  if (std::ranges::count(one.seen, thread, &std::pair<std::uint16_t, moment>::first) == 0) {
    one.seen.emplace_back(thread, reader.now.ordered(thread));
  }
  if (how != order::seq_cst || one.published) return false;
  // RC11 allows this, as x86 needs. C++20's wording does not, which is a known defect (LWG 3941).
  if (one.thread == thread && is_buffered(one)) return false;
  one.published = fenced_.fence;
  return true;
}

bool weak_memory::is_buffered(const store& one) const {
  return one.buffered && one.buffered->drains == views_[one.thread].buffer.drains &&
         one.seen.size() == 1;
}

// A store may take any place that a load could read from. Only a seq_cst load can show that it took
// an earlier one than its turn gives it: without one, the other thread could simply have run later.
std::size_t weak_memory::overtakable(unsigned thread, const location& place, order how) {
  const auto lingers = [&](const store& one) {
    return one.thread != thread && is_buffered(one) &&
           one.buffered->seq_cst_loads != views_[one.thread].buffer.seq_cst_loads;
  };
  const auto newest = place.stores.rbegin();
  const auto count =
      static_cast<std::size_t>(std::find_if_not(newest, place.stores.rend(), lingers) - newest);
  if (count == 0) return 0;
  return std::min(count, place.stores.size() - 1 - oldest_readable(thread, place, how));
}

weak_memory::store& weak_memory::write(unsigned thread, location& place, wide value, order how,
                                       bool updates, std::size_t overtaken) {
  view& writer = view_of(thread);
  store made{.value = value,
             .released = is_release(how) ? writer.now : writer.at_release_fence,
             .seen = {{thread, writer.now.ordered(thread)}},
             .thread = static_cast<std::uint16_t>(thread),
             .how = how};
  const auto successor = [&] { return place.stores.end() - static_cast<long>(overtaken); };
  if (updates) made.released.join(successor()[-1].released);
  if (updates || how == order::seq_cst) {
    ++writer.buffer.drains;
  } else {
    made.buffered = writer.buffer;
  }
  if (how == order::seq_cst) made.published = fenced_.fence;
  if (is_release(how)) writer.now.tick(thread);
  if (place.stores.size() == most_stores) place.stores.erase(place.stores.begin());
  return *place.stores.insert(successor(), std::move(made));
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
  ++view_of(thread).buffer.drains;
  ++fenced_.fence;
  fenced_.see(own);
  own.see(fenced_);
  own.tick(thread);
}

void weak_memory::settle() {
  for (const view& one : views_) settled_.join(one.now);
  for (unsigned thread = 0; thread < views_.size(); ++thread) views_[thread].now.tick(thread);
}

void weak_memory::release(unsigned thread, const void* edge) {
  vector_clock& own = clock_of(thread);
  edges_[edge].join(own);
  own.tick(thread);
}

void weak_memory::forget_edges(const void* start, std::size_t size) {
  if (size < edges_.size()) {
    for (std::size_t offset = 0; offset < size; ++offset)
      edges_.erase(static_cast<const char*>(start) + offset);
    return;
  }
  std::erase_if(edges_, [&](const auto& edge) {
    return std::uintptr_t(edge.first) - std::uintptr_t(start) < size;
  });
}

void weak_memory::forget(const void* start, std::size_t size) {
  const auto [first, last] = overlapping(start, size);
  locations_.erase(first, last);
}

}  // namespace tidypool::scheduler
