#include "proptests/structures/linearizable.hpp"

#include <algorithm>
#include <stdexcept>

#include "proptests/base/text.hpp"
#include "proptests/search/program_search.hpp"
#include "proptests/structures/report.hpp"
#include "proptests/structures/run.hpp"

namespace tidypool::structures {
namespace {

constexpr std::uint64_t schedules_per_program = 8;  // One round of the mixed strategy.

void refuse_misuse(const any_structure& spec, const check::settings& how) {
  if (spec.calls.empty() || spec.calls.size() > most_kinds) {
    throw std::invalid_argument("a structure needs from 1 to " + text::counted(most_kinds, "call"));
  }
  for (const std::string& name : how.ignore) {
    if (std::ranges::count(scheduler::waivable_failures, name) != 0) continue;
    throw std::invalid_argument("cannot ignore \"" + text::printable(name) +
                                "\": only data_race and destroyed_in_use can be waived");
  }
}

// A seed's first programs have no contest, so that a wrong model is reported as that.
scheduler::job job_of(const any_structure& spec, const check::settings& how) {
  constexpr std::uint64_t numbers_per_seed = 1 << 24, most_sequential = 48;
  const std::uint64_t sequential =
      std::min(most_sequential, how.schedules / schedules_per_program / 10);
  const std::uint64_t longest_spin = std::max<std::uint64_t>(how.step_limit / 10, 1000);
  const auto generate = [&spec, sequential](std::uint64_t number) {
    const bool contends = number % numbers_per_seed >= sequential;
    return encode(contends ? concurrent_program(spec, number) : sequential_program(spec, number));
  };
  const auto in_words = [&spec](std::string_view bytes) {
    const std::optional<program> decoded = decode(bytes, spec);
    return decoded ? describe(*decoded, spec) : "";
  };
  return {.body = [&spec, longest_spin](auto bytes) { run_program(spec, bytes, longest_spin); },
          .generate = generate,
          .schedules_per_program = schedules_per_program,
          .describe = in_words,
          .unnamed = "worker"};
}

search::program_space space_of(const any_structure& spec, const check::settings& how) {
  const auto cut = [&spec](const std::string& bytes, const search::cut_judge<std::string>& take) {
    return any_cut(decode(bytes, spec).value(), [&](const program& less) {
      std::string smaller = encode(less);
      return suits(less, spec) && take(smaller);
    });
  };
  const auto schedules_for = [&spec](const std::string& bytes) -> std::uint64_t {
    const program less = decode(bytes, spec).value();
    return has_contest(less) ? 24'000 / (less.size() + 16) : schedules_per_program;
  };
  search::program_space space{job_of(spec, how), cut, schedules_for};
  if (how.strategy == check::strategy::exhaustive) {
    std::ranges::transform(small_programs(spec), std::back_inserter(space.small_programs), encode);
  }
  return space;
}

reports::finding without_overlap(const any_structure& spec, std::uint64_t schedules) {
  const bool could = std::ranges::any_of(
      spec.calls, [&](const auto& each) { return may_overlap(*each, *spec.calls.front()); });
  return {
      .why = reports::reason::untested,
      .what = "no two calls overlapped in " + text::counted(schedules, "schedule") +
              (could ? ". A thread is switched inside a call only at a lock or a wait, or at an "
                       "atomic in code that is built with tidypool_instrument"
                     : ", since all of them have the same role")};
}

}  // namespace

reports::result explore_structure(const any_structure& spec, const check::settings& how) {
  refuse_misuse(spec, how);
  reports::result found = search::search_programs(space_of(spec, how), how);
  for (reports::finding& each : found.findings) {
    each.sections.push_back(calls_in(each));
    if (each.broken == std::vector<std::string>{"linearizable", "livelock"}) {
      each.advice.push_back(reports::advice::raise_step_limit);
    }
  }
  if (found.passed() && how.replay.empty()) {
    if (std::ranges::max(found.tallies) == 0) {
      found.add(without_overlap(spec, found.schedules));
      return found;
    }
    found.sections.push_back(overlaps_in(found, spec));
  }
  if (found.verdict() != check::verdict::undecided) found.checked = {"linearizable"};
  return found;
}

}  // namespace tidypool::structures

tidypool::check::report tidypool::check::detail::check_structure(const any_structure& spec,
                                                                 const settings& how) {
  const auto check = [&](const settings& chosen) {
    return structures::explore_structure(spec, chosen);
  };
  return as_report(scheduler::under_environment(how, check));
}
