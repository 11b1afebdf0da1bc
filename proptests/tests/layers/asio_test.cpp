#include <asio/post.hpp>
#include <asio/strand.hpp>
#include <tidypool/asio.hpp>

#include "race.hpp"

namespace tidypool::test {
namespace {

constinit thread_local bool is_inside_post = false;

void post_watched(const auto& executor, outcome& fate, std::function<void()> work) {
  auto handler = fate.watching([work = std::move(work)] {
    require(!is_inside_post, "post never runs a handler");
    work();
  });
  is_inside_post = true;
  asio::post(executor, std::move(handler));
  is_inside_post = false;
}

TEST(AsioRace, WhatAHandlerPostsToAFullPoolRunsUnderEveryPolicy) {
  expect_always([] {
    outcome first, second, from_destructor;
    {
      thread_pool pool({.core_size = 1,
                        .queue_capacity = check::choose(2),
                        .on_reject = static_cast<reject_policy>(check::choose(5)),
                        .finish_subtasks = true});
      const asio_executor executor(pool);
      gate posted;
      asio::post(executor,
                 [&, last = on_release([&] { post_watched(executor, from_destructor, nothing); })] {
                   posted.pass();
                   post_watched(executor, first, [&] { post_watched(executor, second, nothing); });
                 });
      posted.open();
      pool.shutdown();
      pool.await_termination();
    }
    require(first.runs == 1 && second.runs == 1 && from_destructor.runs == 1, "all ran");
  });
}

TEST(AsioRace, AnEndlessChainEndsAtShutdownOnAStrandToo) {
  expect_always([] {
    int errors = 0;
    int links = 0;
    thread_pool pool({.core_size = 1, .on_error = [&](const std::exception_ptr&) { ++errors; }});
    const auto strand = asio::make_strand(asio_executor(pool));
    const std::function<void()> link = [&, on_strand = one_in(2)] {
      require(++links <= 3, "two more links follow the shutdown, and no more");
      pool.shutdown();
      on_strand ? asio::post(strand, link) : asio::post(asio_executor(pool), link);
    };
    one_in(2) ? asio::post(strand, link) : asio::post(asio_executor(pool), link);
    pool.await_termination();
    require(errors == 1, "the refusal is reported");
  });
}

TEST(AsioRace, UnderBlockAPostFromOutsideWaitsForRoom) {
  expect_always([] {
    outcome handler;
    std::atomic<bool> has_returned = false;
    {
      held_pool host({.queue_capacity = 0, .on_reject = reject_policy::block});
      const std::jthread poster([&] {
        post_watched(asio_executor(host.pool), handler, nothing);
        has_returned = true;
      });
      wait_until_quiet();
      require(!has_returned, "it waits");
      one_in(2) ? host.pool.shutdown() : host.busy.open();
    }
    require(handler.runs == 1, "and its handler runs, whatever ended the wait");
  });
}

TEST(AsioRace, APoolThatNeverGetsAThreadSaysSoAndEnds) {
  expect_always(
      [] {
        const std::atomic<bool> failing = true;
        outcome handler;
        int errors = 0;
        {
          thread_pool pool({.thread_factory = unreliable_factory(failing),
                            .on_error = [&](const std::exception_ptr&) { ++errors; }});
          post_watched(asio_executor(pool), handler, nothing);
          require(errors == 1 && !pool.wait_idle(0s), "the handler is delayed");
        }
        require(errors == 2 && handler.is_released, "and in the end it is given up");
      },
      50);
}

// Two threads post to a strand. A handler may post another, to the strand or to the pool.
class strand_program {
 public:
  void run() {
    std::jthread other([&] { post_parent(2); });
    post_parent(0);
    post_parent(1);
    other.join();
    const bool is_in_time = host_.pool.state() == run_state::running;
    if (host_.stays_open() && one_in(2)) {
      host_.pool.wait_idle();
      require(count_lost() == 0, "an idle pool has run every handler");
    }
    host_.drain();
    if (one_in(8)) post_watched(executor_, late_, [] { require(false, "its pool is gone"); });
    strand_.reset();

    for (std::size_t i = 0; i < parents_.size(); ++i) {
      require(parents_[i].is_released && children_[i].is_released == has_child_[i], "none leaks");
      require(parents_[i].runs <= 1 && children_[i].runs <= 1, "none runs twice");
      require(parents_[i].runs == 1 || !is_in_time || host_.end != ending::shutdown,
              "a strand drains after shutdown");
    }
    require(std::ranges::find(order_, 0) <= std::ranges::find(order_, 1), "it keeps its order");
    require(count_lost() == 0 || !host_.stays_open(), "only a shutdown call loses a handler");
    require(count_lost() == 0 || host_.refusals > 0 || host_.end == ending::drop_the_queue ||
                (host_.may_drop() && host_.end == ending::run_the_queue),
            "a refusal is reported");
  }

 private:
  void post_parent(std::size_t i) {
    post_watched(*strand_, parents_.at(i), [this, i] {
      order_.push_back(i);
      has_child_.at(i) = one_in(2);
      if (!has_child_.at(i)) return;
      one_in(2) ? post_watched(*strand_, children_.at(i), [this] { order_.push_back(9); })
                : post_watched(executor_, children_.at(i), nothing);
    });
  }

  int count_lost() const {
    int lost = 0;
    for (std::size_t i = 0; i < parents_.size(); ++i) {
      lost += (parents_[i].runs == 0) + (children_[i].runs != has_child_[i]);
    }
    return lost;
  }

  std::array<outcome, 3> parents_, children_;
  outcome late_;
  std::vector<std::size_t> order_;  // Only the strand guards it.
  std::array<bool, 3> has_child_{};
  closing_pool host_{true};
  const asio_executor executor_{host_.pool};
  std::optional<asio::strand<asio_executor>> strand_{asio::make_strand(executor_)};
};

TEST(AsioRace, EveryProgramKeepsThePromises) {
  expect_of_every_program([] { strand_program().run(); });
}

}  // namespace
}  // namespace tidypool::test
