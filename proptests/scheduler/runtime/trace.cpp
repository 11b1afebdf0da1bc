// What the engine writes down for a report.

#include <algorithm>
#include <csignal>

#include "proptests/scheduler/runtime/engine.hpp"
#include "proptests/scheduler/runtime/real.hpp"

namespace tidypool::scheduler {

std::string default_thread_name(unsigned number) {
  constexpr unsigned letters = 26;
  if (number >= letters) return "thread " + std::to_string(number + 1);
  return std::string("thread ") + static_cast<char>('A' + number);
}

void engine::rename(thread& someone, std::string_view name) {
  someone.name = name;
  trace(someone, line_kind::name, name);
}

void engine::trace(const thread& someone, line_kind kind, std::string_view what) {
  const bool is_step = kind != line_kind::name && kind != line_kind::blocked;
  if (!reporting() || (is_step && steps_ > setup_.steps_to_trace)) return;
  std::string line = static_cast<char>(kind) + std::to_string(someone.number) + ' ';
  line += what;
  std::ranges::replace(line, '\0', ' ');
  line += '\0';
  if (line.size() <= log_.trace.room()) log_.trace.append(line);
}

void engine::trace_step(std::string_view does, std::string_view noun, object* target) {
  if (!reporting() || does.empty()) return;
  const std::string words = describe(does, noun, target);
  if (running_->resumed_by == move::run) running_->shown = words;
  trace(*running_, line_kind::step, words);
}

std::string engine::describe(std::string_view verb, std::string_view noun, object* target) {
  std::string words(verb);
  if (target == nullptr) return words;
  for (const auto& someone : threads_) {
    if (target == &someone->life) return words + ' ' + mention(someone->number);
  }
  if (noun.empty()) return words;
  if (target->number == 0) target->number = ++objects_named_[noun];
  return words.append(" ").append(noun).append(" #").append(std::to_string(target->number));
}

std::string engine::describe_wait(const thread& someone) {
  const intent& step = someone.next;
  std::string words = describe(step.what->waits, step.what->noun, step.on);
  const thread* holder = step.on == nullptr ? nullptr : step.on->owner;
  if (holder != nullptr && step.on != &holder->life) {
    words += ", held by " + (holder == &someone ? "itself" : mention(holder->number));
    if (holder->has_ended()) words += ", which has ended";
  }
  return words;
}

void engine::fail(std::string_view broken, std::string_view message) {
  if (rushed_ && broken != "deadlock") {
    stop(ending::undecided,
         "a schedule failed, but only after it had run so long that time was "
         "made to pass; raise step_limit. It said: " +
             std::string(message));
  }
  log_.broken.append(broken);
  stop(ending::failed, message);
}

void engine::stop(ending how, std::string_view message) {
  log_.message.append(message);
  log_.end = how;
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
