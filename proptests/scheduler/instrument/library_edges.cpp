// The C++ library counts an exception's owners out of sight, and libc++ also weak pointers and a
// barrier's arrivals. Each that lets go is ordered before the last. These are apart from memory.cpp
// so that C needs no C++ library.

#include <exception>

#include "proptests/scheduler/instrument/calls.hpp"

#pragma weak tidypool_acquire
#pragma weak tidypool_release

namespace {

void let_go_of(const void* counted) {
  if (tidypool_acquire == nullptr || counted == nullptr) return;
  tidypool_acquire(counted);
  tidypool_release(counted);
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses)
#ifdef _LIBCPP_VERSION
#define TIDYPOOL_RELEASE(prefix) prefix##_ZNSt13exception_ptrD1Ev
#else
#define TIDYPOOL_RELEASE(prefix) prefix##_ZNSt15__exception_ptr13exception_ptr10_M_releaseEv
#endif

// Each module has its own. They cannot be hidden, since GNU ld thinks that libc++.so calls them.
extern "C" {
void TIDYPOOL_RELEASE(__real_)(void**);
void __real___cxa_end_catch();

// An exception_ptr is the exception's address.
[[gnu::visibility("protected")]] void TIDYPOOL_RELEASE(__wrap_)(void** pointer) {
  let_go_of(*pointer);
  TIDYPOOL_RELEASE(__real_)(pointer);
}

#ifdef _LIBCPP_VERSION
void __real__ZNSt3__119__shared_weak_count14__release_weakEv(void*);
[[gnu::visibility("protected")]] void __wrap__ZNSt3__119__shared_weak_count14__release_weakEv(
    void* counts) {
  let_go_of(counts);
  __real__ZNSt3__119__shared_weak_count14__release_weakEv(counts);
}

#define TIDYPOOL_ARRIVE(prefix) \
  prefix##_ZNSt3__131__arrive_barrier_algorithm_baseEPNS_24__barrier_algorithm_baseEh
bool TIDYPOOL_ARRIVE(__real_)(void*, unsigned char);
[[gnu::visibility("protected")]] bool TIDYPOOL_ARRIVE(__wrap_)(void* barrier, unsigned char phase) {
  let_go_of(barrier);
  return TIDYPOOL_ARRIVE(__real_)(barrier, phase);
}

// The program loads a once flag in sight, so the store that completes it is made in sight too.
#define TIDYPOOL_CALL_ONCE(prefix) prefix##_ZNSt3__111__call_onceERVmPvPFvS2_E
void __tsan_atomic64_store(unsigned long*, unsigned long, int order);
void TIDYPOOL_CALL_ONCE(__real_)(unsigned long*, void*, void (*)(void*));
[[gnu::visibility("protected")]] void TIDYPOOL_CALL_ONCE(__wrap_)(unsigned long* flag,
                                                                  void* argument,
                                                                  void (*routine)(void*)) {
  auto complete = [&] {
    routine(argument);
    let_go_of(flag);
    __tsan_atomic64_store(flag, ~0UL, __ATOMIC_RELEASE);
  };
  const auto call = [](void* own) { (*static_cast<decltype(complete)*>(own))(); };
  TIDYPOOL_CALL_ONCE(__real_)(flag, &complete, call);
  if (tidypool_acquire != nullptr) tidypool_acquire(flag);
}
#else
// A future's result, whose exception_ptr comes after its table of virtuals.
void __real__ZNSt13__future_base12_Result_baseD2Ev(void**);
[[gnu::visibility("protected")]] void __wrap__ZNSt13__future_base12_Result_baseD2Ev(void** result) {
  let_go_of(result[1]);
  __real__ZNSt13__future_base12_Result_baseD2Ev(result);
}
#endif

[[gnu::visibility("protected")]] void __wrap___cxa_end_catch() {
  static_cast<void>(std::current_exception());  // Its destructor comes to the function above.
  __real___cxa_end_catch();
}
}
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)
