#pragma once

#include <string>
#include <vector>

namespace tidypool::text {

/// One thing that one thread did. Leading spaces in `what` show nesting.
struct moment {
  std::string thread;
  std::string what;
  std::string place{};
};

/// One column a thread, in order of first appearance, with time running down and a row a moment,
/// within `page_width`. Places stand on the right. If there are too many threads for a column each,
/// the moments stand in one, and the thread is named where it changes. All text is made printable.
std::string timeline(const std::vector<moment>& moments);

}  // namespace tidypool::text
