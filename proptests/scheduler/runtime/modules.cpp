#include "proptests/scheduler/runtime/modules.hpp"

#include <link.h>
#include <sys/mman.h>
#include <fstream>

#include <algorithm>

namespace tidypool::scheduler {
namespace {

using segment = ElfW(Phdr);

template <class Visit>
void for_each_module(Visit visit) {
  const auto step = [](dl_phdr_info* loaded, std::size_t, void* visitor) {
    (*static_cast<Visit*>(visitor))(*loaded);
    return 0;
  };
  dl_iterate_phdr(step, &visit);
}

std::span<const segment> segments(const dl_phdr_info& loaded) {
  return {loaded.dlpi_phdr, loaded.dlpi_phnum};
}

bool holds(const dl_phdr_info& loaded, const void* address) {
  const std::uintptr_t offset = reinterpret_cast<std::uintptr_t>(address) - loaded.dlpi_addr;
  return std::ranges::any_of(segments(loaded), [&](const segment& part) {
    return part.p_type == PT_LOAD && offset - part.p_vaddr < part.p_memsz;
  });
}

constinit std::vector<address_range>* untracked = nullptr;

}  // namespace

const char* module_of(const void* address) {
  const char* file = nullptr;
  for_each_module([&](const dl_phdr_info& loaded) {
    if (holds(loaded, address)) file = loaded.dlpi_name;
  });
  return file;
}

address_range extent_of_module(const void* address) {
  address_range extent{};
  for_each_module([&](const dl_phdr_info& loaded) {
    if (!holds(loaded, address)) return;
    extent = {UINTPTR_MAX, 0};
    for (const segment& part : segments(loaded)) {
      if (part.p_type != PT_LOAD) continue;
      extent.start = std::min<std::uintptr_t>(extent.start, loaded.dlpi_addr + part.p_vaddr);
      extent.end = loaded.dlpi_addr + part.p_vaddr + part.p_memsz;
    }
  });
  return extent;
}

address_range extent_of_the_loader() {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return extent_of_module(reinterpret_cast<const void*>(_r_debug.r_brk));
}

bool is_in_shared_memory(const void* address) {
  std::ifstream maps("/proc/self/maps");
  address_range next{};
  char dash = 0;
  for (std::string rest; maps >> std::hex >> next.start >> dash >> next.end;) {
    std::getline(maps, rest);
    if (next.holds(std::uintptr_t(address))) return rest.size() > 4 && rest[4] == 's';
  }
  return false;
}

std::string portable_address(const void* address) {
  std::string text;
  for_each_module([&](const dl_phdr_info& loaded) {
    if (!holds(loaded, address)) return;
    text = std::to_string(std::uintptr_t(address) - loaded.dlpi_addr) + ' ' +
           (*loaded.dlpi_name != 0 ? loaded.dlpi_name : executables_name);
  });
  return text;
}

std::vector<address_range> lazy_bindings() {
  std::vector<address_range> tables;
  for (const link_map* module = _r_debug.r_map; module != nullptr; module = module->l_next) {
    const ElfW(Rela)* relocations = nullptr;
    std::size_t size = 0;
    bool has_addends = false;
    for (const ElfW(Dyn)* entry = module->l_ld; entry->d_tag != DT_NULL; ++entry) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers.
      if (entry->d_tag == DT_JMPREL) relocations = reinterpret_cast<ElfW(Rela)*>(entry->d_un.d_ptr);
      if (entry->d_tag == DT_PLTRELSZ) size = entry->d_un.d_val;
      if (entry->d_tag == DT_PLTREL) has_addends = entry->d_un.d_val == DT_RELA;
    }
    if (!has_addends || module_of(relocations) == nullptr) continue;
    std::vector<std::uintptr_t> slots;
    for (const ElfW(Rela) & next : std::span(relocations, size / sizeof *relocations)) {
      slots.push_back(module->l_addr + next.r_offset);
    }
    std::ranges::sort(slots);
    for (const std::uintptr_t slot : slots) {
      if (tables.empty() || tables.back().end != slot) tables.push_back({slot, slot});
      tables.back().end += sizeof slot;
    }
  }
  return tables;
}

char* map_untracked(std::size_t size, std::uintptr_t hint) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  void* const memory = mmap(reinterpret_cast<void*>(hint), size, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) return nullptr;
  if (untracked == nullptr) untracked = new std::vector<address_range>;
  const auto start = reinterpret_cast<std::uintptr_t>(memory);
  untracked->push_back({start, start + size});
  return static_cast<char*>(memory);
}

std::span<const address_range> untracked_ranges() {
  return untracked == nullptr ? std::span<const address_range>() : *untracked;
}

}  // namespace tidypool::scheduler
