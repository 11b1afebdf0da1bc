#include "proptests/report/timeline.hpp"

#include <algorithm>

#include "proptests/report/table.hpp"

namespace tidypool::text {

std::string timeline(const std::vector<moment>& moments) {
  constexpr std::size_t most_columns = 6;  // More would be too narrow to read.
  row threads;
  for (const moment& next : moments) {
    if (threads.size() > most_columns) break;
    if (std::ranges::count(threads, next.thread) == 0) threads.push_back(next.thread);
  }
  const bool crowded = threads.size() > most_columns;
  if (crowded) threads.resize(most_columns - 1);

  std::vector<row> rows{threads};
  if (crowded) rows.front().emplace_back("others");
  for (const moment& next : moments) {
    const auto column = std::ranges::find(threads, next.thread);
    row& cells = rows.emplace_back(static_cast<std::size_t>(column - threads.begin()));
    cells.push_back(column == threads.end() ? next.thread + ": " + next.what : next.what);
  }
  return moments.empty() ? "" : table(std::move(rows));
}

}  // namespace tidypool::text
