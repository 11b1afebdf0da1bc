// What the layers need beyond the pool's public calls. Nothing in namespace detail is public.
#pragma once

#include <tidypool/thread_pool.hpp>

namespace tidypool::detail {

// None of these changes a pool's state.
struct layer {
  template <class R>
  static future<R> future_of(std::shared_ptr<future_state_of<R>> shared) {
    return future<R>(std::move(shared));
  }
  template <class R>
  static future_state_of<R>& state_of(const future<R>& result) {
    return result.shared();
  }

  // Calls on_error: the pool's, or that of the pool which was given the task, if it still exists.
  static void report(const thread_pool& to, std::exception_ptr error) noexcept;
  static void report(const future_state& from, std::exception_ptr error) noexcept;
  // Calls `make` under the signal mask that the pool's own threads are born with.
  static void start_thread(const thread_pool& beside, const std::function<void()>& make);
  // False if a shutdown would refuse a submit from this thread.
  static bool admits_caller(const thread_pool& asked);
};

// A call that a layer keeps for a while before a worker gets it. Entry::withdraw destroys it if it
// is still kept, and says whether it was.
template <class Entry, class R, class... Parts>
class kept_call final : public packaged_call<R, Parts...>, public Entry {
 public:
  using packaged_call<R, Parts...>::packaged_call;
  bool cancel() override { return Entry::withdraw() || future_state::cancel(); }
};

template <class F>
void require_callable(const F& callable) {
  if (is_empty(callable)) throw std::invalid_argument("tidypool: the task is empty");
}

template <class F>
using result_of = std::invoke_result_t<std::decay_t<F>>;

// Makes a kept call, and gives it to keep(Entry&, call_with_future).
template <class Entry, class F>
future<result_of<F>> make_kept(F&& callable, const auto& keep) {
  require_callable(callable);
  auto shared = std::make_shared<kept_call<Entry, result_of<F>, std::decay_t<F>>>(
      std::in_place, std::forward<F>(callable));
  Entry& entry = *shared;
  future<result_of<F>> result = layer::future_of<result_of<F>>(shared);
  keep(entry, call_with_future(std::move(shared)));
  return result;
}

}  // namespace tidypool::detail
