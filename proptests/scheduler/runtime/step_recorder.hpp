#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "proptests/scheduler/runtime/thread.hpp"

namespace tidypool::scheduler {

/// Works out as much about each step as the strategy wants to be told.
class step_recorder {
 public:
  explicit step_recorder(interests wanted) : wanted_(wanted) {}

  void note(touch::kind how, object& shared) {
    if (wanted_.footprints) touches_.push_back({how, number_of(shared)});
  }
  void note_enabled(const thread& other) {
    if (wanted_.footprints) touches_.push_back({touch::enables, other.number});
  }
  void note_partial() { is_partial_ = true; }

  /// All that was noted since `clear`.
  footprint done() const { return {touches_, is_partial_}; }
  void clear() { touches_.clear(), is_partial_ = false; }

  void name_family(thread& started) const;
  /// Names the step that the thread is about to take.
  void name_event(thread& self) {
    if (wanted_.events) name_wanted_event(self);
  }
  /// Names the scheduling point that the thread has come to.
  void name_landmark(thread& self) {
    if (wanted_.landmarks) name_wanted_landmark(self);
  }

 private:
  object_number number_of(object& shared) {
    return shared.number != 0 ? shared.number : shared.number = ++objects_;
  }
  void name_wanted_event(thread&);
  [[gnu::noinline]] void name_wanted_landmark(thread&);

  const interests wanted_;
  std::vector<touch> touches_;
  bool is_partial_ = false;
  object_number objects_ = 0;
  std::unordered_map<std::uint64_t, std::uint32_t> visits_;  // By thread and code.
};

}  // namespace tidypool::scheduler
