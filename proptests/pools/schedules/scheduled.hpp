#pragma once

#include "proptests/pools/executor/environment.hpp"
#include "proptests/scheduler/search.hpp"

namespace tidypool::harness {

/// The threads of one schedule.
class scheduled final : public environment {
 public:
  history::id thread_number() override { return scheduler::thread_number(); }
  void fail(const std::vector<history::finding>& broken, const history::record& log) override;
  void wait_until_quiet() override { scheduler::wait_until_quiet(); }
  bool timers_may_be_late() const override { return false; }
  void schedule_point() override { scheduler::schedule_point(); }
  bool reporting() const override { return scheduler::reporting(); }
  void name_thread(std::string_view name) override;
  void note_call(std::string_view call) override { scheduler::note_call(call); }
  void note_return(std::string_view outcome) override { scheduler::note_return(outcome); }

 private:
  void run_alone(const std::function<void()>& update) override {
    const scheduler::bookkeeping scope(this);
    update();
  }

  std::vector<std::string> names_;  // By number. Workers have none.
};

/// Counts this schedule as one that put these promises to the test.
void count_tested(const std::vector<std::string_view>& promises);

/// Each promise that a search put to the test, and in how many schedules.
std::vector<std::pair<std::string, std::uint64_t>> tested_in(const scheduler::result&);

/// Lists those in `result::checked`.
scheduler::result with_promises_checked(scheduler::result);

}  // namespace tidypool::harness
