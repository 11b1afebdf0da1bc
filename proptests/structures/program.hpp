#pragma once

// What a structure is asked to do: calls one at a time, then a contest of calls in several
// threads at once, then calls one at a time.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tidypool/check/detail/any_structure.hpp>
#include <vector>

#include "proptests/search/shrink.hpp"

namespace tidypool::structures {

using check::detail::any_call, check::detail::any_model, check::detail::any_result,
    check::detail::any_structure, check::detail::call_arguments;

inline constexpr unsigned most_kinds = 32, most_threads = 4, most_calls = 256;

enum class phase : std::uint8_t { before, contest, after };

struct call {
  bool operator==(const call&) const = default;

  unsigned kind = 0;  // Its place among the structure's calls.
  unsigned thread = 0;
  unsigned key = 0;  // 0 if it takes none.
  structures::phase phase{};
};

using program = std::vector<call>;

/// Sorts by phase and the contest by thread, and numbers the threads as they appear. A program in
/// which fewer than two threads contend is all `before`.
void tidy(program&);

bool has_contest(const program&);

/// Whether it is tidy, and keeps to the structure's calls and roles.
bool suits(const program&, const any_structure&);

/// Whether the roles let two threads make these two calls.
bool may_overlap(const any_call&, const any_call&);

/// Values count up from 1, through the calls that take one.
std::vector<call_arguments> arguments_of(const program&, const any_structure&);

std::string encode(const program&);
/// Nothing, unless the program suits the structure.
std::optional<program> decode(std::string_view bytes, const any_structure&);

std::string name_of_thread(unsigned);                   // "thread A"
std::string describe(const any_call&, call_arguments);  // "put(1, 2)"
std::string describe(const program&,
                     const any_structure&);  // "A: push(1); then A: pop() | B: pop()"

// generate.cpp

/// Pure functions of the number.
program concurrent_program(const any_structure&, std::uint64_t number);
program sequential_program(const any_structure&, std::uint64_t number);

/// A few that are small enough to exhaust, the sequential ones first.
std::vector<program> small_programs(const any_structure&);

// cuts.cpp

/// As for `search::shrink`. What it offers is tidy, but may break a role.
bool any_cut(const program&, const search::cut_judge<program>&);

}  // namespace tidypool::structures
