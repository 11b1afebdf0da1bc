#include <cstdlib>

#include "proptests/base/text.hpp"
#include "proptests/command/launch.hpp"
#include "proptests/command/search_options.hpp"

namespace tidypool::command {
namespace {

constexpr std::pair<const char*, const char*> variables_of_flags[] = {
    {"--seed", "TIDYPOOL_SEED"},         {"--schedules", "TIDYPOOL_SCHEDULES"},
    {"--strategy", "TIDYPOOL_STRATEGY"}, {"--jobs", "TIDYPOOL_JOBS"},
    {"--shard", "TIDYPOOL_SHARD"},       {"--replay", "TIDYPOOL_REPLAY"}};

class run_command : public subcommand {
 public:
  // The variable is the option's default, so that its page is written under the same rules.
  run_command() {
    if (const char* const page = std::getenv("TIDYPOOL_HTML")) search_.html = page;
  }

  std::vector<argument> arguments() override {
    return search_.after(
        {{"--early-timeouts", &early_timeouts_, "Let a wait time out while other threads can run"},
         {"--sequential", &sequential_,
          "In instrumented code, every load reads the newest store"}});
  }

  outcome run(const shared_options& shared) override {
    if (shared.driver.empty()) throw input_error("name a program after --");
    constexpr std::uint64_t exhaustive_budget = 1'000'000;
    check::settings how = search_.settings(shared, exhaustive_budget);
    how.early_timeouts = early_timeouts_;
    if (sequential_) how.memory = check::memory_model::sequential;

    unsetenv("TIDYPOOL_HTML");
    for (const auto& [flag, variable] : variables_of_flags) {
      if (shared.given.contains(flag)) unsetenv(variable);  // A flag wins.
    }

    std::uint64_t seed = how.seed;
    const scheduler::result found = scheduler::under_environment(
        how,
        [&](const auto& chosen) {
          seed = chosen.seed;
          return search(shared.driver, chosen);
        },
        audience(shared));
    outcome told = outcome_of(found, audience(shared), text::for_shell(shared.driver));
    told.fields["seed"] = seed;
    const std::string page = search_.html.empty() ? "" : as_page(found, audience(shared));
    if (!page.empty()) told.files.push_back({search_.html, file_format::page, page});
    return told;
  }

 private:
  /// A whole suite may well be longer than the usual limit, which finds a livelock sooner.
  scheduler::result search(const std::vector<std::string>& program, check::settings how) {
    scheduler::result found = search_program(program, how);
    const bool is_usual = how.step_limit == check::settings().step_limit;
    if (found.why() != reports::reason::step_limit || !is_usual) return found;
    how.step_limit = search_.step_limit *= 10;
    return search_program(program, how);
  }

  reports::audience audience(const shared_options& shared) const {
    return search_.audience(early_timeouts_ ? "tidypool run --early-timeouts" : "tidypool run",
                            " -- " + text::for_shell(shared.driver));
  }

  search_options search_;
  bool early_timeouts_ = false, sequential_ = false;
};

const registration<run_command> run_registration(
    {.name = "run",
     .summary = "Search the interleavings of any dynamically linked program",
     .example =
         "tidypool run -- ./my_tests --gtest_filter='Pool.*'\n"
         "tidypool run --schedules 100000 --jobs 0 --shard 2/8 --junit run.xml -- ./my_tests",
     .seeded = true,
     .takes_driver = true,
     .runs_any_program = true});

}  // namespace
}  // namespace tidypool::command
