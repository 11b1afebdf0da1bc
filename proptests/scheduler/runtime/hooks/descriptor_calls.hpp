#pragma once

// What the hooks on descriptors share.

#include "proptests/scheduler/runtime/kernel/cancellation.hpp"
#include "proptests/scheduler/runtime/kernel/models.hpp"

namespace tidypool::scheduler {

inline constexpr action uses_descriptor{.code = op::descriptor, .hides_accesses = true};

/// Makes the program's own call, which must not block, from inside a hook. A sanitizer sees its
/// buffers, its descriptor and its edge, as it would with no scheduler.
template <class Call>
auto in_sight(const entry& in, Call call) {
  if (in) sanitizer::look();
  const auto result = call();
  if (in) sanitizer::look_away();
  return result;
}

/// Null unless instrumented code has run in this schedule.
inline descriptor_edges* edges_for(const entry& in) {
  return in && in->known_memory() != nullptr ? &in->memory().descriptors : nullptr;
}

/// A scheduling point, if the call has any. It leaves errno alone.
inline void step_around(const entry& in, const system_call& call) {
  if (!call.is_a_step()) return;
  const int error = errno;
  in->reach({.what = &uses_descriptor});
  errno = error;
}

/// The point before a call that changes a descriptor or a file.
inline void begin_changing(const entry& in, const system_call& call, std::string_view does = {}) {
  step_around(in, call);
  in->write(in->descriptors.all);
  if (call.is_a_step()) in->trace.step(does);
}

/// For a call that libc makes a cancellation point.
inline void step_or_cancel(const entry& in, const system_call& call) {
  step_around(in, call);
  if (call.is_a_step()) test_cancellation(in);
}

/// Makes a descriptor's calls return at once for a while, which no other thread must see.
class without_blocking {
 public:
  explicit without_blocking(int descriptor);
  without_blocking(const without_blocking&) = delete;
  without_blocking& operator=(const without_blocking&) = delete;
  ~without_blocking();

 private:
  int descriptor_, flags_;
};

bool may_block(int descriptor);

/// Waits until the descriptor is ready, or its socket's time limit is up. Returns false, with errno
/// set, if it is not.
class wait_to_use {
 public:
  wait_to_use(const char* call, int descriptor, bool writes);
  bool operator()(const entry&);
  bool is_ready() const { return wait_.is_ready(); }
  int descriptor() const { return wait_.descriptor(); }

 private:
  instant deadline_;
  descriptor_wait wait_;
};

/// For a call that no poll tells about: waits until it is worth another try. Returns false, with
/// errno set, if a signal has ended the call.
bool await_a_change(const entry&, const char* call, bool is_outside);

}  // namespace tidypool::scheduler
