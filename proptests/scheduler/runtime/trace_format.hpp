#pragma once

// The trace as a schedule's process writes it. Names and lines are looked up later, by its parent.

#include <string>
#include <string_view>

namespace tidypool::scheduler {

/// What a line of the trace is. In the log it is followed by its thread, a space, the number of its
/// stack or 0, a space, text and NUL.
enum class line_kind : char {
  name = 'a',
  stack,   // A field for each call: an offset, a space and a module.
  object,  // Its first use. The fields are its key and, if it is static, its address as above.
  remark,  // What the thread did earlier, in more words than a step has room for.
  // In the order of `reports::step_kind`.
  step,
  notification,
  unheard,
  timeout,
  value,
  cause,
  note,
  call,
  result,
  // In the order of `reports::stance`.
  failure,  // Its second field, if any, is a line's number, a space and a file.
  waits,
  joins,
  goes_round,
};
inline constexpr char field_mark = '\x1e';

constexpr bool is_of_a_step(line_kind kind) {
  return kind >= line_kind::step && kind < line_kind::failure;
}

/// How text refers to a thread, an object or a place: by a key between two marks.
inline constexpr char mention_mark = '\x1f';
inline std::string mention_key(std::string_view key) {
  return mention_mark + std::string(key) + mention_mark;
}

inline std::string mention(unsigned thread) { return mention_key(std::to_string(thread)); }

/// " at pool.cpp:41", if that stack of the trace has a place.
inline std::string mention_place(unsigned stack) {
  return mention_key('@' + std::to_string(stack));
}

/// The plain memory that a report is about.
inline constexpr std::string_view variable_key = "a variable";
inline std::string mention_variable() { return mention_key(variable_key); }

}  // namespace tidypool::scheduler
