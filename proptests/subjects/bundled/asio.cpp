#include <asio/post.hpp>
#include <asio/thread_pool.hpp>
#include <utility>

#include "proptests/subjects/bundled/bundled.hpp"

namespace tidypool::subjects {
namespace {

// asio cannot refuse a task, so there is no shutdown to adapt.
class asio_subject {
 public:
  explicit asio_subject(std::size_t workers) : pool_(workers) {}
  // The pool's own destructor stops first, which drops the queue.
  ~asio_subject() { pool_.join(); }

  bool submit(std::function<void()> task) {
    asio::post(pool_, std::move(task));
    return true;
  }

 private:
  asio::thread_pool pool_;
};

}  // namespace

std::vector<bundled_subject> asio_subjects() {
  return {{"asio", "asio::thread_pool", check::detail::erase<asio_subject>()}};
}

}  // namespace tidypool::subjects
