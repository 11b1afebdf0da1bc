#pragma once

// What a check found, as data. render.hpp turns it into text or a page.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <tidypool/check/report.hpp>
#include <vector>

#include "proptests/base/table.hpp"
#include "proptests/base/trace.hpp"

namespace tidypool::reports {

struct section {
  std::string heading{};
  std::vector<text::row> rows{};
  /// A finding shows it before the steps. Its first row heads the columns.
  bool leads = false;
};

/// How a search came to a schedule.
struct origin {
  std::uint64_t schedule = 0;           // From 1, or 0 if it was replayed.
  std::optional<std::uint64_t> seed{};  // Of a sample.
  std::size_t choices_found = 0;
  std::size_t choices_left = 0;  // After shrinking.
  bool recurs = true;            // When it is run alone.
};

/// A failure, or something that stands in the way of a verdict.
struct finding {
  bool is_failure() const { return why == reason::none; }

  /// The promises that it breaks, or the kinds of failure that it is.
  std::vector<std::string> broken{};
  reason why = reason::none;
  std::string what{};
  std::vector<reports::advice> advice{};
  std::vector<section> sections{};

  // The rest is of its schedule, if it has one.
  std::string token{};
  reports::origin origin{};
  reports::trace trace{};
  std::string output{};
  /// The line of a test framework's assertion that failed, which `what` then quotes.
  std::optional<frame> assertion{};
  std::string program{};  // As the token holds it.
  std::string program_in_words{};
  std::string attachment{};
};

struct result {
  check::verdict verdict() const;
  bool passed() const { return findings.empty(); }
  /// Of all the findings, each name once.
  std::vector<std::string> broken() const;
  /// These two are the first finding's.
  std::string token() const { return passed() ? "" : findings.front().token; }
  reason why() const { return passed() ? reason::none : findings.front().why; }

  /// It keeps failures before the others.
  void add(finding);
  /// Adds what an earlier part of the same check has counted.
  void count_on(const result& before);

  std::vector<finding> findings{};
  /// What a pass covered, and then what it leaves open, a sentence each.
  std::string summary{};
  std::vector<std::string> caveats{};
  /// The names of what it could not see or control, as in `check::report`.
  std::vector<std::string> unseen{};
  std::vector<section> sections{};
  /// On how the check was run.
  std::vector<std::string> remarks{};
  /// The promises that were put to the test.
  std::vector<std::string> checked{};

  std::uint64_t schedules = 0;
  /// About how many of them differed in their steps.
  std::uint64_t behaviours = 0;
  /// The most that one schedule has had, with the first.
  std::uint64_t threads = 0;
  /// An exhaustive search that finished.
  bool exhausted = false;
  /// The token that was given is one of this check's.
  bool owns_token = false;
  /// Every bit that any schedule passed to `scheduler::mark`.
  std::uint64_t marks = 0;
  /// How often each counter was passed to `scheduler::tally`.
  std::array<std::uint64_t, tally_count> tallies{};
};

result undecided(reason, std::string what);
/// For a search that a signal has ended before anything failed.
finding interrupted_after(std::uint64_t count, std::string_view noun = "schedule");

/// To bytes and back, between processes of one build.
std::string packed(const result&);
result unpacked_result(std::string_view bytes);

}  // namespace tidypool::reports
