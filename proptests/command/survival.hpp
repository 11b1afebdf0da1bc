// What would otherwise end the command without a word. Both are for the start of main.
#pragma once

namespace tidypool::command {

/// A write to a closed stream, or past the limit on a file's size, then fails like any other.
void survive_closed_streams();

/// Where std::bad_alloc cannot be caught, as in a destructor, the command says so and is undecided.
void never_abort_for_memory();

}  // namespace tidypool::command
