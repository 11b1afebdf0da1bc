// Ways to keep two steps apart, each with the mistake that people make with it.

#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <sys/epoll.h>

#include <condition_variable>
#include <mutex>
#include <shared_mutex>

#include "proptests/tests/oracle/vocabulary.hpp"

namespace tidypool::reality {
namespace {

struct spin_lock {
  spin_lock() { pthread_spin_init(&word, PTHREAD_PROCESS_PRIVATE); }
  void lock() { pthread_spin_lock(&word); }
  bool try_lock() { return pthread_spin_trylock(&word) == 0; }
  void unlock() { pthread_spin_unlock(&word); }
  pthread_spinlock_t word;
};

/// The flaw is that each side has a lock of its own.
template <class Lock>
ordering by_a_lock(draft& code, bool flawed) {
  const auto first = code.add<Lock>(), second = flawed ? code.add<Lock>() : first;
  const auto enter = [&](handle<Lock> lock) -> std::vector<step> {
    if (!code.one_in(3)) return {{"locks", [=](actor& self) { lock.in(self).lock(); }}};
    return {{"tries to lock", [=](actor& self) { self.is_barred = !lock.in(self).try_lock(); }}};
  };
  const auto leave = [&](handle<Lock> lock) -> std::vector<step> {
    return {{"unlocks", [=](actor& self) {
               if (!self.is_barred) lock.in(self).unlock();
             }}};
  };
  return {enter(first), leave(first), enter(second), leave(second), true};
}

/// The flaw is that the writer shares it too.
ordering by_a_shared_lock(draft& code, bool flawed) {
  const auto lock = code.add<std::shared_mutex>();
  const step shares{"shares a lock", [=](actor& self) { lock.in(self).lock_shared(); }};
  const step unshares{"unlocks", [=](actor& self) { lock.in(self).unlock_shared(); }};
  if (flawed) return {{shares}, {unshares}, {shares}, {unshares}, true, true};
  const step locks{"locks a shared lock", [=](actor& self) { lock.in(self).lock(); }};
  const step unlocks{"unlocks", [=](actor& self) { lock.in(self).unlock(); }};
  return {{locks}, {unlocks}, {shares}, {unshares}, true, true};
}

/// The flaw is that the signal is sent too soon.
ordering handing_over(step sends, step receives, bool flawed) {
  ordering made{.before_second = {std::move(receives)}};
  (flawed ? made.before_first : made.after_first).push_back(std::move(sends));
  return made;
}

/// The flaw is a relaxed order, on one side or both.
ordering by_a_flag(draft& code, bool flawed) {
  const any_atomic flag(code, "the flag");
  const std::size_t weak = flawed ? 1 + code.below(3) : 0;
  const int out =
      (weak & 1) != 0 ? __ATOMIC_RELAXED : code.among({__ATOMIC_RELEASE, __ATOMIC_SEQ_CST});
  const int in =
      (weak & 2) != 0 ? __ATOMIC_RELAXED : code.among({__ATOMIC_ACQUIRE, __ATOMIC_SEQ_CST});
  const auto sets = code.among({any_atomic::store, any_atomic::store, any_atomic::exchange,
                                any_atomic::add, any_atomic::exchange_if});
  const auto looks = code.among({any_atomic::load, any_atomic::load, any_atomic::add});
  const bool waits = code.one_in(2);
  const auto receive = [=](actor& self) {
    while ((self.is_barred = flag.operate(self, looks, in) == 0) && waits) sched_yield();
  };
  return handing_over(
      {flag.describe(sets, out), [=](actor& self) { flag.operate(self, sets, out, 1); }},
      {flag.describe(looks, in) + (waits ? ", until it is set" : ""), receive}, false);
}

ordering by_a_condition(draft& code, bool flawed) {
  struct monitor {
    std::mutex mutex{};
    std::condition_variable changed{};
    bool is_set = false;
  };
  const auto shared = code.add<monitor>();
  const auto notify = [=, all = code.one_in(2)](actor& self) {
    auto& [mutex, changed, is_set] = shared.in(self);
    std::unique_lock{mutex}, is_set = true;
    all ? changed.notify_all() : changed.notify_one();
  };
  const auto wait = [=](actor& self) {
    monitor& own = shared.in(self);
    std::unique_lock held(own.mutex);
    own.changed.wait(held, [&] { return own.is_set; });
  };
  return handing_over({"notifies", notify}, {"waits on the condition", wait}, flawed);
}

ordering by_a_semaphore(draft& code, bool flawed) {
  struct semaphore {
    semaphore() { sem_init(&count, 0, 0); }
    sem_t count;
  };
  const auto shared = code.add<semaphore>();
  const auto take = code.among({sem_wait, static_cast<int (*)(sem_t*)>(sem_trywait)});
  return handing_over({"posts", [=](actor& self) { sem_post(&shared.in(self).count); }},
                      {"takes from the semaphore",
                       [=](actor& self) { self.is_barred = take(&shared.in(self).count) != 0; }},
                      flawed);
}

ordering by_a_barrier(draft& code, bool flawed) {
  struct barrier {
    barrier() { pthread_barrier_init(&both, nullptr, 2); }
    pthread_barrier_t both;
  };
  const auto shared = code.add<barrier>();
  const step meets{"waits at the barrier",
                   [=](actor& self) { pthread_barrier_wait(&shared.in(self).both); }};
  return handing_over(meets, meets, flawed);
}

ordering by_a_descriptor(draft& code, bool flawed) {
  const auto kind = code.among({conduit::pipe, conduit::sockets, conduit::event});
  const bool blocks = code.one_in(2), polls = !blocks && code.one_in(2);
  const auto shared = code.add<conduit>(kind, blocks);
  const auto receive = [=](actor& self) {
    pollfd watched{shared.in(self).out.number, POLLIN, 0};
    if (polls) poll(&watched, 1, -1);
    self.is_barred = shared.in(self).take() == 0;
  };
  const std::string name = conduit::names[kind];
  return handing_over({"writes to " + name, [=](actor& self) { shared.in(self).put(); }},
                      {(blocks  ? "reads "
                        : polls ? "polls and reads "
                                : "tries to read ") +
                           name,
                       receive},
                      flawed);
}

ordering by_an_epoll_set(draft& code, bool flawed) {
  struct watcher {
    watcher() { ready.put(); }
    owned_descriptor set{epoll_create1(0)};
    conduit ready{conduit::event, true};
  };
  const auto shared = code.add<watcher>();
  const auto add = [=](actor& self) {
    epoll_event event{EPOLLIN, {}};
    epoll_ctl(shared.in(self).set.number, EPOLL_CTL_ADD, shared.in(self).ready.out.number, &event);
  };
  const auto wait = [=, limit = code.among({0, -1})](actor& self) {
    epoll_event event{};
    self.is_barred = epoll_wait(shared.in(self).set.number, &event, 1, limit) != 1;
  };
  return handing_over({"adds to the epoll set", add}, {"waits on the epoll set", wait}, flawed);
}

}  // namespace

ordering draw_ordering(draft& code, bool flawed) {
  constexpr ordering (*ways[])(draft&, bool) = {by_a_lock<std::mutex>,
                                                by_a_lock<std::recursive_mutex>,
                                                by_a_lock<spin_lock>,
                                                by_a_shared_lock,
                                                by_a_flag,
                                                by_a_flag,
                                                by_a_flag,
                                                by_a_flag,
                                                by_a_condition,
                                                by_a_semaphore,
                                                by_a_barrier,
                                                by_a_descriptor,
                                                by_a_descriptor,
                                                by_an_epoll_set};
  return code.among(ways)(code, flawed);
}

}  // namespace tidypool::reality
