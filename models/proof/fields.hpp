#pragma once

#include <cstddef>
#include <set>
#include <stdexcept>
#include <string>
#include <type_traits>

#include "models/proof/term.hpp"

namespace tidypool::proof {

// A struct of terms, each an unknown whose name ends in `suffix`. `for_each_field` must visit them
// all: one that it left out would stay at 0, and the proof would hold for that value alone.
template <class Terms>
Terms unknowns(const std::string& suffix, auto for_each_field) {
  Terms made;
  std::set<const void*> addresses;
  std::set<std::string> names;
  for_each_field(
      [&](const std::string& name, auto& field) {
        field = std::remove_reference_t<decltype(field)>::unknown(name + suffix);
        addresses.insert(&field);
        names.insert(name);
      },
      made);
  static_assert(sizeof(truth) == sizeof(number) && sizeof(Terms) % sizeof(truth) == 0);
  constexpr std::size_t fields = sizeof(Terms) / sizeof(truth);
  if (addresses.size() != fields || names.size() != fields) {
    throw std::logic_error("the proof must list each of " + std::to_string(fields) +
                           " fields under a name of its own, and lists " +
                           std::to_string(addresses.size()) + " under " +
                           std::to_string(names.size()));
  }
  return made;
}

}  // namespace tidypool::proof
