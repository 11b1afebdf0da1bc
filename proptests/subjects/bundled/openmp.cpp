#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <utility>

#include "proptests/subjects/bundled/bundled.hpp"

namespace tidypool::subjects {
namespace {

/// What g++ makes of `parallel`, `single` and `task`. Both runtimes define these names, so each is
/// opened by itself.
struct openmp_runtime {
  bool open(const char* file) {
    void* const library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) return false;
    parallel = reinterpret_cast<decltype(parallel)>(dlsym(library, "GOMP_parallel"));
    single = reinterpret_cast<decltype(single)>(dlsym(library, "GOMP_single_start"));
    task = reinterpret_cast<decltype(task)>(dlsym(library, "GOMP_task"));
    return parallel != nullptr && single != nullptr && task != nullptr;
  }

  void (*parallel)(void (*)(void*), void*, unsigned threads, unsigned flags);
  bool (*single)();
  void (*task)(void (*)(void*), void*, void (*copy)(void*, void*), long size, long alignment,
               bool may_defer, unsigned flags, void** depends, int priority, void* detach);
};

openmp_runtime gnu_runtime, llvm_runtime;

/// libomp makes this for each process, and removes it at an exit that no schedule reaches.
void remove_libomps_note() {
  const std::string owner = std::to_string(getpid()) + '_' + std::to_string(getuid());
  shm_unlink(("/__KMP_REGISTERED_LIB_" + owner).c_str());
}

// Only a member of a team can make a task, so one more of them stands by to pass the work on.
template <openmp_runtime& Runtime>
class openmp_subject {
 public:
  static constexpr check::contract contract{.per_worker_queues = true, .background_threads = true};

  explicit openmp_subject(std::size_t workers)
      : leader_([this, workers] { Runtime.parallel(serve, this, workers + 1, 0); }) {}
  ~openmp_subject() {
    change([&] { is_closing_ = true; });
    leader_.join();
  }

  bool submit(std::function<void()> task) {
    change([&] { ++unfinished_, arrivals_.push_back(new parcel{this, std::move(task)}); });
    return true;
  }

 private:
  struct parcel {
    openmp_subject* owner;
    std::function<void()> work;
  };

  void change(auto how) {
    const std::lock_guard held(mutex_);
    how();
    changed_.notify_one();
  }

  parcel* next_arrival() {
    std::unique_lock held(mutex_);
    changed_.wait(held, [&] { return !arrivals_.empty() || (is_closing_ && unfinished_ == 0); });
    if (arrivals_.empty()) return nullptr;
    parcel* const next = arrivals_.front();
    arrivals_.pop_front();
    return next;
  }

  static void serve(void* self) {
    if (!Runtime.single()) return;
    remove_libomps_note();
    while (parcel* next = static_cast<openmp_subject*>(self)->next_arrival()) {
      Runtime.task(run, static_cast<void*>(&next), nullptr, sizeof(void*), alignof(void*), true, 0,
                   nullptr, 0, nullptr);
    }
  }

  static void run(void* argument) {
    std::unique_ptr<parcel> own(*static_cast<parcel**>(argument));
    openmp_subject& owner = *own->owner;
    own->work();
    own.reset();
    owner.change([&] { --owner.unfinished_; });
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<parcel*> arrivals_;
  std::size_t unfinished_ = 0;
  bool is_closing_ = false;
  std::thread leader_;
};

}  // namespace

std::vector<bundled_subject> openmp_subjects() {
  std::vector<bundled_subject> found;
  if (gnu_runtime.open("libgomp.so.1")) {
    found.push_back({"libgomp", "The tasks of GCC's OpenMP runtime",
                     check::detail::erase<openmp_subject<gnu_runtime>>()});
  }
  if (llvm_runtime.open("libomp.so.5")) {
    found.push_back({"libomp", "The tasks of LLVM's OpenMP runtime",
                     check::detail::erase<openmp_subject<llvm_runtime>>()});
  }
  return found;
}

}  // namespace tidypool::subjects
