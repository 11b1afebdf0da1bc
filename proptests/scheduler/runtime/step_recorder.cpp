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

void step_recorder::note_objects_in(std::uintptr_t start, std::size_t size) {
  const auto first = by_address_.lower_bound(start), end = by_address_.lower_bound(start + size);
  for (auto next = first; next != end; ++next) {
    if (next->second->is != primitive::none) note(touch::rewrites, *next->second);
  }
}

// Nothing tells before which earlier steps such a wait would have been over. So the thread's coming
// to it is a step that is their rival, and then the engine says when it is over.
void step_recorder::note_unknown_wait(const thread& self) {
  const intent& step = self.next;
  if (step.waits->blocked_by(self) != 0 || step.waits == &all_is_quiet) return;
  step.on != nullptr ? note(touch::reads, *step.on) : note_partial();
}

void step_recorder::name_wanted_event(thread& self) {
  const intent& step = self.next;
  const action& what = *step.what;
  const std::string_view verb = what.waits.empty() ? what.does : what.waits;
  step_names& names = self.names;
  names.next = {
      .kind = 0,
      .object = 0,
      .verb =
          verb.empty() ? 0 : std::uint32_t(verb.size() << 16 | verb[0] << 8 | unsigned(what.code)),
      .code = what.code,
      .polls = what.polls,
      .tries = what.tries,
      .may_block = step.waits != nullptr,
      .has_deadline = step.deadline != never,
      .blocked_by = step.waits == nullptr ? std::uint8_t{0} : step.waits->blocked_by(self)};
  if (step.on == nullptr) return;
  const std::uint64_t place = code_of_next_step(self) * 31 + std::uintptr_t(step.on->address);
  names.next.kind = mix(place + names.family, std::exchange(names.last_place, place));
  names.next.object = number_of(*step.on);
}

void step_recorder::name_wanted_landmark(thread& self) {
  const auto what = static_cast<unsigned>(self.next.what->code);
  const auto code = static_cast<std::uint32_t>(mix(code_of_next_step(self), what));
  self.names.landmark = {code, visits_[std::uint64_t{self.number} << 32 | code]++};
}

}  // namespace tidypool::scheduler
