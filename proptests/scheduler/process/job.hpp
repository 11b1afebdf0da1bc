#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace tidypool::scheduler {

/// What a search runs. A program is any bytes that the body understands, and travels in the token.
struct job {
  std::string program_of_schedule(std::uint64_t index) const {
    return generate ? generate(first_number + index / schedules_per_program) : program;
  }

  /// Runs once a schedule, as "thread A". The schedule ends when every thread has ended.
  std::function<void(std::string_view program)> body;
  std::string program{};

  /// If set, a sample takes its programs from this pure function instead.
  std::function<std::string(std::uint64_t number)> generate{};
  std::uint64_t first_number = 0;
  std::uint64_t schedules_per_program = 1;
  /// A token before version 3 may have a program's number and only a part of its bytes.
  std::function<std::string(std::uint64_t number, std::string_view part)> complete{};

  /// If set, the report has a line on the failing schedule's program.
  std::function<std::string(std::string_view program)> describe{};
  /// If set, as to "worker", threads with no name are "worker 1", "worker 2" and so on.
  std::string unnamed{};
  /// Gives each schedule a process of its own, which is slow and right by construction.
  bool always_forks = false;
  /// The body is a process's whole life, which ends in `exit`.
  bool is_whole_program = false;
  /// Finding files and lines takes a while, which is wasted on a report that nobody will read.
  bool shows_places = true;
};

}  // namespace tidypool::scheduler
