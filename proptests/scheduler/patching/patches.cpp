#include "proptests/scheduler/patching/patches.hpp"

#include <link.h>
#include <sys/stat.h>

#include <algorithm>
#include <string_view>

#include "proptests/scheduler/patching/gate.hpp"
#include "proptests/scheduler/patching/segment_patches.hpp"
#include "proptests/scheduler/runtime/engine.hpp"
#include "proptests/scheduler/runtime/real.hpp"

namespace tidypool::scheduler::patching {
namespace {

struct registry {
  std::mutex changing;
  std::vector<segment_patches> segments;
  std::vector<std::uintptr_t> loops;
  /// What these do with atomics is behind a hook or is none of the program's. The scheduler calls
  /// them itself, too, and so must never find them stopped half way.
  std::vector<std::string_view> left_alone{
      "ld-linux",    "linux-vdso",  "libc.so",   "libm.so",         "libgcc_s.",    "libunwind.",
      "libasan.",    "libtsan.",    "liblsan.",  "libubsan.",       "libclang_rt.", "libjemalloc",
      "libtcmalloc", "libmimalloc", "libZydis.", "libtidypool_run."};
  bool has_breakpoints = false;
  bool are_in_place = false;
  bool follows_the_loader = false;
};

/// It is never destroyed, since a search may outlive the static variables.
registry& known() {
  static registry& only = *new registry;
  return only;
}

bool can_patch() { return gates().for_any != nullptr && load_decoder(); }

bool is_left_alone(const segment& one) {
  const std::string_view name = std::string_view(one.file).substr(one.file.rfind('/') + 1);
  return std::ranges::any_of(known().left_alone,
                             [&](auto start) { return name.starts_with(start); });
}

/// Nothing tells where a sanitizer's runtime ends in an executable, and the program begins.
bool has_a_static_sanitizer(const segment& one) {
  return one.file.empty() && holds(one.text, std::uintptr_t(sanitizer::some_code()));
}

bool is_same(const segment& one, const segment& other) {
  return one.text.start == other.text.start && one.text.end == other.text.end &&
         one.file == other.file;
}

void on_loaders_change();

void add_segment(const segment& added) {
  registry& all = known();
  segment_patches& patches = all.segments.emplace_back(added);
  if (holds(added.text, _r_debug.r_brk)) {
    // The loader calls this empty function for debuggers, before a new library's code has run.
    detour news{pointer_to(_r_debug.r_brk), reinterpret_cast<void*>(on_loaders_change)};
    patches.add_detours({&news, 1});
    all.follows_the_loader = news.original != nullptr;
  } else if (!is_left_alone(added) && !has_a_static_sanitizer(added)) {
    patches.add_roles(all.has_breakpoints);
    for (const std::uintptr_t jump : all.loops) patches.add_loop(jump);
  }
}

void catch_up() {
  std::vector<segment_patches>& segments = known().segments;
  const std::vector<segment> loaded = loaded_segments();
  std::erase_if(segments, [&](const segment_patches& old) {
    return std::ranges::none_of(loaded, [&](auto& one) { return is_same(one, old.where()); });
  });
  for (const segment& one : loaded) {
    const auto is_it = [&](const segment_patches& old) { return is_same(one, old.where()); };
    if (std::ranges::none_of(segments, is_it)) add_segment(one);
  }
}

void on_loaders_change() {
  const entry in;
  if (!in || _r_debug.r_state != r_debug::RT_CONSISTENT) return;
  const int programs_errno = errno;
  process_is_spent = true;  // A rollback would put the records back, and not the code.
  catch_up();
  if (!apply()) in->log().missed_instructions = true;
  errno = programs_errno;
}

bool is_the_only_thread() {
  struct stat tasks{};
  return stat("/proc/self/task", &tasks) == 0 && tasks.st_nlink == 3;  // Two, and one a thread.
}

}  // namespace

prepared::prepared(bool under_debugger) {
  const auto held = hold_still();
  if (!can_patch()) return;
  known().has_breakpoints = under_debugger;
  catch_up();
  if (is_the_only_thread()) apply();
}

prepared::~prepared() {
  const auto held = hold_still();
  if (!std::exchange(known().are_in_place, false)) return;
  for (segment_patches& one : known().segments) one.undo();
}

bool apply() {
  registry& all = known();
  all.are_in_place = true;
  bool is_whole = all.follows_the_loader;
  for (segment_patches& one : all.segments) {
    one.apply();
    const segment& where = one.where();
    const bool skips_the_program =
        where.file.empty() && (is_left_alone(where) || has_a_static_sanitizer(where));
    is_whole = is_whole && one.is_whole() && !skips_the_program;
  }
  return is_whole;
}

void add_loop(std::uintptr_t jump) {
  registry& all = known();
  if (std::ranges::count(all.loops, jump) == 0) all.loops.push_back(jump);
  for (segment_patches& one : all.segments) {
    if (is_left_alone(one.where())) continue;
    one.add_loop(jump);
    if (all.are_in_place) one.apply();
  }
}

bool is_own_code(std::uintptr_t address) {
  const auto held = hold_still();
  return std::ranges::any_of(known().segments, [&](auto& one) { return one.has_written(address); });
}

std::unique_lock<std::mutex> hold_still() { return std::unique_lock(known().changing); }

void leave_alone(const char* library) {
  const auto held = hold_still();
  known().left_alone.emplace_back(library);
}

void make_detours(std::span<detour> wanted) {
  if (wanted.empty() || !can_patch()) return;
  for (segment& one : loaded_segments()) {
    if (!holds(one.text, std::uintptr_t(wanted[0].function))) continue;
    segment_patches patches(std::move(one));
    patches.add_detours(wanted);
    patches.apply();
  }
}

}  // namespace tidypool::scheduler::patching
