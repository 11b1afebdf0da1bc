#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "proptests/scheduler/runtime/run_log.hpp"
#include "proptests/scheduler/search.hpp"

namespace tidypool::scheduler {

struct observations {
  scheduler::result result;
  std::vector<std::uint64_t> seen;
};

/// Searches, and brings what each schedule returned back from the child processes.
inline observations observe(const std::function<std::uint64_t()>& body,
                            const check::settings& settings, bool always_forks = false) {
  const auto shared = make_shared_memory<fixed_list<std::uint64_t, 1 << 24>>();
  const auto record = [&](std::string_view) {
    const std::uint64_t value = body();
    shared->items[__atomic_fetch_add(&shared->size, 1, __ATOMIC_RELAXED)] = value;
  };
  return {search({.body = record, .always_forks = always_forks}, settings),
          {shared->view().begin(), shared->view().end()}};
}

}  // namespace tidypool::scheduler
