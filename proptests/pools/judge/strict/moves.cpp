// The steps that a stuck run can try. Their order changes how soon the search ends, never how.
#include "proptests/pools/judge/strict/model_run.hpp"

namespace tidypool::history {
namespace {

constexpr std::uint64_t turn(moment at, std::uint32_t rank = 0) {
  return std::uint64_t{at} << 32 | rank;
}

bool is_handed_back(const event_index& d, const life& one) {
  return one.left != never && d[one.left].kind == kind::ret && d[one.left].op == op::shutdown_now;
}

move by_rule(model::rule r) { return {move::type::rule, static_cast<std::uint32_t>(r)}; }

}  // namespace

// The tasks that are handed back come after all that leave by the head, in the order of the list.
std::uint64_t model_run::earliest_turn(id task) const {
  const life& one = d_.lives[task];
  if (is_handed_back(d_, one)) return turn(never - 1, one.rank);
  const moment removed = std::min(one.left, one.cancelled);
  return turn(removed != never && d_[removed].kind == kind::ret ? one.left_since : one.worker_free);
}

std::uint64_t model_run::latest_turn(id task) const {
  const life& one = d_.lives[task];
  if (is_handed_back(d_, one)) return turn(never - 1, one.rank);
  return turn(one.left != never && d_[one.left].kind == kind::dropped ? one.left : one.start);
}

// A guess. A task that the log never starts has probably stayed queued for as long as it could,
// and a thread that has run nothing before was probably not there much earlier.
std::uint64_t model_run::likely_turn(id task) const {
  const life& one = d_.lives[task];
  if (one.evictor != never) return turn(one.evictor);
  const moment guess = one.start == never ? one.left_since : one.worker_free == 0 ? one.start : 0;
  return std::max(earliest_turn(task), turn(guess));
}

// Whether to queue this submit's task in the order in which the log shows tasks leave, or else as
// late as can be. Late keeps most orders open, but may leave the queue short when it must be full.
bool model_run::is_hasty(moment call) const {
  return guesses_ % 3 == 1 || (guesses_ % 3 == 2 && scramble(guesses_ << 32 | call) % 2 == 0);
}

// The call that the next event belongs to, or `never`.
moment model_run::awaited_call() const {
  if (d_[at_].kind == kind::ret) return d_.partner(at_);
  if (d_[at_].kind == kind::dropped && pool_.holds(model::place::queue, d_.notes[at_].life)) {
    return d_.life_at(at_).evictor;
  }
  return d_.notes[at_].life != nobody ? d_.lives[d_.notes[at_].life].submit : never;
}

std::uint64_t model_run::urgency(std::uint32_t slot) const {
  const moment call = call_in(slot);
  return submits(d_[call].op) ? latest_turn(d_.notes[call].life) : turn(d_.partner(call));
}

void model_run::offer(std::vector<move>& moves) const {
  using enum move::type;
  const moment awaited = awaited_call();
  const bool queues = awaited != never && submits(d_[awaited].op);
  const std::uint64_t its_turn = queues ? likely_turn(d_.notes[awaited].life) : 0;
  const std::uint64_t its_last_turn = queues ? latest_turn(d_.notes[awaited].life) : 0;
  const auto offer_calls = [&](auto wanted) {
    const auto from = std::ssize(moves);
    for (std::uint32_t slot = 0; slot < slots_; ++slot) {
      if (is_undecided(slot) && !is_query(call_in(slot)) && wanted(slot))
        moves.push_back({decide, slot});
    }
    std::ranges::sort(moves.begin() + from, moves.end(), {},
                      [&](const move& m) { return std::pair(urgency(m.subject), m.subject); });
  };
  const auto offer_starts = [&](move::type how) {
    for (std::uint32_t slot = 0; slot < slots_; ++slot) {
      if (get(slot, starts_pending) > 0) moves.push_back({how, slot});
    }
  };
  // The awaited call, and before it the submits whose tasks must be queued ahead of its own.
  const auto pressing = [&](std::uint32_t slot) {
    const moment call = call_in(slot);
    const bool by_leaving = is_hasty(call) && its_last_turn != turn(never);
    return call == awaited ||
           (submits(d_[call].op) && urgency(slot) < (by_leaving ? its_last_turn : its_turn));
  };

  // A task that is the first on its thread was most likely given a new worker.
  const model::rule next_rule = pool_.submit_rule();
  const bool grows =
      next_rule == model::rule::submit_starts_core || next_rule == model::rule::submit_starts_extra;
  const auto founds = [&](moment call) {
    return submits(d_[call].op) && d_.life_at(call).start != never &&
           d_.life_at(call).worker_free == 0;
  };
  const auto goes_first = [&](std::uint32_t slot) {
    return grows && queues && founds(call_in(slot)) &&
           (call_in(slot) == awaited || !founds(awaited));
  };

  offer_calls(goes_first);
  offer_calls([&](std::uint32_t slot) { return pressing(slot) && !goes_first(slot); });
  offer_starts(start_succeeds);
  const id next = d_.notes[at_].life;
  if (waived_.has(model::promise::fifo) && d_[at_].kind == kind::start &&
      pool_.holds(model::place::queue, next)) {
    moves.push_back({take, next});
  }
  if (pool_.allows(model::rule::take)) moves.push_back({take, pool_.head()});
  if (pool_.ended() > 0) moves.push_back(by_rule(model::rule::finish));
  moves.push_back(by_rule(model::rule::retire_surplus));
  if (may_get_a_subtask()) moves.push_back(by_rule(model::rule::retire_drained));
  offer_calls([&](std::uint32_t slot) { return !pressing(slot) && !goes_first(slot); });
  moves.push_back(by_rule(model::rule::retire_expired));
  offer_starts(start_fails);
}

std::size_t model_run::offer_long_shots(std::vector<move>& moves) const {
  using model::promise;
  for (const promise broken : {promise::within_capacity, promise::within_max_size}) {
    for (std::uint32_t slot = 0; waived_.has(broken) && slot < slots_; ++slot) {
      if (!is_undecided(slot) || !submits(d_[call_in(slot)].op) || is_query(call_in(slot)))
        continue;
      moves.push_back({move::type::decide, slot, broken});
    }
  }
  if (pool_.idle == 0) return 0;
  const bool overstaffed =
      waived_.has(promise::within_max_size) && pool_.allows(model::rule::retire_surplus);
  if (!overstaffed && !waived_.has(promise::fifo)) return 0;
  for (id task = pool_.head(); task != nobody; task = pool_.behind(task)) {
    if (may_run(task)) {
      moves.push_back(
          {move::type::take, task, overstaffed ? promise::within_max_size : promise::fifo});
    }
    if (!waived_.has(promise::fifo)) return 1;
  }
  return static_cast<std::size_t>(pool_.size(model::place::queue));
}

}  // namespace tidypool::history
