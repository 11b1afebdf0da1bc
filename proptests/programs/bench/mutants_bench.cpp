// Prints the manual's table: how soon the search catches each mutant, and how real threads fare.
// It fails unless each is caught on each seed. Name mutants as arguments to try only those.
#include <sys/resource.h>

#include <algorithm>
#include <iostream>

#include "proptests/mutants/mutants.hpp"
#include "proptests/programs/bench/real_threads.hpp"
#include "proptests/programs/explore.hpp"
#include "proptests/report/text.hpp"

namespace {

using namespace tidypool;
using std::chrono::microseconds;

constexpr std::uint64_t seeds = 10;
constexpr std::uint64_t budget = 10'000;

microseconds cpu_time_of_children() {
  rusage used{};
  getrusage(RUSAGE_CHILDREN, &used);
  return std::chrono::seconds(used.ru_utime.tv_sec + used.ru_stime.tv_sec) +
         microseconds(used.ru_utime.tv_usec + used.ru_stime.tv_usec);
}

// Returns on how many seeds the search failed.
std::uint64_t print_row(const mutants::mutant& tried) {
  mutants::choose(tried.name);
  std::vector<std::uint64_t> schedules;
  std::uint64_t caught = 0, caught_for_real = 0;
  for (std::uint64_t seed = 1; seed <= seeds; ++seed) {
    const microseconds before = cpu_time_of_children();
    const auto found = programs::explore({.seed = seed, .schedules = budget, .shrink = false});
    schedules.push_back(found.report.schedules);
    caught += found.report.verdict == check::verdict::fail ? 1 : 0;
    caught_for_real += programs::fails_on_real_threads(seed, cpu_time_of_children() - before);
  }
  std::ranges::sort(schedules);
  const std::uint64_t median = (schedules[seeds / 2 - 1] + schedules[seeds / 2] + 1) / 2;
  std::cout << "| " << (tried.name.empty() ? "none" : '`' + std::string(tried.name) + '`') << " | "
            << tried.fault << " | " << caught << " | " << text::grouped(median) << " | "
            << text::grouped(schedules.back()) << " | " << caught_for_real << " |\n"
            << std::flush;
  return caught;
}

}  // namespace

int main(int count, char** arguments) {
  const std::vector<std::string_view> named(arguments + 1, arguments + count);
  const auto is_wanted = [&](std::string_view name) {
    return named.empty() || std::ranges::count(named, name) > 0;
  };
  std::cout << "| mutant | fault | seeds caught | median schedules | worst | real threads |\n"
            << "|---|---|--:|--:|--:|--:|\n";
  bool as_expected = true;
  for (const mutants::mutant& each : mutants::all()) {
    if (is_wanted(each.name) && print_row(each) != seeds) as_expected = false;
  }
  if (is_wanted("none") && print_row({"", "The control: no switch is on."}) != 0)
    as_expected = false;
  return as_expected ? 0 : 1;
}
