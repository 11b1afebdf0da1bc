#pragma once

// What the scheduler needs to know about the address space.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace tidypool::scheduler {

struct address_range {
  bool holds(std::uintptr_t address) const { return address - start < end - start; }

  std::uintptr_t start, end;
};

/// Calls `visit` for each part of the range that is in none of the holes, which are in order.
template <class Visit>
void around(std::span<const address_range> holes, address_range whole, Visit visit) {
  for (const address_range& hole : holes) {
    if (hole.end <= whole.start || hole.start >= whole.end) continue;
    if (whole.start < hole.start) visit(address_range{whole.start, hole.start});
    whole.start = hole.end;
  }
  if (whole.start < whole.end) visit(whole);
}

/// The file of the library that holds this code or this static variable: empty for the executable,
/// and null if the address is of neither.
const char* module_of(const void* address);

/// From the first byte to the last of the module that holds the address.
address_range extent_of_module(const void* address);
address_range extent_of_the_loader();

/// Whether another process may have it mapped too.
bool is_in_shared_memory(const void* address);

/// How a trace names the executable, if that is not the one that reads the trace.
inline constinit const char* executables_name = "";

/// "4096 libpool.so": an offset and a module, which mean the same in every process. Or nothing.
std::string portable_address(const void*);

/// The tables that the loader fills in as each function is first called.
std::vector<address_range> lazy_bindings();

/// Maps private memory that a rollback leaves alone, at the hint if that is free. Null if there is
/// no room.
char* map_untracked(std::size_t size, std::uintptr_t hint = 0);
std::span<const address_range> untracked_ranges();

}  // namespace tidypool::scheduler
