#include "proptests/pools/executor/environment.hpp"

#include "proptests/pools/judge/write.hpp"

// Defined by ThreadSanitizer.
extern "C" {
[[gnu::weak]] void AnnotateIgnoreSyncBegin(const char*, int);
[[gnu::weak]] void AnnotateIgnoreSyncEnd(const char*, int);
[[gnu::weak]] void AnnotateIgnoreWritesBegin(const char*, int);  // It hides reads too.
[[gnu::weak]] void AnnotateIgnoreWritesEnd(const char*, int);
}

namespace tidypool::harness {

void real_threads::run_alone(const std::function<void()>& update) {
  const bool watched = AnnotateIgnoreSyncBegin != nullptr;
  if (watched) AnnotateIgnoreSyncBegin("", 0), AnnotateIgnoreWritesBegin("", 0);
  {
    const std::lock_guard guard(mutex_);
    update();
  }
  if (watched) AnnotateIgnoreWritesEnd("", 0), AnnotateIgnoreSyncEnd("", 0);
}

void real_threads::fail(const std::vector<history::finding>& broken, const history::record& log) {
  exclusively([&] {
    if (failure_.empty()) failure_ = explain(log, {check::verdict::fail, broken});
  });
}

}  // namespace tidypool::harness
