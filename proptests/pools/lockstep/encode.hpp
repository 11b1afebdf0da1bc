#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "proptests/pools/program/program.hpp"

namespace tidypool::harness {

/// Keeps the keys in the order in which the format lists them.
using json = nlohmann::ordered_json;

json encode(const reading&);
json encode(const observation&);
json encode(const config&);

/// The step as a driver gets it: without `expect`.
json encode(const step&);

/// The scenario as a line of a file, newline included.
std::string to_line(const scenario&);

}  // namespace tidypool::harness
