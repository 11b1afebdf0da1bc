// What the engine writes down for a report.

#include <algorithm>
#include <csignal>

#include "proptests/scheduler/runtime/call_stack.hpp"
#include "proptests/scheduler/runtime/engine.hpp"
#include "proptests/scheduler/runtime/modules.hpp"
#include "proptests/scheduler/runtime/real.hpp"

namespace tidypool::scheduler {
namespace {

bool is_of_a_step(line_kind kind) { return kind >= line_kind::step && kind < line_kind::failure; }

}  // namespace

std::string default_thread_name(unsigned number) {
  constexpr unsigned letters = 26;
  if (number >= letters) return "thread " + std::to_string(number + 1);
  return std::string("thread ") + static_cast<char>('A' + number);
}

void engine::rename(thread& someone, std::string_view name) {
  someone.name = name;
  trace(someone, line_kind::name, name);
}

void engine::write_line(line_kind kind, unsigned thread, unsigned stack, std::string_view what) {
  constexpr std::size_t room_for_the_ending = 1 << 22;
  std::string line = static_cast<char>(kind) + std::to_string(thread) + ' ' + std::to_string(stack);
  line.append(" ").append(what);
  std::ranges::replace(line, '\0', ' ');
  line += '\0';
  const std::size_t needed = line.size() + (is_of_a_step(kind) ? room_for_the_ending : 0);
  if (needed <= log_.trace.room()) log_.trace.append(line);
}

unsigned engine::number_of_stack(const std::vector<const void*>& calls) {
  const auto [known, is_new] = stacks_.try_emplace(calls, stacks_.size() + 1);
  if (!is_new) return known->second;
  std::string fields;
  for (const void* call : calls) {
    const std::string address = portable_address(call);
    if (!address.empty()) fields += address + field_mark;
  }
  write_line(line_kind::stack, 0, known->second, fields);
  return known->second;
}

unsigned engine::stack_of(const thread& someone, bool always) {
  constexpr std::uint64_t near = 50'000;  // Unwinding costs a hundred steps.
  if (&someone != running_) return someone.stack;
  if (!setup_.places_near || someone.hook_frame == nullptr) return 0;
  const auto is_near = [&](std::uint64_t step) { return steps_ + near - step < 2 * near; };
  if (!always && !is_near(0) && !is_near(*setup_.places_near) && !is_near(setup_.step_limit)) {
    return 0;
  }
  return number_of_stack(call_stack(someone.hook_frame, someone.outer_frame));
}

void engine::trace(const thread& someone, line_kind kind, std::string_view what) {
  if (!reporting() || (is_of_a_step(kind) && steps_ > setup_.steps_to_trace)) return;
  const unsigned stack = kind == line_kind::name ? 0 : stack_of(someone, !is_of_a_step(kind));
  write_line(kind, someone.number, stack, what);
}

void engine::write_step(std::string_view does, std::string_view noun, object* target,
                        line_kind kind) {
  const std::string words = describe(does, noun, target);
  if (running_->resumed_by == move::run) running_->shown = words;
  trace(*running_, kind, kind == line_kind::unheard ? words + ", and nobody waits" : words);
}

void engine::trace_crash() {
  const unsigned stack =
      setup_.places_near ? number_of_stack(call_stack(nullptr, running_->outer_frame)) : 0;
  write_line(line_kind::failure, running_->number, stack, "crashes here");
}

void engine::trace_switch(const thread& next) {
  thread& self = *running_;
  if (&next == &self || self.has_ended()) return;
  self.stack = stack_of(self, !self.can_run());
  if (!self.can_run()) return trace(self, line_kind::step, describe_wait(self));
  if (self.yielded || next.resumed_by != move::run) return;
  const action& step = *self.next.what;
  const std::string_view verb = step.does.empty() ? step.waits : step.does;
  trace(self, line_kind::cause,
        verb.empty() ? "preempted"
                     : "preempted before it " + describe(verb, step.noun, self.next.on));
}

std::string engine::describe(std::string_view verb, std::string_view noun, object* target,
                             const thread* user) {
  std::string words(verb);
  if (target == nullptr) return words;
  for (const auto& someone : threads_) {
    if (target == &someone->life) return words + ' ' + mention(someone->number);
  }
  if (noun.empty()) return words;
  const bool is_new = target->number == 0;
  if (is_new) target->number = ++objects_named_[std::string(noun)];
  const std::string key = std::string(noun) + " #" + std::to_string(target->number);
  if (is_new && reporting()) {
    write_line(line_kind::object, 0, stack_of(user != nullptr ? *user : *running_),
               key + field_mark + portable_address(target->address));
  }
  return words + ' ' + mention_mark + key + mention_mark;
}

std::string engine::describe_wait(const thread& someone) {
  const intent& step = someone.next;
  std::string words = describe(step.what->waits, step.what->noun, step.on, &someone);
  const thread* holder = step.on == nullptr ? nullptr : step.on->owner;
  if (holder != nullptr && step.on != &holder->life) {
    words += ", held by " + (holder == &someone ? "itself" : mention(holder->number));
    if (holder->has_ended()) words += ", which has ended";
  }
  return words;
}

void engine::fail(std::string_view broken, std::string_view message, std::string_view deed) {
  if (rushed_ && broken != "deadlock") {
    stop(ending::undecided,
         "a schedule failed, but only after it had run so long that time was "
         "made to pass; raise step_limit. It said: " +
             std::string(message));
  }
  if (!deed.empty()) trace(*running_, line_kind::failure, deed);
  log_.broken.append(broken);
  stop(ending::failed, message);
}

void engine::stop(ending how, std::string_view message) {
  log_.message.append(message);
  log_.end = how;
  if (reporting() && !running_->has_ended() && !running_->can_run()) {
    trace(*running_, line_kind::step, describe_wait(*running_));
  }
  for (const thread* someone : live_) {
    if (!reporting()) break;
    if (how == ending::too_long && goes_round(*someone)) {
      trace(*someone, line_kind::blocked,
            "again and again " + (someone->shown.empty() ? "runs" : someone->shown));
    } else if (!someone->can_run()) {
      trace(*someone, line_kind::blocked, describe_wait(*someone));
    }
  }
  if (setup_.debugging) {
    std::raise(SIGTRAP);
    switcher_.pass(*running_->seat, switcher_.host());
  }
  end_process();
}

}  // namespace tidypool::scheduler
