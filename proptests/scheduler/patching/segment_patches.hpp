#pragma once

// Puts a jump in place of each instruction that has a role. No patch is a trap, so a program's
// signal handlers and masks are its own, and a debugger's breakpoints the debugger's.
//
// A near jump takes five bytes, and most locked instructions have fewer. Their neighbours then move
// to the stub with them, as long as nothing jumps between them. Failing that the instruction gets a
// short jump to an island: five spare bytes, made by moving ten others.

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "proptests/scheduler/patching/patches.hpp"
#include "proptests/scheduler/patching/stubs.hpp"

namespace tidypool::scheduler::patching {

class segment_patches {
 public:
  explicit segment_patches(segment where) : where_(std::move(where)) {}

  const segment& where() const { return where_; }
  /// Whether every instruction that needs a patch has one.
  bool is_whole() const { return is_whole_; }
  bool has_written(std::uintptr_t code) const {
    return is_taken({code, code + 1}) || (stubs_ && stubs_->holds(code));
  }

  // These work patches out, and change no code.
  void add_roles(bool has_breakpoints);
  /// Does nothing unless a jump backwards is there.
  void add_loop(std::uintptr_t jump);
  void add_detours(std::span<detour>);

  /// Writes the patches that are not yet in place.
  void apply();
  void undo();

 private:
  struct patch {
    std::uintptr_t address;
    machine_code before, after;
  };
  using run = std::span<const instruction>;

  machine_code original_text() const;
  bool plan(const module_code&, run function);
  bool can_move(const module_code&, run) const;
  std::optional<run> window_around(const module_code&, run function, std::size_t site) const;
  void add_patch(const module_code&, run, machine_code jumps);
  void move_to_a_stub(const module_code&, run);
  bool hop_by_an_island(const module_code&, run function, std::size_t site);
  bool is_taken(address_range) const;

  segment where_;
  std::optional<stub_area> stubs_;
  std::vector<patch> patches_;
  std::size_t applied_ = 0;
  std::vector<address_range> taken_;  // In order.
  bool is_whole_ = true;
};

}  // namespace tidypool::scheduler::patching
