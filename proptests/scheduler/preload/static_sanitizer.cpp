#include "proptests/scheduler/preload/static_sanitizer.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/single_threaded.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <string>
#include <vector>

#include "proptests/scheduler/patching/patches.hpp"
#include "proptests/scheduler/runtime/code_patch.hpp"
#include "proptests/scheduler/runtime/modules.hpp"
#include "proptests/scheduler/runtime/real.hpp"
#include "proptests/scheduler/runtime/sanitizer.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" [[gnu::visibility("hidden")]] const char __ehdr_start, _end;
// NOLINTEND(bugprone-reserved-identifier)

namespace tidypool::scheduler {
namespace {

using look_up_function = void* (*)(void*, const char*) noexcept;

// These two run while a sanitizer starts up, so they call nothing that it intercepts.
look_up_function real_dlsym() {
  static constinit void* found = nullptr;
  if (found == nullptr) found = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34");
  return reinterpret_cast<look_up_function>(found);
}

bool is_in_executable(const void* address) {
  const char* const module = reinterpret_cast<const char*>(address);
  const auto* const headers =
      reinterpret_cast<const ElfW(Phdr)*>(getauxval(AT_PHDR));  // NOLINT(performance-no-int-to-ptr)
  const std::uintptr_t offset = std::uintptr_t(module) - _r_debug.r_map->l_addr;
  for (unsigned index = 0; index < getauxval(AT_PHNUM); ++index) {
    if (headers[index].p_type == PT_LOAD &&
        offset - headers[index].p_vaddr < headers[index].p_memsz)
      return true;
  }
  return false;
}

bool has_static_sanitizer() {
  return sanitizer::present() &&
         is_in_executable(reinterpret_cast<void*>(__sanitizer_print_stack_trace));
}

void* after_this_library(void*, const char* name) noexcept {
  void* volatile const found = real_dlsym()(RTLD_NEXT, name);  // Not a tail call.
  return found;
}

[[gnu::noinline]] look_up_function look_up_for(const void* caller, const void* where) noexcept {
  const bool by_sanitizer =
      where == RTLD_NEXT && has_static_sanitizer() && is_in_executable(caller);
  return by_sanitizer ? after_this_library : real_dlsym();
}

/// Its atomic operations have no jump to turn aside, so each gets a detour. The hook then calls
/// what that function was, as it would a shared runtime's.
void come_before_its_atomics(void* own_library) {
  std::vector<real_function*> records;
  std::vector<patching::detour> detours;
  for (real_function& each : real_functions()) {
    if (!std::string_view(each.name).starts_with("__tsan_atomic")) continue;
    const void* const theirs = real_dlsym()(RTLD_DEFAULT, each.name);
    if (!is_in_executable(theirs)) continue;
    records.push_back(&each);
    detours.push_back({theirs, real_dlsym()(own_library, each.name)});
  }
  patching::make_detours(detours);
  for (std::size_t index = 0; index < records.size(); ++index) {
    records[index]->address = detours[index].original;
  }
}

}  // namespace

bool sanitizer_allows(std::size_t early_threads) {
  if (has_static_sanitizer()) return __libc_single_threaded != 0;
  return early_threads == 0 || sanitizer::survives_a_fork_beside_threads();
}

// From clang 17, each interceptor is entered by a jump of its own, which can be turned aside.
bool come_before_static_sanitizer(bool with_atomics) {
  const auto is_own = [](const char* name) {
    return is_in_executable(real_dlsym()(RTLD_DEFAULT, name));
  };
  // g++'s static ThreadSanitizer shows nothing of itself but the functions that it takes over.
  if (!has_static_sanitizer()) return !is_own("__tls_get_addr") || !is_own("pthread_barrier_wait");
#ifndef __x86_64__
  return false;
#endif
  const auto find = [](void* where, const std::string& name) {
    return static_cast<char*>(real_dlsym()(where, name.c_str()));
  };
  void* const own = dlopen(module_of(&__ehdr_start), RTLD_NOLOAD | RTLD_LAZY);
  if (own == nullptr) return false;
  if (find(RTLD_DEFAULT, "pthread_create") == find(RTLD_DEFAULT, "__interceptor_pthread_create"))
    return false;

  const auto turn_to_hook = [&](const std::string& name) {
    const char* const hook = find(own, name);
    char* const first = find(RTLD_DEFAULT, name);
    return hook < &__ehdr_start || hook >= &_end || !is_in_executable(first) ||
           redirect(first, hook);
  };
  for (const real_function& each : real_functions()) {
    const std::string name = each.name;
    const char* const interceptor = find(RTLD_DEFAULT, "__interceptor_" + name);
    const bool allocates =
        name == "free" || name.find("alloc") != name.npos || name.ends_with("align");
    if (interceptor == nullptr || allocates || interceptor == find(RTLD_DEFAULT, name)) continue;
    if (!turn_to_hook(name)) return false;
  }
  // These hooks never call what they replace.
  const bool turned =
      std::ranges::all_of(std::array{"__cxa_guard_acquire", "__cxa_guard_release",
                                     "__cxa_guard_abort", "__sanitizer_report_error_summary"},
                          turn_to_hook);
  if (with_atomics) come_before_its_atomics(own);
  dlerror();
  return turned;
}

// A static sanitizer asks for what comes after it, and must get libc's, not the hooks that call it.
TIDYPOOL_HOOK void* dlsym(void* where, const char* name) noexcept {
  // A tail call, since dlsym goes by its caller.
  return look_up_for(__builtin_return_address(0), where)(where, name);
}

}  // namespace tidypool::scheduler
