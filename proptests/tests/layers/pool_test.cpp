// What the layers count on in the pool itself: its destructor, its threads and its sizes.
#include "race.hpp"

namespace tidypool::test {
namespace {

// A tree of tasks, some of which throw into a future that nobody reads.
class tree_program {
 public:
  void run() {
    grow(0);
    host_.drain();
    for (const node& each : nodes_) {
      require(each.runs <= 1 && each.is_released == each.is_offered, "none runs twice, or leaks");
      each.require_heard();
      // Without a shutdown call, only a failed start or a policy that says so may lose one.
      const bool keeps_all = !host_.capacity || host_.policy == reject_policy::caller_runs;
      if (host_.end == ending::destructor && keeps_all && !each.had_no_thread) {
        require(each.runs == each.is_offered, "the destructor finishes the subtasks");
      }
    }
  }

 private:
  struct node : outcome {
    bool is_offered = false, had_no_thread = false;
  };

  void grow(std::size_t at) {
    node& self = nodes_.at(at);
    self.is_offered = true;
    auto work = self.watching([this, &self, at] {
      for (const std::size_t child : {2 * at + 1, 2 * at + 2}) {
        if (child < nodes_.size()) grow(child);
      }
      if (one_in(3)) self.fail();
    });
    self.had_no_thread =
        throws<no_thread>([&] { throws<rejected>([&] { host_.pool.submit(std::move(work)); }); });
  }

  std::array<node, 5> nodes_;
  closing_pool host_{false};
};

// Threads come and go, and one of them is slow to end.
void turnover_program() {
  std::atomic<int> unjoined = 0;
  gate flushing;
  bool is_flushed = false;
  const auto make = [&](std::function<void()> body) {
    require(++unjoined <= 12, "threads do not pile up behind a slow one");
    return counted_thread{std::thread(std::move(body)), &unjoined};
  };
  thread_pool pool({.core_size = 0, .keep_alive = 0s, .thread_factory = make});
  const std::size_t slow = check::choose(3);
  for (std::size_t i = 0, count = one_of({3, 16}); i < count; ++i) {
    pool.execute([&, i] {
      if (i != slow) return;
      thread_local const auto flush = on_release([&] { flushing.pass(), is_flushed = true; });
    });
    wait_until_quiet();
  }
  pool.shutdown();
  const auto await_all = [&] {
    pool.await_termination();
    require(is_flushed && unjoined == 0, "an untimed wait outlasts the thread-locals");
  };
  const std::jthread other(await_all);
  flushing.open();
  await_all();
}

// Only one of the two sizes is ever given, so no value of it can be wrong.
void sizes_program() {
  const bool gives_core = one_in(2);
  std::size_t size = 1 + check::choose(3);
  gate busy;
  options chosen{.grow_first = true};
  gives_core ? void(chosen.core_size = size) : void(chosen.max_size = size);
  std::optional<thread_pool> pool;
  const bool was_refused = throws<std::invalid_argument>([&] {
    pool.emplace(chosen);
    size += check::choose(2);
    gives_core ? pool->set_core_size(size) : pool->set_max_size(size);
  });
  require(!was_refused, "the other size follows");
  for (int i = 0; i < 5; ++i) pool->execute(busy.as_task());
  require(pool->stats().workers == size, "the size that was given holds");
  busy.open();
}

TEST(PoolRace, EveryProgramKeepsThePromises) {
  expect_of_every_program([] {
    if (!one_in(20)) return tree_program().run();
    one_in(2) ? turnover_program() : sizes_program();
  });
}

}  // namespace
}  // namespace tidypool::test
