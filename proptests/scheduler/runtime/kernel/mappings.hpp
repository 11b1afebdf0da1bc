#pragma once

// The memory that a schedule has mapped. Unmapping it afterwards is far cheaper than a fork.

#include <cstddef>

namespace tidypool::scheduler::mappings {

void add(const void* start, std::size_t size);

/// The range is about to be changed. Unless it is all the schedule's own, the process is spent.
void change(const void* start, std::size_t size);
void remove(const void* start, std::size_t size);

/// The rollback of memory then empties the list.
void unmap_all();

}  // namespace tidypool::scheduler::mappings
