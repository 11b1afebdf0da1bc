#include <cstdlib>

#include "proptests/base/interrupts.hpp"
#include "proptests/base/text.hpp"
#include "proptests/command/suite_options.hpp"
#include "proptests/suites/launch.hpp"

namespace tidypool::command {
namespace {

constexpr std::pair<const char*, const char*> variables_of_flags[] = {
    {"--seed", "TIDYPOOL_SEED"},           {"--time", "TIDYPOOL_TIME"},
    {"--schedules", "TIDYPOOL_SCHEDULES"}, {"--strategy", "TIDYPOOL_STRATEGY"},
    {"--jobs", "TIDYPOOL_JOBS"},           {"--shard", "TIDYPOOL_SHARD"},
    {"--replay", "TIDYPOOL_REPLAY"}};

class run_command : public subcommand {
 public:
  // The variable is the option's default, so that its page is written under the same rules.
  run_command() {
    if (const char* const page = std::getenv("TIDYPOOL_HTML")) search_.html = page;
  }

  std::vector<argument> arguments() override {
    std::vector<argument> own = suite_.arguments();
    own.insert(own.end(), {{"--early-timeouts", &early_timeouts_,
                            "Let a wait time out while other threads can run"},
                           {"--sequential", &sequential_,
                            "In instrumented code, every load reads the newest store"}});
    return search_.after(std::move(own));
  }

  outcome run(const shared_options& shared) override {
    const bool is_suite = suite_.are_in_use(shared);
    check::settings how = search_.settings(shared);
    how.early_timeouts = early_timeouts_;
    if (sequential_) how.memory = check::memory_model::sequential;

    unsetenv("TIDYPOOL_HTML");
    for (const auto& [flag, variable] : variables_of_flags) {
      if (shared.given.contains(flag)) unsetenv(variable);  // A flag wins.
    }

    const reports::interrupt_catcher catcher;
    if (!is_suite) return search_whole(shared, how);
    return suite_.run(shared, how, std::bind_front(&run_command::audience, this), search_.html);
  }

 private:
  reports::audience audience(const std::string& after_token, std::uint64_t step_limit) const {
    return search_.audience(early_timeouts_ ? "tidypool run --early-timeouts" : "tidypool run",
                            after_token, step_limit);
  }

  outcome search_whole(const shared_options& shared, const check::settings& how) const {
    constexpr std::uint64_t exhaustive_budget = 1'000'000;
    check::settings used = how;
    const auto search = [&](const check::settings& chosen) {
      used = with_budget(chosen, exhaustive_budget);
      return suites::search_program(shared.driver, used);
    };
    const std::string subject = text::for_shell(shared.driver);
    const scheduler::result found = scheduler::under_environment(how, search, {});
    const reports::audience reader = audience(" -- " + subject, used.step_limit);
    outcome told = outcome_of(found, reader, subject);
    told.fields["seed"] = used.seed;
    const std::string page = search_.html.empty() ? "" : as_page(found, reader);
    if (!page.empty()) told.files.push_back({search_.html, file_format::page, page});
    return told;
  }

  search_options search_;
  suite_options suite_;
  bool early_timeouts_ = false, sequential_ = false;
};

const registration<run_command> run_registration(
    {.name = "run",
     .summary =
         "Search the interleavings of any dynamically linked program, or of each test in a suite",
     .example =
         "tidypool run --ctest build --time 600 --jobs 0 --junit schedules.xml\n"
         "tidypool run --each --tests '^Pool' --known known.txt -- ./my_tests\n"
         "tidypool run -- ./my_tests --gtest_filter='Pool.*'\n"
         "tidypool run --schedules 100000 --jobs 0 --shard 2/8 --junit run.xml -- ./my_tests",
     .seeded = true,
     .takes_driver = true,
     .runs_any_program = true,
     .has_schedules = true});

}  // namespace
}  // namespace tidypool::command
