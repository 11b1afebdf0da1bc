// All that the pool asks of the system beyond the standard library.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace tidypool::detail {

inline constexpr std::size_t cache_line = 64;

std::size_t usable_cores() noexcept;  // Those that this thread may run on.
long process_id() noexcept;
void name_this_thread(const std::string& name, std::uint64_t number) noexcept;

}  // namespace tidypool::detail
