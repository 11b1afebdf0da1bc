// The model, kept in step with a history.
//
// A walk reads events for as long as the model agrees with them, since reading one rules nothing
// out. When it is stuck, the model has to take a step that the log does not show: which one is the
// search's choice. walk.cpp reads events, calls.cpp makes the calls, and moves.cpp offers choices.
#pragma once

#include <optional>
#include <vector>

#include "models/promise.hpp"
#include "proptests/histories/digest.hpp"
#include "proptests/histories/strict/traced_pool.hpp"

namespace tidypool::history {

// The promises that the model may break.
class waivers {
 public:
  bool has(model::promise p) const { return (bits_ & bit(p)) != 0; }
  void add(model::promise p) { bits_ |= bit(p); }

  // Narrows a waiver of fifo to tasks whose submits overlapped.
  bool only_overlapping = false;

 private:
  static unsigned bit(model::promise p) { return 1U << static_cast<unsigned>(p); }
  unsigned bits_ = 0;
};

// A step that needed a waiver.
struct liberty {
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

class walk {
 public:
  struct snapshot {
    traced_pool pool;
    trail::mark cells;
    moment at;
    std::uint32_t liberties;
    std::uint64_t last_turn;
  };

  // `slots` is the most calls that are open at once.
  walk(const digest& d, std::size_t slots, waivers waived);
  walk(const walk&) = delete;
  walk& operator=(const walk&) = delete;

  moment at() const { return at_; }  // The event that it is stuck at, or the size of the log.
  const std::vector<liberty>& liberties() const { return liberties_; }
  std::uint64_t fingerprint() const { return scramble(pool_.fingerprint() + at_); }
  snapshot save() const;
  void restore(const snapshot& earlier);

  // The steps worth trying, the likeliest first. The long shots may take a look at the whole
  // queue, and say how many tasks they looked at.
  void offer(std::vector<move>& moves) const;
  std::size_t offer_long_shots(std::vector<move>& moves) const;
  // Takes the step and reads on. After false, the walk must be restored.
  bool make(const move& step);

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
  moment awaited_call() const;
  std::uint64_t urgency(std::uint32_t slot) const;

  const digest& d_;
  const waivers waived_;
  const std::size_t first_slot_;
  const std::uint32_t slots_;
  trail cells_;
  traced_pool pool_;
  moment at_ = 0;
  std::uint64_t last_turn_ = 0;  // The latest earliest_turn of the tasks queued so far.
  std::vector<liberty> liberties_;
};

}  // namespace tidypool::history
