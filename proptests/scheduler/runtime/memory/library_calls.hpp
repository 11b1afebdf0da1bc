#pragma once

namespace tidypool::scheduler {

/// Whether any of the program is built with MEMORY.
bool is_built_for_memory();

/// The C++ library is not instrumented, but it copies and formats the program's data through libc,
/// which is where ThreadSanitizer sees it. This sends those calls to the program's wrappers.
void watch_the_cxx_librarys_calls();

}  // namespace tidypool::scheduler
