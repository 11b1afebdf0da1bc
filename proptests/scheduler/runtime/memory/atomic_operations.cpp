// Each atomic operation is a step, and which store a load reads is a choice.

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "proptests/scheduler/runtime/engine.hpp"
#include "proptests/scheduler/runtime/heap.hpp"
#include "proptests/scheduler/runtime/library_faults.hpp"

namespace tidypool::scheduler {
namespace {

constexpr action reads_atomic{.noun = "atomic", .waits = "reads"};
constexpr action writes_atomic{.noun = "atomic", .waits = "writes"};
constexpr action passes_fence{.waits = "passes a fence"};

std::string in_brackets(order how) {
  constexpr const char* names[] = {"relaxed", "consume", "acquire",
                                   "release", "acq_rel", "seq_cst"};
  return std::string(" (") + names[static_cast<unsigned>(how)] + ')';
}

std::string as_number(wide value, std::size_t size) {
  const auto unused = static_cast<unsigned>(64 - 8 * std::min<std::size_t>(size, 8));
  const auto low = static_cast<unsigned long long>(value),
             high = static_cast<unsigned long long>(value >> 64);
  const long long small = static_cast<long long>(low << unused) >> unused;
  if (high == 0 && small > -1'000'000 && small < 1'000'000) return std::to_string(small);
  char digits[40];
  if (high == 0) std::snprintf(digits, sizeof digits, "0x%llx", low);
  if (high != 0) std::snprintf(digits, sizeof digits, "0x%llx%016llx", high, low);
  return digits;
}

wide value_at(const atomic_call& call) {
  const auto as = [&](auto number) -> wide {
    return std::memcpy(&number, call.address, sizeof number), number;
  };
  return call.size == 1   ? as(std::uint8_t{})
         : call.size == 2 ? as(std::uint16_t{})
         : call.size == 4 ? as(std::uint32_t{})
         : call.size == 8 ? as(std::uint64_t{})
                          : as(wide{});
}

void set_value(const atomic_call& call, wide value) {
  constexpr bool low_bytes_first = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;
  const auto* const bytes = reinterpret_cast<const char*>(&value);
  std::memcpy(call.address, low_bytes_first ? bytes : bytes + sizeof value - call.size, call.size);
}

bool compares(const atomic_call& call) { return call.does >= atomic_call::exchange_if; }

}  // namespace

atomic_result memory::operate(const atomic_call& call) {
  engine_.log().saw_atomics = true;
  engine_.reach({.what = call.does == atomic_call::load ? &reads_atomic : &writes_atomic,
                 .on = &engine_.objects.at(call.address),
                 .caller = call.caller});
  if (heap::is_freed(call.address)) fail_as_freed(call.address, "uses an atomic in memory");
  const bool counts_waiters = library_faults::needs_a_barrier(call.address);
  if (counts_waiters) barrier();
  if (call.on_success == order::seq_cst || call.on_failure == order::seq_cst) engine_.read(fences_);

  const wide value = value_at(call);
  if (call.does == atomic_call::load && model.read_in_parts(engine_.running().number, call)) {
    engine_.read_everything();
    weak_memory::location parts{call.size, {{.value = value}}};
    return load(call, parts, parts.stores[0]);
  }
  weak_memory::location& place = model.locate(call, value);
  const bool only_loads =
      call.does == atomic_call::load || (compares(call) && value != call.expected);
  weak_memory::store* const stale = stale_store(call, place);
  const std::size_t overtaken = stale == nullptr ? stores_to_overtake(call, place) : 0;
  has_read_an_old_value |= stale != nullptr || overtaken > 0;
  const bool is_unusual = stale != nullptr || overtaken > 0 || fails_for_no_reason(call, value);
  const atomic_result result =
      overtaken == 0 && (only_loads || is_unusual)
          ? load(call, place, stale != nullptr ? *stale : place.stores.back())
          : modify(call, place, overtaken);
  if (counts_waiters) barrier();
  if (is_unusual) engine_.running().accesses.recent_loads.note_old_value();
  unsigned& in_a_row = engine_.running().accesses.stale_in_a_row;
  in_a_row = is_unusual ? in_a_row + 1 : 0;
  return result;
}

bool memory::may_be_unusual() const {
  return !engine_.settings().has(sequential) &&
         engine_.running().accesses.stale_in_a_row < most_stale_in_a_row;
}

// An exchange that fails is a load, and so may fail on an old value.
weak_memory::store* memory::stale_store(const atomic_call& call, weak_memory::location& place) {
  const thread& self = engine_.running();
  if ((call.does != atomic_call::load && !compares(call)) || !may_be_unusual()) return nullptr;
  weak_memory::store* readable[weak_memory::most_stores] = {};
  std::size_t count = 1;
  const std::size_t oldest = model.oldest_readable(self.number, place, call.on_failure);
  for (std::size_t index = place.stores.size() - 1; index-- > oldest;) {
    weak_memory::store& one = place.stores[index];
    if (call.does != atomic_call::exchange_if || one.value != call.expected)
      readable[count++] = &one;
  }
  if (count == 1) return nullptr;
  engine_.read(engine_.objects.at(call.address));
  return readable[engine_.ask(topic::stale_read, count, true)];
}

std::size_t memory::stores_to_overtake(const atomic_call& call,
                                       const weak_memory::location& place) {
  if (call.does == atomic_call::load || !may_be_unusual()) return 0;
  const std::size_t most = model.overtakable(engine_.running().number, place, call.on_success);
  if (most == 0) return 0;
  std::vector<std::size_t> counts{0};
  for (std::size_t count = 1; count <= most; ++count) {
    const wide found = place.stores[place.stores.size() - 1 - count].value;
    if (!compares(call) || found == call.expected) counts.push_back(count);
  }
  if (counts.size() == 1) return 0;
  engine_.read(engine_.objects.at(call.address));
  return counts[engine_.ask(topic::stale_read, counts.size(), true)];
}

bool memory::fails_for_no_reason(const atomic_call& call, wide value) {
  if (call.does != atomic_call::weak_exchange_if || value != call.expected || !may_be_unusual())
    return false;
  engine_.read(engine_.objects.at(call.address));
  return engine_.ask(topic::failed_exchange, 2, true) != 0;
}

atomic_result memory::load(const atomic_call& call, weak_memory::location& place,
                           weak_memory::store& source) {
  thread& self = engine_.running();
  object& shared = engine_.objects.at(call.address);
  // Nobody could have read a store that is older than the first.
  const bool limits_others = model.read(self.number, source, call.on_failure);
  if (limits_others && &source != &place.stores.front()) engine_.write_in_place(shared);
  if (!compares(call)) model.note_load(self.number, call.on_failure);
  engine_.read(shared);
  ++self.pace.reads_in_a_row;
  self.accesses.recent_loads.note_load(call.address, static_cast<int>(source.value));
  record(call.address, call.size, false, true, call.caller);
  if (!engine_.trace.is_on()) return {source.value, false};

  const std::string seen =
      " = " + as_number(source.value, call.size) + in_brackets(call.on_failure);
  if (&source != &place.stores.back()) {
    const weak_memory::store& missed = *(&source + 1);
    trace(call, "reads an old value of", seen, line_kind::cause);
    engine_.trace.write_line(line_kind::remark, self.number, 0,
                             engine_.trace.describe("read an old value of", "atomic", &shared) +
                                 seen + mention_place(engine_.trace.stack_of(self, true)) +
                                 ", and missed the " + as_number(missed.value, call.size) +
                                 " that " + mention(missed.thread) + " stored" +
                                 in_brackets(missed.how) + mention_place(missed.stack));
  } else if (compares(call) && source.value == call.expected) {
    trace(call, "fails for no reason to exchange", seen, line_kind::cause);
  } else {
    trace(call, compares(call) ? "fails to exchange" : "reads", seen);
  }
  return {source.value, false};
}

// One that leaves the value as it was is no progress, whatever it is called. That is how a spin on
// test_and_set is known for one.
atomic_result memory::modify(const atomic_call& call, weak_memory::location& place,
                             std::size_t overtaken) {
  thread& self = engine_.running();
  const bool updates = call.does != atomic_call::store;
  self.accesses.recent_loads.note_store();
  weak_memory::store& before = place.stores[place.stores.size() - 1 - overtaken];
  if (overtaken > 0) set_value(call, before.value);
  const atomic_result result = performed(call);
  const wide value = value_at(call);
  if (overtaken > 0) set_value(call, place.stores.back().value);
  if (updates) model.read(self.number, before, call.on_success);
  record(call.address, call.size, true, true, call.caller);
  weak_memory::store& made =
      model.write(self.number, place, value, call.on_success, updates, overtaken);

  object& shared = engine_.objects.at(call.address);
  if (value != result.found) {
    engine_.note_stored(static_cast<std::uint64_t>(value));
    engine_.write(shared);
  } else {
    engine_.write_in_place(shared);
    ++self.pace.reads_in_a_row;
  }
  if (!engine_.trace.is_on()) return result;
  made.stack = engine_.trace.stack_of(self);
  std::string rest = (updates ? " from " + as_number(result.found, call.size) + " to " : " = ") +
                     as_number(value, call.size) + in_brackets(call.on_success);
  if (overtaken > 0) {
    const weak_memory::store& late = *(&made + 1);
    rest += ", before the " + as_number(late.value, call.size) + " that " + mention(late.thread) +
            " stored arrives";
  }
  trace(call, updates ? "changes" : "writes", rest,
        overtaken > 0 ? line_kind::cause : line_kind::step);
  return result;
}

void memory::trace(const atomic_call& call, std::string_view verb, const std::string& rest,
                   line_kind kind) {
  engine_.trace.step(
      engine_.trace.describe(verb, "atomic", &engine_.objects.at(call.address)) + rest, {}, nullptr,
      kind);
}

void memory::fence(order how) {
  if (how == order::seq_cst) {
    engine_.reach({.what = &passes_fence, .on = &fences_});
    engine_.write_in_place(fences_);
  }
  model.fence(engine_.running().number, how);
  if (engine_.trace.is_on()) engine_.trace.step("passes a fence" + in_brackets(how));
}

void memory::barrier() {
  engine_.write_in_place(fences_);
  model.exchange_views(engine_.running().number);
  engine_.running().accesses.recent_loads.note_barrier();
}

void memory::release_store(void* byte) {
  atomic_call call{};
  call.address = byte, call.size = 1, call.does = atomic_call::store;
  model.forget(byte, 1);
  weak_memory::location& place = model.locate(call, value_at(call));
  model.write(engine_.running().number, place, value_at(call), order::release, false);
  place.stores.erase(place.stores.begin());
}

}  // namespace tidypool::scheduler
