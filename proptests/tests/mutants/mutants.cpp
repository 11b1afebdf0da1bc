#include "proptests/tests/mutants/mutants.hpp"

#include <algorithm>
#include <cstdlib>
#include <stdexcept>
#include <string>

namespace tidypool::mutants {
namespace {

constinit std::ptrdiff_t chosen = -1;

// Before other static objects are made, since one of them may be a pool.
[[gnu::constructor(101)]] void choose_from_environment() {
  if (const char* name = std::getenv("TIDYPOOL_MUTANT")) choose(name);
}

}  // namespace

void choose(std::string_view name) {
  const auto found = std::ranges::find(all(), name, &mutant::name);
  if (found == all().end() && !name.empty()) {
    throw std::invalid_argument("there is no mutant called " + std::string(name));
  }
  chosen = found - all().begin();
}

bool is_on(int number) noexcept { return number == chosen; }

}  // namespace tidypool::mutants
