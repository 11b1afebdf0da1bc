#include "proptests/base/timeline.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "proptests/base/table.hpp"
#include "proptests/base/text.hpp"

namespace tidypool::text {
namespace {

constexpr std::size_t margin = 2;
constexpr std::size_t widest_place = 36;

std::string as_list(const std::vector<moment>& moments) {
  std::vector<row> rows;
  const std::string* before = nullptr;
  for (const auto& [thread, what, place] : moments) {
    rows.push_back({before != nullptr && *before == thread ? "" : thread, what, place});
    before = &thread;
  }
  return table(std::move(rows));
}

/// A row has one thread's text alone, which may so reach into the columns to its right.
std::string overlapped(const row& threads, const std::vector<moment>& moments, std::size_t room) {
  constexpr std::size_t last_column = 44, least_stride = 9;
  const std::size_t stride =
      std::max((room - last_column) / std::max<std::size_t>(threads.size() - 1, 1), least_stride);
  const auto pad = [](std::string& line, std::size_t to) {
    line.append(margin + to - width(line), ' ');
  };
  std::string page;
  for (std::size_t index = 0; index < threads.size(); ++index) {
    pad(page, index * stride);
    const bool is_last = index + 1 == threads.size();
    page += clipped(printable(threads[index]), is_last ? room - index * stride : stride - 1);
  }
  for (const auto& [thread, what, place] : moments) {
    const std::size_t start = stride * (std::ranges::find(threads, thread) - threads.begin());
    bool is_first = true;
    const std::size_t hang = std::min(what.find_first_not_of(' '), std::size_t{8}) + 2;
    const std::string whole = printable(what);
    const bool fits = width(whole) <= room - start;
    for (const std::string& piece : wrapped(whole, room - start - (fits ? 0 : hang))) {
      std::string line = std::string(margin + start + (is_first ? 0 : hang), ' ') + piece;
      if (std::exchange(is_first, false) && !place.empty()) {
        pad(line, room + margin);
        line += clipped(printable(place), widest_place);
      }
      page += '\n' + line;
    }
  }
  return page + '\n';
}

}  // namespace

std::string timeline(const std::vector<moment>& moments) {
  constexpr std::size_t most_columns = 6;  // More would be too narrow to read.
  row threads;
  for (const moment& next : moments) {
    if (std::ranges::count(threads, next.thread) == 0) threads.push_back(next.thread);
    if (threads.size() > most_columns) return as_list(moments);
  }

  std::vector<row> rows{threads};
  std::vector<std::size_t> widths(threads.size());
  std::size_t place_width = 0;
  for (const auto& [thread, what, place] : moments) {
    const auto column = std::ranges::find(threads, thread) - threads.begin();
    row& cells = rows.emplace_back(threads.size());
    cells[column] = what;
    if (!place.empty()) cells.push_back(place);
    widths[column] = std::max({widths[column], width(thread) + margin, width(what) + margin});
    place_width = std::clamp(width(printable(place)), place_width, widest_place);
  }
  const std::size_t room = page_width - 2 * margin - place_width;
  if (place_width > 0 && std::reduce(widths.begin(), widths.end()) > room + margin) {
    return overlapped(threads, moments, room);
  }
  return moments.empty() ? "" : table(std::move(rows));
}

}  // namespace tidypool::text
