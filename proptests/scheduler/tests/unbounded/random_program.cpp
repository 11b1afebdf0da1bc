#include "proptests/scheduler/tests/unbounded/random_program.hpp"

#include <fcntl.h>
#include <linux/futex.h>
#include <semaphore.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cmath>
#include <condition_variable>
#include <csignal>
#include <shared_mutex>

#include "proptests/scheduler/strategies/dice.hpp"
#include "proptests/scheduler/tests/expect.hpp"

namespace tidypool::scheduler {
namespace {

using std::memory_order_acquire, std::memory_order_relaxed, std::memory_order_release;

struct shared_cell {
  shared_cell() { sem_init(&units, 0, 1); }

  std::timed_mutex mutex;
  std::mutex waiters_mutex;
  std::condition_variable changed;
  std::recursive_mutex recursive;
  std::shared_mutex table_mutex;
  sem_t units{};
  std::once_flag once;
  std::atomic<int> atomic = 0;
  int word = 0;
  std::array<int, 2> pipe_ends{};
  std::array<std::uint64_t, 6> values{};  // One under each way of guarding.
};

struct doer {
  std::uint64_t stamp(unsigned which) const {
    return at.values[which] = mix(at.values[which], self);
  }

  shared_cell& at;
  unsigned self;
  bool hides_a_dependence;
};

enum family {
  locks,
  conditions,
  readers,
  semaphores,
  atomics,
  futexes,
  pipes,
  records,
  sundries,
  families
};

struct word {
  const char* name;
  family of;
  unsigned steps;
  bool is_plain;
  std::uint64_t (*act)(const doer&);
};

std::uint64_t with_held(const doer& me, unsigned which, auto held) {
  return held.owns_lock() ? me.stamp(which) : 0;
}

// clang-format off
const word vocabulary[] = {
    {"lock", locks, 3, true, [](auto& me) { return with_held(me, 0, std::unique_lock(me.at.mutex)); }},
    {"try_lock", locks, 3, true, [](auto& me) { return with_held(me, 0, std::unique_lock(me.at.mutex, std::try_to_lock)); }},
    {"timed_lock", locks, 3, false, [](auto& me) { return with_held(me, 0, std::unique_lock(me.at.mutex, 1s)); }},
    {"recursive", locks, 6, true, [](auto& me) {
       const std::lock_guard outer(me.at.recursive);
       return with_held(me, 1, std::unique_lock(me.at.recursive));
     }},
    {"lock_and_store", locks, 4, true, [](auto& me) {
       const std::lock_guard held(me.at.mutex);
       return me.stamp(0) + me.at.atomic.exchange(int(me.self) + 1);
     }},
    {"sleep_locked", locks, 4, false, [](auto& me) {
       const std::lock_guard held(me.at.mutex);
       return std::this_thread::sleep_for(1s), me.stamp(0);
     }},
    {"timed_wait", conditions, 6, false, [](auto& me) {
       std::unique_lock held(me.at.waiters_mutex);
       const auto status = me.at.changed.wait_for(held, 1s);
       return me.stamp(2) + unsigned(status);
     }},
    {"notify_one", conditions, 1, true, [](auto& me) { return me.at.changed.notify_one(), 0UL; }},
    {"notify_all", conditions, 1, true, [](auto& me) { return me.at.changed.notify_all(), 0UL; }},
    {"read", readers, 3, true, [](auto& me) { return std::shared_lock(me.at.table_mutex), 0UL; }},
    {"read_value", readers, 3, true, [](auto& me) {
       const std::shared_lock held(me.at.table_mutex);
       return me.at.values[3];
     }},
    {"write", readers, 3, true, [](auto& me) { return with_held(me, 3, std::unique_lock(me.at.table_mutex)); }},
    {"try_write", readers, 3, true, [](auto& me) { return with_held(me, 3, std::unique_lock(me.at.table_mutex, std::try_to_lock)); }},
    {"post", semaphores, 2, true, [](auto& me) { return sem_post(&me.at.units), 0UL; }},
    {"try_wait", semaphores, 1, true, [](auto& me) -> std::uint64_t {
       return sem_trywait(&me.at.units) == 0 && sem_post(&me.at.units) == 0;
     }},
    {"borrow", semaphores, 4, true, [](auto& me) -> std::uint64_t {
       sem_wait(&me.at.units);
       const int before = me.at.atomic.exchange(int(me.self) + 1);
       return sem_post(&me.at.units), before;
     }},
    {"load", atomics, 1, true, [](auto& me) -> std::uint64_t { return me.at.atomic.load(); }},
    {"store", atomics, 1, true, [](auto& me) { return me.at.atomic.store(int(me.self) + 1), 0UL; }},
    {"add", atomics, 1, true, [](auto& me) -> std::uint64_t { return me.at.atomic.fetch_add(4); }},
    {"relaxed_load", atomics, 1, false, [](auto& me) -> std::uint64_t { return me.at.atomic.load(memory_order_relaxed); }},
    {"acquire", atomics, 1, false, [](auto& me) -> std::uint64_t { return me.at.atomic.load(memory_order_acquire); }},
    {"release", atomics, 1, false, [](auto& me) { return me.at.atomic.store(int(me.self) + 1, memory_order_release), 0UL; }},
    {"weak_exchange", atomics, 1, false, [](auto& me) -> std::uint64_t {
       int found = 0;
       return me.at.atomic.compare_exchange_weak(found, 9, memory_order_relaxed) ? 99 : found;
     }},
    {"fence", atomics, 1, false, [](auto&) { return std::atomic_thread_fence(std::memory_order_seq_cst), 0UL; }},
    {"brief_spin", atomics, 4, false, [](auto& me) -> std::uint64_t {
       int looks = 0;
       while (looks < 5 && me.at.atomic.load() == 0) ++looks;
       return looks;
     }},
    {"futex_wait", futexes, 3, false, [](auto& me) -> std::uint64_t {
       const timespec limit{1, 0};
       return syscall(SYS_futex, &me.at.word, FUTEX_WAIT_PRIVATE, 0, &limit) == 0 ? 0 : errno;
     }},
    {"futex_wake", futexes, 2, false, [](auto& me) -> std::uint64_t {
       schedule_point();
       return syscall(SYS_futex, &me.at.word, FUTEX_WAKE_PRIVATE, 1);
     }},
    {"send", pipes, 2, false, [](auto& me) -> std::uint64_t { return write(me.at.pipe_ends[1], &me.self, 1); }},
    {"receive", pipes, 2, false, [](auto& me) -> std::uint64_t {
       char byte = 9;
       return read(me.at.pipe_ends[0], &byte, 1) + byte;
     }},
    {"record", records, 1, true, [](auto& me) {
       schedule_point();
       if (me.hides_a_dependence) return me.stamp(4);
       const bookkeeping scope(&me.at.values);
       return me.stamp(4);
     }},
    {"record_if_first", records, 1, true, [](auto& me) {
       if (me.at.atomic.load() != 0) return 0UL;
       const bookkeeping scope(&me.at.values);
       return me.stamp(4);
     }},
    {"await_quiet", records, 1, true, [](auto& me) {
       if (me.self == 0) wait_until_quiet();
       return 0UL;
     }},
    {"signal_self", sundries, 3, false, [](auto& me) -> std::uint64_t {
       static thread_local std::atomic<int>* counted;
       counted = &me.at.atomic;
       std::signal(SIGUSR1, [](int) { ++*counted; });
       return std::raise(SIGUSR1), me.at.atomic.load();
     }},
    {"once", sundries, 2, false, [](auto& me) { return std::call_once(me.at.once, [&] { me.stamp(5); }), me.at.values[5]; }},
    {"choose", sundries, 1, true, [](auto& me) -> std::uint64_t { return check::choose(2) == 0 ? 0 : me.at.atomic++; }},
    {"sleep", sundries, 1, false, [](auto& me) { return std::this_thread::sleep_for(1s * (1 + me.self % 2)), 0UL; }},
    {"yield", sundries, 1, false, [](auto&) { return std::this_thread::yield(), 0UL; }},
    {"helper", sundries, 5, true, [](auto& me) {
       std::uint64_t seen = 0;
       std::thread([&] { seen = me.at.atomic++; }).join();
       return seen;
     }},
};
// clang-format on

}  // namespace

drawn_program::drawn_program(std::uint64_t seed, const recipe& wanted)
    : hides_a_dependence_(wanted.hides_a_dependence) {
  dice luck(seed);
  leaves_threads = luck.one_in(8);
  // Deeds of a few families meet each other far more often than those of all.
  const std::array chosen{luck.below(families), luck.below(families), luck.among({atomics, locks})};
  scripts_.resize(luck.among({2, 2, 3, 3, 4}));
  for (std::size_t tries = 0; tries < 24; ++tries) {
    deed next{luck.below(std::size(vocabulary)), luck.one_in(4) ? 1U : 0U};
    while (std::ranges::count(chosen, vocabulary[next.word].of) == 0 ||
           (wanted.is_plain && !vocabulary[next.word].is_plain)) {
      next.word = luck.below(std::size(vocabulary));
    }
    std::vector<deed>& script = scripts_[scripts_.size() - 1 - tries % scripts_.size()];
    script.push_back(next);
    if (script.size() > 4 || interleavings() > wanted.most_interleavings) script.pop_back();
  }
  scripts_.erase(
      std::remove_if(scripts_.begin() + 1, scripts_.end(), [](auto& one) { return one.empty(); }),
      scripts_.end());
}

double drawn_program::interleavings() const {
  double all = 0, logarithm = 0;
  for (const std::vector<deed>& script : scripts_) {
    double steps = &script == &scripts_.front() ? double(scripts_.size()) - 1
                   : script.empty()             ? 0
                                                : 1;
    for (const deed& one : script) steps += vocabulary[one.word].steps;
    all += steps;
    logarithm -= std::lgamma(steps + 1);
  }
  return std::exp(logarithm + std::lgamma(all + 1));
}

std::uint64_t drawn_program::operator()() const {
  static std::array<shared_cell, 2> cells;
  static std::array<std::uint64_t, 4> seen;
  const auto uses_a_pipe = [](const std::vector<deed>& script) {
    return std::ranges::any_of(script,
                               [](const deed& one) { return vocabulary[one.word].of == pipes; });
  };
  for (shared_cell& one : cells) {
    if (std::ranges::any_of(scripts_, uses_a_pipe))
      require(pipe2(one.pipe_ends.data(), O_NONBLOCK) == 0);
  }
  const auto act = [this](unsigned self) {
    for (const auto [word, cell] : scripts_[self]) {
      seen[self] = mix(seen[self], vocabulary[word].act({cells[cell], self, hides_a_dependence_}));
    }
  };
  std::array<std::thread, 4> others;
  for (unsigned self = 1; self < scripts_.size(); ++self) others[self] = std::thread(act, self);
  act(0);
  for (std::thread& other : others) {
    if (other.joinable()) leaves_threads ? other.detach() : other.join();
  }
  return leaves_threads ? seen[0] : mix(mix(seen[0], seen[1]), mix(seen[2], seen[3]));
}

std::string drawn_program::text() const {
  std::string all = leaves_threads ? "leaves threads" : "joins";
  for (const std::vector<deed>& script : scripts_) {
    all += "\n -";
    for (const auto [word, cell] : script)
      all += std::string(" ") + vocabulary[word].name + (cell == 0 ? "" : "'");
  }
  return all;
}

}  // namespace tidypool::scheduler
