#include "proptests/scheduler/runtime/tracer.hpp"

#include <algorithm>

#include "proptests/scheduler/runtime/engine.hpp"
#include "proptests/scheduler/runtime/modules.hpp"

namespace tidypool::scheduler {

void tracer::write_line(line_kind kind, unsigned thread, unsigned stack, std::string_view what) {
  constexpr std::size_t room_for_the_ending = 1 << 22;
  std::string line = static_cast<char>(kind) + std::to_string(thread) + ' ' + std::to_string(stack);
  line.append(" ").append(what);
  std::ranges::replace(line, '\0', ' ');
  line += '\0';
  const std::size_t needed = line.size() + (is_of_a_step(kind) ? room_for_the_ending : 0);
  if (needed <= engine_.log().trace.room()) engine_.log().trace.append(line);
}

unsigned tracer::number_of_stack(const std::vector<activation>& calls) {
  std::vector<const void*> code(calls.size());
  std::ranges::transform(calls, code.begin(), &activation::code);
  const auto [known, is_new] = stacks_.try_emplace(std::move(code), stacks_.size() + 1);
  if (!is_new) return known->second;
  std::string fields;
  for (const void* call : known->first) {
    const std::string address = portable_address(call);
    if (!address.empty()) fields += address + field_mark;
  }
  write_line(line_kind::stack, 0, known->second, fields);
  return known->second;
}

unsigned tracer::stack_of(const thread& someone, bool always) {
  constexpr std::uint64_t near = 50'000;  // Unwinding costs a hundred steps.
  const setup& chosen = engine_.settings();
  if (!chosen.places_near) return 0;
  last_seen& seen = threads_[someone.number];
  if (&someone != &engine_.running()) return seen.stack;
  const auto is_near = [&](std::uint64_t step) { return engine_.steps() + near - step < 2 * near; };
  seen.calls.clear();
  if (someone.hook_frame == nullptr) return 0;
  if (!always && !is_near(0) && !is_near(*chosen.places_near) && !is_near(chosen.step_limit)) {
    return 0;
  }
  seen.calls = call_stack(someone.hook_frame, someone.outer_frame);
  return number_of_stack(seen.calls);
}

void tracer::add(const thread& someone, line_kind kind, std::string_view what) {
  if (!is_on_ || (is_of_a_step(kind) && engine_.steps() > engine_.settings().steps_to_trace))
    return;
  const unsigned stack = kind == line_kind::name ? 0 : stack_of(someone, !is_of_a_step(kind));
  write_line(kind, someone.number, stack, what);
}

void tracer::write_step(std::string_view does, std::string_view noun, const object* target,
                        line_kind kind) {
  const thread& self = engine_.running();
  const std::string words = describe(does, noun, target);
  if (self.resumed_by == move::run) threads_[self.number].doing = words;
  add(self, kind, kind == line_kind::unheard ? words + ", and nobody waits" : words);
}

void tracer::on_crash() {
  const thread& self = engine_.running();
  const unsigned stack =
      engine_.settings().places_near ? number_of_stack(call_stack(nullptr, self.outer_frame)) : 0;
  write_line(line_kind::failure, self.number, stack, "crashes here");
}

void tracer::on_stall() {
  const thread& self = engine_.running();
  write_line(line_kind::name, self.number, 0, self.name);
  write_line(line_kind::failure, self.number,
             number_of_stack(call_stack(nullptr, self.outer_frame)), "is here");
}

void tracer::on_switch(const thread& next) {
  const thread& self = engine_.running();
  if (&next == &self || self.has_ended()) return;
  threads_[self.number].stack = stack_of(self, !self.can_run());
  if (!self.can_run()) return add(self, line_kind::step, describe_wait(self));
  if (self.pace.yielded || next.resumed_by != move::run) return;
  const action& step = *self.next.what;
  const std::string_view verb = step.does.empty() ? step.waits : step.does;
  add(self, line_kind::cause,
      verb.empty() ? "preempted"
                   : "preempted before it " + describe(verb, step.noun, self.next.on));
}

void tracer::on_wait_end(const intent& ended, bool blocked, wait_end how) {
  const thread& self = engine_.running();
  const action& what = *ended.what;
  const bool sleeps = ended.on == nullptr;
  if (blocked) threads_[self.number].doing = describe(what.waits, what.noun, ended.on);
  if (how == wait_end::spurious) {
    step("wakes spuriously from", what.noun, ended.on, line_kind::cause);
  } else if (how == wait_end::timed_out && self.resumed_early) {
    step(sleeps ? "wakes before the others go on" : "times out early on", what.noun, ended.on,
         line_kind::cause);
  } else if (how == wait_end::timed_out && !sleeps) {
    step("times out on", what.noun, ended.on, line_kind::timeout);
  } else {
    step(what.does, what.noun, ended.on);
  }
}

void tracer::on_stop(std::uint64_t busy_since) {
  const thread& self = engine_.running();
  if (!self.has_ended() && !self.can_run()) add(self, line_kind::step, describe_wait(self));
  for (const thread* someone : engine_.live()) {
    if (someone->pace.last_step >= busy_since) {
      const std::string& doing = threads_[someone->number].doing;
      add(*someone, line_kind::goes_round, "again and again " + (doing.empty() ? "runs" : doing));
    } else if (!someone->can_run()) {
      const bool joins = someone->next.what->code == op::join;
      add(*someone, joins ? line_kind::joins : line_kind::waits, describe_wait(*someone));
    }
  }
}

void tracer::forget_labels(std::uintptr_t start, std::size_t size) {
  labels_.erase(labels_.lower_bound(start), labels_.lower_bound(start + size));
}

std::uintptr_t tracer::holder_of(const void* address) {
  const auto at = std::uintptr_t(address);
  for (const thread* someone : engine_.live()) {
    if (at < std::uintptr_t(someone->hook_frame) || at >= std::uintptr_t(someone->outer_frame)) {
      continue;
    }
    stack_of(*someone);
    const std::vector<activation>& calls = threads_[someone->number].calls;
    const auto outer = std::ranges::upper_bound(calls, at, {}, &activation::depth);
    if (outer != calls.begin()) return std::prev(outer)->function;
  }
  return 0;
}

std::string tracer::describe(std::string_view verb, std::string_view noun, const object* target,
                             const thread* user) {
  std::string words(verb);
  if (target == nullptr) return words;
  for (const auto& someone : engine_.threads()) {
    if (target == &someone->life) return words + ' ' + mention(someone->number);
  }
  if (noun.empty()) return words;
  // Nothing announces the end of a local, but another function's frame in its place shows it.
  const std::uintptr_t holder = holder_of(target->address);
  label& known = labels_[std::uintptr_t(target->address != nullptr ? target->address : target)];
  const bool is_new =
      known.noun != noun || (holder != 0 && known.holder != 0 && known.holder != holder);
  if (is_new) {
    auto& [kept_noun, count] = *named_.try_emplace(std::string(noun)).first;
    known = {kept_noun, ++count, holder};
  }
  const std::string key = std::string(noun) + " #" + std::to_string(known.number);
  if (is_new && is_on_) {
    write_line(line_kind::object, 0, stack_of(user != nullptr ? *user : engine_.running()),
               key + field_mark + portable_address(target->address));
  }
  return words + ' ' + mention_key(key);
}

std::string tracer::describe_wait(const thread& someone) {
  const intent& step = someone.next;
  std::string words = describe(step.what->waits, step.what->noun, step.on, &someone);
  const thread* holder = step.on == nullptr ? nullptr : step.on->owner;
  if (holder != nullptr && step.on != &holder->life) {
    words += ", held by " + (holder == &someone ? "itself" : mention(holder->number));
    if (holder->has_ended()) words += ", which has ended";
  }
  return words;
}

}  // namespace tidypool::scheduler
