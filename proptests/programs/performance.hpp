// One run of a program on the real pool. performance.cpp directs and judges it, and actors.cpp
// takes its steps.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <memory>
#include <thread>

#include "proptests/histories/judge.hpp"
#include "proptests/histories/recorder.hpp"
#include "proptests/programs/audit.hpp"
#include "proptests/programs/gates.hpp"
#include "proptests/programs/program.hpp"
#include "proptests/programs/stage.hpp"

namespace tidypool::programs {

inline constexpr std::chrono::milliseconds tick{2};

class performance {
 public:
  performance(const program& script, stage& where, std::vector<std::string> ignored = {});

  // Returns only if the pool kept every promise. The calling thread takes no step of the program:
  // it audits the pool whenever all is quiet, and then lets something go on.
  void run();

 private:
  enum class ending { none, returned, threw };
  struct task_error {};  // Not a std::exception, on purpose.

  struct task_notes {
    bool claimed = false;
    bool accepted = false;
    bool seen_complete = false;
    ending ended = ending::none;
    std::weak_ptr<int> capture{};
  };

  struct waits {
    std::array<int, max_gates> at_gate{};
    int timed = 0;

    bool operator==(const waits&) const = default;
  };

  // What the history leaves out. Touched only in stage::exclusively.
  struct notes {
    std::array<task_notes, max_tasks> tasks{};
    waits waiting{};
    int acting_threads = 0;
    int starts = 0;
    int worker_threads = 0;
    int unfinished_hooks = 0;
    int errors_reported = 0;
  };

  // performance.cpp
  options make_options();
  void add_hooks(options& chosen);
  std::thread make_worker(std::function<void()> body);
  void direct(const std::weak_ptr<thread_pool>& pool);
  bool is_at_rest(thread_pool* pool);
  void outwait_keep_alive();
  void destroy_pool();
  void judge_history();
  void check_leftovers();
  void report(const std::vector<breach>& found);
  void require(bool condition, std::string_view what, std::string_view broken = "assertion");
  void count(int& counter, int change);
  notes read_notes();

  // actors.cpp
  void act(int actor);
  void run_task(int task);
  void take(const step& next);
  history::result perform(const step& next);
  history::result submit(action how, int task);
  history::result use_task(const step& next);
  history::result wait_for_pool(const step& next);
  void check_future(int task);
  void check_completed(int task);
  void check_statistics();
  template <class Wait>
  auto counted_in(int& counter, Wait wait);

  const program& program_;
  stage& stage_;
  const history::settings judging_;
  const std::thread::id director_ = std::this_thread::get_id();
  notes notes_;
  gates gates_;
  // The notes order nothing for ThreadSanitizer, so this hands a future to other threads.
  std::array<std::atomic<bool>, max_tasks> submitted_{};
  history::recorder pool_;
};

}  // namespace tidypool::programs
