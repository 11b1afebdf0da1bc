// Signals, the timers that send them, and cancellation.

#include <poll.h>
#include <semaphore.h>
#include <sys/signalfd.h>
#include <sys/time.h>

#include <atomic>
#include <condition_variable>
#include <csetjmp>
#include <set>

#include "proptests/scheduler/tests/kernel/as_linux.hpp"
#include "proptests/scheduler/tests/observations.hpp"

namespace tidypool::scheduler {
namespace {

std::atomic<long> handled = 0;
void note_signal(int number) { handled = handled * 100 + number; }

/// The alarm comes again and again, so that one surely comes in the call. It then ends the call.
long interrupted(int flags, const std::function<long()>& call, const program& end_it) {
  static const program* ending = nullptr;
  static int alarms = 0;
  ending = &end_it, alarms = 0;
  handle(SIGALRM, [](int) { ++alarms == 20 ? (*ending)() : void(); }, flags);
  ualarm(5'000, 5'000);
  const long result = call();
  ualarm(0, 0);
  return result;
}

TEST(Signal, InterruptsOrRestartsAWaitAsOnLinux) {
  for (const int flags : {0, SA_RESTART}) {
    expect_as_on_linux([=] {
      const pipe_ends ends;
      sem_t empty;
      sem_init(&empty, 0, 0);
      pollfd nothing{-1, 0, 0};
      return results{
          interrupted(
              flags, [&] { return ends.take(); }, [&] { ends.put(); }),
          interrupted(
              flags, [&] { return error_of(sem_wait(&empty)); }, [&] { sem_post(&empty); }),
          interrupted(
              flags, [&] { return error_of(poll(&nothing, 1, -1)); }, [] {}),
          interrupted(
              flags, [] { return error_of(usleep(100'000'000)); }, [] {}),
          interrupted(flags, [] { return error_of(pause()); }, [] {})};
    });
  }
}

TEST(Signal, StaysPendingWhileItIsBlockedAsOnLinux) {
  expect_as_on_linux([] {
    for (const int one : {SIGUSR1, SIGUSR2, SIGRTMIN}) handle(one, note_signal);
    change_mask(SIG_BLOCK, {SIGUSR1, SIGUSR2, SIGRTMIN});
    for (const int one : {SIGRTMIN, SIGUSR2, SIGUSR1, SIGUSR2, SIGRTMIN}) raise(one);
    sigset_t pending;
    sigpending(&pending);
    const long before = handled;
    change_mask(SIG_UNBLOCK, {SIGUSR1, SIGUSR2, SIGRTMIN});
    return results{before, sigismember(&pending, SIGUSR1), sigismember(&pending, SIGHUP), handled};
  });
}

TEST(Signal, IsTakenBySigwaitSigsuspendAndSignalfdAsOnLinux) {
  expect_as_on_linux([] {
    const sigset_t wanted = set_of({SIGUSR1}), none = set_of({});
    change_mask(SIG_BLOCK, {SIGUSR1});
    const auto sent = [](int value) {
      return std::jthread(sigqueue, getpid(), SIGUSR1, sigval{value});
    };
    const timespec briefly{0, 1000};
    results seen{error_of(sigtimedwait(&wanted, nullptr, &briefly))};
    siginfo_t info{};
    seen.push_back((sent(7), sigwaitinfo(&wanted, &info)));
    signalfd_siginfo told{};
    const std::jthread second = sent(8);
    seen.push_back(read(signalfd(-1, &wanted, 0), &told, sizeof told));
    handle(SIGUSR1, note_signal, SA_RESETHAND);
    const std::jthread third = sent(9);
    seen.push_back(error_of(sigsuspend(&none)));
    seen.insert(seen.end(), {info.si_int, info.si_code, told.ssi_int, handled,
                             std::signal(SIGUSR1, SIG_IGN) == SIG_DFL});
    return seen;
  });
}

TEST(Signal, OfAFaultOrABrokenPipeRunsTheProgramsHandler) {
  expect_as_on_linux([] {
    static sigjmp_buf safety;
    handle(SIGSEGV, [](int number) { note_signal(number), siglongjmp(safety, 1); });
    static int* volatile nowhere = nullptr;
    for (static int round = 0; round < 2; ++round) {
      if (sigsetjmp(safety, 1) == 0) *nowhere = 1;
    }
    const pipe_ends ends;
    close(ends.ends[0]);
    handle(SIGPIPE, note_signal);
    return results{ends.put(), handled};
  });
}

TEST(Signal, ForTheProcessGoesToAnyThreadThatDoesNotBlockIt) {
  const auto body = [] {
    handle(SIGUSR1, [](int) {
      const bookkeeping noted(nullptr);
      handled = thread_number() + 1;
    });
    const auto await = [] { wait_until(nullptr, [] { return handled != 0; }, "the signal"); };
    const std::jthread second(await), third(await);
    change_mask(SIG_BLOCK, {SIGUSR1});
    kill(getpid(), SIGUSR1);
    await();
    return handled.load();
  };
  for (const unsigned bound : {1U, check::unbounded}) {
    const observations all =
        observe(body, {.strategy = check::strategy::exhaustive, .preemptions = bound});
    EXPECT_TRUE(all.result.exhausted) << all.result;
    EXPECT_THAT(std::set(all.seen.begin(), all.seen.end()), ElementsAre(2, 3));
  }
}

TEST(Signal, MayComeWhileItsTargetHoldsALock) {
  const auto body = [] {
    static std::mutex mutex;
    handle(SIGUSR1, [](int) { holding(mutex, [] {}); });
    const std::jthread sender(pthread_kill, pthread_self(), SIGUSR1);
    holding(mutex, [] {});
  };
  const finding found = expect_failure("deadlock", body, {.strategy = check::strategy::exhaustive});
  EXPECT_THAT(steps_of(found, step_kind::notification), Contains("thread A handles SIGUSR1"));
  expect_failure("deadlock", body, without_a_bound);
}

TEST(Signal, MayComeBetweenALookAndAPause) {
  const auto body = [](bool is_sound) {
    handle(SIGUSR1, note_signal);
    if (is_sound) change_mask(SIG_BLOCK, {SIGUSR1});
    const std::jthread sender(pthread_kill, pthread_self(), SIGUSR1);
    const sigset_t none = set_of({});
    while (handled == 0) is_sound ? sigsuspend(&none) : pause();
  };
  expect_pass([&] { body(true); });
  expect_failure("deadlock", [&] { body(false); }, without_a_bound);
}

TEST(Signal, LosesNoNotificationOrArrivalInItsHandler) {
  expect_pass([] {
    handle(SIGUSR1, [](int) { use_own_mutex(); });
    std::mutex mutex;
    std::condition_variable changed;
    bool is_set = false;
    pthread_barrier_t both;
    pthread_barrier_init(&both, nullptr, 2);
    const std::jthread other([&, waiter = pthread_self()] {
      pthread_kill(waiter, SIGUSR1);
      holding(mutex, [&] { is_set = true, changed.notify_one(); });
      pthread_kill(waiter, SIGUSR1);
      pthread_barrier_wait(&both);
    });
    std::unique_lock held(mutex);
    changed.wait(held, [&] { return is_set; });
    pthread_barrier_wait(&both);
  });
}

TEST(Signal, WithNoHandlerEndsTheProcess) {
  EXPECT_THAT(expect_failure("crash", [] { kill(getpid(), SIGTERM); }).what, HasSubstr("SIGTERM"));
  EXPECT_THAT(expect_failure("crash", [] { alarm(1), sleep(5); }).what, HasSubstr("SIGALRM"));
}

TEST(Watchdog, ChangesNoVerdict) {
  const auto body = [](bool writes) {
    alarm(60);
    const pipe_ends ends;
    const std::jthread reader([&] { ends.take(); });
    sleep(1);
    if (writes) ends.put();
  };
  expect_pass([&] { body(true); });
  expect_failure("deadlock", [&] { body(false); });
  expect_pass([] {
    handle(SIGALRM, [](int) { std::abort(); });
    alarm(60);
    std::timed_mutex mutex;
    on_threads(2, [&](unsigned) {
      if (mutex.try_lock_for(1h)) mutex.unlock();
    });
  });
}

TEST(Timer, SendsItsValueOrStartsAThreadAsOnLinux) {
  expect_as_on_linux([] {
    static sem_t fired;
    sem_init(&fired, 0, 0);
    change_mask(SIG_BLOCK, {SIGUSR2});
    sigevent how{};
    how.sigev_value.sival_int = 7;
    how.sigev_signo = SIGUSR2;
    const itimerspec soon{{}, {0, 2'000'000}};
    timer_t timer{};
    timer_create(CLOCK_MONOTONIC, &how, &timer), timer_settime(timer, 0, &soon, nullptr);
    const sigset_t wanted = set_of({SIGUSR2});
    siginfo_t info{};
    sigwaitinfo(&wanted, &info);
    how.sigev_notify = SIGEV_THREAD;
    how.sigev_notify_function = [](sigval value) { handled = value.sival_int, sem_post(&fired); };
    timer_create(CLOCK_MONOTONIC, &how, &timer), timer_settime(timer, 0, &soon, nullptr);
    sem_wait(&fired);
    return results{info.si_code, info.si_int, handled, alarm(1000), alarm(0) > 900};
  });
}

TEST(Timer, IsNotLostToAnotherWithTheSameSignalAsOnLinux) {
  expect_as_on_linux([] {
    change_mask(SIG_BLOCK, {SIGRTMIN});
    sigevent how{};
    how.sigev_signo = SIGRTMIN;
    for (const long length : {1'000'000, 2'000'000}) {
      const itimerspec once{{}, {0, length}};
      timer_t timer{};
      timer_create(CLOCK_MONOTONIC, &how, &timer), timer_settime(timer, 0, &once, nullptr);
    }
    usleep(5'000);
    const sigset_t wanted = set_of({SIGRTMIN});
    return results{sigwaitinfo(&wanted, nullptr), sigwaitinfo(&wanted, nullptr)};
  });
}

TEST(Timer, ReleasesASpinnerAndMayFireAmidWorkIfItIsShort) {
  expect_pass([] {
    handle(SIGALRM, note_signal), alarm(10);
    while (handled == 0) std::this_thread::yield();
  });
  expect_failure("assertion", [] {
    handle(SIGALRM, note_signal), ualarm(500, 0);
    use_own_mutex();
    require(handled == 0);
  });
}

struct on_leaving {
  ~on_leaving() { act(); }
  program act;
};

/// Returns whether it was cancelled, and whether it was unwound.
results cancelled_in(const program& wait) {
  static std::atomic<bool> was_unwound;
  was_unwound = false;
  const auto run = [](void* call) -> void* {
    const on_leaving clean_up{[] { was_unwound = true; }};
    (*static_cast<const program*>(call))();
    return nullptr;
  };
  pthread_t target{};
  void* result = nullptr;
  pthread_create(&target, nullptr, run, const_cast<program*>(&wait));
  pthread_cancel(target), pthread_join(target, &result);
  return {word(result), was_unwound};
}

TEST(Cancellation, UnwindsAThreadAtEachOfItsPointsAsOnLinux) {
  const auto forever = [](const program& step) -> program {
    return [=] {
      for (;;) step();
    };
  };
  for (const program& wait :
       {forever(pause), forever(pthread_testcancel), forever([] { sleep(9); }),
        forever([] { pipe_ends().take(); }), forever([] {
          sem_t empty;
          sem_init(&empty, 0, 0), sem_wait(&empty);
        })}) {
    expect_as_on_linux([&] { return cancelled_in(wait); });
  }
  expect_as_on_linux([] {
    return cancelled_in(
        [] { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, nullptr), usleep(10); });
  });
}

TEST(Cancellation, InAConditionWaitTakesTheMutexFirst) {
  const auto body = [](bool cleans_up) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static pthread_cond_t unheard = PTHREAD_COND_INITIALIZER;
    cancelled_in([&] {
      pthread_mutex_lock(&mutex);
      const on_leaving clean_up{[&] { require(!cleans_up || pthread_mutex_unlock(&mutex) == 0); }};
      for (;;) pthread_cond_wait(&unheard, &mutex);
    });
    pthread_mutex_lock(&mutex);
  };
  expect_pass([&] { body(true); });
  expect_failure("deadlock", [&] { body(false); });
}

}  // namespace
}  // namespace tidypool::scheduler
