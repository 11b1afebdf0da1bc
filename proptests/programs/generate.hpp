#pragma once

#include <cstdint>
#include <functional>

#include "proptests/programs/program.hpp"

namespace tidypool::programs {

// Gives a number from 0 to `bound - 1`. In the property test, RapidCheck does.
using chooser = std::function<int(int bound)>;

program generate(const chooser& below);

// The same on every machine.
program generate(std::uint64_t number);

// One thread submits two tasks, while another calls `closing`. By default each starts a worker.
program two_task_race(action closing, const setup& pool = {.extra_workers = 1});

}  // namespace tidypool::programs
