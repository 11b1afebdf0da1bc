#pragma once

#include <vector>

#include "proptests/jsonl/reader.hpp"
#include "proptests/lockstep/abilities.hpp"
#include "proptests/lockstep/executor.hpp"

namespace tidypool::lockstep {

// Each of these throws a jsonl::input_error that names the field at fault. An option or op that
// the model lacks is refused, unless it is among `extensions`.

config decode_config(const jsonl::value&, const name_set& extensions = {});

/// Reads the request alone, and leaves `expect` empty.
step decode_step(const jsonl::value&, const name_set& extensions = {});

/// Every field but `result`, which only the op gives a type.
observation decode_observation(const jsonl::value&);

bool has_result(op);

/// Adds `result` to `seen`, if the op has one and the object gives it.
void decode_result(const jsonl::value& object, op, observation& seen);

/// Also refuses a scenario whose steps cannot follow one another.
std::vector<scenario> read_scenarios(jsonl::reader&, const name_set& extensions = {});

/// A driver's replies: to `hello`, to `new` or `observe`, and to a step.
abilities decode_hello(const jsonl::value&);
reply decode_reply(const jsonl::value&);
reply decode_step_reply(const jsonl::value&, op);

}  // namespace tidypool::lockstep
