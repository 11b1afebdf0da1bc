#pragma once

// Times are those of the searching processes on the processor, which other load distorts least.

#include <sys/resource.h>

#include <cstdlib>
#include <functional>
#include <iostream>
#include <tidypool/check.hpp>

namespace tidypool::scheduler {

inline double childrens_seconds() {
  rusage used{};
  getrusage(RUSAGE_CHILDREN, &used);
  return static_cast<double>(used.ru_utime.tv_sec + used.ru_stime.tv_sec) +
         static_cast<double>(used.ru_utime.tv_usec + used.ru_stime.tv_usec) / 1e6;
}

struct cost {
  double schedules;
  double seconds;
};

inline cost measure(const std::function<void()>& body, const check::settings& settings) {
  const double before = childrens_seconds();
  const check::report report = check::explore(body, settings);
  if (!report.passed()) {
    std::cerr << report;
    std::exit(1);
  }
  return {static_cast<double>(report.schedules), childrens_seconds() - before};
}

/// Schedules a second.
inline double rate_of(void (*body)(), const check::settings& settings = {.schedules = 200'000}) {
  const cost took = measure(body, settings);
  return took.schedules / took.seconds;
}

}  // namespace tidypool::scheduler
