#pragma once

// What instrumented code calls around each atomic operation.

extern "C" {
[[gnu::visibility("default")]] void tidypool_before_atomic() noexcept;
[[gnu::visibility("default")]] void tidypool_after_atomic(const void* address,
                                                          bool changed) noexcept;
}
