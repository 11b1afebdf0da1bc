#pragma once

#include <array>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "proptests/scheduler/runtime/intent.hpp"

namespace tidypool::scheduler {

class engine;

/// The records of what threads share, by address. A lock, condition or semaphore must outlive its
/// use, and this fails the schedule if one does not.
class object_table {
 public:
  explicit object_table(engine& owner) : engine_(owner) { held_.reserve(8); }

  object& at(const void* address);
  /// The record of an object that is about to be used. It fails the schedule if that is freed.
  object& use(const void* address, primitive);
  /// A new object is at the record's address.
  [[gnu::noinline]] void renew(object&, primitive);
  enum class fate { destroyed, freed, replaced };
  /// Fails the schedule if an object in the range is held or waited on. If that failure is waived,
  /// it returns false.
  bool check_unused(const void* start, std::size_t size, fate);

  /// Says that a lock now has a holder, or has none any more.
  void hold(object& lock) { held_.push_back(&lock); }
  void let_go(object& lock);
  std::span<object* const> held() const { return held_; }

 private:
  [[gnu::noinline]] void fail_as_freed(const void* address, primitive);

  engine& engine_;
  std::unordered_map<const void*, object> records_;
  std::array<object*, 32> recent_{};
  std::vector<object*> held_;
};

}  // namespace tidypool::scheduler
