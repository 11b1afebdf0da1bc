#include <random>
#include <set>

#include "gates.hpp"

namespace tidypool::test {
namespace {

// A callable of that many words, which notices if any has been overwritten.
template <std::size_t Words>
task filled_with(std::uint64_t word) {
  std::array<std::uint64_t, Words> words;
  words.fill(word);
  return [words] { EXPECT_EQ(std::ranges::count(words, words[0]), Words); };
}

// Of each size that the queue packs, copied as bytes or moved by its own constructor.
task of_any_shape(std::mt19937& random) {
  const std::array makers{filled_with<2>, filled_with<3>, filled_with<6>, filled_with<7>};
  if (const std::size_t pick = random() % 5; pick < makers.size()) return makers[pick](random());
  return [text = std::string("short")] { EXPECT_EQ(text, "short"); };
}

}  // namespace

// Long enough to cross many chunks, with the head moving on between the rounds.
TEST(Queue, StaysInOrderThroughRandomRemovals) {
  std::mt19937 random(1);
  std::set<task_id> expected;
  std::vector<task_id> ran;
  thread_pool pool({.core_size = 1, .before_execute = [&](task_id id) { ran.push_back(id); }});
  std::array<gate, 12> stops;
  for (gate& stop : stops) {
    expected.insert(pool.execute(stop.as_task()).id);
    std::vector<task_id> added(random() % 3000);
    for (task_id& id : added) expected.insert(id = pool.execute(of_any_shape(random)).id);
    std::ranges::shuffle(added, random);
    added.resize(added.size() * (random() % 5) / 4);
    for (const task_id id : added) {
      ASSERT_TRUE(pool.remove(id));
      ASSERT_FALSE(pool.remove(id));
      expected.erase(id);
    }
  }
  for (gate& stop : stops) {
    stop.await_arrivals(1);
    EXPECT_EQ(pool.queued_ids(), std::vector(expected.upper_bound(ran.back()), expected.end()));
    EXPECT_FALSE(pool.remove(ran.back()));
    stop.open();
  }
  pool.wait_idle();
  EXPECT_EQ(ran, std::vector(expected.begin(), expected.end()));
}

TEST(Queue, WorksAgainAfterABurstIsGivenBack) {
  constexpr std::size_t burst = 140'000;
  gate held;
  thread_pool pool({.core_size = 1});
  pool.execute(held.as_task());
  for (std::size_t i = 0; i < burst; ++i) pool.execute(nothing);
  held.open();
  pool.wait_idle();
  pool.submit(nothing).get();
  EXPECT_EQ(pool.stats().completed, burst + 2);
}

}  // namespace tidypool::test
