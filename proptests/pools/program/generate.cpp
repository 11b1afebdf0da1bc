#include "proptests/pools/program/generate.hpp"

#include "proptests/search/trail.hpp"

namespace tidypool::harness {
namespace {

// How often a thread and a task take a step, in a program that uses it at all.
struct habit {
  op what;
  int in_thread;
  int in_task;
  harness::handle handle = handle::receipt;
};

// clang-format off
constexpr auto habits = std::to_array<habit>({
    {op::submit, 8, 2},       {op::try_submit, 2, 1},     {op::submit, 8, 1, handle::future},
    {op::remove, 3, 0},       {op::cancel, 3, 1},         {op::interrupt, 5, 1},
    {op::get, 3, 1},          {op::wait_at, 2, 10},       {op::open, 1, 2},
    {op::await_termination, 2, 0},                        {op::wait_idle, 3, 0},
    {op::resize, 4, 1},       {op::set_core_timeout, 1, 0},
    {op::shutdown, 4, 1},     {op::shutdown_now, 4, 1},
    {op::prestart_one, 1, 0}, {op::prestart_all, 1, 0},   {op::stats, 2, 1},
    {op::sleep, 2, 4},        {op::interrupt_self, 0, 1}, {op::throw_error, 0, 2},
});

// What storms do besides. They have no gates.
constexpr auto storm_habits = std::to_array<habit>({
    {op::submit, 16, 0},       {op::submit, 3, 0, handle::dropped_future},
    {op::set_core_size, 1, 0}, {op::set_max_size, 1, 0}, {op::set_keep_alive, 1, 0},
    {op::get, 3, 0},           {op::wait_idle, 0, 1},    {op::poll, 0, 2},
    {op::shutdown_within, 3, 0},
});

// What a program with finish_subtasks does besides: its tasks submit while a thread shuts down.
constexpr auto subtask_habits = std::to_array<habit>({
    {op::shutdown, 12, 4}, {op::submit, 0, 16}, {op::try_submit, 0, 4}, {op::sleep, 0, 4},
});

// Steps that race each other in narrow windows. Some programs use one of these sets alone.
using theme = std::array<std::optional<op>, 3>;
constexpr auto themes = std::to_array<theme>({
    {op::interrupt, op::sleep},     {op::shutdown_now, op::sleep}, {op::shutdown_now, op::wait_at},
    {op::interrupt, op::wait_at},   {op::shutdown, op::await_termination, op::shutdown_now},
    {op::resize, op::wait_at},      {op::cancel, op::wait_idle},
});
// clang-format on

class pool_generator {
 public:
  pool_generator(const dice& below, const abilities* storm, bool finishes_subtasks)
      : below_(below), storm_(storm) {
    made_.config.finish_subtasks = finishes_subtasks;
  }

  program make(int calls_each) && {
    do choose_config(made_.config);
    while (storm_ != nullptr && !storm_->allows(made_.config));
    storm_ != nullptr ? choose_storm_habits() : choose_habits();
    const count threads = storm_ != nullptr ? pool_threads : 1 + below_(pool_threads);
    for (int thread = 0; thread < threads; ++thread) {
      add_steps(thread, storm_ != nullptr ? calls_each : 1 + below_(threads == 1 ? 6 : 4));
    }
    return std::move(made_);
  }

 private:
  bool one_in(int odds) const { return below_(odds) == 0; }
  time_limit a_while() const {
    return storm_ != nullptr ? std::chrono::microseconds(below_(40)) : tick;
  }

  void choose_config(config& c) const {
    c.max_size = 1 + below_(pool_workers);
    c.core_size = c.max_size - (one_in(2) ? below_(c.max_size + 1) : 0);
    c.queue_capacity = one_in(2) ? std::optional(below_(3)) : std::nullopt;
    c.on_reject = one_in(5) ? model::policy::block  // It has the most to go wrong.
                            : static_cast<model::policy>(below_(storm_ != nullptr ? 6 : 5));
    c.keep_alive = std::array<time_limit, 3>{std::nullopt, a_while(), 0 * tick}.at(below_(3));
    c.core_timeout = one_in(4);
    c.grow_first = one_in(4);
    c.failing_starts = one_in(4) ? 1 + below_(15) : 0;
    c.hooks = one_in(3);
    c.warm = one_in(3);
    c.lingers = one_in(2);
    c.runs_leftovers = storm_ != nullptr && one_in(2);
  }

  // Each program does without many of the steps, so that the rest meet more often.
  void choose_habits() {
    const theme* chosen = one_in(2) ? &themes.at(below_(themes.size())) : nullptr;
    for (const habit& each : habits) {
      if (each.handle == handle::future || (chosen == nullptr && one_in(2))) {
        used_.push_back(each);
      } else if (chosen != nullptr && std::ranges::count(*chosen, each.what) > 0) {
        used_.push_back({each.what, 3 * each.in_thread, 3 * each.in_task});
      }
    }
    if (made_.config.finish_subtasks) std::ranges::copy(subtask_habits, std::back_inserter(used_));
  }

  // A worker that blocks in a submit may be the only one, so tasks only try.
  void choose_storm_habits() {
    used_.assign(habits.begin(), habits.end());
    used_.insert(used_.end(), storm_habits.begin(), storm_habits.end());
    std::erase_if(used_, [&](const habit& h) {
      return info(h.what).takes == takes::gate || !storm_->has(h.what);
    });
    for (habit& each : used_) each.in_task *= each.what != op::submit ? 1 : 0;
  }

  habit choose_habit(int habit::* weight) const {
    int total = 0;
    for (const habit& each : used_) total += each.*weight;
    if (total == 0) return {op::sleep, 0, 0};
    count left = below_(total);
    auto chosen = used_.begin();
    while ((left -= (*chosen).*weight) >= 0) ++chosen;
    return *chosen;
  }

  void choose_arguments(step& s, task aim) const {
    const takes given = info(s.op).takes;
    if (given == takes::task) s.task = aim < 0 || one_in(4) ? below_(tasks_) : aim;
    if (given == takes::gate) s.value = below_(pool_gates);
    if (given == takes::flag) s.value = below_(2);
    if (given == takes::size) s.value = below_(pool_workers + 1);
    if (given == takes::sizes) s.value = below_((s.max_size = 1 + below_(pool_workers)) + 1);
    if (given != takes::limit) return;
    const bool may_hang = s.op == op::await_termination || s.op == op::shutdown_within;
    const bool must_end = storm_ != nullptr && (may_hang || s.actor > afterwards);
    if (s.op == op::sleep || must_end || below_(2) == 1) s.limit = a_while();
  }

  void add_steps(int actor, count left) {
    task aim = -1;  // The task that this actor submitted last.
    for (; left > 0; --left) {
      if (actor < max_threads) may_close_ = storm_ == nullptr || left < 8;
      habit h = choose_habit(actor < max_threads ? &habit::in_thread : &habit::in_task);
      if (tasks_ == 0 && !submits(h.what) && (info(h.what).takes == takes::task || !one_in(4))) {
        h = {op::submit, 0, 0, handle::future};
      }
      step next{.op = h.what, .actor = actor, .handle = h.handle};
      if (!submits(h.what)) {
        choose_arguments(next, aim);
        if (may_close_ || (!shuts_down(h.what) && h.what != op::shutdown_within)) {
          made_.steps.push_back(std::move(next));
        }
      } else if (storm_ != nullptr || tasks_ < pool_tasks) {
        next.task = aim = tasks_++;
        made_.steps.push_back(std::move(next));
        add_steps(actor_of(aim), one_in(3) ? 0 : 1 + below_(4) / 3);
      }
    }
  }

  const dice& below_;
  const abilities* storm_;
  std::vector<habit> used_;
  task tasks_ = 0;
  bool may_close_ = true;
  program made_;
};

}  // namespace

dice seeded_dice(std::uint64_t number) {
  return [state = search::scramble(number)](count sides) mutable {
    return static_cast<count>(search::scramble(++state) % sides);
  };
}

program pool_program(const dice& below, bool finishes_subtasks) {
  return pool_generator(below, nullptr, finishes_subtasks).make(0);
}

program numbered_pool_program(std::uint64_t number) {
  if (number < first_with_subtasks) return pool_program(seeded_dice(number));
  return pool_program(seeded_dice(number - first_with_subtasks), number % 8 == 7);
}

program storm_program(const abilities& can, int calls_each, const dice& below) {
  const bool finishes_subtasks = can.extensions.contains("finish_subtasks") && below(4) == 0;
  return pool_generator(below, &can, finishes_subtasks).make(calls_each);
}

program two_task_program(op closing, count workers, bool warm) {
  program made{.steps = {{op::submit, 0}, {op::submit, 1}, {.op = closing, .actor = 1}}};
  made.config.core_size = made.config.max_size = workers;
  made.config.warm = warm;
  return made;
}

}  // namespace tidypool::harness
