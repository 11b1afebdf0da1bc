// Under MEMORY, a lock in code that is only patched orders what it guards.

#include "proptests/scheduler/tests/expect.hpp"
#include "proptests/scheduler/tests/patching/plugin.hpp"

namespace tidypool::scheduler {
namespace {

program adding_under(unsigned locks, void (*unlock)(int*)) {
  return [=] {
    int words[2] = {}, total = 0;
    on_threads(3, [&](unsigned name) {
      plugin_lock(&words[name % locks]);
      ++total;
      unlock(&words[name % locks]);
    });
  };
}

TEST(PrebuiltLock, OrdersWhatItGuards) {
  expect_pass(adding_under(1, plugin_unlock));
  expect_pass(adding_under(1, plugin_unlock_by_a_plain_store));
}

TEST(PrebuiltLock, OrdersNothingUnderAnother) {
  expect_failure("data_race", adding_under(2, plugin_unlock));
  expect_failure("data_race", adding_under(2, plugin_unlock_by_a_plain_store));
}

TEST(InstrumentedAtomic, IsNotSteppedTwice) {
  const auto schedules = [](bool inline_atomics) {
    const auto body = [] {
      int count = 0;
      pthread_t other{};
      const auto add = [](void* shared) -> void* {
        return __atomic_fetch_add(static_cast<int*>(shared), 1, __ATOMIC_SEQ_CST), nullptr;
      };
      pthread_create(&other, nullptr, add, &count);
      add(&count);
      pthread_join(other, nullptr);
    };
    return search_of(body,
                     {.strategy = check::strategy::exhaustive, .inline_atomics = inline_atomics})
        .schedules;
  };
  EXPECT_EQ(schedules(true), schedules(false));
}

}  // namespace
}  // namespace tidypool::scheduler
