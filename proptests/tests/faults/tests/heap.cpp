#include "heap.hpp"

#include <malloc.h>

#include <atomic>
#include <cstdlib>
#include <new>

#include "proptests/scheduler/runtime/engine.hpp"

namespace tidypool::test::heap {
namespace {

// Relaxed, so that ThreadSanitizer takes no ordering from them.
constexpr auto relaxed = std::memory_order_relaxed;
std::atomic<std::int64_t> made = 0;
std::atomic<std::int64_t> in_use = 0;
std::atomic<int> successes_left = -1;
std::atomic<bool> exhausted = false;

std::int64_t size_of(void* block) { return static_cast<std::int64_t>(malloc_usable_size(block)); }

bool is_to_fail() {
  if (exhausted.load(relaxed) && scheduler::entry()) return true;
  return failure_is_pending() && scheduler::entry() && successes_left.fetch_sub(1, relaxed) == 0;
}

void* allocate(std::size_t size, std::size_t alignment = alignof(std::max_align_t)) noexcept {
  if (is_to_fail()) return nullptr;
  void* const block = memalign(alignment, size);
  made.fetch_add(1, relaxed);
  in_use.fetch_add(size_of(block), relaxed);
  return block;
}

void release(void* block) noexcept {
  in_use.fetch_sub(size_of(block), relaxed);
  std::free(block);
}

}  // namespace

std::int64_t allocations() { return made.load(relaxed); }
std::int64_t bytes_in_use() { return in_use.load(relaxed); }

void fail_after(int successes) { successes_left.store(successes, relaxed); }
bool failure_is_pending() { return successes_left.load(relaxed) >= 0; }
void fail_all() { exhausted.store(true, relaxed); }
void cancel_failure() {
  fail_after(-1);
  exhausted.store(false, relaxed);
}

}  // namespace tidypool::test::heap

void* operator new(std::size_t size, std::align_val_t alignment) {
  void* const block = tidypool::test::heap::allocate(size, std::size_t(alignment));
  if (!block) throw std::bad_alloc();
  return block;
}
void* operator new(std::size_t size) {
  return operator new(size, std::align_val_t(alignof(std::max_align_t)));
}
void* operator new(std::size_t size, const std::nothrow_t&) noexcept {
  return tidypool::test::heap::allocate(size);
}
void operator delete(void* block, std::align_val_t) noexcept { operator delete(block); }
void operator delete(void* block, std::size_t, std::align_val_t) noexcept {
  operator delete(block);
}
void operator delete(void* block) noexcept { tidypool::test::heap::release(block); }
void operator delete(void* block, std::size_t) noexcept { tidypool::test::heap::release(block); }
