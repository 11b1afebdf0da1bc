#pragma once

// What a program's configuration and calls are on the shipped pool, with or without a log.

#include <tidypool/options.hpp>

#include "proptests/pools/executor/executor.hpp"

namespace tidypool::harness {

inline timeout as_timeout(time_limit limit) { return limit ? timeout(*limit) : timeout::max(); }

/// Sets the options that a `config` has. `handler` is for the policy of that name.
inline void configure(options& chosen, const config& settings,
                      std::function<void(tidypool::task)> handler) {
  chosen.core_size = settings.core_size;
  chosen.max_size = settings.max_size;
  chosen.keep_alive = as_timeout(settings.keep_alive);
  chosen.core_timeout = settings.core_timeout;
  chosen.grow_first = settings.grow_first;
  chosen.finish_subtasks = settings.finish_subtasks;
  chosen.queue_capacity = settings.queue_capacity;
  if (settings.on_reject == model::policy::handler) {
    chosen.on_reject = std::move(handler);
  } else {
    chosen.on_reject = static_cast<reject_policy>(settings.on_reject);  // Listed in the same order.
  }
}

/// Makes a call that neither takes a task nor gives any.
reply control(auto& pool, const step& next) {
  const timeout limit = as_timeout(next.limit);
  switch (next.op) {
    case op::set_core_size:
      return pool.set_core_size(next.value), reply();
    case op::set_max_size:
      return pool.set_max_size(next.value), reply();
    case op::resize:
      return pool.resize(next.value, next.max_size), reply();
    case op::set_core_timeout:
      return pool.set_core_timeout(next.value != 0), reply();
    case op::set_keep_alive:
      return pool.set_keep_alive(limit), reply();
    case op::prestart_one:
      return answer(pool.prestart_one());
    case op::prestart_all:
      return answer(static_cast<count>(pool.prestart_all()));
    case op::shutdown:
      return pool.shutdown(), reply();
    case op::wait_idle:
      return answer(pool.wait_idle(limit));
    case op::await_termination:
      return answer(pool.await_termination(limit));
    default:
      throw std::logic_error("the pool has no call " + std::string(name(next.op)));
  }
}

}  // namespace tidypool::harness
