#include <glib.h>

#include <memory>
#include <mutex>
#include <stdexcept>
#include <utility>

#include "proptests/subjects/bundled/bundled.hpp"

namespace tidypool::subjects {
namespace {

// GLib forbids a push once g_thread_pool_free has begun, so the refusals are the adapter's.
// A pool that is not exclusive borrows the process's threads.
template <bool Exclusive>
class glib_subject {
 public:
  static constexpr check::contract contract{.background_threads = true,
                                            .fifo = true,
                                            .exact_workers = true,
                                            .task_destructors_may_submit = true,
                                            .many_workers = true,
                                            .survives_failed_starts = Exclusive};

  explicit glib_subject(std::size_t workers) {
    GError* error = nullptr;
    pool_ =
        g_thread_pool_new_full(run, nullptr, forget, static_cast<gint>(workers), Exclusive, &error);
    if (error == nullptr) return;
    g_error_free(error);
    shutdown();
    throw std::runtime_error("GLib could not start a thread");
  }
  ~glib_subject() { shutdown(); }

  // GLib queues the task even if it reports that a thread could not be made.
  bool submit(std::function<void()> task) {
    const std::lock_guard lock(mutex_);
    if (pool_ == nullptr) return false;
    g_thread_pool_push(pool_, new work(std::move(task)), nullptr);
    return true;
  }

  void shutdown() { close(FALSE); }
  void shutdown_now() { close(TRUE); }

  std::vector<check::operation> operations() {
    return {{"set_max_threads(1)", [this] { resize(1); }},
            {"set_max_threads(3)", [this] { resize(3); }},
            {"set_max_threads(0), then 2", [this] { resize(0), resize(2); }},
            {"set_max_unused_threads(0)", [] { g_thread_pool_set_max_unused_threads(0); }},
            {"set_max_idle_time(1)", [] { g_thread_pool_set_max_idle_time(1); }},
            {"stop_unused_threads", g_thread_pool_stop_unused_threads}};
  }

 private:
  using work = std::function<void()>;

  static void run(gpointer task, gpointer) { (*std::unique_ptr<work>(static_cast<work*>(task)))(); }
  static void forget(gpointer task) { delete static_cast<work*>(task); }

  void resize(gint threads) { g_thread_pool_set_max_threads(pool_, threads, nullptr); }

  void close(gboolean drop_queue) {
    std::unique_lock lock(mutex_);
    GThreadPool* const pool = std::exchange(pool_, nullptr);
    lock.unlock();
    if (pool != nullptr) g_thread_pool_free(pool, drop_queue, TRUE);
  }

  std::mutex mutex_;
  GThreadPool* pool_ = nullptr;
};

}  // namespace

std::vector<bundled_subject> glib_subjects() {
  return {{"glib", "GLib's GThreadPool", check::detail::erase<glib_subject<true>>()},
          {"glib_shared", "GLib's GThreadPool, on shared threads",
           check::detail::erase<glib_subject<false>>()},
          {"glib_leak", "GLib's GThreadPool, if it must free the tasks that it drops",
           promising<glib_subject<true>>(&check::contract::releases_tasks), "releases_tasks"},
          {"glib_failed_start", "GLib's shared threads, if one cannot be made",
           with_failed_starts<glib_subject<false>>(), "survives_failed_starts"}};
}

}  // namespace tidypool::subjects
