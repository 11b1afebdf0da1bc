#include "proptests/programs/generate.hpp"

#include <algorithm>
#include <array>

#include "proptests/histories/strict/trail.hpp"

namespace tidypool::programs {
namespace {

// How often a thread and a task take an action, in a program that uses it at all.
struct habit {
  action what;
  int in_thread;
  int in_task;
};

constexpr auto habits = std::to_array<habit>({
    {action::execute, 8, 2},
    {action::try_execute, 2, 1},
    {action::submit, 8, 1},
    {action::remove, 3, 0},
    {action::cancel, 3, 1},
    {action::interrupt, 5, 1},
    {action::get, 3, 1},
    {action::wait_at, 2, 10},
    {action::open, 1, 2},
    {action::await_termination, 2, 0},
    {action::wait_idle, 3, 0},
    {action::resize, 4, 1},
    {action::set_core_timeout, 1, 0},
    {action::shutdown, 4, 1},
    {action::shutdown_now, 4, 1},
    {action::prestart_one, 1, 0},
    {action::prestart_all, 1, 0},
    {action::stats, 2, 1},
    {action::sleep, 2, 4},
    {action::interrupt_self, 0, 1},
    {action::throw_error, 0, 2},
});

// Actions that race each other in narrow windows. Some programs use one of these sets alone.
constexpr auto themes = std::to_array<std::array<action, 2>>({
    {action::interrupt, action::sleep},
    {action::shutdown_now, action::sleep},
    {action::shutdown_now, action::wait_at},
    {action::interrupt, action::wait_at},
    {action::shutdown, action::await_termination},
    {action::resize, action::wait_at},
    {action::cancel, action::wait_idle},
});

class generator {
 public:
  explicit generator(const chooser& below) : below_(below) {}

  program make() && {
    choose_setup(made_.setup);
    choose_habits();
    for (int thread = 0, threads = 1 + below_(max_threads); thread < threads; ++thread) {
      add_steps(thread, 1 + below_(threads == 1 ? 6 : 4));
    }
    return std::move(made_);
  }

 private:
  bool one_in(int odds) const { return below_(odds) == 0; }

  void choose_setup(setup& s) const {
    s.extra_workers = below_(max_workers);
    s.lazy_workers = one_in(2) ? below_(s.max_size() + 1) : 0;
    s.queue = one_in(2) ? 1 + below_(3) : 0;
    s.policy = one_in(5) ? 4 : below_(5);  // `block` has the most to go wrong.
    s.keep_alive = below_(3);
    s.core_timeout = one_in(4);
    s.grow_first = one_in(4);
    s.failing_starts = one_in(4) ? 1 + below_(15) : 0;
    s.hooks = one_in(3);
    s.warm = one_in(3);
    s.lingers = one_in(2);
  }

  // Each program does without many of the actions, so that the rest meet more often.
  void choose_habits() {
    const auto* theme = one_in(2) ? &themes.at(below_(themes.size())) : nullptr;
    for (const habit& each : habits) {
      if (each.what == action::submit || (theme == nullptr && one_in(2))) {
        used_.push_back(each);
      } else if (theme != nullptr && std::ranges::count(*theme, each.what) > 0) {
        used_.push_back({each.what, 3 * each.in_thread, 3 * each.in_task});
      }
    }
  }

  action choose_action(int habit::* weight) const {
    int total = 0;
    for (const habit& each : used_) total += each.*weight;
    int left = below_(total);
    auto chosen = used_.begin();
    while ((left -= (*chosen).*weight) >= 0) ++chosen;
    return chosen->what;
  }

  int choose_argument(action what, int aim) const {
    if (what <= action::get) return aim < 0 || one_in(4) ? below_(tasks_) : aim;
    if (what <= action::open) return below_(max_gates);
    if (what != action::resize) return what <= action::set_core_timeout ? below_(2) : 0;
    const int max = 1 + below_(max_workers);
    return sizes(below_(max + 1), max);
  }

  void add_steps(int actor, int count) {
    int aim = -1;  // The task that this actor submitted last.
    for (; count > 0; --count) {
      action what = choose_action(actor < max_threads ? &habit::in_thread : &habit::in_task);
      const bool names_a_task = what <= action::get;
      if (tasks_ == 0 && !submits(what) && (names_a_task || !one_in(4))) what = action::submit;
      if (!submits(what)) {
        made_.steps.push_back({actor, what, choose_argument(what, aim)});
      } else if (tasks_ < max_tasks) {
        aim = tasks_++;
        made_.steps.push_back({actor, what, aim});
        add_steps(actor_of(aim), one_in(3) ? 0 : 1 + below_(4) / 3);
      }
    }
  }

  const chooser& below_;
  std::vector<habit> used_;
  int tasks_ = 0;
  program made_;
};

}  // namespace

program generate(const chooser& below) { return generator(below).make(); }

program generate(std::uint64_t number) {
  std::uint64_t state = history::scramble(number);
  return generate([&](int bound) { return static_cast<int>(history::scramble(++state) % bound); });
}

program two_task_race(action closing, const setup& pool) {
  return {.setup = pool, .steps = {{0, action::execute, 0}, {0, action::execute, 1}, {1, closing}}};
}

}  // namespace tidypool::programs
