// tidypool_instrument(TARGET MEMORY) puts this before libstdc++'s header. There, a load of an
// atomic<shared_ptr> unlocks with a relaxed order, which would show as a race in the user's code.
// From g++ 14 on, the library's annotations for ThreadSanitizer say that it is an unlock.
#include <bits/atomic_base.h>

#if _GLIBCXX_RELEASE < 14
#define fetch_sub(lock_bit, order) \
  fetch_sub(lock_bit, (order) == memory_order_relaxed ? memory_order_release : (order))
#endif
#include_next <bits/shared_ptr_atomic.h>
#undef fetch_sub
