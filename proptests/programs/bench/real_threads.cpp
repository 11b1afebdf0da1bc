#include "proptests/programs/bench/real_threads.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <filesystem>
#include <fstream>

#include "proptests/programs/generate.hpp"
#include "proptests/programs/performance.hpp"

namespace tidypool::programs {
namespace {

bool others_are_asleep() {
  const auto is_awake = [self = std::to_string(gettid())](const auto& thread) {
    std::string status;
    std::getline(std::ifstream(thread.path() / "stat"), status);
    return thread.path().filename() != self && status.find(") S ") == std::string::npos;
  };
  return std::ranges::none_of(std::filesystem::directory_iterator("/proc/self/task"), is_awake);
}

class real_stage final : public stage {
 public:
  void exclusively(const std::function<void()>& update) override {
    const std::lock_guard guard(mutex_);
    update();
  }

  // Twice, since a thread may wake one that was looked at, and then fall asleep itself.
  void wait_until_quiet() override {
    for (int calm_looks = 0; calm_looks < 2;) {
      calm_looks = others_are_asleep() ? calm_looks + 1 : 0;
      if (calm_looks == 0) std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
  }

  bool timers_may_be_late() const override { return true; }
  void on_deadlock(std::function<void()>) override {}  // The alarm ends a hang.

  void fail(const std::vector<std::string>&, const std::string&, const std::string&) override {
    _exit(1);
  }

 private:
  std::mutex mutex_;
};

}  // namespace

bool fails_on_real_threads(std::uint64_t seed, std::chrono::microseconds cpu_time) {
  const pid_t child = fork();
  if (child < 0) throw std::system_error(errno, std::generic_category(), "fork");
  if (child == 0) {
    static_assert(CLOCKS_PER_SEC == std::micro::den);
    for (std::uint64_t number = (seed - 1) << 24; std::clock() < cpu_time.count(); ++number) {
      alarm(2);
      real_stage stage;
      performance(generate(number), stage).run();
    }
    _exit(0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  return status != 0;
}

}  // namespace tidypool::programs
