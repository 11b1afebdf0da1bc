// In a schedule the engine must not call the program's operator new, which may count its calls,
// take a lock, or be a sanitizer's that objects to a signal handler. So the scheduler has its own.
//
// own_new.cmake renames these in the object file, with every template that calls them, so that the
// program sees none of them. What they allocate in a schedule must not be the program's to delete.

#include <cstddef>
#include <new>

#include "proptests/scheduler/runtime/heap.hpp"

namespace tidypool::scheduler {

void* programs_new(std::size_t) __asm__("tidypool_programs_Znwm");
void programs_delete(void*) noexcept __asm__("tidypool_programs_ZdlPv");
void programs_delete(void*, std::size_t) noexcept __asm__("tidypool_programs_ZdlPvm");

// Any other std::string is grown and freed inside the shared library, by the program's operators.
#if _GLIBCXX_USE_CXX11_ABI
constexpr bool strings_stay_here = true;
#else
constexpr bool strings_stay_here = false;
#endif

}  // namespace tidypool::scheduler

[[gnu::noinline]] void* operator new(std::size_t size) {
  using namespace tidypool::scheduler;
  if (!strings_stay_here || !heap::serves_this_thread) return programs_new(size);
  void* const block = heap::allocate(size, 1, false, false);
  return block != nullptr ? block : programs_new(size);
}

[[gnu::noinline]] void operator delete(void* block) noexcept {
  using namespace tidypool::scheduler;
  if (!heap::release_own(block)) programs_delete(block);
}

[[gnu::noinline]] void operator delete(void* block, std::size_t size) noexcept {
  using namespace tidypool::scheduler;
  if (!heap::release_own(block)) programs_delete(block, size);
}
