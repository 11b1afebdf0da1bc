#include "proptests/pools/judge/contract.hpp"

#include "proptests/base/text.hpp"
#include "proptests/pools/judge/promises.hpp"

namespace tidypool::history {
namespace {

struct evidence {
  bool at_stake = false;
  std::optional<finding> breach{};
};

// Submits that overlap have no order.
void fifo(const event_index& d, period within, evidence& seen) {
  const life* newest = nullptr;  // Of the tasks that have started, the last to be submitted.
  for (moment at = within.first; at < within.end && !seen.breach; ++at) {
    if (!d.notes[at].on_worker) continue;
    const life& one = d.lives[d.notes[at].life];
    if (one.submit < within.first) continue;
    if (newest != nullptr && one.answer < newest->submit) {
      seen.breach = make_finding(
          d.called(*newest) + " started before " + d.called(one) + ", which was submitted first",
          {one.answer, newest->submit, newest->start, at});
    }
    seen.at_stake |= newest != nullptr && newest->answer < one.submit && one.submit < newest->start;
    if (newest == nullptr || one.submit > newest->submit) newest = &one;
  }
}

void exact_workers(const event_index& d, period within, std::size_t workers, evidence& seen) {
  std::size_t running = 0, held = 0;
  for (moment at = within.first; at < within.end && !seen.breach; ++at) {
    if (d.notes[at].life == nobody) continue;
    const life& one = d.lives[d.notes[at].life];
    if (one.submit < within.first) continue;
    if (at == one.accepted_by()) ++held;
    if (at == one.left && one.accepted_by() < at) --held;
    if (at == one.end && one.accepted_by() < at) --held;
    if (at == one.end) --running;
    if (at == one.start && ++running > workers) {
      seen.breach = make_finding(std::to_string(running) + " tasks ran at once in a pool of " +
                                     text::counted(workers, "worker"),
                                 {at});
    }
    seen.at_stake |= held > workers || (held == workers && at == one.submit);
  }
}

}  // namespace

void judge_fixed_pool(const record& log, std::span<const period> periods, std::size_t workers,
                      const settings& how, judgement& found) {
  const bool orders = workers == 1 && !how.waives("fifo"), counts = !how.waives("exact_workers");
  if (!orders && !counts) return;
  const event_index d(log);
  const auto add = [&](std::string_view promise, evidence seen) {
    if (seen.at_stake) found.checked.push_back(promise);
    if (seen.breach) found.broken.emplace_back(std::move(*seen.breach)).promise = promise;
  };
  evidence of_count, of_order;
  for (const period within : periods) {
    if (counts) exact_workers(d, within, workers, of_count);
    if (orders) fifo(d, within, of_order);
  }
  add("exact_workers", std::move(of_count));
  add("fifo", std::move(of_order));
}

}  // namespace tidypool::history
