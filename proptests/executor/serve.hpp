#pragma once

#include <iosfwd>

#include "proptests/executor/executor.hpp"
#include "proptests/jsonl/reader.hpp"
#include "proptests/program/encode.hpp"

namespace tidypool::harness {

/// Plays the driver's side of the protocol for an executor, until the requests end. A bad request
/// gets an error for its reply and changes nothing.
/// `race`, if there is one, answers the requests of that extension.
void serve(executor&, jsonl::reader& requests, std::ostream& replies,
           const std::function<json(const jsonl::value&)>& race = {});

}  // namespace tidypool::harness
