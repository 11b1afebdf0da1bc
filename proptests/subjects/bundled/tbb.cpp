#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include <utility>

#include "proptests/subjects/bundled/bundled.hpp"

namespace tidypool::subjects {
namespace {

// An arena promises no task a worker of its own, and has no wait, so its tasks join a group.
// One slot is kept for the thread that waits.
class tbb_subject {
 public:
  static constexpr check::contract contract{.per_worker_queues = true,
                                            .background_threads = true,
                                            .exact_workers = true,
                                            .task_destructors_may_submit = true,
                                            .many_workers = true};

  explicit tbb_subject(std::size_t workers)
      : limit_(tbb::global_control::max_allowed_parallelism, workers + 1),
        arena_(static_cast<int>(workers) + 1, 1) {}
  ~tbb_subject() {
    arena_.execute([this] { group_.wait(); });
  }

  bool submit(std::function<void()> task) {
    arena_.enqueue(group_.defer(std::move(task)));
    return true;
  }

 private:
  tbb::global_control limit_;
  tbb::task_arena arena_;
  tbb::task_group group_;
};

}  // namespace

std::vector<bundled_subject> tbb_subjects() {
  return {{"tbb", "oneTBB's task_arena", check::detail::erase<tbb_subject>()},
          {"tbb_failed_start", "oneTBB's task_arena, if a thread cannot be made",
           with_failed_starts<tbb_subject>(), "survives_failed_starts"}};
}

}  // namespace tidypool::subjects
