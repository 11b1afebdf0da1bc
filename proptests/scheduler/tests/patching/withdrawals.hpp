#pragma once

#include "proptests/scheduler/tests/expect.hpp"

namespace tidypool::scheduler {

/// The faulty one lets the lock go between its check and its act.
template <class Lock>
void withdraw(Lock& lock, int& balance, bool is_sound) {
  const std::lock_guard held(lock);
  if (balance == 0) return;
  if (!is_sound) lock.unlock(), lock.lock();
  require(--balance >= 0, "overdrawn");
}

/// Returns the faulty twin's finding.
template <class Lock>
finding expect_only_the_faulty_twin_to_fail() {
  const auto twin = [](bool is_sound) {
    return [=] {
      Lock lock;
      int balance = 1;
      on_threads(3, [&](unsigned) { withdraw(lock, balance, is_sound); });
    };
  };
  expect_pass(twin(true));
  return expect_failure("assertion", twin(false));
}

}  // namespace tidypool::scheduler
