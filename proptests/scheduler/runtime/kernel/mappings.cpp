#include "proptests/scheduler/runtime/kernel/mappings.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include "proptests/scheduler/runtime/modules.hpp"
#include "proptests/scheduler/runtime/real.hpp"
#include "proptests/scheduler/runtime/shared_memory.hpp"

namespace tidypool::scheduler::mappings {
namespace {

constinit fixed_list<address_range, 128> mapped{};

address_range whole_pages(const void* start, std::size_t size) {
  const std::size_t page = getpagesize();
  return {std::uintptr_t(start), std::uintptr_t(start) + (size + page - 1) / page * page};
}

void keep(address_range range) {
  if (mapped.room() == 0) process_is_spent = true;
  mapped.add(range);
}

/// Null, and the process is spent, if no one mapping holds it all.
address_range* holder_of(address_range part) {
  for (address_range& whole : std::span(mapped.items, mapped.size)) {
    if (whole.start <= part.start && part.end <= whole.end) return &whole;
  }
  process_is_spent = true;
  return nullptr;
}

}  // namespace

void add(const void* start, std::size_t size) { keep(whole_pages(start, size)); }

void change(const void* start, std::size_t size) { holder_of(whole_pages(start, size)); }

void remove(const void* start, std::size_t size) {
  const address_range hole = whole_pages(start, size);
  address_range* const holder = holder_of(hole);
  if (holder == nullptr) return;
  const address_range whole = *holder;
  *holder = mapped.items[--mapped.size];
  around({&hole, 1}, whole, keep);
}

void unmap_all() {
  for (const auto& [start, end] : mapped.view()) {
    real_syscall(SYS_munmap, static_cast<long>(start), static_cast<long>(end - start));
  }
}

}  // namespace tidypool::scheduler::mappings
