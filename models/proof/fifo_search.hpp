#pragma once

#include <cstdint>
#include <string>

#include "models/pool.hpp"

namespace tidypool::proof {

struct search_bounds {
  model::count workers = 2;  // The largest max_size.
  model::count tasks = 3;
};

struct search_result {
  std::uint64_t states = 0;
  std::string counterexample{};  // A shortest run that breaks the order, or nothing.
};

// Counts keep no order, so `fifo` is checked on the concrete model instead: in every state that it
// can reach within the bounds, under every policy and capacity, with and without grow_first.
search_result search_fifo(const search_bounds& bounds,
                          const model::plain_rulebook& book = model::plain_rules());

}  // namespace tidypool::proof
