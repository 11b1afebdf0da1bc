#pragma once

namespace tidypool::scheduler {

bool has_static_sanitizer();

/// A sanitizer that is linked into the executable comes before any preloaded library. This turns
/// its entry points to the hooks, which call it in turn. Returns false if that cannot be done.
bool come_before_static_sanitizer();

}  // namespace tidypool::scheduler
