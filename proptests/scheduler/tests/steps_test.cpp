// What the engine tells a strategy of each step, and how a wait can end.

#include <semaphore.h>

#include <cerrno>

#include "proptests/scheduler/runtime/engine.hpp"
#include "proptests/scheduler/search/runner.hpp"
#include "proptests/scheduler/tests/expect.hpp"

namespace tidypool::scheduler {
namespace {

/// Runs the usual schedule once, and writes down what each thread touched.
class witness final : public chooser {
 public:
  explicit witness(std::pmr::memory_resource&) {}
  std::optional<std::uint64_t> begin() override {
    return std::exchange(begun_, true) ? std::nullopt : std::optional<std::uint64_t>(0);
  }
  interests wants() const override { return {.footprints = true}; }
  std::size_t pick(const decision& now) override {
    for (const touch& one : now.done.touches) seen.add({now.at.thread, one});
    return now.usual;
  }
  std::uint64_t answer(const question&) override { return 0; }

  std::vector<std::uint32_t> touched(unsigned thread, touch::kind how) const {
    std::vector<std::uint32_t> all;
    for (const auto& [who, one] : seen.view()) {
      if (who == thread && one.how == how) all.push_back(one.what);
    }
    return all;
  }

  fixed_list<std::pair<unsigned, touch>, 64> seen{};

 private:
  bool begun_ = false;
};

TEST(Step, ListsWhatItReadAndWroteAndWhomItStarted) {
  const job work{.body = [](std::string_view) {
    std::mutex mutex;
    const std::lock_guard held(mutex);
    std::thread([&] { require(!mutex.try_lock()); }).join();
  }};
  const auto told = make_with_shared_heap<witness>(4096);
  const runner run{work, setup{.patience = 4s}.with_limit(1000)};
  ASSERT_EQ(run.search(told, "").end, ending::sampled);
  const std::uint32_t mutex = told->touched(0, touch::writes).at(0);
  EXPECT_THAT(told->touched(0, touch::enables), ElementsAre(1));
  EXPECT_THAT(told->touched(1, touch::reads), ElementsAre(mutex));
  EXPECT_THAT(told->touched(1, touch::writes), testing::Not(Contains(mutex)));
}

}  // namespace
}  // namespace tidypool::scheduler
