#include <QtCore/QThreadPool>
#include <utility>

#include "proptests/subjects/bundled/bundled.hpp"

namespace tidypool::subjects {
namespace {

// Qt's pool cannot refuse a task, so there is no shutdown to adapt.
template <bool Clears>
class qt_subject {
 public:
  static constexpr check::contract contract{.destructor_drops = Clears,
                                            .fifo = true,
                                            .exact_workers = true,
                                            .releases_tasks = true,
                                            .task_destructors_may_submit = true,
                                            .many_workers = true};

  explicit qt_subject(std::size_t workers) { pool_.setMaxThreadCount(static_cast<int>(workers)); }
  ~qt_subject() {
    if (Clears) pool_.clear();
  }

  bool submit(std::function<void()> task) {
    pool_.start(std::move(task));
    return true;
  }

  void wait_idle() { pool_.waitForDone(); }

  std::vector<check::operation> operations() {
    return {
        {"setMaxThreadCount(1)", [this] { pool_.setMaxThreadCount(1); }},
        {"setMaxThreadCount(3)", [this] { pool_.setMaxThreadCount(3); }},
        {"setExpiryTimeout(0)", [this] { pool_.setExpiryTimeout(0); }},
        {"reserveThread, releaseThread", [this] { pool_.reserveThread(), pool_.releaseThread(); }}};
  }

 private:
  QThreadPool pool_;
};

}  // namespace

std::vector<bundled_subject> qt_subjects() {
  return {{"qt", "Qt's QThreadPool", check::detail::erase<qt_subject<false>>()},
          {"qt_cleared", "Qt's QThreadPool, whose queue is cleared at the end",
           check::detail::erase<qt_subject<true>>()},
          {"qt_failed_start", "Qt's QThreadPool, if a thread cannot be made",
           with_failed_starts<qt_subject<false>>(), "survives_failed_starts"}};
}

}  // namespace tidypool::subjects
