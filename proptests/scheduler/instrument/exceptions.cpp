// The C++ library counts an exception's owners out of sight. Each that lets go is ordered before
// the last, which destroys it. These are apart from memory.cpp so that C needs no C++ library.

#include <exception>

#include "proptests/scheduler/instrument/calls.hpp"

#pragma weak tidypool_acquire
#pragma weak tidypool_release

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses)
#ifdef _LIBCPP_VERSION
#define TIDYPOOL_RELEASE(prefix) prefix##_ZNSt13exception_ptrD1Ev
#else
#define TIDYPOOL_RELEASE(prefix) prefix##_ZNSt15__exception_ptr13exception_ptr10_M_releaseEv
#endif

extern "C" {
void TIDYPOOL_RELEASE(__real_)(void**);
void __real___cxa_end_catch();

// An exception_ptr is the exception's address.
[[gnu::visibility("hidden")]] void TIDYPOOL_RELEASE(__wrap_)(void** pointer) {
  if (tidypool_acquire != nullptr && *pointer != nullptr) {
    tidypool_acquire(*pointer);
    tidypool_release(*pointer);
  }
  TIDYPOOL_RELEASE(__real_)(pointer);
}

[[gnu::visibility("hidden")]] void __wrap___cxa_end_catch() {
  std::current_exception();  // Its destructor comes to the function above.
  __real___cxa_end_catch();
}
}
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)
