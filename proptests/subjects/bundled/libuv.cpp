#include <uv.h>

#include <cstdlib>
#include <list>
#include <string>
#include <utility>

#include "proptests/subjects/bundled/bundled.hpp"

namespace tidypool::subjects {
namespace {

// The process has one pool, which the first request makes. A loop belongs to one thread, so only
// the destructor can wait.
template <bool Cancels>
class libuv_subject {
 public:
  static constexpr check::contract contract{.one_submitter = true,
                                            .destructor_drops = Cancels,
                                            .background_threads = true,
                                            .fifo = true,
                                            .exact_workers = true,
                                            .many_workers = true};

  explicit libuv_subject(std::size_t workers) {
    setenv("UV_THREADPOOL_SIZE", std::to_string(workers).c_str(), 1);
    check::require(uv_loop_init(&loop_) == 0, "uv_loop_init fails");
  }

  ~libuv_subject() {
    for (request& each : requests_) {
      if (Cancels) uv_cancel(reinterpret_cast<uv_req_t*>(&each.handle));
    }
    uv_run(&loop_, UV_RUN_DEFAULT);
    check::require(uv_loop_close(&loop_) == 0, "the loop is still busy");
  }

  bool submit(std::function<void()> task) {
    request& added = requests_.emplace_back(request{std::move(task)});
    added.handle.data = &added;
    const auto run = [](uv_work_t* own) { static_cast<request*>(own->data)->task(); };
    return uv_queue_work(&loop_, &added.handle, run, nullptr) == 0;
  }

 private:
  struct request {
    std::function<void()> task;
    uv_work_t handle{};
  };

  uv_loop_t loop_{};
  std::list<request> requests_;
};

}  // namespace

std::vector<bundled_subject> libuv_subjects() {
  return {{"libuv", "libuv's work queue", check::detail::erase<libuv_subject<false>>()},
          {"libuv_cancelled", "libuv's work queue, whose requests are cancelled at the end",
           check::detail::erase<libuv_subject<true>>()},
          {"libuv_failed_start", "libuv's work queue, if a thread cannot be made",
           with_failed_starts<libuv_subject<false>>(), "survives_failed_starts"}};
}

}  // namespace tidypool::subjects
