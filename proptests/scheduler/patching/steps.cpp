// What a patched instruction is to the engine.
//
// A locked instruction is a scheduling point, and so is what follows one that has changed memory,
// since the plain loads and stores on either side are out of sight. But most such instructions
// count references, and a step for each would drown the search. So each place in the code gets
// steps for its first few visits, and after those only on an address that another thread has used.
// The rest are offers (`engine::offer_turn`), which are no choice until some schedule has shown
// that place to touch an address that proved to be shared. The search then goes on with that place
// in `racy_code`. Which visits are steps depends on the schedule alone, so a token always replays.

#include <algorithm>
#include <array>
#include <cerrno>
#include <map>
#include <memory>
#include <unordered_map>
#include <vector>

#include "proptests/scheduler/patching/gate.hpp"
#include "proptests/scheduler/patching/module_code.hpp"
#include "proptests/scheduler/patching/patches.hpp"
#include "proptests/scheduler/patching/spin_watch.hpp"
#include "proptests/scheduler/runtime/engine.hpp"
#include "proptests/scheduler/runtime/heap.hpp"
#include "proptests/scheduler/runtime/real.hpp"

namespace tidypool::scheduler::patching {
namespace {

// For one thread at one place, in one schedule.
constexpr std::uint32_t steps_for_a_private_count = 2, steps_for_a_private_signal = 32;
/// Past this a loop is a test of endurance, and its turns are left out, shared or not.
constexpr std::uint32_t most_choices_at_a_place = 512;
/// One visit in so many is a step all the same. It is prime, so as to fall on each part of a loop.
constexpr std::uint32_t longest_run_of_offers = 1021;

/// A back-off is shorter than this, and is left to run out.
constexpr std::uint64_t turns_before_a_spin = 2048;
/// A loop that counts its turns may be finite, and so must not use up the step limit.
constexpr std::uint64_t turns_a_step_while_counting = 256;
constexpr std::uint64_t tries_before_a_spin = 8;

constexpr action updates{.noun = "atomic", .waits = "uses"};
constexpr action tries_again{.noun = "atomic", .waits = "uses", .polls = true};
constexpr action may_update{.waits = "uses an atomic"};  // An offer need not name its object.
constexpr action fences{.does = "passes a fence"};
constexpr action takes_a_breath{.polls = true};
constexpr action spins{.code = op::yield, .does = "spins", .polls = true};

wide value_of(const void* address, std::size_t size) {
  return size == 1   ? peek<std::uint8_t>(address)
         : size == 2 ? peek<std::uint16_t>(address)
         : size == 4 ? peek<std::uint32_t>(address)
         : size == 8 ? peek<std::uint64_t>(address)
                     : peek<wide>(address);
}

/// A large one is probably an address, which would tell a reader nothing.
std::optional<std::string> if_small(wide value, std::size_t size) {
  const auto unused = static_cast<unsigned>(64 - 8 * std::min<std::size_t>(size, 8));
  const std::int64_t number = static_cast<std::int64_t>(value << unused) >> unused;
  if (value >> 64 != 0 || number <= -1'000'000 || number >= 1'000'000) return std::nullopt;
  return std::to_string(number);
}

enum class treatment : std::uint8_t { unwatched, left_out, offered, offered_as_a_choice, stepped };

class instruction_steps {
 public:
  explicit instruction_steps(engine& owner) : engine_(owner) {
    // The next object there starts as one thread's own.
    owner.on_free = [this](const void* block, std::size_t size) {
      addresses_.erase(addresses_.lower_bound(block),
                       addresses_.lower_bound(static_cast<const char*>(block) + size));
    };
  }

  bool serves(const engine& schedule) const { return &schedule == &engine_; }
  void before_update(const void* address, arrival, const void* saved);
  void after_update(arrival);
  void fence(arrival, const void* saved);
  void spin(arrival, const void* saved);

 private:
  /// A locked instruction that a thread is in the middle of.
  struct update {
    const void* address = nullptr;  // Null if there is none.
    wide found = 0;
    treatment how{};
    bool is_shown = false, hides_accesses = false;
  };
  struct of_thread {
    update under_way;
    const void* tried_in_vain = nullptr;
    spin_watch watch;
    std::unordered_map<const void*, std::uint32_t> visits;  // By place.
    std::uint32_t offers = 0;
  };
  struct of_address {
    const thread* last_user = nullptr;
    const thread* last_changer = nullptr;
    wide left = 0;
    bool is_shared = false;
    /// Some of the places that have touched it with no choice.
    std::array<const void*, 4> unchosen{};
  };

  of_thread& own();
  const void* place_of(arrival, const void* saved) const;
  treatment treatment_of(of_address*, arrival, const void* saved);
  void learn_from(of_address&);
  void reach(const intent&, bool hides_accesses);
  bool take(treatment, const intent&, bool hides_accesses);
  void note_spin_step(bool is_stuck);
  void show(const update&, std::size_t size, wide left);

  engine& engine_;
  std::vector<std::unique_ptr<of_thread>> threads_;
  std::map<const void*, of_address> addresses_;
  std::uint64_t last_spin_step_ = 0;
};

instruction_steps::of_thread& instruction_steps::own() {
  const std::size_t number = engine_.running().number;
  if (threads_.size() <= number) threads_.resize(number + 1);
  if (!threads_[number]) threads_[number] = std::make_unique<of_thread>();
  return *threads_[number];
}

// Unoptimised code has one instruction for all its atomics, so the depth of the call counts too.
const void* instruction_steps::place_of(arrival at, const void* saved) const {
  const std::uintptr_t depth =
      std::uintptr_t(engine_.running().outer_frame) - std::uintptr_t(saved);
  return pointer_to(at.code + (depth << 44));
}

// Whether a static is initialised in a schedule depends on the process, so that counts no visit.
treatment instruction_steps::treatment_of(of_address* target, arrival at, const void* saved) {
  if (engine_.running().initialising > 0) return treatment::stepped;
  const void* const place = place_of(at, saved);
  const std::uint32_t visit = own().visits[place]++;
  const bool counts = role(at.why) == role::counts;
  if (visit < (counts ? steps_for_a_private_count : steps_for_a_private_signal)) {
    return treatment::stepped;
  }
  const bool is_shared = target == nullptr || target->is_shared;
  const bool may_race =
      is_shared || std::ranges::binary_search(engine_.settings().racy_code, place);
  if (may_race && visit >= most_choices_at_a_place) {
    engine_.log().left_out_instructions = true;
    return treatment::left_out;
  }
  if (is_shared) return treatment::stepped;
  if (may_race) return treatment::offered_as_a_choice;
  auto* const slot = std::ranges::find_if(
      target->unchosen, [&](const void* one) { return one == place || one == nullptr; });
  if (slot != target->unchosen.end()) *slot = place;
  return treatment::offered;
}

void instruction_steps::learn_from(of_address& target) {
  target.is_shared = true;
  auto& learnt = engine_.log().racy_code;
  for (const void* place : std::exchange(target.unchosen, {})) {
    if (place != nullptr && std::ranges::count(learnt.view(), place) == 0) learnt.add(place);
  }
}

/// If plain accesses on either side may be atomic ones, the reduction must keep every order of it.
void instruction_steps::reach(const intent& step, bool hides_accesses) {
  if (hides_accesses) engine_.read_everything();
  engine_.reach(step);
  if (hides_accesses) engine_.read_everything();
  engine_.running().was_at_an_atomic = false;  // A yield that follows may be in a loop on a load.
}

/// Returns whether a report is to show the instruction.
bool instruction_steps::take(treatment how, const intent& step, bool hides_accesses) {
  if (how == treatment::unwatched) return false;
  if (how == treatment::stepped) return reach(step, hides_accesses), true;
  // What a token names must not depend on what has been learnt, so even one left out is offered.
  const std::size_t choices = engine_.log().choices.size;
  engine_.offer_turn({.what = step.what,
                      .on = how == treatment::offered_as_a_choice ? step.on : nullptr,
                      .caller = step.caller});
  return engine_.log().choices.size != choices;
}

void instruction_steps::note_spin_step(bool is_stuck) {
  std::uint64_t& unbroken = engine_.log().steps_of_spinning;
  unbroken = is_stuck && engine_.steps() == last_spin_step_ ? unbroken + 1 : 0;
  last_spin_step_ = engine_.steps() + 1;
}

void instruction_steps::before_update(const void* address, arrival at, const void* saved) {
  thread& self = engine_.running();
  of_thread& mine = own();
  const void* const code = pointer_to(at.code);
  const bool retries = mine.tried_in_vain == address;
  if (mine.tried_in_vain != nullptr && mine.watch.add_turn(self) >= tries_before_a_spin) {
    mine.watch.compare_state(self, saved);
  }
  const bool is_stuck = mine.tried_in_vain != nullptr && mine.watch.is_stuck();
  treatment how = treatment::unwatched;
  object* record = nullptr;
  if (engine_.threads().size() > 1 || is_stuck) {
    if (self.initialising == 0 && ++mine.offers == longest_run_of_offers) {
      reach({.what = &takes_a_breath, .caller = code}, false);
      mine.offers = 0;
    }
    of_address& target = addresses_[address];
    if (self.initialising == 0 && target.last_user != nullptr && target.last_user != &self) {
      learn_from(target);
    }
    how = is_stuck ? treatment::stepped : treatment_of(&target, at, saved);
    if (how == treatment::stepped && self.initialising == 0) mine.offers = 0;
    record = &engine_.objects.at(address);
  }
  if (is_stuck) note_spin_step(true);
  const action* const what = how != treatment::stepped ? &may_update
                             : retries || is_stuck     ? &tries_again
                                                       : &updates;
  // On the heap, a count or a compare-and-exchange is nearly always of references or of a lock.
  const bool hides = role(at.why) == role::signals || !heap::owns(address) || is_stuck;
  const bool is_shown = take(how, {.what = what, .on = record, .caller = code}, hides);
  mine.watch.carry_on(self);
  if (heap::is_freed(address)) engine_.memory().fail_as_freed(address, "uses an atomic in memory");
  mine.under_way = {address, value_of(address, std::size_t{1} << at.size), how, is_shown, hides};
}

void instruction_steps::after_update(arrival at) {
  thread& self = engine_.running();
  of_thread& mine = own();
  const update done = std::exchange(mine.under_way, {});
  if (done.address == nullptr) return;  // A signal's handler has had one of its own.
  const std::size_t size = std::size_t{1} << at.size;
  const wide left = value_of(done.address, size);
  const bool changed = left != done.found;
  mine.tried_in_vain = changed ? nullptr : done.address;
  if (changed) mine.watch.forget();
  if (done.how == treatment::unwatched) return;

  // Another thread may have come to it while this one stood before it.
  of_address& target = addresses_[done.address];
  const thread* const rival = target.last_user == &self ? nullptr : target.last_user;
  if (rival != nullptr && self.initialising == 0) learn_from(target);
  memory* const model = engine_.known_memory();
  if (model != nullptr) {
    model->note_locked(done.address, size, done.found, left,
                       target.left != done.found ? target.last_changer : nullptr);
  }
  if (self.initialising == 0) target.last_user = &self;
  if (changed) target.last_changer = &self;
  target.left = left;

  object& record = engine_.objects.at(done.address);
  if (changed) {
    engine_.write(record);
    self.accesses.recent_loads.note_store();
  } else {
    model != nullptr ? engine_.write_in_place(record) : engine_.read(record);
    ++self.pace.reads_in_a_row;
    self.accesses.recent_loads.note_exchange_in_vain(done.address);
  }
  if (done.is_shown && engine_.trace.is_on()) show(done, size, left);
  if (!changed) return;
  const bool is_offer = done.how != treatment::stepped;
  take(done.how,
       {.what = &goes_on, .on = is_offer ? &record : nullptr, .caller = pointer_to(at.code)},
       done.hides_accesses);
}

void instruction_steps::show(const update& done, std::size_t size, wide left) {
  const auto before = if_small(done.found, size), after = if_small(left, size);
  const bool changed = left != done.found;
  std::string words = engine_.trace.describe(changed ? "changes" : "reads", updates.noun,
                                             &engine_.objects.at(done.address));
  if (before && after) words += changed ? " from " + *before + " to " + *after : " = " + *before;
  engine_.trace.step(words);
}

void instruction_steps::fence(arrival at, const void* saved) {
  if (engine_.threads().size() == 1) return;
  const void* const code = pointer_to(at.code);
  if (treatment_of(nullptr, at, saved) == treatment::stepped) {
    reach({.what = &fences, .caller = code}, true);
  } else if (++own().offers == longest_run_of_offers) {
    reach({.what = &takes_a_breath, .caller = code}, false);
    own().offers = 0;
  }
  if (memory* const model = engine_.known_memory()) model->barrier();
}

void instruction_steps::spin(arrival at, const void* saved) {
  thread& self = engine_.running();
  spin_watch& watch = own().watch;
  const std::uint64_t turns = watch.add_turn(self) * turns_an_arrival;
  if (turns < turns_before_a_spin) return;
  // The stall watch has shown that nothing in such a loop bears on whether it ends.
  const bool is_known = role(at.why) == role::loops;
  if (!is_known) watch.compare_state(self, saved);
  const bool is_stuck = is_known || watch.is_stuck();
  if (!is_stuck && turns % turns_a_step_while_counting != 0) return;
  note_spin_step(is_stuck);
  reach({.what = &spins, .caller = pointer_to(at.code)}, true);
  watch.carry_on(self);
}

/// It lies in the schedule's heap, and a rollback makes the pointer null again.
instruction_steps& steps_of(engine& schedule) {
  static constinit instruction_steps* current = nullptr;
  if (current == nullptr || !current->serves(schedule)) current = new instruction_steps(schedule);
  return *current;
}

/// The thread may be inside a hook, and the trace is probably off.
[[noreturn]] void leave_the_stack_and_end() {
  suspend_control();
  if (engine* const schedule = engine::active) schedule->trace.on_stall();
  end_process();
}

}  // namespace

void tidypool_on_arrival(std::uintptr_t operand, arrival at, const void* saved) noexcept {
  if (at.why == arrival::found_stuck) leave_the_stack_and_end();
  const entry in;
  if (!in || in->settings().has(no_inline_atomics)) return;
  const int programs_errno = errno;
  instruction_steps& steps = steps_of(*engine::active);
  if (at.why == arrival::found_spinning) {
    process_is_spent = true;  // A rollback would put the records back, and not the code.
    add_loop(operand);
  } else if (role(at.why) == role::pauses || role(at.why) == role::loops) {
    steps.spin(at, saved);
  } else if (role(at.why) == role::fences) {
    steps.fence(at, saved);
  } else if (at.is_done) {
    steps.after_update(at);
  } else {
    steps.before_update(pointer_to(operand + (at.is_thread_local ? pthread_self() : 0)), at, saved);
  }
  errno = programs_errno;
}

}  // namespace tidypool::scheduler::patching
