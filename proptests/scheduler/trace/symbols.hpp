#pragma once

// From addresses to the source, by llvm-symbolizer or addr2line, and nm.

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace tidypool::scheduler {

/// An address that means the same in every process. The executable's name is empty.
struct module_address {
  std::string module;
  std::uintptr_t offset = 0;

  auto operator<=>(const module_address&) const = default;
};

struct frame {
  module_address at;
  std::string function{};  // Empty if unknown.
  std::string file{};      // The same.
  unsigned line = 0;

  /// "pool.hpp:41", or else the function, or else "libpool.so+0x1a2b".
  std::string place() const;
  /// That line of the file, trimmed, if the file is still there.
  std::string source() const;
};

/// What a stack shows a reader.
struct users_stack {
  /// Innermost first: the user's own frames, or failing those the next best.
  std::vector<frame> frames;
  /// Nothing but the standard library lies between the first and the hook.
  bool direct = false;
};

/// Looks up many addresses at the cost of one. Returns false if the tool cannot be run.
bool look_up_code(std::span<const module_address>);

/// For addresses that have been looked up, innermost first.
users_stack users_part_of(std::span<const module_address>);

/// "registry", or "registry+16", or nothing.
std::string variable_at(const module_address&);

}  // namespace tidypool::scheduler
