// Each case runs on real threads and under the scheduler, and must give the same in both.

#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <threads.h>
#include <unistd.h>

#include <atomic>
#include <climits>
#include <csignal>

#include "proptests/scheduler/tests/expect.hpp"

// What C's pthread_cleanup_push is made of. C++ is given destructors in its place.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" void _pthread_cleanup_push(_pthread_cleanup_buffer*, void (*)(void*), void*);
// NOLINTEND(bugprone-reserved-identifier)

namespace tidypool::scheduler {
namespace {

using results = std::vector<long>;

constexpr timespec overfull{0, 1'000'000'000}, negative{-1, 0}, long_ago{1, 0};
constexpr clockid_t no_clock = 99;

long errno_of(long result) { return result < 0 ? errno : 0; }

timespec soon(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  time.tv_nsec += 2'000'000;
  return {time.tv_sec + time.tv_nsec / overfull.tv_nsec, time.tv_nsec % overfull.tv_nsec};
}

long on_another_thread(const std::function<long()>& call) {
  long result = 0;
  std::thread([&] { result = call(); }).join();
  return result;
}

long futex(std::atomic<int>& word, int operation, int value, const timespec* time, unsigned mask) {
  return syscall(SYS_futex, &word, operation | FUTEX_PRIVATE_FLAG, value, time, nullptr, mask);
}

results bad_times() {
  pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
  pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;
  sem_t semaphore;
  sem_init(&semaphore, 0, 0);
  std::atomic<int> word = 0;
  timespec now{};
  return {errno_of(nanosleep(&overfull, nullptr)),
          errno_of(nanosleep(&negative, nullptr)),
          clock_nanosleep(no_clock, 0, &long_ago, nullptr),
          errno_of(clock_gettime(no_clock, &now)),
          pthread_mutex_timedlock(&mutex, &overfull),
          on_another_thread([&] { return pthread_mutex_timedlock(&mutex, &overfull); }),
          on_another_thread([&] { return pthread_mutex_timedlock(&mutex, &negative); }),
          pthread_cond_timedwait(&changed, &mutex, &overfull),
          pthread_cond_timedwait(&changed, &mutex, &long_ago),
          pthread_cond_clockwait(&changed, &mutex, no_clock, &long_ago),
          pthread_mutex_unlock(&mutex),
          pthread_rwlock_timedrdlock(&table, &overfull),
          errno_of(sem_timedwait(&semaphore, &overfull)),
          errno_of(sem_clockwait(&semaphore, no_clock, &long_ago)),
          errno_of(futex(word, FUTEX_WAIT, 0, &overfull, 0)),
          errno_of(futex(word, FUTEX_WAIT_BITSET, 0, &long_ago, 0))};
}

results wakes_by_count_and_mask() {
  std::atomic<int> word = 0;
  const auto wait = [&] {
    while (word == 0) futex(word, FUTEX_WAIT_BITSET, 0, nullptr, 0b01);
  };
  const std::jthread first(wait), second(wait);
  long unmatched = 0, most_at_once = 0;
  for (long woken = 0; woken < 2; std::this_thread::yield()) {
    unmatched += futex(word, FUTEX_WAKE_BITSET, INT_MAX, nullptr, 0b10);
    const long now = futex(word, FUTEX_WAKE_BITSET, 1, nullptr, 0b11);
    most_at_once = std::max(most_at_once, now);
    woken += now;
  }
  word = 1;
  futex(word, FUTEX_WAKE, INT_MAX, nullptr, 0);
  return {unmatched, most_at_once};
}

results a_waiting_writer_keeps_readers_out() {
  pthread_rwlock_t lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
  pthread_rwlock_rdlock(&lock);
  const std::jthread writer([&] { pthread_rwlock_wrlock(&lock), pthread_rwlock_unlock(&lock); });
  long refusal = 0;
  while ((refusal = pthread_rwlock_tryrdlock(&lock)) == 0) {
    pthread_rwlock_unlock(&lock);
    std::this_thread::yield();
  }
  const timespec limit = soon(CLOCK_REALTIME);
  return {refusal, pthread_rwlock_timedrdlock(&lock, &limit), pthread_rwlock_unlock(&lock)};
}

results a_robust_mutex_outlives_its_owner() {
  pthread_mutexattr_t robust;
  pthread_mutexattr_init(&robust);
  pthread_mutexattr_setrobust(&robust, PTHREAD_MUTEX_ROBUST);
  pthread_mutex_t mutex;
  pthread_mutex_init(&mutex, &robust);
  const auto lock = [&] { return pthread_mutex_lock(&mutex); };
  const auto unlock = [&] { return pthread_mutex_unlock(&mutex); };
  return {on_another_thread(lock),
          lock(),
          pthread_mutex_consistent(&mutex),
          unlock(),
          unlock(),
          on_another_thread(lock),
          lock(),
          unlock(),
          lock()};
}

results pthread_exit_runs_cleanup_handlers() {
  long cleaned = 0;
  const auto leave = [](void* count) -> void* {
    _pthread_cleanup_buffer buffer;
    _pthread_cleanup_push(&buffer, [](void* same) { ++*static_cast<long*>(same); }, count);
    pthread_exit(count);
  };
  pthread_t other;
  void* result = nullptr;
  pthread_create(&other, nullptr, leave, &cleaned);
  return {pthread_join(other, &result), cleaned, result == &cleaned};
}

results a_thread_sets_its_own_priority() {
  const int usual = getpriority(PRIO_PROCESS, 0);
  const long changed = on_another_thread([&] {
    return errno_of(setpriority(PRIO_PROCESS, gettid(), usual + 1)) * 100 +
           getpriority(PRIO_PROCESS, gettid()) - std::min(usual + 1, 19);
  });
  return {changed, getpriority(PRIO_PROCESS, 0) - usual};
}

results each_thread_has_its_signal_mask() {
  const auto blocks = [](int how, int signal) -> long {
    sigset_t one, before;
    sigemptyset(&one);
    sigaddset(&one, signal);
    pthread_sigmask(how, &one, &before);
    return sigismember(&before, signal);
  };
  return {blocks(SIG_BLOCK, SIGUSR1),
          on_another_thread([&] { return blocks(SIG_UNBLOCK, SIGUSR1); }),
          on_another_thread([&] { return blocks(SIG_BLOCK, SIGUSR2); }),
          blocks(SIG_UNBLOCK, SIGUSR2), blocks(SIG_UNBLOCK, SIGUSR1)};
}

results a_joined_threads_id_is_used_again() {
  const auto id = [] { return static_cast<long>(pthread_self()); };
  return {on_another_thread(id) == on_another_thread(id)};
}

results c11_threads_work() {
  struct mailbox {
    mtx_t mutex;
    cnd_t filled;
    long letter;
  } box{};
  mtx_init(&box.mutex, mtx_timed);
  cnd_init(&box.filled);
  const auto post = [](void* given) {
    auto& same = *static_cast<mailbox*>(given);
    mtx_lock(&same.mutex);
    same.letter = 5;
    cnd_signal(&same.filled);
    mtx_unlock(&same.mutex);
    return 7;
  };
  thrd_t other;
  int result = 0;
  timespec now{};
  mtx_lock(&box.mutex);
  thrd_create(&other, post, &box);
  while (box.letter == 0) cnd_wait(&box.filled, &box.mutex);
  return {thrd_join(other, &result),
          result,
          on_another_thread([&] { return mtx_trylock(&box.mutex); }),
          cnd_timedwait(&box.filled, &box.mutex, &long_ago),
          mtx_unlock(&box.mutex),
          timespec_get(&now, TIME_UTC),
          std::abs(now.tv_sec - std::time(nullptr)) < 60};
}

results a_sleep_takes_no_processor_time() {
  const auto used = [] {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
  };
  const auto before = used();
  std::this_thread::sleep_for(100ms);
  return {used() - before < 100ms};
}

results a_thread_gets_the_stack_that_it_asks_for() {
  pthread_attr_t large;
  pthread_attr_init(&large);
  pthread_attr_setstacksize(&large, 40 << 20);
  const auto fill = [](void*) -> void* {
    volatile char room[30 << 20];
    for (std::size_t place = sizeof room; place > 0; place -= 32 << 10) room[place - 1] = 1;
    return nullptr;
  };
  pthread_t other;
  return {pthread_create(&other, &large, fill, nullptr), pthread_join(other, nullptr)};
}

results a_condition_keeps_its_clock() {
  pthread_condattr_t monotonic;
  pthread_condattr_init(&monotonic);
  pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
  pthread_cond_t changed;
  pthread_cond_init(&changed, &monotonic);
  std::mutex mutex;
  const std::lock_guard held(mutex);
  const timespec limit = soon(CLOCK_MONOTONIC);
  while (pthread_cond_timedwait(&changed, mutex.native_handle(), &limit) == 0) {
  }
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return {std::pair(now.tv_sec, now.tv_nsec) >= std::pair(limit.tv_sec, limit.tv_nsec)};
}

results a_pipe_carries_more_than_it_holds() {
  int ends[2];
  const long made = pipe(ends);
  std::vector<char> bytes(200'000);
  long written = 0, total = 0;
  std::thread writer([&] { written = write(ends[1], bytes.data(), bytes.size()), close(ends[1]); });
  std::vector<char> buffer(70'000);
  while (const long count = read(ends[0], buffer.data(), buffer.size())) total += count;
  writer.join();
  return {made, written, total, close(ends[0])};
}

results a_socket_pair_is_selected() {
  int ends[2];
  socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
  char byte = 0;
  const long early = errno_of(recv(ends[0], &byte, 1, MSG_DONTWAIT));
  const std::jthread sender([&] { send(ends[1], "x", 1, 0); });
  fd_set readable;
  FD_ZERO(&readable);
  FD_SET(ends[0], &readable);
  return {early, select(ends[0] + 1, &readable, nullptr, nullptr, nullptr),
          recv(ends[0], &byte, 1, 0), byte};
}

results epoll_sees_an_edge_once_and_a_timer() {
  const int set = epoll_create1(0), bell = eventfd(1, 0),
            timer = timerfd_create(CLOCK_MONOTONIC, 0);
  epoll_event edge{EPOLLIN | EPOLLET, {.u32 = 1}}, level{EPOLLIN, {.u32 = 2}}, seen{};
  epoll_ctl(set, EPOLL_CTL_ADD, bell, &edge);
  epoll_ctl(set, EPOLL_CTL_ADD, timer, &level);
  const auto next = [&](int limit) -> long {
    return epoll_wait(set, &seen, 1, limit) == 1 ? seen.data.u32 : 0;
  };
  const itimerspec once{.it_interval = {}, .it_value = {0, 2'000'000}};
  eventfd_t expiries = 0;
  pollfd spent{timer, POLLIN, 0};
  return {next(-1),
          next(1),
          timerfd_settime(timer, 0, &once, nullptr),
          next(-1),
          read(timer, &expiries, sizeof expiries),
          static_cast<long>(expiries),
          poll(&spent, 1, 1)};
}

struct row {
  const char* name;
  results (*run)();
  /// A sanitizer's interceptors refuse it, or do otherwise than glibc.
  bool plain_only = false;
};

std::ostream& operator<<(std::ostream& out, const row& one) { return out << one.name; }

#define ROW(function, ...) \
  row { #function, function, __VA_ARGS__ }

const row table[] = {ROW(bad_times),
                     ROW(wakes_by_count_and_mask),
                     ROW(a_waiting_writer_keeps_readers_out),
                     ROW(a_robust_mutex_outlives_its_owner, true),
                     ROW(pthread_exit_runs_cleanup_handlers, true),
                     ROW(a_thread_sets_its_own_priority),
                     ROW(each_thread_has_its_signal_mask),
                     ROW(a_joined_threads_id_is_used_again, true),
                     ROW(c11_threads_work, true),
                     ROW(a_sleep_takes_no_processor_time),
                     ROW(a_thread_gets_the_stack_that_it_asks_for),
                     ROW(a_condition_keeps_its_clock),
                     ROW(a_pipe_carries_more_than_it_holds),
                     ROW(a_socket_pair_is_selected),
                     ROW(epoll_sees_an_edge_once_and_a_timer)};

class Hooks : public testing::TestWithParam<row> {};

TEST_P(Hooks, AgreeWithGlibc) {
  if (GetParam().plain_only && sanitizer::present()) GTEST_SKIP();
  const results real = GetParam().run();
  expect_pass(
      [&] {
        const results ours = GetParam().run();
        if (ours == real) return;
        require(false, testing::PrintToString(ours) + " for " + testing::PrintToString(real));
      },
      {.schedules = 40});
}

INSTANTIATE_TEST_SUITE_P(, Hooks, testing::ValuesIn(table));

TEST(WriterPreference, ShowsTheHangOfANestedReadLock) {
  expect_failure("deadlock", [] {
    pthread_rwlock_t lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
    const std::jthread writer([&] { pthread_rwlock_wrlock(&lock), pthread_rwlock_unlock(&lock); });
    pthread_rwlock_rdlock(&lock), pthread_rwlock_rdlock(&lock);
    pthread_rwlock_unlock(&lock), pthread_rwlock_unlock(&lock);
  });
}

}  // namespace
}  // namespace tidypool::scheduler
