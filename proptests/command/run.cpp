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
         {"--sequential", &sequential_, "In instrumented code, every load reads the newest store"},
         {.name = "--step-limit",
          .target = &step_limit_,
          .help = "The most steps in one schedule",
          .least = 1},
         {.name = "--patience",
          .target = &patience_,
          .help = "Seconds that a thread may block or compute unseen",
          .least = 1}});
  }

  outcome run(const shared_options& shared) override {
    if (shared.driver.empty()) throw input_error("name a program after --");
    constexpr std::uint64_t exhaustive_budget = 1'000'000, longest_patience = 86'400;
    check::settings how = search_.settings(shared, exhaustive_budget);
    how.step_limit = step_limit_;
    how.patience = std::chrono::seconds(std::min(patience_, longest_patience));
    how.early_timeouts = early_timeouts_;
    if (sequential_) how.memory = check::memory_model::sequential;

    unsetenv("TIDYPOOL_HTML");
    for (const auto& [flag, variable] : variables_of_flags) {
      if (shared.given.contains(flag)) unsetenv(variable);  // A flag wins.
    }

    std::uint64_t seed = how.seed;
    const scheduler::result found = scheduler::under_environment(how, [&](const auto& chosen) {
      seed = chosen.seed;
      return search(shared.driver, chosen);
    });
    outcome told = outcome_of(found, text::for_shell(shared.driver));
    told.fields["seed"] = seed;
    if (!search_.html.empty() && !found.page.empty())
      told.files.push_back({search_.html, file_format::page, found.page});
    return told;
  }

 private:
  /// A whole suite may well be longer than the usual limit, which finds a livelock sooner.
  scheduler::result search(const std::vector<std::string>& program, check::settings how) {
    scheduler::result found = search_program(program, how, replay_command());
    if (!found.too_long || step_limit_ != usual_.step_limit) return found;
    how.step_limit = step_limit_ *= 10;
    return search_program(program, how, replay_command());
  }

  /// It repeats what a token does not carry.
  std::string replay_command() const {
    std::string command = "tidypool run";
    if (early_timeouts_) command += " --early-timeouts";
    if (step_limit_ != usual_.step_limit) command += " --step-limit " + std::to_string(step_limit_);
    if (patience_ != usual_patience_) command += " --patience " + std::to_string(patience_);
    return command + " --replay";
  }

  const check::settings usual_;
  const std::uint64_t usual_patience_ = usual_.patience / std::chrono::seconds(1);
  search_options search_;
  bool early_timeouts_ = false, sequential_ = false;
  std::uint64_t step_limit_ = usual_.step_limit, patience_ = usual_patience_;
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
