#include <iostream>

#include "proptests/command/subcommand.hpp"
#include "proptests/pools/lockstep/gated_executor.hpp"
#include "proptests/pools/lockstep/serve.hpp"
#include "proptests/pools/stress/shipped_pool.hpp"

namespace tidypool::command {
namespace {

class driver_command : public subcommand {
 public:
  outcome run(const shared_options&) override {
    harness::gated_executor pool;
    pool.set_timeout(harness::default_timeout / 2);  // To reply before a checker gives up.
    jsonl::reader requests("-");
    harness::serve(pool, requests, std::cout, harness::race_the_pool);
    return {};
  }
};

const registration<driver_command> driver_registration(
    {.name = "driver",
     .summary = "Put the shipped pool behind the driver protocol, on standard input and output",
     .example = "tidypool conform -- tidypool driver",
     .judges = false});

}  // namespace
}  // namespace tidypool::command
