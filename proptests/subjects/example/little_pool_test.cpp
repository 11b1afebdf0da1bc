// The manual's example. It fails, since the pool is faulty.

#include "little_pool.hpp"

#include <gtest/gtest.h>

#include <tidypool/check.hpp>

struct my_subject {
  explicit my_subject(std::size_t workers) : pool(workers) {}
  bool submit(std::function<void()> task) {
    pool.post(std::move(task));
    return true;
  }
  little_pool pool;
};

TEST(LittlePool, KeepsItsPromises) {
  const auto report = tidypool::check::executor<my_subject>();
  EXPECT_TRUE(report.passed()) << report;
}
