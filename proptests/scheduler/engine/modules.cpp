#include "proptests/scheduler/engine/modules.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <span>

namespace tidypool::scheduler {
namespace {

using segment = ElfW(Phdr);

/// Visits the executable first.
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

}  // namespace

bool has_static_storage(const void* address) {
  bool found = false;
  for_each_module([&](const dl_phdr_info& loaded) { found = found || holds(loaded, address); });
  return found;
}

bool thread_locals_can_be_reset() {
  const void* allocator = dlsym(RTLD_DEFAULT, "malloc");
  std::vector<bool> has_allocator;
  for_each_module([&](const auto& loaded) { has_allocator.push_back(holds(loaded, allocator)); });
  return !has_allocator.front();
}

void thread_locals::reset() {
  if (!all_found_) find_blocks();
  for (const block& next : blocks_) {
    std::memcpy(next.memory, next.image, next.initialized);
    std::memset(next.memory + next.initialized, 0, next.size - next.initialized);
  }
  errno = 0;
}

void thread_locals::find_blocks() {
  const void* allocator = dlsym(RTLD_DEFAULT, "malloc");
  const void* libc = dlsym(RTLD_DEFAULT, "gnu_get_libc_version");
  blocks_.clear();
  all_found_ = true;
  for_each_module([&](const dl_phdr_info& loaded) {
    if (holds(loaded, allocator) || holds(loaded, libc)) return;
    for (const segment& part : segments(loaded)) {
      if (part.p_type != PT_TLS) continue;
      if (loaded.dlpi_tls_data == nullptr) {  // A library from dlopen gets its block on first use.
        all_found_ = false;
        continue;
      }
      // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers.
      const auto* image = reinterpret_cast<const char*>(loaded.dlpi_addr + part.p_vaddr);
      blocks_.push_back(
          {static_cast<char*>(loaded.dlpi_tls_data), image, part.p_filesz, part.p_memsz});
    }
  });
}

}  // namespace tidypool::scheduler
