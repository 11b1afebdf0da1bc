#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "proptests/scheduler/runtime/call_stack.hpp"
#include "proptests/scheduler/runtime/setup.hpp"
#include "proptests/scheduler/runtime/thread.hpp"
#include "proptests/scheduler/runtime/trace_format.hpp"

namespace tidypool::scheduler {

class engine;

/// Writes a schedule down for its report. That happens in one last replay, so it may be slow.
class tracer {
 public:
  tracer(engine& owner, const setup& chosen) : engine_(owner), is_on_(chosen.steps_to_trace > 0) {}

  bool is_on() const { return is_on_; }

  /// Adds a step of the running thread.
  void step(std::string_view does, std::string_view noun = {}, const object* target = nullptr,
            line_kind kind = line_kind::step) {
    if (is_on_ && !does.empty()) write_step(does, noun, target, kind);
  }
  /// Adds a line with the thread's stack.
  [[gnu::noinline]] void add(const thread&, line_kind, std::string_view);
  void write_line(line_kind, unsigned thread, unsigned stack, std::string_view);

  /// "locks mutex #2". It works while the trace is off too, for a failure's message.
  [[gnu::noinline]] std::string describe(std::string_view verb, std::string_view noun,
                                         const object*, const thread* user = nullptr);
  /// The objects in the range are gone, and the next ones there get names of their own.
  void forget(const void* start, std::size_t size) {
    if (!labels_.empty()) forget_labels(std::uintptr_t(start), size);
  }
  /// Its number in the trace, or 0. The middle of a long schedule has none, unless `always`.
  unsigned stack_of(const thread&, bool always = false);

  // What the engine tells it.
  [[gnu::noinline]] void on_switch(const thread& next);
  [[gnu::noinline]] void on_wait_end(const intent&, bool blocked, wait_end);
  /// Says how each thread stands. Those that ran after `busy_since` go round in a loop.
  void on_stop(std::uint64_t busy_since);
  /// Adds the running thread's stack, from the instruction that a signal has interrupted.
  void on_crash();
  /// The same for a thread that is stuck, whether the trace is on or not.
  void on_stall();

 private:
  /// What is known of a thread from when it last ran.
  struct last_seen {
    std::string doing;
    unsigned stack = 0;
    std::vector<activation> calls;
  };
  struct label {
    std::string_view noun;
    unsigned number = 0;
    std::uintptr_t holder = 0;  // The function whose local the object is, if that is known.
  };

  [[gnu::noinline]] void write_step(std::string_view does, std::string_view noun, const object*,
                                    line_kind);
  [[gnu::noinline]] void forget_labels(std::uintptr_t start, std::size_t size);
  unsigned number_of_stack(const std::vector<activation>&);
  std::uintptr_t holder_of(const void* address);
  std::string describe_wait(const thread&);

  engine& engine_;
  const bool is_on_;
  std::map<unsigned, last_seen> threads_;
  std::map<std::uintptr_t, label> labels_;              // By the object's address.
  std::map<std::string, unsigned, std::less<>> named_;  // How many of each noun.
  std::map<std::vector<const void*>, unsigned> stacks_;
};

}  // namespace tidypool::scheduler
