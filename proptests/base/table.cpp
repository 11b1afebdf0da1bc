#include "proptests/base/table.hpp"

#include <algorithm>
#include <numeric>

#include "proptests/base/text.hpp"

namespace tidypool::text {
namespace {

constexpr std::size_t gutter = 2;

std::vector<std::size_t> column_widths(const std::vector<row>& rows) {
  std::vector<std::size_t> widths;
  for (const row& cells : rows) {
    widths.resize(std::max(widths.size(), cells.size()), 1);
    for (std::size_t i = 0; i < cells.size(); ++i) {
      widths[i] = std::clamp(width(cells[i]), widths[i], page_width);
    }
  }
  std::size_t total = std::accumulate(widths.begin(), widths.end(), gutter * widths.size());
  for (; total > page_width; --total) {
    std::size_t& widest = *std::ranges::max_element(widths);
    if (widest == 1) break;
    --widest;
  }
  return widths;
}

std::string laid_out(const row& cells, const std::vector<std::size_t>& widths) {
  std::vector<std::string> lines(1);
  std::size_t margin = gutter;
  for (std::size_t i = 0; i < cells.size(); margin += widths[i++] + gutter) {
    const std::vector<std::string> pieces = wrapped(cells[i], widths[i]);
    lines.resize(std::max(lines.size(), pieces.size()));
    for (std::size_t n = 0; n < pieces.size(); ++n) {
      if (!pieces[n].empty()) lines[n].append(margin - width(lines[n]), ' ').append(pieces[n]);
    }
  }
  return joined(lines, "\n") + '\n';
}

}  // namespace

std::string table(std::vector<row> rows) {
  for (row& cells : rows) {
    for (std::string& cell : cells) cell = printable(cell);
  }
  const std::vector<std::size_t> widths = column_widths(rows);
  std::string page;
  for (const row& cells : rows) page += laid_out(cells, widths);
  return page;
}

}  // namespace tidypool::text
