#include <asio/post.hpp>
#include <asio/thread_pool.hpp>
#include <utility>

#include "proptests/subjects/bundled/bundled.hpp"

namespace tidypool::subjects {
namespace {

// asio cannot refuse a task, so its `stop` and `join` are no shutdown calls. They end the pool.
template <bool Joins>
class asio_subject {
 public:
  static constexpr check::contract contract{.destructor_drops = !Joins,
                                            .fifo = true,
                                            .exact_workers = true,
                                            .releases_tasks = true,
                                            .task_destructors_may_submit = true,
                                            .many_workers = true};

  explicit asio_subject(std::size_t workers) : pool_(workers) {}
  ~asio_subject() {
    if (Joins) pool_.join();
  }

  bool submit(std::function<void()> task) {
    asio::post(pool_, std::move(task));
    return true;
  }

 private:
  asio::thread_pool pool_;
};

}  // namespace

std::vector<bundled_subject> asio_subjects() {
  return {{"asio", "asio::thread_pool", check::detail::erase<asio_subject<true>>()},
          {"asio_stopped", "asio::thread_pool, destroyed with no join",
           check::detail::erase<asio_subject<false>>()},
          {"asio_failed_start", "asio::thread_pool, if a thread cannot be made",
           with_failed_starts<asio_subject<true>>(), "survives_failed_starts"}};
}

}  // namespace tidypool::subjects
