#include <iterator>

#include "proptests/command/lockstep_options.hpp"
#include "proptests/pools/lockstep/campaign.hpp"
#include "proptests/pools/lockstep/decode.hpp"

namespace tidypool::command {
namespace {

class replay_command : public subcommand {
 public:
  std::vector<argument> arguments() override {
    return options_.after({{.name = "FILE",
                            .target = &files_,
                            .help = "Scenarios, one a line; - is standard input",
                            .required = true,
                            .is_input = true},
                           {"--keep-going", &keep_going_, "Go on however slow the failures are"}});
  }

  outcome run(const shared_options& shared) override {
    // First, since its hello says which extensions the files may use.
    const auto subject = options_.executor(shared);
    std::vector<harness::scenario> scenarios;
    for (const std::string& file : files_) {
      jsonl::reader lines(file);
      std::ranges::move(harness::read_scenarios(lines, subject->can().extensions),
                        std::back_inserter(scenarios));
    }
    const harness::tally total =
        harness::run_scenarios(scenarios, *subject, options_.settings(shared), keep_going_);
    return {account_of(total, "the recordings", shared), fields_of(total)};
  }

 private:
  std::vector<std::string> files_;
  bool keep_going_ = false;
  lockstep_options options_;
};

const registration<replay_command> replay_registration(
    {.name = "replay",
     .summary = "Run recorded scenarios against the shipped pool or a driver",
     .example = "tidypool replay models/recordings/jdk.jsonl\n"
                "tidypool replay failure.jsonl -- python3 my_driver.py",
     .takes_driver = true});

}  // namespace
}  // namespace tidypool::command
