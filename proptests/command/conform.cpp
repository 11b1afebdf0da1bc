#include "proptests/base/interrupts.hpp"
#include "proptests/command/lockstep_options.hpp"
#include "proptests/command/search_options.hpp"
#include "proptests/pools/lockstep/campaign.hpp"
#include "proptests/pools/lockstep/encode.hpp"

namespace tidypool::command {
namespace {

class conform_command : public subcommand {
 public:
  std::vector<argument> arguments() override {
    return options_.after(
        {{.name = "--scenarios", .target = &scenarios_, .help = "How many to run", .least = 1},
         time_.argument(),
         output_option("--save", file_format::json_lines, save_,
                       "Write a shrunk failure there, as a scenario")});
  }

  outcome run(const shared_options& shared) override {
    if (shared.driver.empty()) {
      throw input_error("conform needs a driver after --, as in: tidypool conform -- ./my-driver");
    }
    const harness::sample wanted{shared.seed, time_.most(scenarios_, "--scenarios", shared),
                                 time_.value(shared)};
    const reports::interrupt_catcher catcher;
    const harness::tally total =
        harness::conform(wanted, *options_.executor(shared), options_.settings(shared));
    outcome result{account_of(total, "the model", shared), fields_of(total)};
    result.text += "  a random sample, from seed " + std::to_string(shared.seed) + "\n";
    if (!total.failures.empty()) {
      result.text += save_failure(save_, harness::to_line(total.failures.front().scenario),
                                  {"tidypool", "replay"}, shared);
    }
    return result;
  }

 private:
  std::uint64_t scenarios_ = harness::sample().scenarios;
  time_option time_;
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
