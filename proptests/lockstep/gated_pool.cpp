#include "proptests/lockstep/gated_pool.hpp"

#include <thread>
#include <utility>

namespace tidypool::lockstep {
namespace {

constexpr auto long_keep_alive = std::chrono::hours(24);
constexpr auto no_time = std::chrono::seconds(0);

struct no_thread {};  // What the factory throws while starts fail.

// What happens on a submitter's thread during its call, for a future has no receipt to say it.
thread_local bool is_submitter = false;
thread_local admission noticed = admission::accepted;

std::size_t to_size(count number) { return static_cast<std::size_t>(number); }

std::string admission_name(admission outcome) {
  constexpr std::array names{"accepted", "ran_in_caller", "discarded", "rejected"};
  return names.at(static_cast<std::size_t>(outcome));
}

}  // namespace

gated_pool::gated_pool(const config& settings) : config_(settings), pool_(pool_options()) {}

options gated_pool::pool_options() {
  options chosen;
  chosen.core_size = to_size(config_.core_size);
  chosen.max_size = to_size(config_.max_size);
  chosen.keep_alive = long_keep_alive;
  chosen.core_timeout = config_.core_timeout;
  chosen.grow_first = config_.grow_first;
  if (config_.queue_capacity) chosen.queue_capacity = to_size(*config_.queue_capacity);
  if (config_.on_reject == model::policy::handler) {
    chosen.on_reject = [](tidypool::task) { noticed = admission::rejected; };
  } else {
    chosen.on_reject = static_cast<reject_policy>(config_.on_reject);  // Listed in the same order.
  }
  if (config_.own_factory) {
    chosen.thread_factory = [this](std::function<void()> work) {
      if (starts_fail_) throw no_thread();
      return std::thread(std::move(work));
    };
  }
  chosen.on_error = [](const std::exception_ptr&) {};
  chosen.on_thread_exit = [this] { gates_.announce(); };
  chosen.on_terminated = [this] { ++terminated_calls_; };
  return chosen;
}

reply gated_pool::perform(const step& next, seconds limit) {
  std::optional<reading> result = call(next);
  reply answer = observe(limit);
  if (next.op == op::submit) result = submitter_ ? "blocked" : submitted_.at(next.task).answer;
  if (result) answer.seen[field::result] = std::move(*result);
  return answer;
}

std::optional<reading> gated_pool::call(const step& next) {
  const auto known = submitted_.find(next.task);
  submission* const target = known == submitted_.end() ? nullptr : &known->second;
  switch (next.op) {
    case op::submit:
      begin_submit(next);
      break;
    case op::finish:
      if (gates_.open(next.task, next.ending)) break;
      throw std::runtime_error("task " + std::to_string(next.task) + " is not running");
    case op::remove:
      return pool_.remove(target != nullptr ? target->id : 0);
    case op::expire:
      expiring_ = true;
      pool_.set_keep_alive(no_time);
      break;
    case op::set_core_size:
    case op::set_max_size:
    case op::resize:
      resize(next);
      break;
    case op::set_core_timeout:
      pool_.set_core_timeout(next.on);
      config_.core_timeout = next.on;
      break;
    case op::prestart_one:
    case op::prestart_all:
      return prestart(next.op);
    case op::shutdown:
      pool_.shutdown();
      break;
    case op::shutdown_now: {
      std::vector<task_id> ids;
      for (const tidypool::task& handed_back : pool_.shutdown_now()) {
        ids.push_back(handed_back.id());
      }
      return named(ids);
    }
    case op::interrupt:
      return target != nullptr && target->promised && target->promised->interrupt();
    case op::wait_idle:
      return pool_.wait_idle(no_time);
    case op::await_termination:
      return pool_.await_termination(no_time);
    case op::set_starts_fail:
      starts_fail_ = next.on;
      break;
    case op::foreign:
      break;
  }
  return std::nullopt;
}

void gated_pool::resize(const step& next) {
  if (next.op == op::set_core_size) pool_.set_core_size(to_size(next.core_size));
  if (next.op == op::set_max_size) pool_.set_max_size(to_size(next.max_size));
  if (next.op == op::resize) pool_.resize(to_size(next.core_size), to_size(next.max_size));
  if (next.op != op::set_max_size) config_.core_size = next.core_size;
  if (next.op != op::set_core_size) config_.max_size = next.max_size;
}

reading gated_pool::prestart(op which) {
  try {
    if (which == op::prestart_one) return pool_.prestart_one();
    return static_cast<count>(pool_.prestart_all());
  } catch (const no_thread&) {
    return "error";
  }
}

void gated_pool::begin_submit(const step& next) {
  const auto call = [this, id = next.task, exits = next.exits_on_interrupt] {
    return submit(id, exits);
  };
  if (config_.on_reject != model::policy::block) return record(next.task, call());
  if (submitter_) throw std::runtime_error("another submit is still blocked");
  const statistics before = pool_.stats();
  std::promise<void> began;
  const std::future<void> has_begun = began.get_future();
  submitter_ = {next.task, before.accepted + before.rejected,
                std::async(std::launch::async, [call, began = std::move(began)]() mutable {
                  began.set_value();
                  return call();
                })};
  has_begun.wait();
}

gated_pool::submission gated_pool::submit(task id, bool exits_on_interrupt) {
  const auto body = [this, id, exits_on_interrupt] {
    if (!is_submitter) return gates_.hold(id, exits_on_interrupt);
    noticed = admission::ran_in_caller;
  };
  is_submitter = true;
  noticed = admission::accepted;
  try {
    if (!config_.futures) {
      const receipt got = pool_.execute(body);
      const bool truthful =
          (got.outcome == admission::ran_in_caller) == (noticed == admission::ran_in_caller);
      if (!truthful) throw std::logic_error("the receipt is wrong about who ran the task");
      return {admission_name(got.outcome), got.id};
    }
    future<void> promised = pool_.submit(body);
    const bool over = promised.wait_for(no_time) == std::future_status::ready;
    if (over && noticed == admission::accepted) noticed = admission::discarded;
    return {admission_name(noticed), promised.id(), std::move(promised)};
  } catch (const rejected&) {
    return {"rejected"};
  } catch (const no_thread&) {
    return {"error"};
  }
}

void gated_pool::record(task id, submission outcome) {
  names_[outcome.id] = id;
  submitted_.insert_or_assign(id, std::move(outcome));
}

tasks gated_pool::named(const std::vector<task_id>& ids) const {
  tasks all;
  for (const task_id id : ids) {
    if (names_.contains(id)) all.push_back(names_.at(id));  // Else its submit has yet to return.
  }
  return all;
}

reply gated_pool::observe(seconds limit) {
  reply answer;
  gates_.await(limit, [&](bool tasks_at_rest) {
    const statistics now = pool_.stats();
    answer.settled = submitter_is_settled(now) && tasks_at_rest && workers_are_settled(now);
    answer.seen = snapshot(now);
    return answer.settled;
  });
  if (answer.settled && std::exchange(expiring_, false)) pool_.set_keep_alive(long_keep_alive);
  return answer;
}

bool gated_pool::workers_are_settled(const statistics& now) const {
  if (now.busy != gates_.running().size()) return false;  // A task is on its way in or out.
  if (now.workers == 0)
    return now.state == run_state::running || now.state == run_state::terminated;
  const bool may_time_out = config_.core_timeout || now.workers > to_size(config_.core_size);
  const bool idle_ones_stay = now.state == run_state::running && now.queued == 0 &&
                              now.workers <= to_size(config_.max_size) &&
                              !(expiring_ && may_time_out);
  return now.workers == now.busy || idle_ones_stay;
}

// True if there is no submitter, or it is undecided and the pool is full. It may not have reached
// its wait yet, but a submit that comes after the next step has the same outcome as one it wakes.
bool gated_pool::submitter_is_settled(const statistics& now) {
  if (!submitter_) return true;
  if (submitter_->outcome.wait_for(no_time) == std::future_status::ready) {
    submitter done = *std::exchange(submitter_, std::nullopt);
    record(done.task, done.outcome.get());
    return false;  // `now` may be from before its call.
  }
  return now.accepted + now.rejected == submitter_->decided_before &&
         now.state == run_state::running && now.workers >= to_size(config_.max_size) &&
         config_.queue_capacity &&
         now.queued >= to_size(*config_.queue_capacity) + now.workers - now.busy;
}

observation gated_pool::snapshot(const statistics& now) const {
  const std::string_view state = model::run_state_names.at(static_cast<std::size_t>(now.state));
  observation seen{{field::state, std::string(state)},
                   {field::workers, static_cast<count>(now.workers)},
                   {field::largest, static_cast<count>(now.largest)},
                   {field::running, gates_.running()},
                   {field::queued, named(pool_.queued_ids())},
                   {field::interrupted, gates_.interrupted()},
                   {field::completed, static_cast<count>(now.completed)},
                   {field::terminated_calls, terminated_calls_.load()}};
  if (config_.on_reject == model::policy::block) {
    seen[field::blocked] = submitter_ ? tasks{submitter_->task} : tasks{};
  }
  return seen;
}

bool gated_pool::stop(seconds limit) {
  pool_.shutdown_now();
  gates_.open_all();
  return pool_.await_termination(limit) &&
         (!submitter_ || submitter_->outcome.wait_for(limit) == std::future_status::ready);
}

}  // namespace tidypool::lockstep
