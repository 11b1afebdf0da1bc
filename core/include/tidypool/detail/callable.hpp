// How a task stores its callable. Nothing in namespace detail is public.
#pragma once

#include <cstddef>
#include <cstring>
#include <functional>
#include <memory>
#include <new>
#include <type_traits>
#include <utility>

namespace tidypool {
class task;
}

namespace tidypool::detail {

inline constexpr std::size_t inline_bytes = 48;  // Makes a task 64 bytes.
inline constexpr std::size_t block_bytes = 16;   // A callable takes up whole blocks.

struct callable_operations {
  void (*call)(void* callable);
  void (*relocate)(void* from, void* to) noexcept;  // Null: copy the bytes.
  void (*destroy)(void* callable) noexcept;         // Null: nothing to do.
  std::size_t bytes;
  bool has_future;
  bool is_ticket;

  // Ends the callable at `from`, and begins it at `to`.
  void move(std::byte* from, std::byte* to) const noexcept {
    if (relocate) return relocate(from, to);
    std::memcpy(to, from, block_bytes);  // A fixed size is inlined, and most callables fit it.
    if (bytes > block_bytes) std::memcpy(to, from, bytes);
  }
};

class call_with_future;
class ticket;

template <class F>
F& stored(void* storage) {
  return *std::launder(static_cast<F*>(storage));
}

template <class F>
constexpr callable_operations make_operations() {
  constexpr std::size_t bytes = (sizeof(F) + block_bytes - 1) / block_bytes * block_bytes;
  callable_operations made{[](void* callable) { static_cast<void>(stored<F>(callable)()); },
                           nullptr,
                           nullptr,
                           bytes,
                           std::is_same_v<F, call_with_future>,
                           std::is_same_v<F, ticket>};
  if constexpr (!std::is_trivially_copyable_v<F>) {
    made.relocate = [](void* from, void* to) noexcept {
      ::new (to) F(std::move(stored<F>(from)));
      stored<F>(from).~F();
    };
    made.destroy = [](void* callable) noexcept { stored<F>(callable).~F(); };
  }
  return made;
}

template <class F>
inline constexpr callable_operations operations_for = make_operations<F>();

// A class with a destructor and no move constructor leaves a live copy behind when it is moved.
// The standard traits cannot tell, because they all look at the destructor too.
#ifdef __clang__
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wdeprecated-builtins"
#endif
template <class F>
inline constexpr bool leaves_live_copy = std::is_copy_constructible_v<F> && __has_trivial_copy(F) &&
                                         !std::is_trivially_destructible_v<F>;
#ifdef __clang__
#pragma clang diagnostic pop
#endif

// An inline callable is moved under the pool's lock, so its move has to be harmless.
template <class F>
inline constexpr bool fits_inline =
    sizeof(F) <= inline_bytes && alignof(F) <= alignof(std::max_align_t) &&
    std::is_nothrow_move_constructible_v<F> && !leaves_live_copy<F>;

template <class F>
struct boxed {
  std::unique_ptr<F> callable;
  void operator()() { static_cast<void>((*callable)()); }
};

template <class F>
bool is_empty(const F& callable) {
  if constexpr (std::is_pointer_v<F> || std::is_member_pointer_v<F>) return callable == nullptr;
  if constexpr (std::is_same_v<F, task>) return !callable;
  return false;
}

template <class Signature>
bool is_empty(const std::function<Signature>& callable) {
  return !callable;
}

}  // namespace tidypool::detail
