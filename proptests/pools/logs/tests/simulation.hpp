// Histories made by the model itself, so lawful by construction. Any thread may be held up at any
// point for far longer than a real scheduler is likely to.
#pragma once

#include <algorithm>
#include <random>
#include <vector>

#include "models/pool.hpp"
#include "proptests/pools/judge/history.hpp"

namespace tidypool::history {

class simulation {
 public:
  simulation(std::uint32_t seed, const model::plain_rulebook& book)
      : random_(seed), log_{.config = any_config(), .hook = true}, pool_(*log_.config, book) {
    for (id thread = 0; thread < 4; ++thread) callers_.push_back({.thread = thread});
  }

  // The log is cut off wherever the last tick leaves it.
  record run(int ticks) {
    for (int left = ticks; left > 0; --left) {
      closing_ = left < ticks / 5;
      if (below(40) == 0) held_up_ = below(12);
      const id actor = below(12);
      if (actor == held_up_) continue;
      if (actor < callers_.size()) advance(callers_[actor]);
      if (actor >= 4 && actor - 4 < workers_.size()) advance(workers_[actor - 4]);
      if (actor == 11) wind_down();
    }
    return log_;
  }

 private:
  using rule = model::rule;

  struct caller {
    id thread;
    enum { between_calls, called, decided } stage = between_calls;
    event call = {};
    result answer = result::none;
    model::count starts = 0;
    std::vector<id> taken = {};  // Evicted or handed back.
  };
  struct worker {
    id thread;
    id task = nobody;
    enum { idle, holding, running, ended, gone } stage = idle;
  };

  id below(std::uint32_t limit) { return static_cast<id>(random_() % limit); }

  model::config any_config() {
    model::config c{.core_size = below(3)};
    c.max_size = std::max<model::count>(c.core_size + below(3), 1);
    if (below(3) != 0) c.queue_capacity = below(4);
    c.on_reject = static_cast<model::policy>(below(6));
    c.core_timeout = below(4) == 0;
    c.grow_first = below(4) == 0;
    return c;
  }

  void advance(caller& c) {
    if (c.stage == caller::between_calls) return begin_call(c);
    if (c.stage == caller::called) return decide(c);
    if (c.starts > 0) return end_start(c);
    if (c.call.op == op::shutdown_now) {
      log_.hand_back(c.thread, c.taken);
    } else {
      for (const id task : c.taken) log_.dropped(task);
      log_.ret(c.thread, c.call.op, c.answer);
    }
    c = {.thread = c.thread};
  }

  void begin_call(caller& c) {
    constexpr std::array others{op::remove, op::interrupt,         op::wait_idle, op::prestart_one,
                                op::resize, op::await_termination, op::shutdown,  op::shutdown_now};
    c.call = {.op = below(3) != 0 ? op::submit : others[below(closing_ ? 8 : 6)],
              .thread = c.thread};
    if (c.call.op == op::submit) c.call.task = tasks_++;
    if (c.call.op == op::remove || c.call.op == op::interrupt)
      c.call.task = tasks_ - std::min(tasks_, below(6));
    if (c.call.op == op::resize) {
      c.call.value = static_cast<std::int32_t>(below(4));
      c.call.max_size = static_cast<std::int32_t>(below(5));
    }
    log_.events.push_back(c.call);
    c.stage = caller::called;
  }

  rule rule_for(op what) const {
    if (what == op::submit) return pool_.submit_rule();
    if (what == op::prestart_one) return rule::prestart;
    return std::ranges::find(model::rules, name(what), &model::rule_label::name)->id;
  }

  void decide(caller& c) {
    const rule r = rule_for(c.call.op);
    if (model::waits(r)) return;
    const model::arguments given{
        .task = c.call.task, .core_size = c.call.value, .max_size = c.call.max_size};
    const model::count starting = pool_->starting;
    const bool applies = pool_.enabled(r, given);
    if (!shuts_down(c.call.op) && c.call.op != op::resize)
      c.answer = applies ? result::yes : result::no;
    if (applies) note(c, pool_.fire(r, given));
    c.starts = pool_->starting - starting;
    c.stage = caller::decided;
  }

  void note(caller& c, const std::vector<model::arrival>& arrivals) {
    using enum model::place;
    for (const auto& [task, to] : arrivals) {
      if (to == evicted || to == handed_back) c.taken.push_back(static_cast<id>(task));
      if (to == queue || to == running) c.answer = result::accepted;
      if (to == rejected) c.answer = result::rejected;
      if (to == discarded) c.answer = result::discarded;
      if (to == ran_in_caller) c.answer = result::ran_in_caller;
      if (to == start_failed) c.answer = result::error;
    }
  }

  void end_start(caller& c) {
    --c.starts;
    const model::arguments first{.task = c.call.task};
    const bool with_task = c.call.op == op::submit;
    if (below(8) != 0) {
      note(c, pool_.fire(with_task ? rule::started_busy : rule::started_idle, first));
      std::erase_if(workers_, [](const worker& w) { return w.stage == worker::gone; });
      workers_.push_back({threads_++, c.call.task, with_task ? worker::holding : worker::idle});
    } else if (with_task) {
      const bool queues = pool_.enabled(rule::start_fails_queued, first);
      note(c, pool_.fire(queues ? rule::start_fails_queued : rule::start_fails_refused, first));
    } else {
      pool_.fire(rule::start_fails_idle);
      if (c.call.op == op::prestart_one) c.answer = result::error;
    }
  }

  bool fired(rule r) { return pool_.enabled(r) && (pool_.fire(r), true); }

  void advance(worker& w) {
    if (w.stage == worker::holding) {
      log_.start(w.thread, w.task);
      w.stage = worker::running;
    } else if (w.stage == worker::running) {
      log_.end(w.thread, w.task);
      w.stage = worker::ended;
    } else if (w.stage == worker::ended) {
      pool_.fire(rule::finish, {.task = w.task});
      w.stage = worker::idle;
    } else if (w.stage == worker::idle && pool_.enabled(rule::take)) {
      w = {w.thread, static_cast<id>(pool_.fire(rule::take).front().task), worker::holding};
    } else if (w.stage == worker::idle) {
      if (fired(rule::retire_surplus) || fired(rule::retire_drained) ||
          (below(4) == 0 && fired(rule::retire_expired))) {
        w.stage = worker::gone;
      }
    }
  }

  void wind_down() {
    while (fired(rule::hook_returns)) continue;
    if (!fired(rule::terminate) && fired(rule::tidy)) log_.terminated(0);
  }

  std::mt19937 random_;
  record log_;
  model::pool pool_;
  std::vector<caller> callers_;
  std::vector<worker> workers_;
  id tasks_ = 0, threads_ = 4, held_up_ = nobody;
  bool closing_ = false;
};

}  // namespace tidypool::history
