#include "proptests/scheduler/runtime/step_recorder.hpp"

#include <sys/auxv.h>

#include <cstring>

#include "proptests/scheduler/runtime/heap.hpp"

namespace tidypool::scheduler {
namespace {

/// Unoptimised code calls every hook from the same place, so the depth of the call counts too.
std::uint64_t code_of_next_step(const thread& self) {
  if (self.hook_frame == nullptr) return 0;
  const void* const caller = self.next.caller != nullptr
                                 ? self.next.caller
                                 : static_cast<const void* const*>(self.hook_frame)[1];
  const std::uint64_t depth = std::uintptr_t(self.outer_frame) - std::uintptr_t(self.hook_frame);
  return std::uintptr_t(caller) + (depth << 40);
}

}  // namespace

// Every std::thread has the same routine, and an argument whose table of virtuals tells its type.
void step_recorder::name_family(thread& started) const {
  if (!wanted_.events) return;
  std::uintptr_t table = 0;
  if (heap::owns(started.argument) && std::uintptr_t(started.argument) % sizeof table == 0) {
    std::memcpy(&table, started.argument, sizeof table);
  }
  constexpr std::uintptr_t largest_executable = 1 << 30;
  const bool is_in_executable = table - getauxval(AT_PHDR) < largest_executable;
  started.names.family = mix(std::uintptr_t(started.routine), is_in_executable ? table : 0);
}

void step_recorder::name_wanted_event(thread& self) {
  step_names& names = self.names;
  names.next = {};
  if (self.next.on == nullptr) return;
  const std::uint64_t place = code_of_next_step(self) * 31 + std::uintptr_t(self.next.on->address);
  names.next = {mix(place + names.family, std::exchange(names.last_place, place)),
                number_of(*self.next.on)};
}

void step_recorder::name_wanted_landmark(thread& self) {
  const auto what = static_cast<unsigned>(self.next.what->code);
  const auto code = static_cast<std::uint32_t>(mix(code_of_next_step(self), what));
  self.names.landmark = {code, visits_[std::uint64_t{self.number} << 32 | code]++};
}

}  // namespace tidypool::scheduler
