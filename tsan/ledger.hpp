// What became of each task of a storm. It is all plain memory, ordered by the pool alone.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <tidypool/task.hpp>
#include <vector>

namespace tidypool::stress {

struct ticket {
  // Written by the submitter.
  std::uint64_t question = 0;  // Before the submit. 0: this ticket was not used.
  task_id id = 0;
  bool refused = false;
  bool cancelled = false;
  std::optional<std::uint64_t> answer_after_wait{};  // Once a wait said that the task was over.

  // Written by the task.
  std::uint64_t answer = 0;  // On a worker: the question, once for each run.
  int runs_elsewhere = 0;    // In its submitter, or in whoever it was handed back to.
  int destructions = 0;
};

struct totals {
  std::uint64_t tasks = 0;
  // Each task is in one of these five.
  std::uint64_t ran_on_worker = 0;
  std::uint64_t ran_elsewhere = 0;
  std::uint64_t refused = 0;
  std::uint64_t given_up = 0;  // Discarded, removed or handed back, and then dropped.
  std::uint64_t cancelled = 0;
};

// Adds the tickets to `sum`. Throws std::runtime_error unless each task met exactly one fate.
void audit(std::span<const ticket> tickets, std::vector<task_id> given_up, totals& sum);

}  // namespace tidypool::stress
