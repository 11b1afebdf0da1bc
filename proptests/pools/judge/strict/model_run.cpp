#include "proptests/pools/judge/strict/model_run.hpp"

namespace tidypool::history {

using model::place;
using model::promise;
using model::rule;

model_run::model_run(const event_index& d, std::size_t slots, waivers waived)
    : d_(d),
      waived_(waived),
      first_slot_(traced_pool::cells_for(d.lives.size())),
      slots_(static_cast<std::uint32_t>(slots)),
      cells_(first_slot_ + cells_each * slots),
      pool_(
          *d.log.config, cells_,
          !waived.has(promise::fifo) || d.log.config->on_reject == model::policy::discard_oldest) {
  settle();
}

model_run::snapshot model_run::save() const {
  return {pool_,      cells_.here(), at_, static_cast<std::uint32_t>(violations_.size()),
          last_turn_, at_stake_};
}

void model_run::restore(const snapshot& earlier) {
  pool_ = earlier.pool;
  cells_.back_to(earlier.cells);
  at_ = earlier.at;
  violations_.resize(earlier.violations);
  last_turn_ = earlier.last_turn;
  at_stake_ = earlier.at_stake;
}

void model_run::set(std::uint32_t slot, field f, std::uint32_t value) {
  if (get(slot, f) != value) cells_.set(cell(slot, f), value);
}

std::uint32_t model_run::slot_of(moment call) const {
  std::uint32_t slot = 0;
  while (call_in(slot) != call) ++slot;
  return slot;
}

bool model_run::make(const move& step) {
  bool made = false;
  switch (step.what) {
    case move::type::decide:
      made = decide(step.subject, step.breaking);
      break;
    case move::type::start_succeeds:
    case move::type::start_fails:
      made = end_start(step.subject, step.what == move::type::start_succeeds);
      break;
    case move::type::take:
      made = take(step.subject, step.breaking);
      break;
    case move::type::rule:
      made = pool_.fire(static_cast<rule>(step.subject), {.task = traced_pool::any_ended});
      break;
  }
  if (made) settle();
  return made;
}

// Does all that needs no choice: the steps that nothing in a log could show to be premature, the
// calls that change nothing as soon as they would give the logged answer, and the events.
void model_run::settle() {
  if (!may_get_a_subtask() && pool_.allows(rule::retire_drained)) {
    pool_.idle = 1;  // They all leave alike, and there may be billions.
    pool_.fire(rule::retire_drained);
  }
  while (pool_.fire(rule::hook_returns)) continue;
  pool_.fire(rule::tidy);
  for (std::uint32_t slot = 0; slot < slots_; ++slot) answer(slot);
  while (at_ < d_.size() && read(d_[at_])) ++at_;
}

// Until then it matters how long an idle worker stays.
bool model_run::may_get_a_subtask() const {
  return (pool_.finish_subtasks || pool_.closing) && pool_.state == model::run_state::shutdown &&
         pool_.busy + pool_.starting > 0;
}

bool model_run::read(const event& e) {
  const id task = d_.notes[at_].life;
  switch (e.kind) {
    case kind::call: {
      const std::uint32_t slot = slot_of(never);
      set(slot, call_after, at_ + 1);
      answer(slot);
      return true;
    }
    case kind::ret:
      return read_return();
    case kind::start:
      return d_.notes[at_].on_worker ? pool_.holds(place::running, task) : has_left(task);
    case kind::end:
      if (d_.lives[task].end != at_) return true;
      pool_.end(task);
      for (std::uint32_t slot = 0; slot < slots_; ++slot) answer(slot);
      return true;
    case kind::interrupted:
      return true;
    case kind::dropped:
      return has_left(task);
    case kind::terminated:
      return pool_.state >= model::run_state::tidying;
    case kind::quiescent:
      break;
  }
  return d_.quiescent == never || is_at_rest();
}

bool model_run::read_return() {
  const moment call = d_.partner(at_);
  const std::uint32_t slot = slot_of(call);
  // No rule speaks of memory: a submit that ran out of it may have asked nothing of the pool.
  if (get(slot, decided) == 0 && !d_[at_].out_of_resources) return false;
  if (get(slot, starts_pending) > 0) return false;
  // A pool may stay in TIDYING until a wait shows otherwise.
  if (at_ == d_.awaited) pool_.fire(rule::terminate);
  for (const field f : {call_after, decided, starts_made, a_start_failed}) set(slot, f, 0);
  return true;
}

// Whether the pool has let go of the task without running it.
bool model_run::has_left(id task) const { return pool_.place_of(task) > place::finished; }

bool model_run::has_reason_to_wait(std::uint32_t slot) const {
  const op what = d_[call_in(slot)].op;
  if (what == op::wait_idle) return !pool_.allows(rule::wait_idle);
  if (what == op::await_termination || what == op::close)
    return pool_.state < model::run_state::tidying;
  return get(slot, decided) == 0 && what == op::submit && model::waits(pool_.submit_rule());
}

// At `quiescent` the model must have nothing left to do.
bool model_run::is_at_rest() {
  if (pool_.ended() > 0 || pool_.starting > 0 || pool_.allows(rule::retire_surplus)) return false;
  for (std::uint32_t slot = 0; slot < slots_; ++slot) {
    if (call_in(slot) != never && !has_reason_to_wait(slot)) return false;
  }
  if (!pool_.allows(rule::take)) return true;
  if (!waived_.has(promise::queue_is_served)) return false;
  violations_.push_back({promise::queue_is_served, at_, pool_.head()});
  return true;
}

}  // namespace tidypool::history
