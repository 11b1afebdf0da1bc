#include "proptests/command/lockstep_options.hpp"
#include "proptests/program/encode.hpp"
#include "proptests/report/text.hpp"
#include "proptests/run/lockstep/campaign.hpp"

namespace tidypool::command {
namespace {

// As a shell must be given it, so that the line in a report can be pasted.
std::string shell_word(const std::string& word) {
  constexpr std::string_view harmless =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%";
  if (!word.empty() && word.find_first_not_of(harmless) == std::string::npos) return word;
  std::string quoted = "'";
  for (const char next : word) quoted += next == '\'' ? "'\\''" : std::string(1, next);
  return text::printable(quoted + "'");
}

class conform_command : public subcommand {
 public:
  std::vector<argument> arguments() override {
    return options_.after(
        {{.name = "--scenarios", .target = &scenarios_, .help = "How many to run", .least = 1},
         {"--save", &save_, "Write a shrunk failure there, as a scenario", "FILE"}});
  }

  outcome run(const shared_options& shared) override {
    if (shared.driver.empty()) {
      throw input_error("conform needs a driver after --, as in: tidypool conform -- ./my-driver");
    }
    const harness::tally total = harness::conform(
        {shared.seed, scenarios_}, *options_.executor(shared), options_.settings(shared));
    outcome result{harness::report_of(total, "the model", shared.ignore), fields_of(total)};
    result.report.text += "  a random sample, from seed " + std::to_string(shared.seed) + "\n";
    if (!total.failures.empty())
      result.report.text += save(total.failures.front().scenario, shared);
    return result;
  }

 private:
  // Returns the line that says what to do next.
  std::string save(const harness::scenario& failing, const shared_options& shared) const {
    if (save_.empty()) return "  --save FILE keeps the failure, for tidypool replay\n";
    try {
      write_file(save_, harness::to_line(failing));
    } catch (const input_error& error) {  // A bad path must not cost the user the failure.
      return std::string("  not saved: ") + error.what() + "\n";
    }
    std::string line = "  replay: tidypool replay " + shell_word(save_) + " --";
    for (const std::string& word : shared.driver) line += " " + shell_word(word);
    return line + "\n";
  }

  std::uint64_t scenarios_ = harness::sample().scenarios;
  std::string save_;
  lockstep_options options_;
};

const registration<conform_command> conform_registration(
    {.name = "conform",
     .summary = "Run random scenarios from the model against a driver, and shrink a failure",
     .example = "tidypool conform --scenarios 2000 --save failure.jsonl -- python3 my_driver.py",
     .seeded = true,
     .takes_driver = true});

}  // namespace
}  // namespace tidypool::command
