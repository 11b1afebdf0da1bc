// The search for an order, against the definition: try every permutation.

#include <gtest/gtest.h>

#include <random>

#include "proptests/structures/order.hpp"
#include "proptests/structures/tests/specs.hpp"

namespace tidypool::structures::tests {
namespace {

enum queue_call : unsigned { gives, polls, takes };  // A poll may miss, and a take waits.

struct event {
  queue_call does;
  int value;  // What it puts or gets. 0 is nothing.
  unsigned began, returned;
};
constexpr unsigned stuck = ~0U;

/// Three threads make two calls each, unless they get stuck. The results are guesses.
std::vector<event> random_history(std::mt19937& dice) {
  std::vector<event> all;
  std::array<std::optional<std::size_t>, 3> open;
  std::array<int, 3> left{2, 2, 2};
  int values = 0;
  for (unsigned now = 1; now < 24; ++now) {
    const unsigned thread = dice() % 3;
    if (open[thread]) {
      event& one = all[*open[thread]];
      if (one.does == takes && dice() % 4 != 0) continue;
      if (one.does != gives) one.value = static_cast<int>(dice() % (values + 1));
      one.returned = now;
      open[thread].reset();
    } else if (left[thread]-- > 0) {
      const auto does = dice() % 2 == 0 ? gives : queue_call(1 + dice() % 2);
      open[thread] = all.size();
      all.push_back({does, does == gives ? ++values : 0, now, stuck});
    }
  }
  return all;
}

bool is_lawful_by_definition(const std::vector<event>& all) {
  std::vector<const event*> order;
  bool has_waiter = false;
  for (const event& one : all) {
    if (one.returned == stuck && one.does != takes) return false;
    one.returned == stuck ? void(has_waiter = true) : order.push_back(&one);
  }
  const auto is_overlapped = [&](const event* one) {
    return std::ranges::count_if(all, [&](const event& other) {
             return other.began < one->returned && one->began < other.returned;
           }) > 1;
  };
  do {
    items queue;
    bool holds = true;
    unsigned latest_beginning = 0;
    for (const event* one : order) {
      latest_beginning = std::max(latest_beginning, one->began);
      holds = holds && one->returned > latest_beginning;
      if (!holds) break;
      if (one->does == gives) queue.push_back(one->value);
      if (one->does == gives || (one->does == polls && one->value == 0 && is_overlapped(one)))
        continue;
      holds = (one->does != takes || !queue.empty()) && pop_front(queue).value_or(0) == one->value;
    }
    if (holds && (!has_waiter || queue.empty())) return true;
  } while (std::ranges::next_permutation(order).found);
  return false;
}

// The subject is the value that its next call is to give.
bool is_lawful_by_search(const std::vector<event>& all) {
  check::structure<int, items> spec;
  const auto give = [](int& value) { return value == 0 ? item() : item(value); };
  spec.call("put", [](int&, int) {}, push_back);
  spec.call("poll", give, pop_front).may_give(std::nullopt);
  spec.call("take", give, pop_front).waits_until([](const items& m) { return !m.empty(); });
  std::vector<made_call> history;
  for (const auto& [does, value, began, returned] : all) {
    made_call& made = history.emplace_back(made_call{spec.erased().calls[does].get(), {0, value}});
    made.began = began, made.returned = returned;
    if (returned == stuck) continue;
    check::detail::subject_box<int> subject{value};
    made.kind->make(&subject, {},
                    [&](any_result& given) { made.result = given.moved_to_the_heap(); });
  }
  return find_order(*spec.erased().start(), history, precedence::real_time).verdict ==
         check::verdict::pass;
}

TEST(OrderOfCalls, IsFoundJustIfSomePermutationIsLawful) {
  std::mt19937 dice(1);
  int lawful = 0;
  constexpr int histories = 600;
  for (int number = 0; number < histories; ++number) {
    const std::vector<event> all = random_history(dice);
    const bool expected = is_lawful_by_definition(all);
    ASSERT_EQ(is_lawful_by_search(all), expected) << "history " << number;
    lawful += expected ? 1 : 0;
  }
  EXPECT_GT(lawful, histories / 10);
  EXPECT_LT(lawful, histories * 9 / 10);
}

}  // namespace
}  // namespace tidypool::structures::tests
