// What the engine writes down for a report.

#include <algorithm>
#include <csignal>
#include <cstdio>

#include "proptests/scheduler/engine/engine.hpp"
#include "proptests/scheduler/engine/real.hpp"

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
  if (!reporting()) return;
  std::string line = static_cast<char>(kind) + std::to_string(someone.number) + ' ';
  line += what;
  std::ranges::replace(line, '\0', ' ');
  line += '\0';
  if (line.size() <= ledger_.trace.room()) ledger_.trace.append(line);
}

void engine::trace_step(std::string_view does, std::string_view noun, object* target) {
  if (!reporting() || does.empty()) return;
  trace(*running_, line_kind::step, describe(does, noun, target));
}

std::string engine::describe(std::string_view verb, std::string_view noun, object* target) {
  std::string words(verb);
  if (target == nullptr) return words;
  for (const thread& someone : threads_) {
    if (target == &someone.life) return words + ' ' + mention(someone.number);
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
    if (holder->life.owner == nullptr) words += ", which has ended";
  }
  return words;
}

void engine::fail_as_deadlock() {
  if (on_quiet) on_quiet(true);
  const bool body_returned = threads_.front().life.owner == nullptr;
  fail("deadlock", body_returned ? "the body has returned, but a thread that it started never ends"
                                 : "no thread can run");
}

void engine::fail(std::string_view broken, std::string_view message) {
  ledger_.broken.append(broken);
  stop(ending::failed, message);
}

void engine::stop(ending how, std::string_view message) {
  ledger_.message.append(message);
  ledger_.end = how;
  for (const thread* someone : live_) {
    if (!someone->can_run()) trace(*someone, line_kind::blocked, describe_wait(*someone));
  }
  fflush_unlocked(stdout);
  if (setup_.debugging) {
    std::raise(SIGTRAP);
    switcher_->pass(running_->number + 1U, 0);
  }
  end_process();
}

}  // namespace tidypool::scheduler
