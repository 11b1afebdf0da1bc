// The switches of a patched pool. With none on, it behaves as the shipped pool does.
#pragma once

#include <span>
#include <string_view>

namespace tidypool::mutants {

struct mutant {
  std::string_view name;
  std::string_view fault;
};

// In the order of the patch file.
std::span<const mutant> all();

// Switches one mutant on and the rest off; "" is none. A program starts with the one that the
// environment variable TIDYPOOL_MUTANT names. Call it only while no pool exists.
// Throws std::invalid_argument for an unknown name.
void choose(std::string_view name);

// What MUTANT stands for in a patch: whether all()[number] is on.
bool is_on(int number) noexcept;

}  // namespace tidypool::mutants
