#include "proptests/scheduler/patching/spin_watch.hpp"

#include <algorithm>
#include <bit>

#include "proptests/scheduler/patching/gate.hpp"
#include "proptests/scheduler/patching/module_code.hpp"
#include "proptests/scheduler/runtime/switcher.hpp"

namespace tidypool::scheduler::patching {
namespace {

/// Of the registers and the innermost frames, where unoptimised code keeps its counters.
std::uint64_t digest_of_state(const thread& self, const void* saved) {
  constexpr std::uintptr_t frames = 1024, stack_page = 4096;
  const auto start = std::uintptr_t(saved), top = std::uintptr_t(self.outer_frame);
  const std::uintptr_t own_frame = start + saved_size + gate_depth;
  // A coroutine's stack may end with the page.
  const bool is_on_own_stack = top - own_frame < self.seat->stack_size;
  const std::uintptr_t limit = is_on_own_stack ? top : (own_frame + stack_page - 1) & -stack_page;
  std::uint64_t digest = 0;
  for (std::uintptr_t at = start; at + 8 <= std::min(own_frame + frames, limit); at += 8) {
    digest = std::rotl(digest, 7) * 5 + peek<std::uint64_t>(pointer_to(at));
  }
  return digest;
}

}  // namespace

std::uint64_t spin_watch::add_turn(const thread& self) {
  if (decisions_ != self.progress.decisions) forget();
  carry_on(self);
  return ++turns_;
}

// Brent's way to find a cycle of any length: the checkpoint moves on ever more seldom.
void spin_watch::compare_state(const thread& self, const void* saved) {
  if (is_stuck_) return;
  const std::uint64_t digest = digest_of_state(self, saved);
  is_stuck_ = digest == checkpoint_;
  if (std::has_single_bit(++comparisons_)) checkpoint_ = digest;
}

}  // namespace tidypool::scheduler::patching
