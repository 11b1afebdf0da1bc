#include <tidypool/coroutine.hpp>

#include "../src/attempt.hpp"

namespace tidypool::detail {
namespace {

// One resumed coroutine may drop or cancel the next, and that one a third. Past this depth they
// wait their turn. Up to it they need not, so that a coroutine may block on those that it cancels.
constexpr int deepest_nesting = 16;
constinit thread_local int nesting = 0;
constinit thread_local future_state::listener* postponed = nullptr;

// The rest of a coroutine whose future was cancelled, or whose own task was dropped.
class continuation final : public errand {
 public:
  continuation(pool_link pool, suspension& rest) : pool_(std::move(pool)), rest_(rest) {}

  bool send_rest(terms asked) {
    delivery sent = pool_.send(*this, asked);
    if (sent.delay) pool_.report(std::move(sent.delay), error_source::task);
    return sent.is_accepted;
  }

 private:
  task redeem() noexcept override {
    return [&rest = rest_] { rest.resume_here(); };
  }
  void dropped() noexcept override {
    if (!send_rest({.is_owed = true})) rest_.resume_here();
  }

  const pool_link pool_;
  suspension& rest_;
};

}  // namespace

// A call of execute, on the stack of await_suspend. The awaiter cannot hold this, since it may be
// gone by the time that execute returns.
struct submission {
  const pool_awaiter* awaiter;
  bool is_settled = false;
  static inline constinit thread_local submission* innermost = nullptr;
};

void suspension::notify(const future_state& ready, bool is_cancelled) {
  is_cancelled ? resume_in(pool_link(ready)) : resume_here();
}

void suspension::resume_in(const pool_link& pool) {
  std::shared_ptr<continuation> rest;
  attempt([&] { rest = std::make_shared<continuation>(pool, *this); });
  if (!rest || !rest->send_rest({})) resume_here();
}

void suspension::resume_here() {
  if (nesting == deepest_nesting) {
    next = std::exchange(postponed, this);
    return;
  }
  struct level {
    level() { ++nesting; }
    ~level() {
      while (postponed) {
        static_cast<suspension*>(std::exchange(postponed, postponed->next))->coroutine.resume();
      }
      --nesting;
    }
  } const deeper;
  coroutine.resume();
}

// The task that stands for a coroutine, and resumes it whether it is run or destroyed.
class pool_awaiter::hop {
 public:
  hop(pool_awaiter& awaiter, const submission& origin) : awaiter_(&awaiter), origin_(&origin) {}
  hop(hop&& other) noexcept
      : awaiter_(std::exchange(other.awaiter_, nullptr)), origin_(other.origin_) {}
  ~hop() { settle(fate::dropped); }
  void operator()() { settle(fate::ran); }

 private:
  void settle(fate found) {
    pool_awaiter* const awaiter = std::exchange(awaiter_, nullptr);
    if (!awaiter) return;
    if (submission::innermost == origin_ && submission::innermost->awaiter == awaiter) {
      // A policy has it. To resume from here would take more stack with each co_await.
      submission::innermost->is_settled = true;
      awaiter->fate_ = found == fate::ran ? fate::ran : fate::refused;
    } else {
      awaiter->fate_ = found;
      found == fate::ran ? awaiter->resume_here() : awaiter->resume_in(awaiter->pool_);
    }
  }

  pool_awaiter* awaiter_;
  const submission* origin_;
};

bool pool_awaiter::await_suspend(std::coroutine_handle<> suspended) {
  coroutine = suspended;
  submission here{this};
  submission* const outer = std::exchange(submission::innermost, &here);
  const std::exception_ptr refusal = attempt([&] { pool_.execute(hop(*this, here)); });
  submission::innermost = outer;
  // A handler that throws may have kept the hop, and then that alone resumes the coroutine.
  if (refusal && here.is_settled) std::rethrow_exception(refusal);
  return !here.is_settled;
}

void pool_awaiter::await_resume() const {
  if (fate_ == fate::refused) throw rejected();
  if (fate_ == fate::dropped) throw cancelled();
}

}  // namespace tidypool::detail
