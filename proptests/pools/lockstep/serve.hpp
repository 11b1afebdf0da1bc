#pragma once

#include <iosfwd>

#include "proptests/base/jsonl/reader.hpp"
#include "proptests/pools/executor/executor.hpp"
#include "proptests/pools/lockstep/encode.hpp"

namespace tidypool::harness {

/// Plays the driver's side of the protocol for an executor, until the requests end. A bad request
/// gets an error for its reply and changes nothing.
/// `race`, if there is one, answers the requests of that extension.
void serve(executor&, jsonl::reader& requests, std::ostream& replies,
           const std::function<json(const jsonl::value&)>& race = {});

}  // namespace tidypool::harness
