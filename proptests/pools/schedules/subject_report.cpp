#include "proptests/pools/schedules/subject_report.hpp"

#include "proptests/base/text.hpp"
#include "proptests/pools/schedules/scheduled.hpp"

namespace tidypool::harness {
namespace {

using rows = std::vector<text::row>;

void add_fields(rows& all, const auto& fields, const contract& chosen, bool value) {
  for (const contract_field& each : fields) {
    if (chosen.*each.member != value) continue;
    all.push_back({"contract." + std::string(each.name), std::string(each.meaning)});
  }
}

rows what_would_add(const check::detail::subject& pool) {
  rows all;
  const auto add = [&](bool has, const char* member, const char* adds) {
    if (!has) all.push_back({member, adds});
  };
  add(pool.shutdown != nullptr, "shutdown()", "submits that race a shutdown, or follow it");
  add(pool.shutdown_now != nullptr, "shutdown_now()",
      "a stop that races the workers for the queue");
  add(pool.await_termination != nullptr, "await_termination()", "waits that race a shutdown");
  add(pool.wait_idle != nullptr, "wait_idle()", "waits that race the tasks");
  add(pool.operations != nullptr, "operations()", "calls such as a resize, a pause or a restart");
  add_fields(all, promising_fields, pool.contract, false);
  return all;
}

}  // namespace

std::vector<reports::section> coverage_of(const check::detail::subject& pool,
                                          const scheduler::result& found) {
  rows tested, untested;
  for (const auto& [promise, schedules] : tested_in(found)) {
    tested.push_back(
        {promise, (found.exhausted ? "exhausted " : "sampled ") + text::grouped(schedules)});
  }
  for (const contract_field& each : promising_fields) {
    if (pool.contract.*each.member && std::ranges::count(found.checked, each.name) == 0) {
      untested.push_back({std::string(each.name)});
    }
  }
  return {{"held to, with the schedules that put each to the test:", std::move(tested)},
          {"in the contract, but never put to the test:", std::move(untested)},
          {"these would add more:", what_would_add(pool)}};
}

std::vector<reports::section> advice_on(const contract& relied_on, const contract& excusing) {
  rows relied, excuses;
  add_fields(relied, promising_fields, relied_on, true);
  add_fields(excuses, excusing_fields, excusing, true);
  return {{"the program relies on:", std::move(relied)},
          {"if the pool is meant to work so, this excuses the failure:", std::move(excuses)}};
}

}  // namespace tidypool::harness
