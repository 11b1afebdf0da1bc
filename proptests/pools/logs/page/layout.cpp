#include "proptests/pools/logs/page/layout.hpp"

#include <map>

namespace tidypool::history {
namespace {

constexpr moment shown_whole = 200;  // Events in the longest history that is drawn in full.
constexpr moment context = 12;       // Events on each side of a piece of evidence.
constexpr std::size_t most_rows = 6;

std::vector<layout::column> columns_around(const std::vector<moment>& centres, moment reach,
                                           moment size) {
  std::vector<layout::column> columns;
  moment next = 0;
  for (const moment centre : centres) {
    const moment from = centre - std::min(centre, reach);
    if (from > next) columns.push_back({next, from - next});
    for (next = std::max(next, from); next < size && next <= centre + reach; ++next) {
      columns.push_back({next, 0});
    }
  }
  if (next < size) columns.push_back({next, size - next});
  return columns;
}

}  // namespace

layout::layout(const event_index& d, const std::vector<finding>& findings) {
  for (const finding& one : findings)
    evidence.insert(evidence.end(), one.evidence.begin(), one.evidence.end());
  std::ranges::sort(evidence);
  if (d.size() <= shown_whole) {
    columns = columns_around({0}, shown_whole, d.size());
  } else if (evidence.empty()) {
    columns = columns_around({0, d.size() - 1}, shown_whole / 2, d.size());
  } else {
    columns = columns_around(evidence, context, d.size());
  }

  std::map<id, std::size_t> lane_of;
  for (const column& c : columns) {
    // An end is drawn in the lane of its start.
    const id thread = d[d[c.first].kind == kind::end ? d.partner(c.first) : c.first].thread;
    if (c.skipped == 0 && thread != nobody && lane_of.emplace(thread, lanes.size()).second) {
      lanes.push_back({.thread = thread});
    }
  }

  std::vector<std::vector<moment>> open(lanes.size());  // The end of the latest bar in each row.
  for (moment at = 0; at < d.size(); ++at) {
    const auto its = lane_of.find(d[at].thread);
    if (its == lane_of.end() || (d[at].kind != kind::call && d[at].kind != kind::start)) continue;
    const std::size_t first = column_of(at);
    if (columns[first].skipped > 0 && column_of(d.partner(at)) == first) continue;
    std::vector<moment>& ends = open[its->second];
    const auto free = std::ranges::find_if(ends, [&](moment end) { return end < at; });
    const auto row = static_cast<std::size_t>(free - ends.begin());
    if (row == most_rows) continue;
    ends.resize(std::max(ends.size(), row + 1));
    ends[row] = d.partner(at);
    lanes[its->second].rows = ends.size();
    lanes[its->second].bars.push_back({at, d.partner(at), row});
  }
}

std::size_t layout::column_of(moment at) const {
  const auto after = std::ranges::upper_bound(columns, at, {}, &column::first);
  return static_cast<std::size_t>(after - columns.begin()) - 1;
}

}  // namespace tidypool::history
