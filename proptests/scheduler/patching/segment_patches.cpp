#include "proptests/scheduler/patching/segment_patches.hpp"

#include <algorithm>
#include <fstream>
#include <utility>

namespace tidypool::scheduler::patching {
namespace {

constexpr std::uint8_t trap = 0xcc, short_jump = 0xeb;

address_range range_of(std::span<const instruction> run) {
  return {run.front().address, run.back().end()};
}

std::size_t size_of(address_range range) { return range.end - range.start; }

bytes in_memory(address_range range) { return {pointer_to(range.start), size_of(range)}; }

bool has_role(const instruction& one) { return one.role != role::none; }

bool mark_loop(std::span<instruction> function, std::uintptr_t jump) {
  const auto found = std::ranges::find(function, jump, &instruction::address);
  const bool loops = found != function.end() && found->target <= jump &&
                     (found->goes == flow::branches || found->goes == flow::jumps);
  if (loops) found->role = role::loops;
  return loops;
}

machine_code in_file(const segment& where) {
  machine_code text(size_of(where.text));
  std::ifstream file(where.file.empty() ? "/proc/self/exe" : where.file, std::ios::binary);
  file.seekg(static_cast<std::streamoff>(where.offset_in_file));
  file.read(reinterpret_cast<char*>(text.data()), std::ssize(text));
  return file ? text : machine_code();
}

}  // namespace

void segment_patches::add_roles(bool has_breakpoints) {
  // A breakpoint hides the first byte of an instruction, and the debugger will put that back.
  const bytes loaded = in_memory(where_.text);
  const machine_code stored = has_breakpoints ? in_file(where_) : machine_code();
  for (std::size_t at = 0; at < stored.size(); ++at) {
    const std::uintptr_t address = where_.text.start + at;
    if (stored[at] != loaded[at]) taken_.push_back({address, address + 1});
  }
  module_code code(where_, stored.empty() ? loaded : bytes(stored));
  constexpr std::size_t start_up_code = 512;  // All that a library of data alone has.
  is_whole_ = code.knows_functions() || loaded.size() <= start_up_code;
  if (!code.knows_functions()) return;

  std::vector<std::vector<instruction>> functions;
  std::size_t sites = 0;
  for (const std::size_t number : code.functions_with_roles()) {
    std::vector<instruction> function = code.instructions_of(number);
    const std::size_t own = std::ranges::count_if(function, has_role);
    is_whole_ &= std::ranges::none_of(function, [&](const instruction& one) {
      return has_role(one) && is_taken({one.address, one.end()});
    });
    if (own > 0) functions.push_back(std::move(function));
    sites += own;
  }
  if (sites > 0) stubs_.emplace(where_, sites);
  for (const std::vector<instruction>& function : functions) is_whole_ &= plan(code, function);
  if (stubs_ && !stubs_->publish()) patches_.clear(), is_whole_ = false;
  is_whole_ &= !code.has_doubts();
}

machine_code segment_patches::original_text() const {
  const bytes loaded = in_memory(where_.text);
  machine_code text(loaded.begin(), loaded.end());
  for (const patch& one : patches_) {
    std::ranges::copy(one.before, &text[one.address - where_.text.start]);
  }
  return text;
}

void segment_patches::add_loop(std::uintptr_t jump) {
  if (!holds(where_.text, jump) || is_taken({jump, jump + 1})) return;
  const machine_code text = original_text();
  module_code code(where_, text);
  const std::optional<std::size_t> number = code.function_at(jump);
  if (!number) return;
  std::vector<instruction> function = code.instructions_of(*number);
  if (!mark_loop(function, jump)) return;
  if (!stubs_) stubs_.emplace(where_, 0);
  const std::size_t before = patches_.size();
  plan(code, function);
  if (!stubs_->publish()) patches_.resize(before);
}

void segment_patches::add_detours(std::span<detour> wanted) {
  module_code code(where_, in_memory(where_.text));
  for (detour& one : wanted) {
    const std::optional<std::size_t> number = code.function_at(std::uintptr_t(one.function));
    if (!number) continue;
    const std::vector<instruction> all = code.instructions_of(*number);
    if (all.size() < 2 || pointer_to(all[0].address) != one.function) continue;
    const bool begins_with_endbr = peek<std::uint32_t>(one.function) == 0xfa1e0ff3;
    const std::optional<run> start = window_around(code, all, begins_with_endbr ? 1 : 0);
    if (!start) continue;
    if (!stubs_) stubs_.emplace(where_, wanted.size());
    const auto original = stubs_->add(*start, code), relay = stubs_->add_jump_to(one.hook);
    if (!original || !relay || !stubs_->publish()) continue;
    add_patch(code, *start, near_jump(start->front().address, *relay));
    one.original = pointer_to(*original);
  }
}

// Islands come last, so that they take no neighbour that another site needs.
bool segment_patches::plan(const module_code& code, run function) {
  const auto is_due = [&](std::size_t site) {
    return has_role(function[site]) && !is_taken(range_of(function.subspan(site, 1)));
  };
  bool is_whole = true;
  for (std::size_t site = 0; site < function.size(); ++site) {
    if (!is_due(site)) continue;
    if (const auto window = window_around(code, function, site)) move_to_a_stub(code, *window);
  }
  for (std::size_t site = 0; site < function.size(); ++site) {
    if (!is_due(site) || hop_by_an_island(code, function, site)) continue;
    is_whole &= function[site].role == role::pauses;  // Its loop can still be found to stall.
  }
  return is_whole;
}

bool segment_patches::is_taken(address_range range) const {
  const auto next = std::ranges::upper_bound(taken_, range.start, {}, &address_range::end);
  return next != taken_.end() && next->start < range.end;
}

bool segment_patches::can_move(const module_code& code, run some) const {
  const address_range whole = range_of(some);
  std::uintptr_t expected = whole.start;
  for (const instruction& one : some) {
    if (!one.is_movable || std::exchange(expected, one.end()) != one.address) return false;
    if (one.address != whole.start && code.may_be_entered(one.address)) return false;
  }
  for (std::uintptr_t inside = whole.start + 1; inside < whole.end; ++inside) {
    if (code.is_entered(inside)) return false;
  }
  return !is_taken(whole);
}

// It prefers the instructions after the site, which a thread reaches only after its step.
std::optional<segment_patches::run> segment_patches::window_around(const module_code& code,
                                                                   run function,
                                                                   std::size_t site) const {
  for (std::size_t before = 0; before <= std::min(site, near_jump_size); ++before) {
    const run rest = function.subspan(site - before);
    std::size_t count = before + 1;
    const auto is_short = [&] { return size_of(range_of(rest.first(count))) < near_jump_size; };
    while (count < rest.size() && is_short()) ++count;
    if (!is_short() && can_move(code, rest.first(count))) return rest.first(count);
  }
  return std::nullopt;
}

void segment_patches::add_patch(const module_code& code, run replaced, machine_code jumps) {
  const address_range range = range_of(replaced);
  const bytes before = code.bytes_from(range.start).first(size_of(range));
  jumps.resize(before.size(), trap);
  patches_.push_back({range.start, {before.begin(), before.end()}, std::move(jumps)});
  taken_.insert(std::ranges::upper_bound(taken_, range.start, {}, &address_range::start), range);
}

void segment_patches::move_to_a_stub(const module_code& code, run window) {
  const std::optional<std::uintptr_t> stub = stubs_->add(window, code);
  if (stub) add_patch(code, window, near_jump(window.front().address, *stub));
}

bool segment_patches::hop_by_an_island(const module_code& code, run function, std::size_t site) {
  const run alone = function.subspan(site, 1);
  if (!can_move(code, alone)) return false;
  constexpr std::size_t farthest = 128;  // In instructions, so more than enough.
  const std::size_t last = std::min(function.size(), site + farthest);
  for (std::size_t first = site - std::min(site, farthest); first < last; ++first) {
    const std::uintptr_t island = function[first].address + near_jump_size;
    const auto hop = static_cast<std::int64_t>(island - (alone[0].address + short_jump_size));
    if (hop != static_cast<std::int8_t>(hop)) continue;
    std::size_t end = first + 1;
    const auto is_short = [&] { return function[end - 1].end() < island + near_jump_size; };
    while (end < function.size() && is_short()) ++end;
    const run moved = function.subspan(first, end - first);
    if (is_short() || std::ranges::any_of(moved, has_role) || !can_move(code, moved)) continue;

    const auto theirs = stubs_->add(moved, code), own = stubs_->add(alone, code);
    if (!theirs || !own) return false;
    machine_code jumps = near_jump(moved.front().address, *theirs);
    const machine_code onwards = near_jump(island, *own);
    jumps.insert(jumps.end(), onwards.begin(), onwards.end());
    add_patch(code, moved, jumps);
    add_patch(code, alone, {short_jump, static_cast<std::uint8_t>(hop)});
    return true;
  }
  return false;
}

// Code that is not as it was is left alone, and with it all the rest, since a hop needs its island.
void segment_patches::apply() {
  const std::span due = std::span(patches_).subspan(applied_);
  if (due.empty()) return;
  const auto fits = [](const patch& one) {
    return std::ranges::equal(one.before, bytes(pointer_to(one.address), one.before.size()));
  };
  const unsealed text(where_.text);
  if (!text || !std::ranges::all_of(due, fits)) {
    is_whole_ = false;
    return;
  }
  for (const patch& one : due) text.write(one.address, one.after);
  applied_ = patches_.size();
}

void segment_patches::undo() {
  if (applied_ == 0) return;
  const unsealed text(where_.text);
  if (!text) return;
  for (const patch& one : std::span(patches_).first(std::exchange(applied_, 0))) {
    text.write(one.address, one.before);
  }
}

}  // namespace tidypool::scheduler::patching
