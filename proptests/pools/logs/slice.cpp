#include "proptests/pools/logs/slice.hpp"

#include <unordered_map>

namespace tidypool::history {

void mark_as_slice(record& log) {
  std::unordered_map<id, std::size_t> calls_of_thread, runs_of_task;
  std::vector<event> missing;  // The innermost first.
  for (const event& e : log.events) {
    if (e.kind > kind::end) continue;
    const bool of_call = e.kind <= kind::ret;
    std::size_t& open = of_call ? calls_of_thread[e.thread] : runs_of_task[e.task];
    if (e.kind == kind::call || e.kind == kind::start) {
      ++open;
    } else if (open > 0) {
      --open;
    } else if (of_call) {
      missing.push_back({.kind = kind::call, .op = e.op, .thread = e.thread});
    } else {
      missing.push_back({.kind = kind::start, .thread = e.thread, .task = e.task});
    }
  }
  log.partial = true;
  log.inferred = static_cast<std::uint32_t>(missing.size());
  log.events.insert(log.events.begin(), missing.rbegin(), missing.rend());
  if (!log.times.empty()) log.times.insert(log.times.begin(), missing.size(), "");
}

}  // namespace tidypool::history
