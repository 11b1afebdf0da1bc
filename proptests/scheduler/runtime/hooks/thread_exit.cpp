// The destructors that run as a thread ends.

#include <algorithm>
#include <bitset>
#include <climits>

#include "proptests/scheduler/runtime/engine.hpp"
#include "proptests/scheduler/runtime/hooks/thread.hpp"
#include "proptests/scheduler/runtime/real.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" int __pthread_key_create(pthread_key_t*, void (*)(void*)) noexcept;
extern "C" int __cxa_thread_atexit_impl(void (*)(void*), void*, void*) noexcept;
// NOLINTEND(bugprone-reserved-identifier)

namespace tidypool::scheduler {
namespace {

using key_set = std::bitset<PTHREAD_KEYS_MAX>;

using key_destructor = void (*)(void*);

constinit key_destructor key_destructors[PTHREAD_KEYS_MAX] = {};
constinit pthread_key_t key_limit = 0;  // Every key that was ever made is below it.

key_set keys_with_values() {
  key_set keys;
  for (pthread_key_t key = 0; key < key_limit; ++key)
    keys[key] = pthread_getspecific(key) != nullptr;
  return keys;
}

void destroy_thread_locals(thread& self) {
  while (!self.destructors.empty()) {
    const auto [destroy, variable] = self.destructors.back();
    self.destructors.pop_back();
    const program_code out(self);
    destroy(variable);
  }
}

/// Returns whether there were any. A destructor may set a key again.
bool clear_keys(thread& self, const key_set& spared, bool destroy) {
  bool any = false;
  for (pthread_key_t key = 0; key < key_limit; ++key) {
    void* const value = spared[key] ? nullptr : pthread_getspecific(key);
    if (value == nullptr) continue;
    any = true;
    pthread_setspecific(key, nullptr);
    if (!destroy || key_destructors[key] == nullptr) continue;
    const program_code out(self);
    key_destructors[key](value);
  }
  return any;
}

/// A destructor, since pthread_exit unwinds the stack and cannot be caught for good.
struct end_of_thread {
  ~end_of_thread() {
    self.cancellation.is_held_off = true;
    self.outer_frame = outer_frame;
    destroy_thread_locals(self);
    int round = 0;
    while (clear_keys(self, spared, round < PTHREAD_DESTRUCTOR_ITERATIONS)) ++round;
    engine::active->end(self);
  }

  thread& self;
  key_set spared;  // A sanitizer's.
  const void* outer_frame = self.outer_frame;
};

}  // namespace

void run_to_the_end(thread& self) {
  self.outer_frame = __builtin_frame_address(0);
  engine::active->begin(self);
  const end_of_thread at_last{self, keys_with_values()};
  engine::active->signals.on_start(self);
  char* const top = static_cast<char*>(self.given_stack.ss_sp) + self.given_stack.ss_size;
  if (top != nullptr) self.outer_frame = top;
  const program_code out(self);
  self.result = top == nullptr ? self.routine(self.argument)
                               : call_on_stack(self.argument, self.routine, top);
}

// A sanitizer calls this while it starts up, too early for dlsym or for instrumented code.
TIDYPOOL_HOOK __attribute__((no_sanitize("address", "undefined"))) int pthread_key_create(
    pthread_key_t* key, void (*destructor)(void*)) noexcept {
  if (const int error = __pthread_key_create(key, destructor); error != 0) return error;
  key_destructors[*key] = destructor;
  pthread_key_t limit = __atomic_load_n(&key_limit, __ATOMIC_RELAXED);
  while (limit <= *key && !__atomic_compare_exchange_n(&key_limit, &limit, *key + 1, true,
                                                       __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
  return 0;
}

// NOLINTNEXTLINE(bugprone-reserved-identifier)
TIDYPOOL_HOOK int __cxa_thread_atexit_impl(void (*destructor)(void*), void* variable,
                                           void* library) noexcept {
  const entry in;
  const bool is_left_to_exit = in && in->settings().ends_in_exit && in.self().number == 0;
  if (!in || is_left_to_exit)
    return TIDYPOOL_REAL(__cxa_thread_atexit_impl)(destructor, variable, library);
  in.self().destructors.emplace_back(destructor, variable);
  return 0;
}

}  // namespace tidypool::scheduler
