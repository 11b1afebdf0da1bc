#pragma once

#include <iosfwd>

#include "proptests/executor/executor.hpp"
#include "proptests/jsonl/reader.hpp"

namespace tidypool::harness {

/// Plays the driver's side of the protocol for an executor, until the requests end. A bad request
/// gets an error for its reply and changes nothing.
void serve(executor&, jsonl::reader& requests, std::ostream& replies);

}  // namespace tidypool::harness
