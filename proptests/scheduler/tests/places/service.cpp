// Three faults, whose reports must name the right lines. The golden files hold their numbers.

#include <pthread.h>

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <tidypool/check/explore.hpp>

std::mutex registry_mutex;

class service {
 public:
  void enrol() {
    const std::lock_guard outer(registry_mutex);
    const std::lock_guard inner(mutex_);
    ++clients_;
  }

  void audit() {
    pthread_setname_np(pthread_self(), "auditor");
    const std::lock_guard outer(mutex_);
    const std::lock_guard inner(registry_mutex);
    --clients_;
  }

  void work() {
    std::unique_lock held(mutex_);
    while (!stopped_) wake_.wait(held);
  }

  void stop(std::thread& worker) {
    stopped_ = true;
    wake_.notify_all();
    worker.join();
    clients_ = 0;
  }

  int clients() {
    const std::lock_guard held(mutex_);
    return clients_;
  }

  void admit() {
    if (clients() > 0) return;
    const std::lock_guard held(mutex_);
    tidypool::check::require(++clients_ == 1, "two clients were admitted");
  }

 private:
  std::mutex mutex_;
  std::condition_variable wake_;
  std::atomic<bool> stopped_ = false;
  int clients_ = 0;
};

void deadlock() {
  service one;
  std::thread auditor(&service::audit, &one);
  one.enrol();
  auditor.join();
}

void lost_wake_up() {
  service one;
  std::thread worker(&service::work, &one);
  one.stop(worker);
}

void failed_require() {
  service one;
  std::thread rival(&service::admit, &one);
  one.admit();
  rival.join();
}
