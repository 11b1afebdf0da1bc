#pragma once

// What the scheduler needs to know about the executable and its shared libraries.

#include <cstddef>
#include <vector>

namespace tidypool::scheduler {

/// Whether the address is that of a global or static variable.
bool has_static_storage(const void* address);

/// Whether the allocator keeps its thread-locals apart from the program's. A sanitizer that is
/// linked statically does not.
bool thread_locals_can_be_reset();

/// The thread-locals of one thread, but for those of libc and the allocator, which own resources.
class thread_locals {
 public:
  /// Makes the calling thread's as they are in a new thread.
  void reset();

 private:
  struct block {
    char* memory;
    const char* image;
    std::size_t initialized;
    std::size_t size;
  };

  void find_blocks();

  std::vector<block> blocks_;
  bool all_found_ = false;
};

}  // namespace tidypool::scheduler
