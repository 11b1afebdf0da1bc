#include "proptests/scheduler/runtime/memory/library_calls.hpp"

#include <link.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstring>
#include <span>

#include "proptests/scheduler/instrument/calls.hpp"
#include "proptests/scheduler/runtime/real.hpp"

#pragma weak tidypool_wrappers

namespace tidypool::scheduler {
namespace {

const void* wrapper_of(const char* name) {
  const wrapper* row = tidypool_wrappers;
  while (row->name != nullptr && std::strcmp(row->name, name) != 0) ++row;
  return row->function;
}

/// The slots through which a shared library calls others.
class import_table {
 public:
  explicit import_table(const dl_phdr_info& library) : base_(library.dlpi_addr) {
    for (const ElfW(Phdr) & part : std::span(library.dlpi_phdr, library.dlpi_phnum)) {
      if (part.p_type == PT_DYNAMIC) dynamic_ = at<ElfW(Dyn)>(part.p_vaddr);
      if (part.p_type != PT_GNU_RELRO) continue;
      const auto page_of = [&](std::uintptr_t offset) { return (base_ + offset) & -getpagesize(); };
      sealed_start_ = page_of(part.p_vaddr);
      sealed_size_ = page_of(part.p_vaddr + part.p_memsz) - sealed_start_;
    }
  }

  void send_to_wrappers() const {
    if (!protect(PROT_READ | PROT_WRITE)) return;
    send_to_wrappers(DT_JMPREL, DT_PLTRELSZ);
    send_to_wrappers(DT_RELA, DT_RELASZ);  // Under -fno-plt.
    protect(PROT_READ);
  }

 private:
  /// The loader has added the base to some addresses, and which depends on the processor.
  template <class T>
  T* at(std::uintptr_t address) const {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return reinterpret_cast<T*>(address < base_ ? base_ + address : address);
  }

  std::uintptr_t value_of(long tag) const {
    const ElfW(Dyn)* entry = dynamic_;
    while (entry->d_tag != DT_NULL && entry->d_tag != tag) ++entry;
    return entry->d_un.d_val;
  }

  bool protect(int access) const {
    return real_syscall(SYS_mprotect, long(sealed_start_), long(sealed_size_), access) == 0;
  }

  void send_to_wrappers(long table, long size) const {
    const auto* const symbols = at<ElfW(Sym)>(value_of(DT_SYMTAB));
    const auto* const names = at<char>(value_of(DT_STRTAB));
    for (const ElfW(Rela) & slot :
         std::span(at<ElfW(Rela)>(value_of(table)), value_of(size) / sizeof(ElfW(Rela)))) {
      const ElfW(Sym)& symbol = symbols[ELF64_R_SYM(slot.r_info)];
      if (symbol.st_shndx != SHN_UNDEF || ELF64_ST_TYPE(symbol.st_info) != STT_FUNC) continue;
      if (const void* const function = wrapper_of(names + symbol.st_name)) {
        *at<const void*>(slot.r_offset) = function;
      }
    }
  }

  std::uintptr_t base_;
  const ElfW(Dyn) * dynamic_ = nullptr;
  std::uintptr_t sealed_start_ = 0, sealed_size_ = 0;
};

}  // namespace

bool is_built_for_memory() { return tidypool_wrappers != nullptr; }

void watch_the_cxx_librarys_calls() {
  if (!is_built_for_memory()) return;
  const auto visit = [](dl_phdr_info* library, std::size_t, void*) {
    const auto is = [&](const char* name) { return std::strstr(library->dlpi_name, name); };
    if (is("/libstdc++.so") || is("/libc++.so")) import_table(*library).send_to_wrappers();
    return 0;
  };
  dl_iterate_phdr(visit, nullptr);
}

}  // namespace tidypool::scheduler
