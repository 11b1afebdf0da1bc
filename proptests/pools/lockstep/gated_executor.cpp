#include "proptests/pools/lockstep/gated_executor.hpp"

#include <atomic>
#include <future>

#include "proptests/pools/lockstep/gates.hpp"
#include "proptests/pools/lockstep/shortage.hpp"
#include "proptests/pools/shipped/pool_executor.hpp"

namespace tidypool::harness {

class gated_executor::one_pool final : host {
 public:
  explicit one_pool(config settings) : config_(std::move(settings)) {
    config_.keep_alive = long_keep_alive;
    pool_.start(config_);
  }

  reply perform(step next, seconds limit) {
    next.limit = no_time;
    const observation given = (next.parent ? submit_subtask(next, limit) : call(next)).seen;
    apply(next, config_);
    reply now = observe(limit);
    now.seen.insert(given.begin(), given.end());
    if (next.op == op::submit && !next.parent && config_.on_reject == model::policy::block) {
      now.seen[field::result] = submitter_ ? "blocked" : last_answer_;
    }
    if (const auto* ids = look<tasks>(given, field::result)) now.seen[field::result] = named(*ids);
    return now;
  }

  reply observe(seconds limit) {
    reply now;
    gates_.await(limit, [&](bool tasks_at_rest) {
      const statistics seen = pool_.pool().stats();
      now.settled = submitter_is_settled(seen) && tasks_at_rest && workers_are_settled(seen);
      now.seen = snapshot(seen);
      return now.settled;
    });
    workers_.throw_if_it_ran_out();
    if (now.settled && std::exchange(expiring_, false))
      pool_.pool().set_keep_alive(long_keep_alive);
    return now;
  }

  // Ends every task. False if the pool did not terminate, and so must not be destroyed.
  bool stop(seconds limit) {
    pool_.pool().shutdown_now();
    gates_.open_all();
    const bool has_ended =
        pool_.pool().await_termination(limit) &&
        (!submitter_ || submitter_->outcome.wait_for(limit) == std::future_status::ready);
    if (has_ended) pool_.forget_tasks();  // While on_error is there to take what nobody has read.
    return has_ended;
  }

 private:
  static constexpr std::chrono::hours long_keep_alive{24};
  static constexpr std::chrono::seconds no_time{0};

  // A submit under `block`, which has a thread of its own.
  struct submitter {
    harness::task task;
    std::uint64_t decided_before;  // How many submits the pool had decided.
    std::future<reply> outcome;
  };

  options hooks() {
    options chosen{.on_thread_exit = [this] { gates_.announce(); },
                   .on_error = [](const std::exception_ptr&) {}};
    chosen.thread_factory = [this](work body) {
      if (starts_fail_) throw std::system_error(EAGAIN, std::generic_category());
      return workers_.start(std::move(body));
    };
    return chosen;
  }

  work body_of(const step& submit) override {
    return [this, which = submit.task, exits = submit.exits_on_interrupt] {
      if (!pool_executor::is_submitting()) gates_.hold(which, exits);
    };
  }

  void terminated(count) override { ++terminated_calls_; }

  reply submit_subtask(const step& next, seconds limit) {
    std::future<reply> outcome =
        gates_.call_from(next.parent.value(), [this, next] { return pool_.perform(next); });
    return outcome.wait_for(limit) == std::future_status::ready ? outcome.get()
                                                                : answer(std::string("blocked"));
  }

  reply call(const step& next) {
    if (next.op == op::finish) return gates_.open(next.task, next.ending), reply();
    if (next.op == op::set_starts_fail) return starts_fail_ = next.value != 0, reply();
    if (next.op == op::expire)
      return expiring_ = true, pool_.pool().set_keep_alive(no_time), reply();
    if (next.op != op::submit || config_.on_reject != model::policy::block)
      return pool_.perform(next);

    if (submitter_) throw std::runtime_error("another submit is still blocked");
    const statistics before = pool_.pool().stats();
    std::promise<void> began;
    const std::future<void> has_begun = began.get_future();
    submitter_ = {next.task, before.accepted + before.rejected,
                  std::async(std::launch::async, [this, next, began = std::move(began)]() mutable {
                    began.set_value();
                    return pool_.perform(next);
                  })};
    has_begun.wait();
    return {};
  }

  tasks named(const auto& ids) {
    tasks all;
    for (const auto id : ids) {  // One may be unknown, if its submit has yet to return.
      if (const auto known = pool_.task_with_id(static_cast<task>(id))) all.push_back(*known);
    }
    return all;
  }

  bool workers_are_settled(const statistics& now) const {
    if (now.busy != gates_.running().size()) return false;  // A task is on its way in or out.
    const auto workers = static_cast<count>(now.workers);
    if (workers == 0) return now.state == run_state::running || now.state == run_state::terminated;
    const bool may_time_out = config_.core_timeout || workers > config_.core_size;
    const bool idle_ones_stay = now.state == run_state::running && now.queued == 0 &&
                                workers <= config_.max_size && !(expiring_ && may_time_out);
    return now.workers == now.busy || idle_ones_stay;
  }

  // True if there is no submitter, or it is undecided and the pool is full. It may not have reached
  // its wait yet, but a submit that comes after the next step has the same outcome as one it wakes.
  bool submitter_is_settled(const statistics& now) {
    if (!submitter_) return true;
    if (submitter_->outcome.wait_for(no_time) == std::future_status::ready) {
      last_answer_ = std::exchange(submitter_, {})->outcome.get().seen.at(field::result);
      return false;  // `now` may be from before its call.
    }
    return now.accepted + now.rejected == submitter_->decided_before &&
           now.state == run_state::running &&
           std::cmp_greater_equal(now.workers, config_.max_size) && config_.queue_capacity &&
           now.queued >= *config_.queue_capacity + now.workers - now.busy;
  }

  observation snapshot(const statistics& now) {
    const std::string_view state = model::run_state_names.at(static_cast<std::size_t>(now.state));
    observation seen{{field::state, std::string(state)},
                     {field::workers, static_cast<count>(now.workers)},
                     {field::largest, static_cast<count>(now.largest)},
                     {field::running, gates_.running()},
                     {field::queued, named(pool_.pool().queued_ids())},
                     {field::interrupted, gates_.interrupted()},
                     {field::completed, static_cast<count>(now.completed)},
                     {field::terminated_calls, terminated_calls_.load()}};
    if (config_.on_reject == model::policy::block) {
      seen[field::blocked] = submitter_ ? tasks{submitter_->task} : tasks{};
    }
    return seen;
  }

  config config_;  // As it is now.
  gates gates_;
  std::atomic<bool> starts_fail_ = false;
  std::atomic<count> terminated_calls_ = 0;
  bool expiring_ = false;
  reading last_answer_;
  thread_source workers_;
  real_threads threads_;
  pool_executor pool_{*this, threads_, hooks()};
  std::optional<submitter> submitter_;
};

gated_executor::gated_executor() = default;
gated_executor::~gated_executor() { let_go(); }

reply gated_executor::start(const config& settings) {
  if (!let_go()) throw breakdown("deadlock", "the pool of the scenario before did not terminate");
  pool_ = std::make_unique<one_pool>(settings);
  return observe();
}

reply gated_executor::perform(const step& next) {
  reply answer;
  std::optional<std::string> lack;
  try {
    lack = shortage_in([&] { answer = pool_->perform(next, timeout_); });
  } catch (const std::exception& error) {
    throw breakdown("exception", error.what());
  }
  if (lack) throw shortage(*lack);
  return answer;
}

reply gated_executor::observe() { return pool_->observe(timeout_); }

bool gated_executor::let_go() {
  const bool stopped = !pool_ || pool_->stop(timeout_);
  // Destroying a pool that is stuck would hang, and its failure would never be reported.
  if (!stopped) std::ignore = pool_.release();
  pool_.reset();
  return stopped;
}

}  // namespace tidypool::harness
