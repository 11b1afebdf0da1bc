// The part of asio_executor that needs no asio.
#include <tidypool/detail/layer.hpp>

#include "../src/attempt.hpp"

namespace tidypool::detail {
namespace {

void report_from_post(const pool_link& pool, std::exception_ptr error) noexcept {
  static constinit thread_local bool is_reporting = false;  // on_error may post, and be refused.
  if (!error || std::exchange(is_reporting, true)) return;
  pool.report(std::move(error), error_source::task);
  is_reporting = false;
}

// To the pool, a strand is a handler that runs a batch and then posts its own next turn, for what
// has gathered meanwhile. That batch may have been fixed just before shutdown(), so it takes two
// more turns to drain. After those, a chain that would go on for ever is ended.
constexpr int late_generations = 2;

class posted_handler final : public errand {
 public:
  posted_handler(pool_link pool, task work) : pool_(std::move(pool)), work_(std::move(work)) {}

  void post() {
    delivery sent = pool_.send(*this, {.may_block = true});
    if (!sent.is_accepted && running && running->pool_ == pool_ &&
        running->lateness_ < late_generations) {
      lateness_ = running->lateness_ + 1;
      sent = pool_.send(*this, {.is_owed = true});
    }
    const auto refuse = [] { throw rejected("tidypool: the pool is shut down"); };
    report_from_post(pool_, sent.is_accepted ? std::move(sent.delay) : attempt(refuse));
  }

 private:
  task redeem() noexcept override {
    return [self = std::static_pointer_cast<posted_handler>(shared_from_this())] { self->run(); };
  }

  // Only a stopped pool refuses this, and then whoever dropped the ticket has been given it.
  void dropped() noexcept override {
    if (!pool_.send(*this, {.is_owed = true}).is_accepted) work_ = task();
  }

  void run() {
    const posted_handler* const outer = std::exchange(running, this);
    const std::exception_ptr failure = attempt(std::cref(work_));
    work_ = task();  // Its destructor may post too.
    running = outer;
    if (failure) std::rethrow_exception(failure);
  }

  static inline constinit thread_local const posted_handler* running = nullptr;

  const pool_link pool_;
  task work_;
  int lateness_ = 0;
};

}  // namespace

void post_handler(const pool_link& to, task handler) noexcept {
  std::shared_ptr<posted_handler> posted;
  const auto make = [&] { posted = std::make_shared<posted_handler>(to, std::move(handler)); };
  report_from_post(to, attempt(make));
  if (posted) posted->post();  // From here on the handler may destroy the executor.
}

}  // namespace tidypool::detail
