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

TEST(AsioRace, WithoutFinishSubtasksAnEndlessChainEndsAtShutdown) {
  expect_always([] {
    int errors = 0;
    thread_pool pool({.core_size = 1, .on_error = [&](const std::exception_ptr&) { ++errors; }});
    const std::function<void()> link = [&] {
      require(pool.state() == run_state::running, "nothing is accepted after the shutdown");
      pool.shutdown();
      asio::post(asio_executor(pool), link);
    };
    asio::post(asio_executor(pool), link);
    pool.await_termination();
    require(errors == 1, "the refusal is reported");
  });
}

// Two threads post to a strand. A handler may post another, to the strand or to the pool.
TEST(AsioRace, EveryProgramKeepsThePromises) {
  expect_of_every_program([] {
    std::array<outcome, 3> parents, children;
    std::vector<std::size_t> order;  // Only the strand guards it.
    std::array<bool, 3> has_child{};
    closing_pool host(true);
    const asio_executor executor(host.pool);
    {
      const auto strand = asio::make_strand(executor);
      const auto post_parent = [&](std::size_t i) {
        post_watched(strand, parents.at(i), [&, i] {
          order.push_back(i);
          has_child.at(i) = one_in(2);
          if (!has_child.at(i)) return;
          one_in(2) ? post_watched(strand, children.at(i), [&] { order.push_back(9); })
                    : post_watched(executor, children.at(i), nothing);
        });
      };
      std::jthread other(post_parent, 2);
      post_parent(0);
      post_parent(1);
      other.join();
      host.drain();
    }

    const bool must_drain = !host.may_refuse() && host.finish_subtasks;
    bool has_lost = false;
    for (std::size_t i = 0; i < parents.size(); ++i) {
      require(parents[i].is_released && children[i].is_released == has_child[i], "none leaks");
      require(parents[i].runs <= 1 && children[i].runs <= 1, "none runs twice");
      has_lost = has_lost || parents[i].runs == 0 || children[i].runs != has_child[i];
    }
    require(std::ranges::find(order, 0) <= std::ranges::find(order, 1), "a strand keeps its order");
    require(!has_lost || !must_drain, "with finish_subtasks, a strand drains");
    require(!has_lost || host.errors > 0 || host.may_drop() || host.pool.stats().discarded > 0,
            "a refusal is reported");
  });
}

}  // namespace
}  // namespace tidypool::test
