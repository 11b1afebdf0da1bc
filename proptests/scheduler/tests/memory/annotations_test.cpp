// What a library tells ThreadSanitizer, it tells MEMORY too.

#include <atomic>

#include "proptests/scheduler/tests/expect.hpp"
#include "proptests/scheduler/tests/memory/orders.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {
void __tsan_mutex_pre_lock(void*, unsigned);
void __tsan_mutex_post_lock(void*, unsigned, int);
int __tsan_mutex_pre_unlock(void*, unsigned);
void __tsan_mutex_post_unlock(void*, unsigned);
void AnnotateHappensBefore(const char*, int, void*);
void AnnotateHappensAfter(const char*, int, void*);
void AnnotateBenignRaceSized(const char*, int, void*, long, const char*);
void AnnotateIgnoreReadsBegin(const char*, int);
void AnnotateIgnoreReadsEnd(const char*, int);
}
// NOLINTEND(bugprone-reserved-identifier)

namespace tidypool::scheduler {
namespace {

void hand_over_by_a_relaxed_flag(void (*before)(void*), void (*after)(void*)) {
  int data = 0;
  std::atomic<bool> sent = false;
  const std::jthread sender([&] { data = 1, before(&sent), sent.store(true, relaxed); });
  if (sent.load(relaxed)) after(&sent), require(data == 1);
}

TEST(Annotation, MakesAnEdge) {
  expect_pass([] { hand_over_by_a_relaxed_flag(__tsan_release, __tsan_acquire); });
  expect_pass([] {
    hand_over_by_a_relaxed_flag([](void* edge) { AnnotateHappensBefore("", 0, edge); },
                                [](void* edge) { AnnotateHappensAfter("", 0, edge); });
  });
  expect_failure("data_race", [] { hand_over_by_a_relaxed_flag(__tsan_acquire, __tsan_release); });
}

void count_under_a_described_lock(unsigned flags) {
  std::atomic_flag lock;
  int count = 0, tries = 0;
  on_threads(2, [&](unsigned) {
    __tsan_mutex_pre_lock(&lock, flags);
    for (++tries; lock.test_and_set(relaxed);) {
    }
    __tsan_mutex_post_lock(&lock, flags, 0);
    ++count;
    __tsan_mutex_pre_unlock(&lock, flags);
    lock.clear(relaxed);
    __tsan_mutex_post_unlock(&lock, flags);
  });
}

TEST(Annotation, DescribesALockThatOrdersWritersButNotReaders) {
  constexpr unsigned read_lock = 1 << 3;
  expect_pass([] { count_under_a_described_lock(0); });
  expect_failure("data_race", [] { count_under_a_described_lock(read_lock); });
}

TEST(Annotation, WaivesOneRaceAndNoOther) {
  static int counts[2];
  AnnotateBenignRaceSized("", 0, &counts[0], sizeof(int), "before the search");
  expect_pass([] { on_threads(2, [](unsigned) { ++counts[0]; }); });
  expect_failure("data_race", [] { on_threads(2, [](unsigned) { ++counts[0], ++counts[1]; }); });
  expect_pass([] {
    AnnotateBenignRaceSized("", 0, &counts[1], sizeof(int), "in a schedule");
    on_threads(2, [](unsigned) { ++counts[1]; });
  });
}

TEST(Annotation, HidesAccessesUntilItEnds) {
  const auto body = [](bool reads_again) {
    int progress = 0;
    const std::jthread worker([&] { progress = 1; });
    AnnotateIgnoreReadsBegin("", 0);
    require(progress < 2);
    AnnotateIgnoreReadsEnd("", 0);
    if (reads_again) require(progress < 2);
  };
  expect_pass([&] { body(false); });
  expect_failure("data_race", [&] { body(true); });
}

}  // namespace
}  // namespace tidypool::scheduler
