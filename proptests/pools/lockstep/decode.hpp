#pragma once

#include <vector>

#include "proptests/base/jsonl/reader.hpp"
#include "proptests/pools/executor/executor.hpp"
#include "proptests/pools/program/abilities.hpp"

namespace tidypool::harness {

// Each of these throws a jsonl::input_error that names the field at fault. An option or op that
// the model lacks is refused, unless it is among `extensions`.

config decode_config(const jsonl::value&, const name_set& extensions = {});

/// Reads the request alone, and leaves `expect` empty.
step decode_step(const jsonl::value&, const name_set& extensions = {});

/// Also refuses a scenario whose steps cannot follow one another.
std::vector<scenario> read_scenarios(jsonl::reader&, const name_set& extensions = {});

/// Those of models/recordings, which are built in.
std::vector<scenario> jdk_recordings();

abilities decode_hello(const jsonl::value&);
/// A driver's reply to a step. One to `new` or `observe` has no result, as that to `expire`.
reply decode_reply(const jsonl::value&, op after = op::expire);

}  // namespace tidypool::harness
