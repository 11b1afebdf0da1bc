#include "proptests/pools/schedules/scheduled.hpp"

#include <sstream>

#include "proptests/pools/judge/write.hpp"
#include "proptests/pools/program/contract.hpp"

namespace tidypool::harness {

void scheduled::name_thread(std::string_view name) {
  if (!reporting()) return;
  exclusively([&] {
    names_.resize(std::max<std::size_t>(names_.size(), thread_number() + 1));
    scheduler::name_thread(names_[thread_number()] = name);
  });
}

// The history names its threads as the report does.
void scheduled::fail(const std::vector<history::finding>& broken, const history::record& log) {
  const scheduler::bookkeeping scope(this);
  std::vector<std::string> names;
  names.reserve(broken.size());
  for (const history::finding& each : broken) names.emplace_back(each.promise);
  std::ostringstream lines;
  if (reporting()) {
    history::record named = log;
    for (const history::event& e : log.events) {
      if (e.thread != history::nobody && e.thread >= names_.size()) names_.resize(e.thread + 1);
    }
    for (int workers = 0; const std::string& name : names_) {
      named.thread_names.push_back(name.empty() ? "worker " + std::to_string(++workers) : name);
    }
    history::write_jsonl(lines, named);
  }
  scheduler::fail(names, broken.front().what, lines.str());
}

// A promise's counter is its number.
void count_tested(const std::vector<std::string_view>& promises) {
  for (const std::string_view name : promises) {
    scheduler::tally(number_of_promise(name).value());
  }
}

std::vector<std::pair<std::string, std::uint64_t>> tested_in(const scheduler::result& found) {
  std::vector<std::pair<std::string, std::uint64_t>> all;
  for (const std::string& promise : all_promises()) {
    const std::uint64_t schedules = found.tallies.at(number_of_promise(promise).value()) +
                                    std::ranges::count(found.broken(), promise);
    if (schedules > 0) all.emplace_back(promise, schedules);
  }
  return all;
}

scheduler::result with_promises_checked(scheduler::result found) {
  for (const auto& tested : tested_in(found)) found.checked.push_back(tested.first);
  return found;
}

}  // namespace tidypool::harness
