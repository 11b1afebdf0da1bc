#pragma once

#include <cstddef>

namespace tidypool::scheduler {

/// A sanitizer that is linked into the executable comes before any preloaded library. This turns
/// its entry points to the hooks, which call it in turn. Returns false if that cannot be done.
bool come_before_static_sanitizer(bool with_atomics);

/// Whether the search can go on under the sanitizer, if any, though libraries' constructors have
/// asked for threads. A static one starts those unseen, so that they are not counted.
bool sanitizer_allows(std::size_t early_threads);

}  // namespace tidypool::scheduler
