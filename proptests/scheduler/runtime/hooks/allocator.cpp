// malloc and its kin. A sanitizer calls these while it starts up, so they are not instrumented.

#include <malloc.h>
#include <unistd.h>

#include <bit>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "proptests/scheduler/runtime/engine.hpp"
#include "proptests/scheduler/runtime/heap.hpp"
#include "proptests/scheduler/runtime/real.hpp"

// A failed dlsym allocates, so it cannot be asked for these.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {
[[gnu::weak]] decltype(malloc) __interceptor_malloc;
[[gnu::weak]] decltype(calloc) __interceptor_calloc;
[[gnu::weak]] decltype(realloc) __interceptor_realloc;
[[gnu::weak]] decltype(free) __interceptor_free;
}
// NOLINTEND(bugprone-reserved-identifier)

#define TIDYPOOL_ALLOCATOR TIDYPOOL_WEAK_HOOK __attribute__((no_sanitize("address", "undefined")))

namespace tidypool::scheduler {
namespace {

__attribute__((no_sanitize("address", "undefined"))) auto real_free() {
  return TIDYPOOL_REAL(free);
}

// Whether a static is initialised in a schedule depends on what came before, so that has no choice.
void* freed_block_again(std::size_t size, std::size_t alignment, bool zeroed) {
  const entry in;
  if (!in || in.self().initialising > 0) return nullptr;
  const auto found = heap::last_freed(size, alignment, in.self().number);
  if (!found) return nullptr;
  if (!heap::reuses_blocks) heap::reuses_blocks = in->ask_to_reuse_blocks();
  if (!heap::reuses_blocks.value_or(false)) return nullptr;

  const auto [block, freed_by] = *found;
  if (freed_by != in.self().number) in->read_everything();
  heap::reuse(block, zeroed);
  if (in->known_memory() != nullptr) in->memory().renew(block, heap::size_of(block));
  if (in->trace.is_on()) {
    const std::string who = freed_by == in.self().number ? "it" : mention(freed_by);
    in->trace.step("allocates a block that " + who + " has freed", {}, nullptr, line_kind::cause);
  }
  return block;
}

void* from_schedules_heap(std::size_t size, std::size_t alignment, bool zeroed = false) {
  if (!heap::serves_this_thread || sanitizer::keeps_the_heap()) return nullptr;
  if (controlled != nullptr && heap::reuses_blocks.value_or(true)) {
    if (void* const block = freed_block_again(size, alignment, zeroed)) return block;
  }
  // The heap's own writes are none of the program's.
  thread* const program = std::exchange(controlled, nullptr);
  void* const block = heap::allocate(size, alignment, program != nullptr, zeroed);
  controlled = program;
  if (block == nullptr) process_is_spent = true;
  return block;
}

void release_in_schedule(void* block) {
  const entry in;
  const std::size_t size = malloc_usable_size(block);
  if (in) in->objects.check_unused(block, size, object_table::fate::freed);
  if (in) in->trace.forget(block, size);
  if (in && in->on_free) in->on_free(block, size);
  if (in && (in->known_memory() != nullptr || in->settings().watched != 0))
    in->memory().free(block, size);
  if (heap::release(block, size, in ? in.self().number : 0) || engine::active == nullptr) return;
  in->fail("crash", "memory is freed twice, or was never allocated");
}

void before_sanitizer_frees(const void* block) {
  const entry in;
  if (in) in->objects.check_unused(block, sanitizer::size_of(block), object_table::fate::freed);
  if (in && in->on_free) in->on_free(block, sanitizer::size_of(block));
}

[[gnu::constructor]] void watch_sanitizers_heap() {
  sanitizer::watch_frees<before_sanitizer_frees>();
}

}  // namespace

TIDYPOOL_ALLOCATOR void* malloc(std::size_t size) noexcept {
  if (__interceptor_malloc != nullptr) return __interceptor_malloc(size);
  if (void* const block = from_schedules_heap(size, 1)) return block;
  real_free();  // dlsym frees its last error, so this must be known before there is one.
  return TIDYPOOL_REAL(malloc)(size);
}

TIDYPOOL_ALLOCATOR void* calloc(std::size_t count, std::size_t each) noexcept {
  if (__interceptor_calloc != nullptr) return __interceptor_calloc(count, each);
  std::size_t size = 0;
  const bool fits = !__builtin_mul_overflow(count, each, &size);
  void* const block = fits ? from_schedules_heap(size, 1, true) : nullptr;
  return block != nullptr ? block : TIDYPOOL_REAL(calloc)(count, each);
}

TIDYPOOL_ALLOCATOR void free(void* block) noexcept {
  if (__interceptor_free != nullptr) return __interceptor_free(block);
  if (block == nullptr) return;
  if (heap::serves_this_thread) return release_in_schedule(block);
  if (!heap::owns(block)) real_free()(block);
}

TIDYPOOL_ALLOCATOR void* realloc(void* block, std::size_t size) noexcept {
  if (__interceptor_realloc != nullptr) return __interceptor_realloc(block, size);
  if (!heap::serves_this_thread && !heap::owns(block)) return TIDYPOOL_REAL(realloc)(block, size);
  if (block == nullptr) return malloc(size);
  const std::size_t old_size = malloc_usable_size(block);
  if (size != 0 && size <= old_size) return block;
  void* const moved = size == 0 ? nullptr : malloc(size);
  if (moved != nullptr) std::memcpy(moved, block, old_size);
  if (moved != nullptr || size == 0) free(block);
  return moved;
}

TIDYPOOL_ALLOCATOR void* memalign(std::size_t alignment, std::size_t size) noexcept {
  void* const block =
      std::has_single_bit(alignment) ? from_schedules_heap(size, alignment) : nullptr;
  return block != nullptr ? block : TIDYPOOL_REAL(memalign)(alignment, size);
}

TIDYPOOL_ALLOCATOR void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  return memalign(alignment, size);
}

TIDYPOOL_ALLOCATOR void* valloc(std::size_t size) noexcept { return memalign(getpagesize(), size); }

TIDYPOOL_ALLOCATOR int posix_memalign(void** block, std::size_t alignment,
                                      std::size_t size) noexcept {
  if (!std::has_single_bit(alignment) || alignment < sizeof(void*)) return EINVAL;
  void* const made = memalign(alignment, size);
  if (made == nullptr) return ENOMEM;
  *block = made;
  return 0;
}

TIDYPOOL_ALLOCATOR std::size_t malloc_usable_size(void* block) noexcept {
  return heap::owns(block) ? heap::size_of(block) : TIDYPOOL_REAL(malloc_usable_size)(block);
}

}  // namespace tidypool::scheduler
