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

enum class home { stack, heap, statics };

/// Where the locations are, and what each holds at first.
struct layout {
  home place = home::stack;
  std::array<int, rc11::locations> initial{};
};

struct litmus_thread {
  const rc11::instruction* code;
  int first, end;
  int* cells;
  const int* initial;
  outcome seen = 0;
};

// The value that the enumerator calls n is the initial one plus n.
void* interpret(void* argument) {
  auto& [code, first, end, cells, initial, seen] = *static_cast<litmus_thread*>(argument);
  for (int index = first; index < end; ++index) {
    const auto [thread, does, location, order, failure_order, expected] = code[index];
    int* const cell = cells + location;
    const int own = initial[location] + index + 1;
    int value = initial[location] + expected;
    if (does == kind::load) value = __atomic_load_n(cell, order);
    if (does == kind::store) __atomic_store_n(cell, own, order);
    if (does == kind::exchange) value = __atomic_exchange_n(cell, own, order);
    if (does == kind::exchange_if) {
      __atomic_compare_exchange_n(cell, &value, own, false, order, failure_order);
    }
    if (does == kind::fence) __atomic_thread_fence(order);
    seen |= outcome(value - initial[location]) << 4 * index;
  }
  return nullptr;
}

std::array<int, rc11::locations> static_cells;

outcome run_litmus(const rc11::program& code, const layout& memory) {
  std::array on_stack = memory.initial;
  const auto on_heap = std::make_unique<decltype(on_stack)>(memory.initial);
  int* const cells = memory.place == home::stack  ? on_stack.data()
                     : memory.place == home::heap ? on_heap->data()
                                                  : static_cells.data();
  litmus_thread threads[4] = {};
  pthread_t handles[4];
  const int size = static_cast<int>(code.size()), count = code.back().thread + 1;
  for (int index = 0; index < size; ++index) {
    litmus_thread& own = threads[code[index].thread];
    own = {code.data(), own.code == nullptr ? index : own.first, index + 1, cells,
           memory.initial.data()};
  }
  for (int other = 1; other < count; ++other)
    pthread_create(&handles[other], nullptr, interpret, &threads[other]);
  interpret(&threads[0]);
  outcome seen = threads[0].seen;
  for (int other = 1; other < count; ++other)
    pthread_join(handles[other], nullptr), seen |= threads[other].seen;
  for (int location = 0; location < rc11::locations; ++location) {
    seen |= outcome(cells[location] - memory.initial[location])
            << 4 * (rc11::most_instructions + location);
  }
  return seen;
}

std::set<outcome> explored(const rc11::program& code, const layout& memory = {},
                           check::memory_model model = check::memory_model::cpp) {
  struct list {
    std::size_t size;
    outcome items[1 << 20];
  };
  const auto all = make_shared_memory<list>();
  static_cells = memory.initial;
  const auto body = [&] { all->items[all->size++] = run_litmus(code, memory); };
  const result found = search_of(body, {.schedules = std::size(all->items),
                                        .strategy = check::strategy::exhaustive,
                                        .preemptions = 100,
                                        .reduction = check::reduction::always,
                                        .memory = model});
  EXPECT_TRUE(found.exhausted) << found;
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

// Each thread has weak stores and then seq_cst loads, which pass them on x86.
rc11::program random_buffering(unsigned seed) {
  std::mt19937 dice(seed);
  const int threads = dice() % 4 == 0 ? 3 : 2;
  rc11::program code;
  for (int thread = 0; thread < threads; ++thread) {
    const int accesses = threads == 2 ? 2 + static_cast<int>(dice() % 2) : 2;
    for (int count = 0; count < accesses; ++count) {
      const int location = (thread + (count + 1 == accesses || dice() % 5 == 0 ? 1 : 0)) % 2;
      const kind strong = std::array{kind::store, kind::exchange, kind::exchange_if}[dice() % 3];
      if (dice() % 4 == 0) {
        code.push_back({thread, strong, location, seq_cst, seq_cst});
      } else if (count == 0 || dice() % 4 == 0) {
        code.push_back({thread, kind::store, location, dice() % 2 == 0 ? release : relaxed});
      } else {
        code.push_back({thread, kind::load, location, seq_cst});
      }
    }
  }
  return code;
}

layout random_layout(unsigned seed) {
  std::mt19937 dice(~seed);
  layout drawn{static_cast<home>(dice() % 3)};
  for (int& value : drawn.initial) value = std::array{0, 1, -3, 1 << 20}[dice() % 4];
  return drawn;
}

class Litmus : public testing::TestWithParam<unsigned> {};

TEST_P(Litmus, GivesNothingForbiddenAndEverythingWithinTheLimits) {
  constexpr unsigned count = 500;
  unsigned exact = 0, weak = 0;
  for (unsigned seed = GetParam() * count; seed < (GetParam() + 1) * count; ++seed) {
    const rc11::program code = seed % 4 == 3 ? random_buffering(seed) : random_litmus(seed);
    const rc11::outcomes oracle = rc11::enumerate(code);
    const std::set<outcome> seen = explored(code, random_layout(seed));
    ASSERT_TRUE(std::ranges::includes(oracle.allowed, seen)) << "forbidden, by seed " << seed;
    ASSERT_TRUE(std::ranges::includes(seen, oracle.in_one_order)) << "missed, by seed " << seed;
    ASSERT_TRUE(std::ranges::includes(seen, oracle.on_x86)) << "missed on x86, by seed " << seed;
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

TEST(Oracle, KnowsWhatOnlyAStoreBufferGives) {
  const rc11::program read_back{{0, kind::store, 0, release}, {0, kind::load, 0, seq_cst},
                                {0, kind::load, 1, seq_cst},  {1, kind::store, 1, release},
                                {1, kind::load, 1, seq_cst},  {1, kind::load, 0, seq_cst}};
  const rc11::program overtaken{{0, kind::store, 0, release},
                                {0, kind::load, 1, seq_cst},
                                {1, kind::store, 1, seq_cst},
                                {1, kind::store, 0, seq_cst}};
  for (const rc11::program& code : {read_back, overtaken}) {
    const rc11::outcomes oracle = rc11::enumerate(code);
    EXPECT_EQ(oracle.on_x86.size(), 4);
    EXPECT_EQ(oracle.in_one_order.size(), 3);
    EXPECT_EQ(explored(code), oracle.on_x86);
  }
}

TEST(Oracle, CatchesAModelThatIsTooStrongAndOneThatIsTooWeak) {
  const rc11::program weak = store_buffering(relaxed, relaxed, false);
  EXPECT_FALSE(std::ranges::includes(explored(weak, {}, check::memory_model::sequential),
                                     rc11::enumerate(weak).in_one_order));
  EXPECT_FALSE(std::ranges::includes(
      rc11::enumerate(store_buffering(seq_cst, seq_cst, false)).allowed, explored(weak)));
}

}  // namespace
}  // namespace tidypool::scheduler::litmus
