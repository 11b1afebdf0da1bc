#pragma once

#include <string>
#include <vector>

#include "models/fine_state.hpp"
#include "models/plain_state.hpp"

namespace tidypool::refinement {

using model_state = model::fine_state<model::plain>;

// What can be read of a pool. The fields that are the model's alone stay at 0.
struct reading {
  model_state fields;
  model::count waiting_submitters = 0;  // Asleep or not.
};

// Every state that the finer model can be in, given the critical sections so far and what was read
// after them. If none is left, the pool has done what the model cannot.
class explanations {
 public:
  explicit explanations(const model_state& new_pool) : states_{new_pool} {}

  // A critical section has ended. A shortcut may also have done nothing.
  void after_tail_alone() { allow("just_enqueue"); }
  void after_head_alone();
  bool after_both_halves(const reading& now);

  // The lock is wholly free, so `now` also says who sleeps on the condition variables.
  bool at_rest(const reading& now);

  bool allow_wait_idle_to_end() const;

  // After a `false`: the fields that were read, with those of the last good state that differ.
  std::string mismatch(const reading& now) const;

 private:
  void allow(std::string_view step);
  bool keep(std::vector<model_state> next);

  std::vector<model_state> states_;
};

}  // namespace tidypool::refinement
