#pragma once

// The oracle is a pipeline of four programs, each built in its own way. Each reads a line for every
// generated program, adds what it has seen, and passes that on. The last one judges.

#include <cstdint>
#include <iostream>
#include <set>

namespace tidypool::reality {

using outcomes = std::set<std::uint64_t>;

/// What one way of running a program has shown.
struct sighting {
  bool is_made = false;
  bool race = false;
  /// A search that ended in any other way than a pass or a race.
  bool went_wrong = false;
  outcomes seen{};
};

struct record {
  std::uint64_t seed = 0;
  sighting plain{}, sanitized{}, sanitized_search{};
  /// That search has looked for every outcome, and not only for the race.
  bool compares_outcomes = false;
};

inline std::ostream& operator<<(std::ostream& out, const record& line) {
  out << line.seed << ' ' << line.compares_outcomes;
  for (const sighting* one : {&line.plain, &line.sanitized, &line.sanitized_search}) {
    out << ' ' << one->is_made << ' ' << one->race << ' ' << one->went_wrong << ' '
        << one->seen.size();
    for (const std::uint64_t outcome : one->seen) out << ' ' << outcome;
  }
  return out << std::endl;  // NOLINT(performance-avoid-endl): the next program is waiting.
}

inline std::istream& operator>>(std::istream& in, record& line) {
  line = {};
  in >> line.seed >> line.compares_outcomes;
  for (sighting* one : {&line.plain, &line.sanitized, &line.sanitized_search}) {
    std::size_t count = 0;
    in >> one->is_made >> one->race >> one->went_wrong >> count;
    for (std::uint64_t outcome = 0; count > 0 && in >> outcome; --count) one->seen.insert(outcome);
  }
  return in;
}

}  // namespace tidypool::reality
