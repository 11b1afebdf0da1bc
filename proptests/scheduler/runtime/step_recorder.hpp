#pragma once

#include <cstdint>
#include <map>
#include <unordered_map>
#include <vector>

#include "proptests/scheduler/runtime/thread.hpp"

namespace tidypool::scheduler {

/// Works out as much about each step as the strategy wants to be told.
class step_recorder {
 public:
  explicit step_recorder(interests wanted) : wanted_(wanted) {}

  void note(touch::kind how, object& shared) {
    if (wanted_.footprints) touches_.push_back({how, standing_of(shared), number_of(shared)});
  }
  void note_enabled(const thread& other) {
    if (wanted_.footprints) touches_.push_back({touch::enables, 0, other.number});
  }
  void note_partial() { is_partial_ = true; }
  void note_stored(std::uint64_t value) { stored_ = value; }
  /// Whatever another thread does to an object in the range comes before this step, or fails.
  void note_freed(const void* start, std::size_t size) {
    if (!by_address_.empty()) note_objects_in(std::uintptr_t(start), size);
  }
  /// The thread is about to wait.
  void note_arrival(const thread& self) {
    if (wanted_.rivals && self.next.waits != nullptr) note_unknown_wait(self);
  }

  /// All that was noted since `clear`.
  footprint done() const { return {touches_, is_partial_, stored_}; }
  void clear() { touches_.clear(), is_partial_ = false, stored_.reset(); }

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
    if (shared.number != 0) return shared.number;
    if (wanted_.rivals) by_address_[std::uintptr_t(shared.address)] = &shared;
    return shared.number = ++objects_;
  }
  static std::uint8_t standing_of(const object& shared) {
    const bool has_owner = shared.owner != nullptr && !shared.owner->has_ended();
    return (has_owner ? is_owned : 0) | (shared.count > 0 ? is_counted : is_empty);
  }
  [[gnu::noinline]] void note_objects_in(std::uintptr_t start, std::size_t size);
  [[gnu::noinline]] void note_unknown_wait(const thread&);
  void name_wanted_event(thread&);
  [[gnu::noinline]] void name_wanted_landmark(thread&);

  const interests wanted_;
  std::vector<touch> touches_;
  bool is_partial_ = false;
  std::optional<std::uint64_t> stored_;
  object_number objects_ = 0;
  std::map<std::uintptr_t, object*> by_address_;
  std::unordered_map<std::uint64_t, std::uint32_t> visits_;  // By thread and code.
};

}  // namespace tidypool::scheduler
