#include "proptests/pools/schedules/duties.hpp"

namespace tidypool::harness {

bool duties::begin_submit() {
  for (const ending& each : {shutdown_, destructor_}) {
    if (!each.has_begun) continue;
    if (each.bars_submits) return false;
    scheduler::mark(each.mark);
  }
  ++open_submits_;
  return true;
}

void duties::end_submit() {
  --open_submits_;
  if (shutdown_.bars_submits || destructor_.bars_submits) scheduler::release_edge(&open_submits_);
}

void duties::begin(ending& end) {
  const auto is_clear = [&] { return open_submits_ == 0; };
  const bool meets_a_submit = where_.exclusively([&] { return end.has_begun = true, !is_clear(); });
  if (!end.bars_submits) return scheduler::mark(meets_a_submit ? end.mark : 0);
  if (meets_a_submit) scheduler::wait_until(&where_, is_clear, "the submits under way to end");
  scheduler::acquire_edge(&open_submits_);
}

}  // namespace tidypool::harness
