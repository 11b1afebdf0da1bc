// The type of options::thread_factory. Nothing in namespace detail is public.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <tidypool/detail/callable.hpp>

namespace tidypool::detail {

struct joinable {
  virtual ~joinable() = default;
  virtual void join() = 0;
};

// Holds any callable that takes a std::function<void()> and returns something with join().
class thread_factory {
 public:
  using body = std::function<void()>;

  thread_factory(std::nullptr_t = nullptr) {}

  template <class F>
    requires(!std::is_same_v<F, thread_factory>) &&
            requires(F& make, body run) { make(std::move(run)).join(); }
  thread_factory(F make) {
    if (is_empty(make)) return;
    make_ = [make = std::move(make)](body run) mutable -> std::unique_ptr<joinable> {
      return std::make_unique<handle<F>>(make, std::move(run));
    };
  }

  explicit operator bool() const noexcept { return make_ != nullptr; }
  std::unique_ptr<joinable> operator()(body run) const { return make_(std::move(run)); }

 private:
  // Allocated before the thread is made, so that nothing can fail once the thread runs.
  template <class F>
  struct handle final : joinable {
    handle(F& make, body run) : thread(make(std::move(run))) {}
    void join() override { thread.join(); }
    std::invoke_result_t<F&, body> thread;
  };

  std::function<std::unique_ptr<joinable>(body)> make_;
};

}  // namespace tidypool::detail
