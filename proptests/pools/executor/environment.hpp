#pragma once

// Where a program's threads run: under the scheduler, or for real.

#include <functional>
#include <map>
#include <mutex>
#include <thread>

#include "proptests/pools/judge/judge.hpp"

namespace tidypool::harness {

class environment {
 public:
  virtual ~environment() = default;

  /// Runs `update` with nobody else in a check's records. Calls nest. ThreadSanitizer sees neither
  /// the accesses nor any ordering, so the records hide no edge that a pool fails to make.
  template <class Update>
  auto exclusively(Update update) {
    if constexpr (std::is_void_v<decltype(update())>) {
      run_alone(std::ref(update));
    } else {
      decltype(update()) value{};
      exclusively([&] { value = update(); });
      return value;
    }
  }

  /// A small number. Only inside `exclusively`.
  virtual history::id thread_number() = 0;
  /// Under the scheduler it does not return.
  virtual void fail(const std::vector<history::finding>& broken, const history::record& log) = 0;

  /// Blocks until no other thread can run unless time passes.
  virtual void wait_until_quiet() {}
  /// A real timed wait may end long after its deadline.
  virtual bool timers_may_be_late() const { return true; }

  // As in scheduler/search.hpp.
  virtual void schedule_point() {}
  virtual bool reporting() const { return false; }
  virtual void name_thread(std::string_view) {}
  virtual void note_call(std::string_view) {}
  virtual void note_return(std::string_view) {}

 private:
  virtual void run_alone(const std::function<void()>& update) = 0;
};

class real_threads : public environment {
 public:
  history::id thread_number() override {
    return numbers_.try_emplace(std::this_thread::get_id(), numbers_.size()).first->second;
  }
  void fail(const std::vector<history::finding>& broken, const history::record& log) override;

  /// The report of the first failure, if there was one.
  std::string failure() {
    return exclusively([&] { return failure_; });
  }

 private:
  void run_alone(const std::function<void()>& update) override;

  std::recursive_mutex mutex_;
  std::map<std::thread::id, history::id> numbers_;
  std::string failure_;
};

}  // namespace tidypool::harness
