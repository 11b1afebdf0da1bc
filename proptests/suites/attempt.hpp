#pragma once

#include <sys/types.h>

#include <optional>
#include <tidypool/check/explore.hpp>

#include "proptests/base/time_budget.hpp"
#include "proptests/suites/test.hpp"

namespace tidypool::suites {

/// One search of one test, in a process of its own, which has the test's folder and variables.
class attempt {
 public:
  struct ending {
    reports::result found;
    std::uint64_t step_limit = 0;
    bool has_own_threads = true;
  };

  /// Only a test's first schedule is watched for a skip, since reading the output is slow.
  attempt(const test&, const check::settings&, bool is_first);
  attempt(const attempt&) = delete;
  attempt& operator=(const attempt&) = delete;
  ~attempt();

  /// It is readable when `take` has something to do.
  int descriptor() const { return answer_; }
  /// How it ended, once it has.
  std::optional<ending> take();
  /// Asks it to report what it has. Asking again does nothing.
  void interrupt();
  bool was_interrupted() const { return was_interrupted_; }
  std::chrono::milliseconds age() const { return clock_.spent(); }

 private:
  reports::time_budget clock_{std::chrono::milliseconds()};
  pid_t process_ = 0;
  int answer_ = -1;
  std::string bytes_;
  bool was_interrupted_ = false;
};

}  // namespace tidypool::suites
