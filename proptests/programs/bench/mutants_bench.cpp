// Prints the manual's table: how soon the search catches each mutant, and how real threads fare.
// It fails unless each is caught on each seed. Name mutants as arguments to try only those.
#include <sys/resource.h>

#include <algorithm>
#include <iostream>
#include <set>

#include "proptests/programs/bench/real_threads.hpp"
#include "proptests/programs/explore.hpp"
#include "proptests/report/text.hpp"
#include "proptests/tests/mutants/mutants.hpp"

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

std::string median(std::vector<std::uint64_t> values) {
  std::ranges::sort(values);
  return text::grouped((values[seeds / 2 - 1] + values[seeds / 2] + 1) / 2);
}

// True if the search caught a mutant on every seed, or if nothing accused the sound pool.
bool print_row(std::string_view mutant) {
  mutants::choose(mutant);
  std::vector<std::uint64_t> schedules, milliseconds;
  std::multiset<std::string> broken;
  std::uint64_t caught_for_real = 0;
  for (std::uint64_t seed = 1; seed <= seeds; ++seed) {
    const microseconds before = cpu_time_of_children();
    const auto found = programs::explore({.seed = seed, .schedules = budget, .shrink = false});
    const microseconds spent = cpu_time_of_children() - before;
    schedules.push_back(found.report.schedules);
    milliseconds.push_back(std::chrono::round<std::chrono::milliseconds>(spent).count());
    if (found.report.verdict == check::verdict::fail) broken.insert(found.report.broken.front());
    caught_for_real += programs::fails_on_real_threads(seed, spent) ? 1 : 0;
  }
  const auto commonest =
      std::ranges::max_element(broken, {}, [&](auto& name) { return broken.count(name); });
  const std::vector<std::string> cells{mutant.empty() ? "none" : '`' + std::string(mutant) + '`',
                                       broken.empty() ? "" : '`' + *commonest + '`',
                                       median(schedules),
                                       text::grouped(std::ranges::max(schedules)),
                                       median(milliseconds),
                                       std::to_string(broken.size()),
                                       std::to_string(caught_for_real)};
  std::cout << "| " << text::joined(cells, " | ") << " |\n" << std::flush;
  return mutant.empty() ? broken.empty() && caught_for_real == 0 : broken.size() == seeds;
}

}  // namespace

int main(int count, char** arguments) {
  const std::vector<std::string_view> named(arguments + 1, arguments + count);
  const auto is_wanted = [&](std::string_view name) {
    return named.empty() || std::ranges::count(named, name) > 0;
  };
  std::cout << "| mutant | reported as | median | worst | ms | search | real threads |\n"
            << "|---|---|--:|--:|--:|--:|--:|\n";
  bool as_expected = true;
  for (const mutants::mutant& each : mutants::all()) {
    if (is_wanted(each.name) && !print_row(each.name)) as_expected = false;
  }
  if (is_wanted("none") && !print_row("")) as_expected = false;
  return as_expected ? 0 : 1;
}
