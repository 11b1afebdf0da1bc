// Who can go next, and who usually would.

#include <algorithm>

#include "proptests/report/text.hpp"
#include "proptests/scheduler/engine/engine.hpp"

namespace tidypool::scheduler {
namespace {

// A short spin before a wait is common, and should reach its wait without costing a preemption.
// Past these counts a thread is taken to be waiting for another, and usually yields.
constexpr unsigned polls_before_yielding = 6;
constexpr unsigned reads_before_yielding = 16;
constexpr unsigned longest_turn = 256;
// Past this one it is taken to be waiting for a sleeper.
constexpr unsigned polls_before_time_passes = 24;

constexpr instant fair_step_duration = 10'000'000;

/// The option with the least key, among those that were offered.
class least {
 public:
  void offer(std::size_t candidate, std::uint64_t key) {
    if (found && key >= key_) return;
    found = true;
    index = candidate;
    key_ = key;
  }

  bool found = false;
  std::size_t index = 0;

 private:
  std::uint64_t key_ = 0;
};

}  // namespace

void engine::watch_for_spinning(thread& self) {
  const bool spins = self.next.what->polls || self.next.deadline <= now_;
  const bool hogs = steps_ - turn_began_ >= longest_turn;
  const bool rereads = self.reads_in_a_row >= reads_before_yielding;
  if (spins || hogs || rereads) ++self.polls;
  if (hogs) turn_began_ = steps_;
  self.yielded = hogs || rereads || (spins && self.polls > polls_before_yielding);
}

thread& engine::choose_next() {
  if (after_each_step) after_each_step();
  list_options();
  const option chosen = decide(weigh_options());
  thread& next = threads_[chosen.thread];
  next.resumed_by = chosen.how;
  if (reporting() && &next != running_ && running_->life.owner != nullptr && !running_->can_run()) {
    trace(*running_, line_kind::step, describe_wait(*running_));
  }
  enter(next);
  return next;
}

void engine::list_options() {
  options_.clear();
  bool runnable = false;
  bool timed = false;
  const thread* awaits_quiet = nullptr;
  for (const thread* someone : live_) {
    const auto offer = [&](move how) {
      options_.push_back({someone->number, how, true, someone->history});
    };
    const intent& step = someone->next;
    if (someone->can_run() || step.deadline <= now_) {
      offer(move::run);
      runnable = true;
      continue;
    }
    if (step.deadline != never) {
      offer(move::expire);
      timed = true;
    }
    if (step.what->wakes_spuriously) offer(move::spurious);
    if (step.what == &quiet) awaits_quiet = someone;
  }
  if (runnable) return;
  if (awaits_quiet != nullptr) {
    options_.assign({{awaits_quiet->number, move::run, true, awaits_quiet->history}});
    return;
  }
  if (!timed) fail_as_deadlock();  // A spurious wake-up is never promised, so it is no way out.
  if (on_quiet) on_quiet(false);
}

std::size_t engine::weigh_options() {
  const auto free_of_charge = [this](std::size_t index) {
    options_[index].preempts = false;
    return index;
  };
  const auto is_eager = [this](const option& candidate) {
    const thread& someone = threads_[candidate.thread];
    return candidate.how == move::run &&
           (!someone.yielded || steps_ - someone.last_step >= longest_turn);
  };

  for (std::size_t index = 0; index < options_.size(); ++index) {
    if (options_[index].thread != running_->number) continue;
    if (is_eager(options_[index])) return free_of_charge(index);
  }

  least eager, spinner, timer;
  for (std::size_t index = 0; index < options_.size(); ++index) {
    const option& candidate = options_[index];
    const thread& someone = threads_[candidate.thread];
    if (is_eager(candidate)) {
      eager.offer(free_of_charge(index), someone.last_step);
    } else if (candidate.how == move::run) {
      spinner.offer(index, someone.last_step);
    } else if (candidate.how == move::expire) {
      timer.offer(index, static_cast<std::uint64_t>(someone.next.deadline));
    }
  }
  if (eager.found) return eager.index;
  if (!spinner.found) return free_of_charge(timer.index);
  unsigned& polls = threads_[options_[spinner.index].thread].polls;
  if (!timer.found || polls < polls_before_time_passes) return free_of_charge(spinner.index);
  polls = polls_before_yielding;
  return free_of_charge(timer.index);
}

thread* engine::pick_waiter(const action& waiting, const object& target) {
  options_.clear();
  least longest;
  for (const thread* someone : live_) {
    if (someone->next.what != &waiting || someone->next.on != &target) continue;
    longest.offer(options_.size(), someone->last_step);
    options_.push_back({someone->number, move::notify, false, someone->history});
  }
  if (options_.empty()) return nullptr;
  thread& chosen =
      threads_[options_.size() == 1 ? options_[0].thread : decide(longest.index).thread];
  absorb(chosen.history);
  return &chosen;
}

option engine::decide(std::size_t usual) {
  __atomic_store_n(&ledger_.heartbeat, ledger_.heartbeat + 1, __ATOMIC_RELAXED);
  if (++steps_ > setup_.step_limit) {
    stop(ending::too_long, "a schedule has not ended after " +
                               text::counted(setup_.step_limit, "step") +
                               ", half of them fair: a livelock, or a test that needs a higher "
                               "step_limit");
  }
  if (steps_ > setup_.step_limit / 2) {  // Whatever still fails to end is not the strategy's doing.
    now_ += fair_step_duration;
    return options_[usual];
  }

  thread& self = *running_;
  const std::uint32_t ordinal = self.decisions++;
  ledger_.steps = steps_;
  ledger_.fingerprint = fingerprint_;
  const std::size_t index = chooser_.pick({.options = options_,
                                           .usual = usual,
                                           .thread = self.number,
                                           .ordinal = ordinal,
                                           .polling = self.next.what->polls || self.yielded,
                                           .after_local_step = step_is_local_,
                                           .step = steps_,
                                           .fingerprint = fingerprint_,
                                           .state = state_});
  const option chosen = options_[index];
  if (index != usual) {
    const deviation made{self.number, ordinal, chosen.thread, chosen.how};
    ledger_.deviations.append({&made, 1});
  }
  fingerprint_ = mix(fingerprint_, chosen.thread * 4U + static_cast<unsigned>(chosen.how));
  return chosen;
}

}  // namespace tidypool::scheduler
