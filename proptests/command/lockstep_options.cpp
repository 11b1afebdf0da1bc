#include "proptests/command/lockstep_options.hpp"

#include "proptests/pools/lockstep/driver_executor.hpp"
#include "proptests/pools/lockstep/encode.hpp"
#include "proptests/pools/lockstep/gated_executor.hpp"

namespace tidypool::command {
namespace {

nlohmann::json failure_fields(const harness::finding& found) {
  const harness::failure& fault = found.fault;
  nlohmann::json object{
      {"scenario", found.scenario.name}, {"step", fault.step_number}, {"broken", fault.broken}};
  if (!found.scenario.origin.empty()) object["origin"] = found.scenario.origin;
  if (!fault.trouble.empty()) object["error"] = fault.trouble;
  nlohmann::json& differences = object["differences"] = nlohmann::json::array();
  for (const harness::field which : harness::differences(fault.expected, fault.seen)) {
    differences.push_back({{"field", name(which)},
                           {"expected", harness::encode(fault.expected.at(which))},
                           {"seen", harness::encode(fault.seen.at(which))}});
  }
  return object;
}

}  // namespace

std::vector<argument> lockstep_options::after(std::vector<argument> own) {
  own.push_back(
      {"--settle", &settle_, "How long a reply that differs may take to come right", "SECONDS"});
  own.push_back(timeout());
  return own;
}

harness::run_settings lockstep_options::settings(const shared_options& shared) const {
  constexpr double longest = 1e6;
  const bool settle_is_sane = settle_ >= 0 && settle_ <= longest;  // And so is a number.
  const bool timeout_is_sane = timeout_ > 0 && timeout_ <= longest;
  if (!settle_is_sane) throw input_error("--settle: expected 0 to 1000000 seconds");
  if (!timeout_is_sane) throw input_error("--timeout: expected above 0, up to 1000000 seconds");
  return {harness::seconds(settle_), harness::seconds(timeout_), shared.ignore};
}

std::unique_ptr<harness::executor> lockstep_options::executor(const shared_options& shared) const {
  const harness::seconds timeout = settings(shared).timeout;
  if (shared.driver.empty()) return std::make_unique<harness::gated_executor>();
  return std::make_unique<harness::driver_executor>(shared.driver, timeout);
}

account account_of(const harness::tally& total, const std::string& source,
                   const shared_options& shared) {
  return {harness::result_of(total, source, shared.ignore),
          harness::report_of(total, source, shared.ignore).text, total.executor_name};
}

nlohmann::json fields_of(const harness::tally& total) {
  nlohmann::json object;
  object["executor"] = total.executor_name;
  object["scenarios"] = total.scenarios;
  object["agreed"] = total.agreed;
  object["skipped"] = total.skipped;
  object["not_reached"] = total.not_reached;
  object["cut"] = total.cut;
  object["waived"] = total.waived;
  object["steps"] = total.steps;
  nlohmann::json& unobserved = object["unobserved"] = nlohmann::json::array();
  for (const harness::field missing : total.unobserved) unobserved.push_back(name(missing));
  nlohmann::json& unknown = object["unknown_fields"] = nlohmann::json::array();
  for (const auto& each : total.unknown_fields) unknown.push_back(each.first);
  nlohmann::json& failures = object["failures"] = nlohmann::json::array();
  for (const harness::finding& found : total.failures) failures.push_back(failure_fields(found));
  return object;
}

}  // namespace tidypool::command
