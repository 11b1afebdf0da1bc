// Prints how soon the search catches each mutant and each faulty subject, and how real threads fare
// with the mutants. It fails unless each is caught on each seed. Name some to try only those.
#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <numeric>
#include <set>

#include "proptests/base/text.hpp"
#include "proptests/pools/schedules/explore.hpp"
#include "proptests/pools/shipped/pool_run.hpp"
#include "proptests/subjects/bundled/bundled.hpp"
#include "proptests/tests/mutants/mutants.hpp"

namespace {

using namespace tidypool;
using std::chrono::microseconds;

constexpr std::uint64_t seeds = 20;
constexpr std::uint64_t budget = 10'000;

microseconds cpu_time_of_children() {
  rusage used{};
  getrusage(RUSAGE_CHILDREN, &used);
  return std::chrono::seconds(used.ru_utime.tv_sec + used.ru_stime.tv_sec) +
         microseconds(used.ru_utime.tv_usec + used.ru_stime.tv_usec);
}

struct watched_threads final : harness::real_threads {
  void fail(const std::vector<history::finding>&, const history::record&) override { _exit(1); }

  // Twice, since a thread may wake one that was looked at, and then fall asleep itself.
  void wait_until_quiet() override {
    const auto is_awake = [self = std::to_string(gettid())](const auto& thread) {
      std::string status;
      std::getline(std::ifstream(thread.path() / "stat"), status);
      return thread.path().filename() != self && status.find(") S ") == std::string::npos;
    };
    for (int calm_looks = 0; calm_looks++ < 2;) {
      if (std::ranges::none_of(std::filesystem::directory_iterator("/proc/self/task"), is_awake))
        continue;
      std::this_thread::sleep_for(microseconds(100));
      calm_looks = 0;
    }
  }
};

// Whether one of the seed's programs fails, crashes or hangs within that much CPU time.
bool fails_on_real_threads(std::uint64_t seed, microseconds cpu_time) {
  const pid_t child = fork();
  if (child < 0) throw std::system_error(errno, std::generic_category(), "fork");
  std::uint64_t number = harness::first_with_subtasks + ((seed - 1) << 24);
  while (child == 0) {
    if (std::clock() >= cpu_time.count()) _exit(0);
    alarm(2);
    watched_threads where;
    const harness::program p = harness::numbered_pool_program(number++);
    harness::pool_run(p.config, where).direct(p);
  }
  int status = 0;
  waitpid(child, &status, 0);
  return status != 0;
}

std::string mean(const std::vector<std::uint64_t>& values) {
  return text::grouped(std::accumulate(values.begin(), values.end(), seeds / 2) / seeds);
}

// True if the search caught a fault on every seed, or if nothing accused the sound pool.
bool print_row(std::string_view name, const check::detail::subject* subject = nullptr) {
  mutants::choose(subject == nullptr ? name : "");
  std::vector<std::uint64_t> schedules, milliseconds;
  std::multiset<std::string> broken;
  std::uint64_t caught_for_real = 0;
  for (std::uint64_t seed = 1; seed <= seeds; ++seed) {
    const microseconds before = cpu_time_of_children();
    const check::settings how{.seed = seed, .schedules = budget, .shrink = false};
    const auto found =
        subject == nullptr ? harness::explore_pool(how) : harness::explore_subject(*subject, how);
    const microseconds spent = cpu_time_of_children() - before;
    schedules.push_back(found.schedules);
    milliseconds.push_back(std::chrono::round<std::chrono::milliseconds>(spent).count());
    if (found.verdict() == check::verdict::fail) broken.insert(found.broken().front());
    caught_for_real += subject == nullptr && fails_on_real_threads(seed, spent) ? 1 : 0;
  }
  const auto commonest =
      std::ranges::max_element(broken, {}, [&](auto& one) { return broken.count(one); });
  const std::vector<std::string> cells{name.empty() ? "none" : '`' + std::string(name) + '`',
                                       broken.empty() ? "" : '`' + *commonest + '`',
                                       mean(schedules),
                                       text::grouped(std::ranges::max(schedules)),
                                       mean(milliseconds),
                                       std::to_string(broken.size()),
                                       subject == nullptr ? std::to_string(caught_for_real) : ""};
  std::cout << "| " << text::joined(cells, " | ") << " |\n" << std::flush;
  return name.empty() ? broken.empty() && caught_for_real == 0 : broken.size() == seeds;
}

}  // namespace

int main(int count, char** arguments) {
  const std::vector<std::string_view> named(arguments + 1, arguments + count);
  const auto is_wanted = [&](std::string_view name) {
    return named.empty() || std::ranges::count(named, name) > 0;
  };
  std::cout << "| fault | reported as | mean | worst | ms | search | real threads |\n"
            << "|---|---|--:|--:|--:|--:|--:|\n";
  bool as_expected = true;
  for (const mutants::mutant& each : mutants::all()) {
    if (is_wanted(each.name) && !print_row(each.name)) as_expected = false;
  }
  for (const subjects::bundled_subject& each : subjects::bundled()) {
    if (each.breaks.empty() || !is_wanted(each.name)) continue;
    if (!print_row(each.name, &each.subject)) as_expected = false;
  }
  if (is_wanted("none") && !print_row("")) as_expected = false;
  return as_expected ? 0 : 1;
}
