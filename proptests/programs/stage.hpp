// Where a program runs: under the controlled scheduler or, for comparison, on real threads.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace tidypool::programs {

class stage {
 public:
  virtual ~stage() = default;

  // Runs `update` with nobody else in the records.
  virtual void exclusively(const std::function<void()>& update) = 0;
  // Blocks until no other thread can run unless time passes.
  virtual void wait_until_quiet() = 0;
  // A real timed wait may end long after its deadline.
  virtual bool timers_may_be_late() const { return false; }
  // Sets what runs if no thread can ever run again.
  virtual void on_deadlock(std::function<void()> last_words) = 0;
  // Does not return.
  virtual void fail(const std::vector<std::string>& broken, const std::string& why,
                    const std::string& history) = 0;
};

}  // namespace tidypool::programs
