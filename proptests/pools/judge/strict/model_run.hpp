// The model, kept in step with a history.
//
// A run reads events for as long as the model agrees with them, since reading one rules nothing
// out. When it is stuck, the model has to take a step that the log does not show: which one is the
// search's choice. model_run.cpp reads events, calls.cpp makes the calls, and moves.cpp offers
// choices.
#pragma once

#include <optional>
#include <vector>

#include "models/promise.hpp"
#include "proptests/pools/judge/event_index.hpp"
#include "proptests/pools/judge/strict/traced_pool.hpp"

namespace tidypool::history {

struct promise_bits {
  bool has(model::promise p) const { return (bits >> static_cast<unsigned>(p) & 1) != 0; }
  void add(model::promise p) { bits |= 1U << static_cast<unsigned>(p); }
  unsigned bits = 0;
};

// The promises that the model may break.
struct waivers : promise_bits {
  bool only_overlapping = false;  // Narrows a waiver of fifo to tasks whose submits overlapped.
};

// A prestart_all of more workers than this starts all but so many in one step.
inline constexpr model::count most_single_starts = 1'000;

// A step that needed a waiver.
struct violation {
  model::promise promise;
  moment at;
  id task;
  id overtaken = nobody;  // For fifo.
};

struct move {
  enum class type : std::uint8_t { decide, start_succeeds, start_fails, take, rule } what;
  std::uint32_t subject = 0;  // The slot of an open call, a task to take, or a model::rule.
  std::optional<model::promise> breaking = std::nullopt;
};

class model_run {
 public:
  struct snapshot {
    traced_pool pool;
    trail::mark cells;
    moment at;
    std::uint32_t violations;
    std::uint64_t last_turn;
    promise_bits at_stake;
  };

  // `slots` is the most calls that are open at once.
  model_run(const event_index& d, std::size_t slots, waivers waived);
  model_run(const model_run&) = delete;
  model_run& operator=(const model_run&) = delete;

  moment at() const { return at_; }  // The event that it is stuck at, or the size of the log.
  const std::vector<violation>& violations() const { return violations_; }
  promise_bits at_stake() const { return at_stake_; }  // What its steps have put to the test.
  std::uint64_t fingerprint() const { return scramble(pool_.fingerprint() + at_); }
  snapshot save() const;
  void restore(const snapshot& earlier);

  // As search.hpp asks. The cost of the long shots is the queued tasks that they looked at.
  void offer(std::vector<move>& moves) const;
  std::size_t offer_long_shots(std::vector<move>& moves) const;
  bool make(const move& step);
  void guess_anew() { ++guesses_; }

 private:
  // An open call has a slot, with these cells.
  enum field { call_after, decided, starts_pending, starts_made, a_start_failed, cells_each };

  std::uint32_t get(std::uint32_t slot, field f) const { return cells_[cell(slot, f)]; }
  void set(std::uint32_t slot, field f, std::uint32_t value);
  std::size_t cell(std::uint32_t slot, field f) const {
    return first_slot_ + std::size_t{cells_each} * slot + f;
  }
  moment call_in(std::uint32_t slot) const { return get(slot, call_after) - 1; }  // Or `never`.
  std::uint32_t slot_of(moment call) const;
  bool is_undecided(std::uint32_t slot) const {
    return call_in(slot) != never && get(slot, decided) == 0;
  }

  void settle();
  bool may_get_a_subtask() const;
  bool read(const event& e);
  bool read_return();
  bool is_at_rest();
  bool has_reason_to_wait(std::uint32_t slot) const;
  bool has_left(id task) const;

  bool is_query(moment call) const;
  void answer(std::uint32_t slot);
  bool agrees(moment call);
  bool decide(std::uint32_t slot, std::optional<model::promise> breaking);
  bool submit(moment call, std::optional<model::promise> breaking);
  bool landed_as_logged(id task);
  bool remove(moment call);
  bool stop(moment call);
  bool prestart(std::uint32_t slot);
  void resize(const event& call);
  bool end_start(std::uint32_t slot, bool succeeds);
  bool take(id task, std::optional<model::promise> breaking);
  bool may_run(id task) const;
  bool may_overtake(id task, id ahead) const;

  // A queued task's turn to leave by the head lies between these two.
  std::uint64_t earliest_turn(id task) const;
  std::uint64_t latest_turn(id task) const;
  std::uint64_t likely_turn(id task) const;
  bool is_hasty(moment call) const;
  moment awaited_call() const;
  std::uint64_t urgency(std::uint32_t slot) const;

  const event_index& d_;
  const waivers waived_;
  const std::size_t first_slot_;
  const std::uint32_t slots_;
  trail cells_;
  traced_pool pool_;
  moment at_ = 0;
  std::uint64_t last_turn_ = 0;  // The latest earliest_turn of the tasks queued so far.
  std::vector<violation> violations_;
  promise_bits at_stake_;
  std::uint64_t guesses_ = 0;
};

}  // namespace tidypool::history
