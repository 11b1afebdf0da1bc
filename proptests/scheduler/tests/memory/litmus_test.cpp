// The outcomes of an exhaustive search, against those that the axioms allow.

#include <pthread.h>

#include <algorithm>
#include <iostream>
#include <random>

#include "proptests/scheduler/runtime/shared_memory.hpp"
#include "proptests/scheduler/tests/expect.hpp"
#include "proptests/scheduler/tests/memory/rc11.hpp"

namespace tidypool::scheduler::litmus {
namespace {

using rc11::kind;
using rc11::outcome;

constexpr int relaxed = __ATOMIC_RELAXED, acquire = __ATOMIC_ACQUIRE, release = __ATOMIC_RELEASE,
              acq_rel = __ATOMIC_ACQ_REL, seq_cst = __ATOMIC_SEQ_CST;

struct litmus_thread {
  const rc11::instruction* code;
  int first, end;
  int* cells;
  outcome seen = 0;
};

void* interpret(void* argument) {
  auto& [code, first, end, cells, seen] = *static_cast<litmus_thread*>(argument);
  for (int index = first; index < end; ++index) {
    auto [thread, does, location, order, failure_order, value] = code[index];
    int* const cell = cells + location;
    if (does == kind::load) value = __atomic_load_n(cell, order);
    if (does == kind::store) __atomic_store_n(cell, index + 1, order);
    if (does == kind::exchange) value = __atomic_exchange_n(cell, index + 1, order);
    if (does == kind::exchange_if) {
      __atomic_compare_exchange_n(cell, &value, index + 1, false, order, failure_order);
    }
    if (does == kind::fence) __atomic_thread_fence(order);
    seen |= outcome(value) << 4 * index;
  }
  return nullptr;
}

outcome run_litmus(const rc11::program& code) {
  int cells[rc11::locations] = {};
  litmus_thread threads[4] = {};
  pthread_t handles[4];
  const int size = static_cast<int>(code.size()), count = code.back().thread + 1;
  for (int index = 0; index < size; ++index) {
    litmus_thread& own = threads[code[index].thread];
    own = {code.data(), own.code == nullptr ? index : own.first, index + 1, cells};
  }
  for (int other = 1; other < count; ++other)
    pthread_create(&handles[other], nullptr, interpret, &threads[other]);
  interpret(&threads[0]);
  outcome seen = threads[0].seen;
  for (int other = 1; other < count; ++other)
    pthread_join(handles[other], nullptr), seen |= threads[other].seen;
  for (int location = 0; location < rc11::locations; ++location) {
    seen |= outcome(cells[location]) << 4 * (rc11::most_instructions + location);
  }
  return seen;
}

std::set<outcome> explored(const rc11::program& code,
                           check::memory_model model = check::memory_model::cpp) {
  struct list {
    std::size_t size;
    outcome items[1 << 20];
  };
  const auto all = make_shared_memory<list>();
  const auto body = [&] { all->items[all->size++] = run_litmus(code); };
  const result found = search_of(body, {.schedules = std::size(all->items),
                                        .strategy = check::strategy::exhaustive,
                                        .preemptions = 100,
                                        .reduction = check::reduction::always,
                                        .memory = model});
  EXPECT_TRUE(found.exhausted) << found.report;
  return {all->items, all->items + all->size};
}

// Most threads go from one location to the next, which makes the cycles that weak orders show in.
rc11::program random_litmus(unsigned seed) {
  std::mt19937 dice(seed);
  const auto among = [&](auto... values) {
    return std::array{values...}[dice() % sizeof...(values)];
  };
  const int threads = among(2, 2, 2, 2, 3, 3, 3, 4), used = threads > 2 ? among(2, 2, 3) : 2;
  const int usual = among(relaxed, relaxed, acq_rel, seq_cst);
  rc11::program code;
  for (int thread = 0; thread < threads; ++thread) {
    const int accesses = threads == 2   ? among(2, 2, 3)
                         : threads == 3 ? among(1, 2, 2)
                                        : 1 + thread / 2;
    for (int count = 0; count < accesses; ++count) {
      if (count == 1 && dice() % 3 == 0) {
        code.push_back(
            {thread, kind::fence, 0, among(acquire, release, acq_rel, seq_cst, seq_cst)});
      }
      const kind does =
          among(kind::load, kind::load, kind::load, kind::load, kind::store, kind::store,
                kind::store, kind::store, kind::exchange, kind::exchange_if);
      int order = dice() % 2 == 0 ? usual : among(relaxed, acquire, release, acq_rel, seq_cst);
      if (order != relaxed && order != seq_cst && does <= kind::store)
        order = does == kind::load ? acquire : release;
      code.push_back({thread, does, (thread + count + (dice() % 8 == 0 ? 1 : 0)) % used, order});
      if (does != kind::exchange_if) continue;
      code.back().failure_order = order == seq_cst ? among(relaxed, acquire, seq_cst)
                                  : order == release
                                      ? relaxed
                                      : among(relaxed, order == relaxed ? relaxed : acquire);
      code.back().expected = static_cast<int>(dice() % 2 * (dice() % code.size()));
    }
  }
  return code;
}

class Litmus : public testing::TestWithParam<unsigned> {};

TEST_P(Litmus, GivesNothingForbiddenAndEverythingWithinTheLimits) {
  constexpr unsigned count = 500;
  unsigned exact = 0, weak = 0;
  for (unsigned seed = GetParam() * count; seed < (GetParam() + 1) * count; ++seed) {
    const rc11::program code = random_litmus(seed);
    const rc11::outcomes oracle = rc11::enumerate(code);
    const std::set<outcome> seen = explored(code);
    ASSERT_TRUE(std::ranges::includes(oracle.allowed, seen)) << "forbidden, by seed " << seed;
    ASSERT_TRUE(std::ranges::includes(seen, oracle.in_one_order)) << "missed, by seed " << seed;
    exact += seen == oracle.allowed ? 1 : 0;
    rc11::program strong = code;
    for (auto& one : strong) one.order = one.failure_order = seq_cst;
    weak += rc11::enumerate(strong).allowed != oracle.allowed ? 1 : 0;
  }
  std::cout << "of " << count << ", " << weak << " have weak outcomes, and " << exact
            << " match exactly\n";
  EXPECT_GT(weak, count / 10);
}

INSTANTIATE_TEST_SUITE_P(Random, Litmus, testing::Range(0U, 4U));

rc11::program store_buffering(int left, int right, bool fenced) {
  rc11::program code{{0, kind::store, 0, left},
                     {0, kind::load, 1, left},
                     {1, kind::store, 1, right},
                     {1, kind::load, 0, right}};
  if (fenced) code.insert(code.end() - 1, {1, kind::fence, 0, seq_cst});
  return code;
}

TEST(Oracle, KnowsStoreBuffering) {
  EXPECT_EQ(rc11::enumerate(store_buffering(relaxed, relaxed, false)).allowed.size(), 4);
  EXPECT_EQ(rc11::enumerate(store_buffering(seq_cst, relaxed, false)).allowed.size(), 4);
  EXPECT_EQ(rc11::enumerate(store_buffering(seq_cst, seq_cst, false)).allowed.size(), 3);
  EXPECT_EQ(rc11::enumerate(store_buffering(seq_cst, relaxed, true)).allowed.size(), 3);
  EXPECT_EQ(explored(store_buffering(seq_cst, relaxed, true)).size(), 3);
}

TEST(Oracle, CatchesAModelThatIsTooStrongAndOneThatIsTooWeak) {
  const rc11::program weak = store_buffering(relaxed, relaxed, false);
  EXPECT_FALSE(std::ranges::includes(explored(weak, check::memory_model::sequential),
                                     rc11::enumerate(weak).in_one_order));
  EXPECT_FALSE(std::ranges::includes(
      rc11::enumerate(store_buffering(seq_cst, seq_cst, false)).allowed, explored(weak)));
}

}  // namespace
}  // namespace tidypool::scheduler::litmus
