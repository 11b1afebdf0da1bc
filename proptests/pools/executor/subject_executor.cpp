#include "proptests/pools/executor/subject_executor.hpp"

#include "models/promise.hpp"
#include "proptests/pools/program/contract.hpp"

namespace tidypool::harness {
namespace {

thread_local tasks* roll_call = nullptr;

reply handed_back(std::optional<std::vector<work>> unrun) {
  if (!unrun) return {};
  tasks present;
  roll_call = &present;
  for (const work& each : *unrun) {
    if (each) each();
  }
  roll_call = nullptr;
  reply given = answer(std::move(present));
  given.leftovers = [all = std::move(*unrun)] {};
  return given;
}

reply unless_task_error(const auto& call) {
  try {
    return call();
  } catch (const task_error&) {
    return answer(result::error);
  }
}

}  // namespace

abilities abilities_of(const check::detail::subject& pool,
                       const std::vector<std::string>& ignored) {
  using model::promise;
  const auto keeps = [&](promise p) { return std::ranges::count(ignored, name(p)) == 0; };
  abilities can;
  can.add(op::submit), can.add(op::sleep);
  if (pool.shutdown != nullptr) can.add(op::shutdown);
  if (pool.shutdown_now != nullptr) can.add(op::shutdown_now);
  if (pool.await_termination != nullptr && keeps(promise::terminates)) {
    can.add(op::await_termination);
  }
  if (pool.wait_idle != nullptr) can.add(op::wait_idle);
  if (keeps(promise::queue_is_served)) can.add(op::await_tasks);
  can.idles_at_shutdown = can.has(op::wait_idle) && keeps(promise::no_task_lost);
  if (pool.operations != nullptr) can.add(op::operation);
  can.terms = pool.contract;
  for (const contract_field& each : promising_fields) {
    if (std::ranges::count(ignored, each.name) > 0) can.terms.*each.member = false;
  }
  return can;
}

bool subject_executor::answers_roll_call(task which) {
  if (roll_call != nullptr) roll_call->push_back(which);
  return roll_call != nullptr;
}

void subject_executor::stop() {
  unless_task_error([&] { return subject_.destroy(pool_), reply(); });
}

void subject_executor::operate(const check::operation& chosen) {
  unless_task_error([&] { return chosen.call(), reply(); });
}

reply subject_executor::perform(const step& next) {
  return unless_task_error([&] { return call(next); });
}

reply subject_executor::call(const step& next) {
  switch (next.op) {
    case op::submit: {
      work body = host_.body_of(next);
      try {
        return answer(subject_.submit(pool_, std::move(body)) ? result::accepted
                                                              : result::rejected);
      } catch (...) {  // A refusal, whatever was thrown.
        return answer(result::error);
      }
    }
    case op::shutdown:
      return subject_.shutdown(pool_), reply();
    case op::shutdown_now:
      return handed_back(subject_.shutdown_now(pool_));
    case op::wait_idle:
      return subject_.wait_idle(pool_), reply();
    case op::await_termination:
      return subject_.await_termination(pool_), reply();
    default:
      throw std::logic_error("a subject has no call " + std::string(name(next.op)));
  }
}

}  // namespace tidypool::harness
