#include "proptests/scheduler/runtime/virtual_clock.hpp"

#include <algorithm>

#include "proptests/scheduler/runtime/engine.hpp"

namespace tidypool::scheduler {
namespace {

constexpr action rereads_clock{
    .code = op::read_clock, .does = "reads the clock", .polls = true, .hides_accesses = true};

/// A spin of 50 microseconds ends at its third read, and one of a second or a year after a few
/// thousand. Reads between other work speed up much later.
instant time_of_a_read(unsigned in_a_row, unsigned since_sleeping) {
  const auto doublings_past = [](unsigned count, unsigned first, unsigned period) {
    return count > first ? (count - first) / period : 0;
  };
  const unsigned spinning = in_a_row == 0   ? 0
                            : in_a_row <= 2 ? in_a_row + 4
                                            : 4 + doublings_past(in_a_row, 2048, 256);
  const unsigned working = doublings_past(since_sleeping, 8192, 1024);
  return microsecond << std::min(std::max(spinning, working), 32U);
}

}  // namespace

instant virtual_clock::now() {
  engine_.read(shared_);
  return now_;
}

void virtual_clock::advance_to(instant later) {
  engine_.write_in_place(shared_);
  now_ = std::max(now_, later);
}

void virtual_clock::pass_for_a_read() {
  thread& self = engine_.running();
  const unsigned in_a_row = self.clock.reads_in_a_row++;
  if (in_a_row > 0) engine_.reach({.what = &rereads_clock});
  self.clock.last_read = self.progress.decisions;
  // A real thread wakes a little late, and so finds due what was set for just after its deadline.
  const instant lateness = self.clock.reads == 0 ? engine_.settings().brief_wait / 8 : 0;
  const instant usual = time_of_a_read(in_a_row, self.clock.reads++) + lateness;
  const instant passed = std::max<instant>(std::min({usual, time_to_spare(), horizon - now_}), 1);
  advance_to(now_ + passed);
  self.clock.cpu_time += passed;
  engine_.log().read_clock = true;
}

// With no early timeouts, a look at the clock must not end a wait that others could still end.
instant virtual_clock::time_to_spare() {
  if (!engine_.settings().has(no_early_timeouts)) return never;
  engine_.read_everything();
  const auto goes_on_without = [&](const thread* someone) {
    return someone != &engine_.running() && someone->can_run() && !engine_.spins(*someone);
  };
  if (std::ranges::any_of(engine_.live(), goes_on_without)) return 0;
  return std::max<instant>(earliest_deadline() - now_, 0);
}

void virtual_clock::pass_to(instant deadline) {
  thread& self = engine_.running();
  const setup& chosen = engine_.settings();
  if (self.resumed_by == move::expire) self.clock.reads = self.clock.reads_in_a_row = 0;
  last_jump_ = engine_.steps();
  was_rushed_ = was_rushed_ || (last_jump_ > chosen.fair_after && chosen.has(no_early_timeouts));
  if (self.resumed_by == move::expire) lead_ = self.resumed_early ? lead_ + deadline - now_ : 0;
  advance_to(deadline);
}

void virtual_clock::jump_to(instant expiry) {
  last_jump_ = engine_.steps();
  advance_to(expiry);
}

void virtual_clock::note_timer() { was_rushed_ |= engine_.steps() > engine_.settings().fair_after; }

void virtual_clock::note_long_step(instant length) {
  const auto would_have_woken = [&](const thread* someone) {
    return someone != &engine_.running() && someone->next.deadline - now_ < length;
  };
  has_stood_still_ |= engine_.settings().has(no_early_timeouts) &&
                      std::ranges::any_of(engine_.live(), would_have_woken);
}

bool virtual_clock::may_run_ahead_to(instant deadline) const {
  const instant brief = engine_.settings().brief_wait, longest_lead = 4 * brief;
  return lead_ + deadline - now_ <= longest_lead &&
         std::ranges::none_of(engine_.live(), [&](const thread* someone) {
           const instant other = someone->next.deadline;
           return other > now_ && other <= deadline && other - someone->clock.wait_began > brief;
         });
}

void virtual_clock::hurry() {
  constexpr instant latest = instant{1} << 61;
  const std::uint64_t steps = engine_.steps(), fair_after = engine_.settings().fair_after;
  const auto haste = static_cast<instant>((steps - std::min(steps, fair_after)) / 1024);
  if (now_ < latest) now_ += 10 * millisecond * (1 + haste);
}

instant virtual_clock::earliest_deadline() const {
  instant earliest = never;
  for (const thread* someone : engine_.live()) {
    if (!someone->can_run()) earliest = std::min(earliest, someone->next.deadline);
  }
  return earliest;
}

instant virtual_clock::cpu_time() const {
  instant sum = 0;
  for (const auto& someone : engine_.threads()) sum += someone->clock.cpu_time;
  return sum;
}

}  // namespace tidypool::scheduler
