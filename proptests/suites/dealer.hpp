#pragma once

// Shares out a suite's time. It knows a test only by what its turns have cost and shown.

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

namespace tidypool::suites {

using std::chrono::milliseconds;

/// One search of one test.
struct turn {
  std::size_t test;
  /// 0 for the test's first schedule, and then from 1 for the searches.
  unsigned round;
  std::uint64_t schedules;
  milliseconds time;  // Zero for no limit.
};

/// What came of a turn that did not settle the test's verdict.
struct yield {
  milliseconds took;
  std::uint64_t schedules;   // That ran to their end.
  std::uint64_t behaviours;  // How many of them differed.
};

class dealer {
 public:
  struct terms {
    std::size_t tests;
    /// The most for a test, or 0 for no limit.
    std::uint64_t schedules = 0;
    /// An exhaustive search cannot be taken up again, so it gets one turn.
    bool is_exhaustive = false;
  };

  explicit dealer(const terms& given) : terms_(given), tests_(given.tests) {}

  /// `left` is the suite's time, or zero if it has no limit. Nothing if no test can use a turn now.
  std::optional<turn> next(milliseconds left, unsigned jobs,
                           const std::function<bool(std::size_t)>& may_run);

  void record(const turn&, const yield&);
  /// It needs no more turns.
  void retire(std::size_t test) { tests_[test].stage = stage::done; }
  /// Its last turn is not to count.
  void take_back(const turn&);

 private:
  enum class stage : std::uint8_t { fresh, unfinished, sampling, running, done };

  struct record_of_test {
    dealer::stage stage = stage::fresh;
    unsigned rounds = 0, first_tries = 0;
    std::uint64_t schedules = 0;
    milliseconds spent{};
    /// Of its first schedule, or what that was given in vain.
    milliseconds cost{};
    /// The part of its latest schedules that showed something new.
    double novelty = 1;
  };

  std::size_t count(stage) const;
  std::optional<turn> without_limit(std::size_t test) const;
  std::optional<turn> within(milliseconds left, unsigned jobs,
                             const std::function<bool(std::size_t)>& may_run) const;
  std::optional<turn> second_try(milliseconds left, unsigned jobs,
                                 const std::function<bool(std::size_t)>& may_run) const;
  turn sample(std::size_t test, milliseconds left, unsigned jobs) const;

  terms terms_;
  std::vector<record_of_test> tests_;
};

}  // namespace tidypool::suites
