#pragma once

#include <tidypool/check.hpp>

#include "proptests/structures/linearizable.hpp"
#include "proptests/structures/tests/subjects.hpp"

namespace tidypool::structures::tests {

using items = std::deque<int>;

inline void push_back(items& all, int value) { all.push_back(value); }

inline item pop_front(items& all) {
  if (all.empty()) return {};
  const int first = all.front();
  all.pop_front();
  return first;
}

inline item pop_back(items& all) {
  if (all.empty()) return {};
  const int last = all.back();
  all.pop_back();
  return last;
}

inline any_structure spec_of(locked_map::fault fault) {
  using model = std::map<int, int>;
  check::structure<locked_map, model> spec([=] { return locked_map(fault); });
  spec.call("insert", &locked_map::insert,
            [](model& m, check::key key, int value) { return m.emplace(key, value).second; });
  spec.call("find", &locked_map::find,
            [](model& m, check::key key) { return m.contains(key) ? item(m[key]) : item(); });
  spec.call("erase", &locked_map::erase, [](model& m, check::key key) { return m.erase(key) > 0; });
  return spec.erased();
}

inline any_structure spec_of(blocking_queue::fault fault) {
  check::structure<blocking_queue, items> spec([=] { return blocking_queue(fault); });
  spec.call("put", &blocking_queue::put, push_back).waits_until([](const items& all) {
    return all.size() < blocking_queue::capacity;
  });
  spec.call("take", &blocking_queue::take, pop_front).waits_until([](const items& all) {
    return !all.empty();
  });
  return spec.erased();
}

inline any_structure spec_of(ring::fault fault, bool may_miss = true) {
  check::structure<ring, items> spec([=] { return ring(fault); });
  auto& push = spec.call("push", &ring::push, [](items& all, int value) {
    return all.size() < ring::capacity && (all.push_back(value), true);
  });
  push.only_in("producer");
  auto& pop = spec.call("pop", &ring::pop, pop_front).only_in("consumer");
  if (may_miss) push.may_give(false), pop.may_give(std::nullopt);
  return spec.erased();
}

inline any_structure spec_of(stealing_deque::fault fault, std::size_t size = 2) {
  check::structure<stealing_deque, items> spec([=] { return stealing_deque(fault, size); });
  spec.call("push", &stealing_deque::push, push_back).only_in("owner");
  spec.call("take", &stealing_deque::take, pop_back).only_in("owner");
  spec.call("steal", &stealing_deque::steal, pop_front).may_give(std::nullopt);
  return spec.erased();
}

inline any_structure spec_of(lock_free_stack::fault fault) {
  check::structure<lock_free_stack, items> spec([=] { return lock_free_stack(fault); });
  spec.call("push", &lock_free_stack::push, push_back);
  spec.call("pop", &lock_free_stack::pop, pop_back);
  return spec.erased();
}

inline any_structure spec_of(semaphore::fault fault) {
  check::structure<semaphore, int> spec([=] { return semaphore(fault); });
  spec.call("post", &semaphore::post, [](int& count) { ++count; });
  spec.call("try_wait", &semaphore::try_wait,
            [](int& count) { return count > 0 ? (--count, true) : false; });
  spec.call("wait", &semaphore::wait, [](int& count) { --count; }).waits_until([](int count) {
    return count > 0;
  });
  return spec.erased();
}

}  // namespace tidypool::structures::tests
