#pragma once

// What a subject is asked to do in one schedule.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tidypool::subjects {

enum class step : std::uint8_t {
  submit,
  submit_slow,    // The task sleeps briefly.
  submit_holder,  // The task keeps its worker until the other accepted tasks have started.
  submit_parent,  // The task submits another.
  pause,          // The caller sleeps briefly, so that workers may fall asleep or time out.
  await_tasks,    // The caller waits for the accepted tasks to end, without asking the pool.
  wait_idle,
  shutdown,
  shutdown_now,
  await_termination,
};

constexpr bool submits(step s) { return s <= step::submit_parent; }
constexpr bool closes(step s) { return s == step::shutdown || s == step::shutdown_now; }
/// Such a task may need another worker's help to end: a full queue can block a parent's submit.
constexpr bool ties_up_worker(step s) {
  return s == step::submit_holder || s == step::submit_parent;
}

using script = std::vector<step>;

inline constexpr std::size_t max_workers = 3;

/// The main thread makes the pool, runs the first script while a thread each runs the others, joins
/// them, runs `ending` and destroys the pool.
struct program {
  std::size_t workers = 1;
  std::vector<script> threads{};
  script ending{};

  bool has(step) const;
};

/// Whether a sound pool is sure to get through it: one worker is never tied up, one thread alone
/// shuts the pool down, and a wait for termination has a shutdown coming.
bool is_fair(const program&);

/// Whether a thread waits for termination beside the one that shuts the pool down.
bool has_onlooker(const program&);

/// The fair programs that are one cut smaller, the boldest cut first.
std::vector<program> smaller(const program&);

std::string encode(const program&);
/// Nothing unless the bytes are a fair program.
std::optional<program> decode(std::string_view bytes);

/// "2 workers; A: submit, submit; B: shutdown; then wait_idle"
std::string describe(const program&);

}  // namespace tidypool::subjects
