#pragma once

// What `explore` is made of, for checks that generate their programs and judge them by promise.

#include <array>
#include <functional>
#include <memory>
#include <string_view>

#include <tidypool/check/explore.hpp>

#include "proptests/base/render.hpp"
#include "proptests/base/result.hpp"
#include "proptests/scheduler/process/job.hpp"
#include "proptests/scheduler/runtime/body.hpp"
#include "proptests/scheduler/runtime/choice.hpp"

namespace tidypool::scheduler {

using reports::finding;
using reports::result;

result search(const job&, const check::settings&);

/// Runs a check with the settings that the TIDYPOOL_* variables leave, and writes its page.
result under_environment(check::settings, const std::function<result(const check::settings&)>&,
                         const reports::audience& = reports::this_programs_author());

/// What a child process takes its choices from. A seed of 0 gives the usual schedule.
std::shared_ptr<chooser> strategy_for_child(std::uint64_t seed);

/// In the order of `check::strategy`.
inline constexpr std::array<std::string_view, 5> strategy_names{"mixed", "random", "pct",
                                                                "exhaustive", "conflicts"};

/// The scheduler's own failures that `settings::ignore` takes.
inline constexpr std::array<std::string_view, 2> waivable_failures{"data_race", "destroyed_in_use"};

/// Returns whether the word is a shard that exists, such as "2/8".
bool read_shard(std::string_view word, check::shard&);

/// Returns whether the word is a number of seconds that is not negative, such as "0.5".
bool read_time(std::string_view word, std::chrono::milliseconds&);

/// "within 2 preemptions"
std::string in_words_of_a_bound(unsigned preemptions);

/// Whether the text is a well-formed token. `search` is undecided about one that is not.
bool is_token(std::string_view);

}  // namespace tidypool::scheduler
