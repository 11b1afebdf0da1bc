// A lock, condition or semaphore must outlive its use.

#include <pthread.h>
#include <semaphore.h>

#include <condition_variable>
#include <memory>
#include <shared_mutex>

#include "proptests/scheduler/tests/expect.hpp"

namespace tidypool::scheduler {
namespace {

/// `use` gets an object that has been freed.
template <class T>
void expect_use_after_free(void (*use)(T*)) {
  const auto body = [&] {
    T* volatile stale = nullptr;
    {
      const auto owner = std::make_unique<T>();
      stale = owner.get();
    }
    use(stale);  // NOLINT(clang-analyzer-cplusplus.NewDelete): the planted fault.
  };
  if (!sanitizer::present()) expect_failure("use_after_free", body);
  EXPECT_EQ(check::explore(body, {.schedules = 1}).verdict, check::verdict::fail);
}

TEST(Lifetime, AFreedObjectCannotBeUsed) {
  expect_use_after_free<std::mutex>([](auto* mutex) { mutex->lock(); });
  expect_use_after_free<std::shared_mutex>([](auto* mutex) { mutex->lock_shared(); });
  expect_use_after_free<std::condition_variable>([](auto* changed) { changed->notify_all(); });
  expect_use_after_free<sem_t>([](auto* semaphore) { sem_post(semaphore); });
}

TEST(Lifetime, ADestroyedLockCannotBeUsedUntilItIsMadeAgain) {
  for (const auto use : {pthread_mutex_lock, pthread_mutex_trylock}) {
    expect_failure("crash", [&] {
      pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
      pthread_mutex_destroy(&mutex);
      use(&mutex);
    });
  }
  expect_failure("crash", [] {
    pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
    pthread_rwlock_destroy(&lock);
    pthread_rwlock_rdlock(&lock);
  });
  expect_pass([] {
    pthread_mutex_t mutex;
    pthread_rwlock_t lock;
    for (int life = 0; life < 2; ++life) {
      pthread_mutex_init(&mutex, nullptr), pthread_rwlock_init(&lock, nullptr);
      pthread_mutex_lock(&mutex), pthread_rwlock_rdlock(&lock);
      pthread_mutex_unlock(&mutex), pthread_rwlock_unlock(&lock);
      pthread_mutex_destroy(&mutex), pthread_rwlock_destroy(&lock);
    }
  });
}

template <class Lock>
void expect_failure_to_unlock_for_another(void (Lock::*lock)(), void (Lock::*unlock)()) {
  const finding found = expect_failure("crash", [&] {
    Lock shared;
    (shared.*lock)();
    std::thread([&] { (shared.*unlock)(); }).join();
  });
  EXPECT_THAT(found.what, HasSubstr("thread B unlocks"));
}

TEST(Lifetime, OnlyItsHolderCanUnlockALock) {
  using std::mutex;
  expect_failure_to_unlock_for_another(&mutex::lock, &mutex::unlock);
#ifdef __GLIBCXX__  // That of libc++ is a count under a mutex, and has no holder.
  expect_failure_to_unlock_for_another(&std::shared_mutex::lock, &std::shared_mutex::unlock);
  expect_failure_to_unlock_for_another(&std::shared_mutex::lock_shared,
                                       &std::shared_mutex::unlock_shared);
#endif
}

void free_a_held_mutex() {
  auto mutex = std::make_unique<std::mutex>();
  sem_t done;
  sem_init(&done, 0, 0);
  const std::jthread worker([&, borrowed = mutex.get()] {
    const std::lock_guard held(*borrowed);
    sem_post(&done);
  });
  sem_wait(&done);
  mutex.reset();
}

TEST(Lifetime, AHeldMutexCannotBeFreed) {
  const finding found = expect_failure("destroyed_in_use", free_a_held_mutex);
  EXPECT_THAT(found.what, HasSubstr("thread B holds it"));
}

TEST(Lifetime, AnAwaitedSemaphoreCannotBeDestroyed) {
  expect_failure("destroyed_in_use", [] {
    sem_t semaphore;
    sem_init(&semaphore, 0, 0);
    const std::jthread waiter([&] { sem_wait(&semaphore); });
    wait_until_quiet();
    sem_destroy(&semaphore);
  });
}

TEST(Lifetime, AHeldMutexOutlivesItsDestructionIfThatIsWaived) {
  const auto body = [] {
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&mutex);
    require(pthread_mutex_destroy(&mutex) == EBUSY && pthread_mutex_unlock(&mutex) == 0);
  };
  expect_failure("destroyed_in_use", body);
  expect_pass(body, {.ignore = {"destroyed_in_use"}});
}

TEST(Lifetime, WaivingADestructionWaivesNoUse) {
  if (!sanitizer::present())
    expect_failure("use_after_free", free_a_held_mutex, {.ignore = {"destroyed_in_use"}});
}

TEST(Lifetime, TheLastUserMayFreeAMutexThatAnotherHasJustUnlocked) {
  expect_pass([] {
    struct counted {
      std::mutex mutex;
      int users = 2;
    };
    auto* const shared = new counted;
    on_threads(2, [shared](unsigned) {
      if (holding(shared->mutex, [&] { return --shared->users == 0; })) delete shared;
    });
  });
}

TEST(Lifetime, AnObjectAtAReusedAddressStartsClean) {
  expect_pass([] {
    union {
      sem_t semaphore;
      pthread_rwlock_t lock;
    } place;
    sem_init(&place.semaphore, 0, 0);
    sem_post(&place.semaphore);
    sem_destroy(&place.semaphore);
    place.lock = PTHREAD_RWLOCK_INITIALIZER;
    require(pthread_rwlock_trywrlock(&place.lock) == 0);
    pthread_rwlock_unlock(&place.lock);
  });
}

}  // namespace
}  // namespace tidypool::scheduler
