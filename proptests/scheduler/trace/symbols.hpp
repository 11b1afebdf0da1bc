#pragma once

// From addresses to the source, by llvm-symbolizer or addr2line, and nm.

#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "proptests/base/trace.hpp"

namespace tidypool::scheduler {

/// An address that means the same in every process. The executable's name is empty.
struct module_address {
  std::string module;
  std::uintptr_t offset = 0;

  auto operator<=>(const module_address&) const = default;
};

/// What lies between the user's innermost frame and the hook.
enum class reach { through_other_code, through_the_library, immediate };

/// Looks up many addresses at the cost of one. Returns false if the tool cannot be run.
bool look_up_code(std::span<const module_address>);

/// The user's own frames, or failing those the next best, among addresses that have been looked up.
std::pair<reports::stack, reach> users_part_of(std::span<const module_address>);

/// "registry", or "registry+16", or nothing.
std::string variable_at(const module_address&);

}  // namespace tidypool::scheduler
