// Storms for as long as asked, on pools that come and go and on a few that stay throughout.
// It fails if a promise is broken, or if threads or memory grow.
#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <deque>
#include <fstream>
#include <future>
#include <stdexcept>
#include <string>
#include <thread>

#include "proptests/base/text.hpp"
#include "proptests/pools/judge/event_index.hpp"
#include "proptests/pools/shipped/storm.hpp"

// Defined by any sanitizer, whose heap then takes the place of malloc's.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" [[gnu::weak]] std::size_t __sanitizer_get_current_allocated_bytes();

namespace tidypool::stress {
namespace {

using namespace std::chrono_literals;
using harness::storm;
using std::chrono::steady_clock;

constexpr std::size_t lasting_pools = 4;
constexpr int pools_per_sample = 20;
constexpr int calls_per_round = 100;
constexpr std::size_t heap_slack_kib = 128;
constexpr std::size_t resident_slack_kib = 8192;
constexpr auto time_for_threads_to_leave = 10s;
constexpr unsigned seconds_until_hung = 120;

bool is_sanitized() { return __sanitizer_get_current_allocated_bytes != nullptr; }

std::size_t process_status(const std::string& field) {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(field)) return std::stoul(line.substr(field.size()));
  }
  throw std::runtime_error("/proc/self/status has no " + field);
}

std::size_t heap_bytes() {
  if (is_sanitized()) return __sanitizer_get_current_allocated_bytes();
  const struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

struct footprint {
  std::size_t threads = process_status("Threads:");
  std::size_t heap_kib = heap_bytes() / 1024;
  std::size_t resident_kib = process_status("VmRSS:");
};

void require_flat(const char* what, std::size_t first, std::size_t now, std::size_t slack) {
  if (now <= first + slack) return;
  throw std::runtime_error(what + (" grew from " + std::to_string(first)) + " to " +
                           std::to_string(now));
}

class soak {
 public:
  explicit soak(std::uint64_t seed) : next_seed_(seed << 24) {
    while (lasting_.size() < lasting_pools) lasting_.emplace_back(next_seed_++, /*lasting=*/true);
  }

  void run(std::chrono::duration<double> length) {
    const auto start = steady_clock::now();
    std::puts("seconds     pools       tasks  threads  heap KiB  resident KiB");
    const footprint first = sample();
    print(0s, first);
    std::chrono::duration<double> elapsed{}, printed{};
    do {
      const footprint now = sample();
      require_flat("the heap's KiB", first.heap_kib, now.heap_kib, heap_slack_kib);
      // A sanitizer keeps freed memory, and a history of each thread.
      if (!is_sanitized()) {
        require_flat("the resident KiB", first.resident_kib, now.resident_kib, resident_slack_kib);
      }
      elapsed = steady_clock::now() - start;
      if (elapsed >= std::min(printed + length / 10, length)) print(printed = elapsed, now);
    } while (elapsed < length);
    for (storm& each : lasting_) end(each);
    std::printf("PASS: %" PRIu64 " pools kept every promise to %" PRIu64 " tasks\n", pools_,
                tasks_);
  }

 private:
  footprint sample() {
    alarm(seconds_until_hung);
    // malloc counts a thread's cache of freed blocks as in use, until that thread ends.
    std::async(std::launch::async, [this] {
      for (int n = 0; n < pools_per_sample; ++n) {
        add(lasting_[n % lasting_pools].round(calls_per_round));
        storm passing(next_seed_++);
        end(passing);
      }
    }).get();
    expire_every_worker();
    return {};
  }

  void end(storm& which) { add(which.last_round(calls_per_round)), ++pools_; }
  void add(const history::record& log) { tasks_ += history::event_index(log).lives.size(); }

  // The kernel counts a thread for a moment after it has been joined, so this has to poll.
  void expire_every_worker() {
    for (storm& each : lasting_) {
      each.pool().set_core_timeout(true);
      each.pool().set_keep_alive(10us);
    }
    const auto limit = steady_clock::now() + time_for_threads_to_leave;
    while (process_status("Threads:") > own_threads_ && steady_clock::now() < limit) {
      std::this_thread::sleep_for(1ms);
    }
    require_flat("the thread count", own_threads_, process_status("Threads:"), 0);
  }

  // ThreadSanitizer starts a thread of its own along with the program's first.
  static std::size_t count_own_threads() {
    std::size_t with_counter = 0;
    std::thread([&] { with_counter = process_status("Threads:"); }).join();
    return with_counter - 1;
  }

  void print(std::chrono::duration<double> elapsed, const footprint& now) const {
    std::printf("%7.1f %9" PRIu64 " %11" PRIu64 " %8zu %9zu %13zu\n", elapsed.count(), pools_,
                tasks_, now.threads, now.heap_kib, now.resident_kib);
    std::fflush(stdout);
  }

  const std::size_t own_threads_ = count_own_threads();
  std::uint64_t next_seed_;
  std::uint64_t pools_ = 0;
  std::uint64_t tasks_ = 0;
  std::deque<storm> lasting_;
};

}  // namespace
}  // namespace tidypool::stress

int main(int argc, char** argv) {
  using namespace tidypool::stress;
  using tidypool::text::read_number;
  std::uint32_t seconds = 0;
  std::uint32_t seed = 1;
  if (argc < 2 || argc > 3 || !read_number(argv[1], seconds) ||
      (argc == 3 && !read_number(argv[2], seed))) {
    std::fputs("usage: soak SECONDS [SEED]\n", stderr);
    return 2;
  }
  std::printf("seed %" PRIu32 "\n", seed);
  try {
    soak(seed).run(std::chrono::seconds(seconds));
    return 0;
  } catch (const std::runtime_error& fault) {
    std::printf("FAIL: %s\n", fault.what());
    return 1;
  }
}
