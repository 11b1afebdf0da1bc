#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include <tidypool/check/contract.hpp>
#include <tidypool/check/explore.hpp>
#include <tidypool/check/report.hpp>

namespace tidypool::check {
namespace detail {

using work = std::function<void()>;

/// A subject with its type erased. An operation that it lacks is null. These are not virtual
/// functions, since a task may call `submit` while the destructor runs.
struct subject {
  void* (*create)(std::size_t workers) = nullptr;
  void (*destroy)(void*) = nullptr;
  bool (*submit)(void*, work&&) = nullptr;
  void (*shutdown)(void*) = nullptr;
  void (*await_termination)(void*) = nullptr;
  void (*wait_idle)(void*) = nullptr;
  /// Gives nothing if the subject drops its queue.
  std::optional<std::vector<work>> (*shutdown_now)(void*) = nullptr;
  std::vector<operation> (*operations)(void*) = nullptr;
  check::contract contract{};
};

template <class S>
concept submits = requires(S& s) {
  { s.submit(work()) } -> std::same_as<bool>;
};
template <class S>
concept shuts_down = requires(S& s) { s.shutdown(); };
template <class S>
concept awaits_termination = requires(S& s) { s.await_termination(); };
template <class S>
concept waits_idle = requires(S& s) { s.wait_idle(); };
template <class S>
concept drops_queue = requires(S& s) {
  { s.shutdown_now() } -> std::same_as<void>;
};
template <class S>
concept hands_back_queue = requires(S& s) {
  { s.shutdown_now() } -> std::convertible_to<std::vector<work>>;
};
template <class S>
concept has_operations = requires(S& s) {
  { s.operations() } -> std::convertible_to<std::vector<operation>>;
};
template <class S>
concept has_contract = requires {
  { S::contract } -> std::convertible_to<check::contract>;
  typename std::bool_constant<check::contract(S::contract).fifo>;
};

// A subject may well have a counter called `operations`, or a `contract` of its own.
template <class S>
concept means_operations =
    requires(S& s) { s.operations().begin(); } || requires(S& s) { s.operations().call; };
template <class S>
concept means_contract = requires(S& s) { s.contract.per_worker_queues; } ||
                         requires(S& s) { s.contract().per_worker_queues; };

/// A member with the right name and the wrong signature would otherwise go unchecked in silence.
/// Asserting on a plain bool keeps the compiler from explaining the concept at length.
template <class S>
constexpr void reject_wrong_signatures() {
  constexpr bool constructor = std::is_constructible_v<S, std::size_t>;
  constexpr bool submit = submits<S>;
  constexpr bool shutdown = shuts_down<S> || !requires { &S::shutdown; };
  constexpr bool await = awaits_termination<S> || !requires { &S::await_termination; };
  constexpr bool idle = waits_idle<S> || !requires { &S::wait_idle; };
  constexpr bool now = drops_queue<S> || hands_back_queue<S> || !requires { &S::shutdown_now; };
  constexpr bool operations = has_operations<S> || !means_operations<S>;
  constexpr bool terms = has_contract<S> || !means_contract<S>;
  static_assert(constructor, "a subject needs a constructor that takes `std::size_t workers`");
  static_assert(submit, "a subject needs `bool submit(std::function<void()>)`");
  static_assert(shutdown, "a subject's shutdown is `void shutdown()`");
  static_assert(await, "a subject's await_termination is `void await_termination()`");
  static_assert(idle, "a subject's wait_idle is `void wait_idle()`");
  static_assert(now,
                "a subject's shutdown_now takes nothing, and returns void or "
                "`std::vector<std::function<void()>>`");
  static_assert(operations,
                "a subject's operations is `std::vector<tidypool::check::operation> operations()`");
  static_assert(terms,
                "a subject's contract is `static constexpr tidypool::check::contract contract`");
}

template <class S>
subject erase() {
  reject_wrong_signatures<S>();
  subject erased;
  if constexpr (std::is_constructible_v<S, std::size_t>) {
    struct box {  // Spares a subject with virtual functions the warning about its destructor.
      S pool;
    };
    erased.create = [](std::size_t workers) -> void* { return new box{S(workers)}; };
    erased.destroy = [](void* s) { delete static_cast<box*>(s); };
    if constexpr (submits<S>) {
      erased.submit = [](void* s, work&& task) {
        return static_cast<box*>(s)->pool.submit(std::move(task));
      };
    }
    if constexpr (shuts_down<S>) {
      erased.shutdown = [](void* s) { (void)static_cast<box*>(s)->pool.shutdown(); };
    }
    if constexpr (awaits_termination<S>) {
      erased.await_termination = [](void* s) {
        (void)static_cast<box*>(s)->pool.await_termination();
      };
    }
    if constexpr (waits_idle<S>) {
      erased.wait_idle = [](void* s) { (void)static_cast<box*>(s)->pool.wait_idle(); };
    }
    if constexpr (drops_queue<S> || hands_back_queue<S>) {
      erased.shutdown_now = [](void* s) -> std::optional<std::vector<work>> {
        if constexpr (drops_queue<S>) {
          static_cast<box*>(s)->pool.shutdown_now();
          return std::nullopt;
        } else {
          return static_cast<box*>(s)->pool.shutdown_now();
        }
      };
    }
    if constexpr (has_operations<S>) {
      erased.operations = [](void* s) -> std::vector<operation> {
        return static_cast<box*>(s)->pool.operations();
      };
    }
    if constexpr (has_contract<S>) erased.contract = S::contract;
  }
  return erased;
}

report check_executor(const subject&, const settings&);

}  // namespace detail

/// Holds an executor to the pool's promises, over generated programs and their interleavings.
/// `Subject` adapts it, and needs only the first two of these:
///
///     explicit Subject(std::size_t workers);  // It is to run that many tasks at once.
///     bool submit(std::function<void()>);     // False, or an exception: refused.
///     void shutdown();                        // May block until the pool has drained.
///     void await_termination();
///     void wait_idle();
///     std::vector<std::function<void()>> shutdown_now();  // Or void, if it drops its queue.
///     std::vector<tidypool::check::operation> operations();
///     static constexpr tidypool::check::contract contract{...};
///
/// Its destructor must let accepted tasks finish. No call but a task's own `submit` overlaps it.
/// Throws std::invalid_argument if `settings::ignore` has a name that is no promise.
template <class Subject>
report executor(settings how = {}) {  // NOLINT(performance-unnecessary-value-param): as `explore`.
  return detail::check_executor(detail::erase<Subject>(), how);
}

}  // namespace tidypool::check
