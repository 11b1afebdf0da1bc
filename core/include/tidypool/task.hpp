#pragma once

#include <concepts>
#include <cstdint>
#include <tidypool/detail/callable.hpp>

namespace tidypool {

using task_id = std::uint64_t;

namespace detail {
class pool;
class task_queue;
}  // namespace detail

// A move-only void() callable. Up to 48 bytes of it are stored without an allocation.
class task {
 public:
  task() noexcept {}  // Not defaulted: task{} would zero the storage.

  // A null pointer or an empty std::function makes an empty task.
  template <class F, class Callable = std::decay_t<F>>
    requires(!std::same_as<Callable, task> && std::invocable<Callable&> &&
             std::constructible_from<Callable, F>)
  task(F&& callable) {
    if (detail::is_empty(callable)) return;
    if constexpr (detail::fits_inline<Callable>) {
      store<Callable>(std::forward<F>(callable));
    } else {
      store<detail::boxed<Callable>>(
          detail::boxed<Callable>{std::make_unique<Callable>(std::forward<F>(callable))});
    }
  }

  task(task&& other) noexcept { take(other); }
  task& operator=(task&& other) noexcept {
    if (this != &other) {
      reset();
      take(other);
    }
    return *this;
  }
  ~task() { reset(); }

  // 0 until the task is submitted; each submit gives it a new one.
  task_id id() const noexcept { return id_; }
  // False for an empty or moved-from task.
  explicit operator bool() const noexcept { return operations_ != nullptr; }

  // Runs the callable on this thread, or throws std::bad_function_call if there is none. A task
  // made by submit() runs at most once, and gives its result or exception to its future.
  void operator()() const {
    if (!operations_) throw std::bad_function_call();
    operations_->call(storage_);
  }

 private:
  friend class detail::pool;
  friend class detail::task_queue;

  template <class Stored, class F>
  void store(F&& callable) {
    ::new (static_cast<void*>(storage_)) Stored(std::forward<F>(callable));
    operations_ = &detail::operations_for<Stored>;
  }

  void take(task& other) noexcept {
    id_ = other.id_;
    operations_ = std::exchange(other.operations_, nullptr);
    if (operations_) operations_->move(other.storage_, storage_);
  }

  void reset() noexcept {
    const auto* operations = std::exchange(operations_, nullptr);
    if (operations && operations->destroy) operations->destroy(storage_);
  }

  const detail::callable_operations* operations_ = nullptr;
  task_id id_ = 0;
  alignas(std::max_align_t) mutable std::byte storage_[detail::inline_bytes];
};

}  // namespace tidypool
