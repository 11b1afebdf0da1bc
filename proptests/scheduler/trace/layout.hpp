#pragma once

#include <string>

#include "proptests/scheduler/trace/trace_view.hpp"

namespace tidypool::scheduler {

/// What a report says besides its trace.
struct failure_text {
  std::string headline, origin, program, output, replay;
};

/// The report as plain text: a column a thread, with time running down.
std::string as_text(const trace_view&, const failure_text&);

/// The same as a web page that needs no other file, with the source of each step.
std::string as_page(const trace_view&, const failure_text&);

/// Wraps each line, and indents all but the first.
std::string paragraph(std::string_view raw);

}  // namespace tidypool::scheduler
