// Races on plain memory, uses of freed memory, and spins with no scheduling point.

#include <algorithm>

#include "proptests/scheduler/runtime/engine.hpp"
#include "proptests/scheduler/runtime/heap.hpp"
#include "proptests/scheduler/runtime/library_faults.hpp"
#include "proptests/scheduler/runtime/memory/library_calls.hpp"
#include "proptests/scheduler/runtime/memory/waivers.hpp"
#include "proptests/scheduler/runtime/modules.hpp"

namespace tidypool::scheduler {
namespace {

constexpr action rereads_memory{.code = op::yield, .does = "rereads plain memory", .polls = true};
constexpr action works_on{};
constexpr action reads_racily{.waits = "reads plain memory"};
constexpr action writes_racily{.waits = "writes plain memory"};

/// Descriptors have their accesses recorded from here on, where the program has no memory.
constexpr std::uintptr_t first_descriptor = std::uintptr_t{1} << 55;

bool is_descriptor(std::uintptr_t address) { return address >> 40 == first_descriptor >> 40; }

std::string subject_of(std::uintptr_t address) {
  return is_descriptor(address)
             ? "descriptor " + std::to_string((address - first_descriptor) / shadow::word_size)
             : mention_variable();
}

/// An access with no caller is a free.
std::string verb_of(const access& one, std::uintptr_t address) {
  if (is_descriptor(address)) return one.writes ? "closes" : "uses";
  return one.caller == nullptr ? "frees" : one.writes ? "writes" : "reads";
}

std::string whose_memory(const engine& schedule, const void* address) {
  if (heap::owns(address)) return " on the heap";
  for (const thread* someone : schedule.live()) {
    const seat& place = *someone->seat;
    if (std::uintptr_t(address) - std::uintptr_t(place.stack) < place.stack_size) {
      return " on the stack of " + mention(someone->number);
    }
  }
  return "";
}

}  // namespace

memory::memory(engine& owner)
    : descriptors(model, owner.descriptors),
      engine_(owner),
      sees_plain_accesses_(is_built_for_memory()) {}

void memory::touch(const void* address, std::size_t size, bool writes, const void* caller) {
  engine_.log().saw_atomics = engine_.log().saw_plain_accesses = sees_plain_accesses_ = true;
  watch_for_spinning(address, writes);
  if (engine_.settings().has(ignores_races)) {
    const bool is_racy = std::ranges::binary_search(engine_.settings().racy_code, caller);
    const auto word = std::uintptr_t(address) / shadow::word_size * shadow::word_size;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const void* const key = reinterpret_cast<const void*>(~word);
    object* const shared = is_racy ? &engine_.objects.at(key) : nullptr;
    engine_.offer_turn(
        {.what = writes ? &writes_racily : &reads_racily, .on = shared, .caller = caller});
    if (is_racy) writes ? engine_.write_in_place(*shared) : engine_.read(*shared);
  }
  if (heap::is_freed(address)) fail_as_freed(address, writes ? "writes memory" : "reads memory");
  record(address, size, writes, false, caller);
}

// A number that now stands for another file has nothing to do with what was done to the last.
void memory::use_descriptor(int descriptor, bool closes, const void* caller) {
  if (!sees_plain_accesses_ || descriptor < 0) return;
  const std::uintptr_t place = first_descriptor + descriptor * shadow::word_size;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const auto* const address = reinterpret_cast<const void*>(place);
  if (const std::optional<channels> open = descriptors.channels_of(descriptor)) {
    const auto [known, is_new] = open_files_.try_emplace(descriptor, open->in);
    if (is_new || std::exchange(known->second, open->in) != open->in) forget(address, 1);
  }
  record(address, 1, closes, false, caller);
  if (closes) open_files_.erase(descriptor);
}

// A loop that rereads a few addresses is taken for a spin. One that works must let others run too,
// in the end, and its length counts towards the step limit.
void memory::watch_for_spinning(const void* address, bool writes) {
  constexpr unsigned rereads_a_poll = 16, most_quick_polls = 512;
  constexpr unsigned longest_run = 20'000, accesses_a_step = 100;
  thread& self = engine_.running();
  auto& [recent, rereads, quick_polls, run, since] = self.accesses.plain;
  if (std::exchange(since, self.progress.decisions) != self.progress.decisions)
    run = rereads = quick_polls = 0;
  if (!writes && std::ranges::count(recent, address) != 0) {
    ++rereads;
  } else {
    recent[run % recent.size()] = address;
    rereads = 0;
  }
  const bool polls = rereads >= rereads_a_poll && quick_polls < most_quick_polls;
  if (++run < longest_run && !polls) return;

  quick_polls += polls ? 1 : 0;
  engine_.count_as_steps(std::exchange(run, 0) / accesses_a_step);
  engine_.reach(
      {.what = std::exchange(rereads, 0) >= rereads_a_poll ? &rereads_memory : &works_on});
  engine_.read_everything();
  since = self.progress.decisions;
}

access memory::own_access(bool writes, bool atomic, const void* caller) {
  const std::uint16_t self = engine_.running().number;
  return {caller, model.clock_of(self).ordered(self), self, writes, atomic, 0};
}

bool memory::is_watched(const void* start, std::size_t size) const {
  return engine_.trace.is_on() && engine_.settings().watched - std::uintptr_t(start) < size;
}

void memory::record(const void* address, std::size_t size, bool writes, bool atomic,
                    const void* caller) {
  const std::uint16_t self = engine_.running().number;
  if (!sees_plain_accesses_ || engine_.running().accesses.ignoring > 0) return;
  if (is_watched(address, size)) trace_access(own_access(writes, atomic, caller));
  shadow_.add(address, size, caller, self, writes, atomic, model.clock_of(self),
              [&](std::uintptr_t at, const access& earlier, bool races) {
                if (races) on_race(at, earlier, own_access(writes, atomic, caller));
                if (!earlier.atomic || atomic || !writes) return;
                model.forget(reinterpret_cast<void*>(at), 1);  // NOLINT(performance-no-int-to-ptr)
              });
}

void memory::trace_access(const access& made) {
  if (!watched_accesses_.empty()) {
    const access& last = watched_accesses_.back().made;
    if (last.caller == made.caller && last.thread == made.thread && last.when == made.when) return;
  }
  watched_accesses_.push_back({made, engine_.trace.stack_of(engine_.running(), true)});
  const std::uintptr_t address = engine_.settings().watched;
  if (!made.atomic) engine_.trace.step(verb_of(made, address) + ' ' + subject_of(address));
}

void memory::free(const void* block, std::size_t size) {
  const access made = own_access(true, false, nullptr);
  if (is_watched(block, size)) {
    watched_free_ = {made, engine_.trace.stack_of(engine_.running(), true)};
    engine_.trace.step("frees the memory");
  }
  shadow_.forget(
      block, size, &model.clock_of(made.thread),
      [&](std::uintptr_t at, const access& earlier, bool) { on_race(at, earlier, made); });
  model.forget(block, size);
}

void memory::forget(const void* start, std::size_t size) {
  shadow_.forget(start, size, nullptr, [](std::uintptr_t, const access&, bool) {});
  model.forget(start, size);
  waivers::forget(start, size);
}

void memory::renew(const void* block, std::size_t size) {
  model.forget_edges(block, size);
  waivers::forget(block, size);
}

void memory::on_race(std::uintptr_t address, const access& earlier, const access& later) {
  if (waivers::cover(address) || library_faults::races_at(address)) return;
  run_log& log = engine_.log();
  if (engine_.settings().has(ignores_races)) {
    for (const access& one : {earlier, later}) {
      if (one.atomic || one.caller == nullptr ||
          std::ranges::count(log.racy_code.view(), one.caller) != 0)
        continue;
      if (!std::ranges::binary_search(engine_.settings().racy_code, one.caller))
        log.racy_code.add(one.caller);
    }
    return;
  }
  log.watched = address;
  const auto traced =
      std::find_if(watched_accesses_.rbegin(), watched_accesses_.rend(), [&](const auto& one) {
        return one.made.thread == earlier.thread && one.made.when == earlier.when &&
               one.made.caller == earlier.caller;
      });
  const unsigned stack = traced == watched_accesses_.rend() ? 0 : traced->stack;
  const unsigned own_stack = engine_.trace.stack_of(engine_.running(), true);
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const auto* const variable = reinterpret_cast<const void*>(address);
  const auto deed = [&](const access& one) {
    return verb_of(one, address) + ' ' + subject_of(address);
  };
  if (engine_.trace.is_on()) {
    const bool names_it = later.writes && later.caller != nullptr;
    engine_.trace.write_line(line_kind::object, 0,
                             names_it         ? own_stack
                             : earlier.writes ? stack
                                              : 0,
                             std::string(variable_key) + field_mark + portable_address(variable));
    engine_.trace.write_line(line_kind::failure, earlier.thread, stack, deed(earlier));
  }
  // Nothing keeps a free that races from coming first.
  if (later.caller == nullptr) log.add_broken("use_after_free");
  engine_.fail("data_race",
               mention(earlier.thread) + ' ' + deed(earlier) + whose_memory(engine_, variable) +
                   mention_place(stack) + ", and " + mention(later.thread) + ' ' +
                   verb_of(later, address) + " it" + mention_place(own_stack) +
                   ", with nothing to order the two",
               deed(later));
}

void memory::fail_as_freed(const void* address, const std::string& deed) {
  engine_.log().watched = std::uintptr_t(address);
  const auto& [made, stack] = watched_free_;
  const bool knows_who = made.when != 0;
  if (knows_who) engine_.trace.write_line(line_kind::failure, made.thread, stack, "freed it here");
  const unsigned own_stack = engine_.trace.stack_of(engine_.running(), true);
  engine_.fail("use_after_free",
               mention(engine_.running().number) + ' ' + deed + mention_place(own_stack) +
                   ", which " +
                   (knows_who ? mention(made.thread) + " has freed" + mention_place(stack)
                              : "has been freed"),
               "uses it here");
}

}  // namespace tidypool::scheduler
