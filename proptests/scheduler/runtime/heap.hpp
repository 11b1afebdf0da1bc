#pragma once

// A schedule's own heap. It starts empty and at the same address each time. It holds freed blocks
// back, so that a use of one is seen, unless the schedule chooses to have them again at once, as
// real allocators do. The scheduler's allocations are apart from the program's, which so gets the
// same addresses whether or not a report is being written.

#include <cstddef>
#include <cstdint>
#include <optional>

namespace tidypool::scheduler::heap {

/// Set for the threads of a schedule. Any other gets the real allocator.
[[gnu::tls_model("initial-exec")]] inline constinit thread_local bool serves_this_thread = false;

/// Returns whether a rollback can empty the heap. It cannot if a sanitizer or the program has its
/// own malloc, or if this process has run a schedule before. The scheduler's part opens even so.
bool open();

/// Zeroes what the schedule has used. The rollback of the heap's variables does the rest.
void wipe();

/// Null if the heap is not open, or is full.
void* allocate(std::size_t size, std::size_t alignment, bool for_program, bool zeroed);

/// A block that the program has freed lately.
struct freed_block {
  void* block;
  std::uint16_t freed_by;
};

/// Whether this schedule takes such blocks again, once it has chosen.
inline constinit std::optional<bool> reuses_blocks;

/// One that would serve for that request: as in glibc, the thread's own last one if it has any.
std::optional<freed_block> last_freed(std::size_t size, std::size_t alignment,
                                      std::uint16_t thread);
/// Hands it out again.
void reuse(void* block, bool zeroed);

bool owns(const void* block);
std::size_t size_of(const void* block);

/// Any block, also one from before the schedule, which is only marked. Returns false if the block
/// is freed already, or is none.
bool release(void* block, std::size_t size, std::uint16_t thread);

/// Returns false if the block is not from the scheduler's part.
bool release_own(void* block);

bool is_freed(const void* address);

}  // namespace tidypool::scheduler::heap
