// What a history alone cannot show: it is held against the pool's own statistics.
#pragma once

#include <tidypool/thread_pool.hpp>

#include "proptests/pools/judge/judge.hpp"

namespace tidypool::history {

// For statistics that were taken at any time between two copies of the history.
std::vector<finding> audit(const record& before, const statistics& seen, const record& after);

// For statistics that were taken while no thread could run. A wake-up that is lost shows here,
// before a timeout, a later call or the destructor can make up for it.
std::vector<finding> audit_at_rest(const record& log, const statistics& seen);

// The same for interrupts. It needs no statistics, so it works during the destructor too.
std::vector<finding> audit_interrupts_at_rest(const record& log);

// For statistics that were taken after the pool had been at rest for longer than its keep_alive.
std::vector<finding> audit_after_keep_alive(const record& log, const statistics& seen);

}  // namespace tidypool::history
