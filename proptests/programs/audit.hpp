// What a history alone cannot show: it is held against the pool's own statistics.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <tidypool/thread_pool.hpp>

#include "proptests/histories/history.hpp"

namespace tidypool::programs {

struct breach {
  std::string_view broken;  // A promise, "deadlock" or "assertion".
  std::string what;
};

// For statistics that were taken at any time between two copies of the history.
std::vector<breach> audit(const history::record& before, const statistics& seen,
                          const history::record& after);

// For statistics that were taken while no thread could run. A wake-up that is lost shows here,
// before a timeout, a later call or the destructor can make up for it.
std::vector<breach> audit_at_rest(const history::record& log, const statistics& seen);

// The same for interrupts. It needs no statistics, so it works during the destructor too.
std::vector<breach> audit_interrupts_at_rest(const history::record& log);

// For statistics that were taken after the pool had been at rest for longer than its keep_alive.
std::vector<breach> audit_after_keep_alive(const history::record& log, const statistics& seen);

}  // namespace tidypool::programs
