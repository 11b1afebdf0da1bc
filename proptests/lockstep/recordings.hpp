#pragma once

#include <vector>

#include "proptests/lockstep/scenario.hpp"

namespace tidypool::lockstep {

/// What the JDK did, from models/recordings/jdk.jsonl, which is built into the program.
std::vector<scenario> jdk_recordings();

}  // namespace tidypool::lockstep
