// Running out of memory or threads, which is never the fault of what is being checked.
#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <system_error>
#include <thread>

namespace tidypool::harness {

class shortage : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Runs the action. If it ends for want of memory or threads, gives the words for that.
std::optional<std::string> shortage_in(const auto& action) {
  try {
    action();
    return std::nullopt;
  } catch (const shortage& error) {
    return error.what();
  } catch (const std::bad_alloc&) {
    return "out of memory";
  } catch (const std::system_error& error) {
    if (error.code() == std::errc::not_enough_memory) return "out of memory";
    if (error.code() != std::errc::resource_unavailable_try_again) throw;
    return "out of threads or processes";
  }
}

/// Makes a pool's threads. A pool may get by without one and say nothing, so this remembers.
class thread_source {
 public:
  std::thread start(std::function<void()> body) {
    try {
      return std::thread(std::move(body));
    } catch (...) {
      ran_out_ = true;
      throw;
    }
  }

  void throw_if_it_ran_out() const {
    if (ran_out_) throw shortage("out of threads");
  }

 private:
  std::atomic<bool> ran_out_ = false;
};

}  // namespace tidypool::harness
