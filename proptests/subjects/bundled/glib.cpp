#include <glib.h>

#include <list>
#include <mutex>
#include <utility>

#include "proptests/subjects/bundled/bundled.hpp"

namespace tidypool::subjects {
namespace {

// GLib forbids a push once g_thread_pool_free has begun, so the refusals are the adapter's.
class glib_subject {
 public:
  explicit glib_subject(std::size_t workers) {
    g_thread_pool_set_max_unused_threads(0);  // A spare thread would outlive the schedule.
    pool_ = g_thread_pool_new(run, nullptr, static_cast<gint>(workers), TRUE, nullptr);
  }
  ~glib_subject() { shutdown(); }

  bool submit(std::function<void()> task) {
    const std::lock_guard lock(mutex_);
    if (pool_ == nullptr) return false;
    return g_thread_pool_push(pool_, &tasks_.emplace_back(std::move(task)), nullptr) != FALSE;
  }

  void shutdown() { close(FALSE); }
  void shutdown_now() { close(TRUE); }

 private:
  static void run(gpointer task, gpointer) { (*static_cast<std::function<void()>*>(task))(); }

  void close(gboolean drop_queue) {
    std::unique_lock lock(mutex_);
    GThreadPool* const pool = std::exchange(pool_, nullptr);
    lock.unlock();
    if (pool != nullptr) g_thread_pool_free(pool, drop_queue, TRUE);
  }

  std::mutex mutex_;
  GThreadPool* pool_ = nullptr;
  std::list<std::function<void()>> tasks_;
};

}  // namespace

std::vector<bundled_subject> glib_subjects() {
  return {{"glib", "GLib's GThreadPool", check::detail::erase<glib_subject>()}};
}

}  // namespace tidypool::subjects
