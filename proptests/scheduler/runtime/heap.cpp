#include "proptests/scheduler/runtime/heap.hpp"

#include <sys/mman.h>
#include <sys/syscall.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <map>
#include <utility>

#include "proptests/scheduler/runtime/modules.hpp"
#include "proptests/scheduler/runtime/real.hpp"
#include "proptests/scheduler/runtime/sanitizer.hpp"
#include "proptests/scheduler/runtime/shared_memory.hpp"

namespace tidypool::scheduler::heap {
namespace {

constexpr std::uintptr_t heap_address = std::uintptr_t{0x2000} << 16 << 16;
constinit std::size_t arena_size = 0;
constexpr std::size_t grain = 16;
constexpr std::size_t most_held_back = 16 << 20;
/// Freed memory is overwritten, as a real allocator's would be, so that a stale pointer shows.
constexpr std::size_t most_overwritten = 4096;
constexpr int freed_byte = 0xdd;
/// Nor is new memory zero, except where glibc would map it.
constexpr int fresh_byte = 0xcd;
constexpr std::size_t fresh_from_the_kernel = 128 << 10;

struct alignas(grain) header {
  std::uint32_t seal;
  std::uint32_t size_class;
  header* next;  // While it is freed.
};
constexpr std::uint32_t in_use = 0x7001ab1e;

// Sizes go up by a grain to 1 KiB, and from there in four steps to each doubling.
constexpr unsigned small_classes = 64;
constexpr unsigned size_classes = small_classes + 4 * 24;

constexpr std::size_t size_of_class(unsigned index) {
  if (index < small_classes) return (index + 1) * grain;
  const unsigned above = index - small_classes;
  return std::size_t{5 + above % 4} << (8 + above / 4);
}

constexpr unsigned class_of_size(std::size_t size) {
  const std::size_t last = size - (size != 0 ? 1 : 0);
  if (last < small_classes * grain) return static_cast<unsigned>(last / grain);
  const auto shift = static_cast<unsigned>(std::bit_width(last)) - 3;
  return small_classes + (shift - 8) * 4 + static_cast<unsigned>(last >> shift) % 4;
}

header& header_of(const void* block) { return static_cast<header*>(const_cast<void*>(block))[-1]; }

void zero(char* start, std::size_t size) {
  constexpr std::size_t cheaper_by_the_kernel = 2 << 20;
  if (size < cheaper_by_the_kernel) {
    std::memset(start, 0, size);
  } else {
    real_syscall(SYS_madvise, word(start), static_cast<long>(size), MADV_DONTNEED);
  }
}

struct arena {
  bool holds(const void* address) const {
    return std::uintptr_t(address) - std::uintptr_t(start) < used;
  }

  void* take(unsigned index, std::size_t alignment, bool zeroed) {
    header* block = reusable[index];
    if (block != nullptr && std::uintptr_t(block + 1) % alignment == 0) {
      reusable[index] = block->next;
      if (zeroed) std::memset(block + 1, 0, size_of_class(index));
      mark(*block, 0);
    } else {
      const std::uintptr_t base = std::uintptr_t(start);
      const std::size_t first = ((base + used + grain + alignment - 1) & ~(alignment - 1)) - base;
      if (first + size_of_class(index) > arena_size) return nullptr;
      used = first + size_of_class(index);
      block = &header_of(start + first);
    }
    *block = {in_use, index, nullptr};
    return block + 1;
  }

  void recycle(header& block) { block.next = std::exchange(reusable[block.size_class], &block); }

  void mark(const header& block, char freed) const {
    if (freed_grains == nullptr) return;
    const auto offset = static_cast<std::size_t>(reinterpret_cast<const char*>(&block + 1) - start);
    std::memset(freed_grains + offset / grain, freed, size_of_class(block.size_class) / grain);
  }

  char* start;
  std::size_t used;
  char* freed_grains;
  header* reusable[size_classes];
};

constinit arena programs{}, schedulers{};

// The program's freed blocks, oldest first. The latest are apart, to be found again.
constinit fixed_list<freed_block, 64> lately_freed{};
constinit header* oldest_held = nullptr;
constinit header* newest_held = nullptr;
constinit std::size_t bytes_held = 0;

/// Blocks from before the schedule that it has freed: the start of each, by its end.
constinit std::map<std::uintptr_t, std::uintptr_t>* older_freed = nullptr;

void drop_from_lately_freed(std::size_t index) {
  freed_block* const items = lately_freed.items;
  std::copy(items + index + 1, items + lately_freed.size, items + index);
  --lately_freed.size;
}

void hold_back(header& block) {
  (oldest_held == nullptr ? oldest_held : newest_held->next) = &block;
  newest_held = &block;
  bytes_held += size_of_class(block.size_class);
  while (bytes_held > most_held_back && oldest_held != &block) {
    header& oldest = *std::exchange(oldest_held, oldest_held->next);
    bytes_held -= size_of_class(oldest.size_class);
    programs.recycle(oldest);
  }
}

void note_freed(header& block, std::uint16_t thread) {
  programs.mark(block, 1);
  if (size_of_class(block.size_class) >= fresh_from_the_kernel) return hold_back(block);
  if (lately_freed.room() == 0) {
    hold_back(header_of(lately_freed.items[0].block));
    drop_from_lately_freed(0);
  }
  lately_freed.add({&block + 1, thread});
}

bool malloc_is_ours() {
  void* (*volatile const any_malloc)(std::size_t) = std::malloc;
  serves_this_thread = true;
  void* const block = any_malloc(1);
  serves_this_thread = false;
  const bool ours = owns(block);
  if (!ours) std::free(block);
  return ours;
}

}  // namespace

bool open() {
  if (schedulers.start != nullptr) return false;
  // QEMU takes time over every page that is mapped, in each new process, and so does a sanitizer.
  const bool is_costly = is_emulated() || sanitizer::keeps_the_heap();
  arena_size = std::size_t{1} << (sizeof(void*) == 8 && !is_costly ? 30 : 25);
  if (sanitizer::keeps_the_heap()) {
    schedulers.start = map_untracked(arena_size);
    return false;
  }
  char* const memory = map_untracked(2 * arena_size + arena_size / grain, heap_address);
  if (memory == nullptr) return false;
  programs = {memory, 0, memory + 2 * arena_size, {}};
  schedulers.start = memory + arena_size;
  const bool ours = malloc_is_ours();
  wipe();
  schedulers = {schedulers.start, 0, nullptr, {}};
  return ours;
}

void wipe() {
  zero(programs.start, programs.used);
  zero(programs.freed_grains, programs.used / grain);
  zero(schedulers.start, schedulers.used);
}

void* allocate(std::size_t size, std::size_t alignment, bool for_program, bool zeroed) {
  arena& from = for_program ? programs : schedulers;
  if (from.start == nullptr || size > arena_size / 2 || alignment > arena_size / 2) return nullptr;
  void* const block = from.take(class_of_size(size), std::max(alignment, grain), zeroed);
  if (block != nullptr && for_program && !zeroed && size < fresh_from_the_kernel) {
    std::memset(block, fresh_byte, size);
  }
  return block;
}

std::optional<freed_block> last_freed(std::size_t size, std::size_t alignment,
                                      std::uint16_t thread) {
  std::optional<freed_block> found;
  if (size >= fresh_from_the_kernel) return found;
  const unsigned wanted = class_of_size(size);
  for (std::size_t index = lately_freed.size; index-- > 0;) {
    const freed_block& one = lately_freed.items[index];
    if (header_of(one.block).size_class != wanted || std::uintptr_t(one.block) % alignment != 0)
      continue;
    if (one.freed_by == thread) return one;
    if (!found) found = one;
  }
  return found;
}

void reuse(void* block, bool zeroed) {
  const std::span all = lately_freed.view();
  drop_from_lately_freed(std::ranges::find(all, block, &freed_block::block) - all.begin());
  header& head = header_of(block);
  head.seal = in_use;
  programs.mark(head, 0);
  std::memset(block, zeroed ? 0 : fresh_byte, size_of_class(head.size_class));
}

bool owns(const void* block) { return programs.holds(block) || schedulers.holds(block); }

std::size_t size_of(const void* block) {
  const header& head = header_of(block);
  return head.seal == in_use ? size_of_class(head.size_class) : 0;
}

bool release(void* block, std::size_t size, std::uint16_t thread) {
  if (!owns(block)) {
    constexpr std::size_t too_large_to_keep = 64 << 20;
    if (programs.start == nullptr || size >= too_large_to_keep) {
      process_is_spent = true;
      TIDYPOOL_REAL(free)(block);
      return true;
    }
    if (is_freed(block)) return false;
    if (older_freed == nullptr) older_freed = new std::map<std::uintptr_t, std::uintptr_t>;
    older_freed->emplace(std::uintptr_t(block) + size, std::uintptr_t(block));
    std::memset(block, freed_byte, std::min(size, most_overwritten));
    return true;
  }
  header& head = header_of(block);
  if (std::exchange(head.seal, 0) != in_use) return false;
  if (schedulers.holds(block)) {
    schedulers.recycle(head);
  } else {
    std::memset(block, freed_byte, std::min(size, most_overwritten));
    note_freed(head, thread);
  }
  return true;
}

bool release_own(void* block) {
  if (!schedulers.holds(block)) return false;
  schedulers.recycle(header_of(block));
  return true;
}

bool is_freed(const void* address) {
  if (programs.holds(address)) {
    return programs.freed_grains[(static_cast<const char*>(address) - programs.start) / grain] != 0;
  }
  if (older_freed == nullptr) return false;
  const auto next = older_freed->upper_bound(std::uintptr_t(address));
  return next != older_freed->end() && next->second <= std::uintptr_t(address);
}

}  // namespace tidypool::scheduler::heap
