#include "summary.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <sstream>

namespace bench {

void summary::expect(const std::string& workload, const std::string& pool, bool is_rival) {
  if (rows_.empty() || rows_.back().workload != workload) rows_.push_back({workload, {}});
  rows_.back().entries.push_back({pool, is_rival});
}

bool summary::ReportContext(const Context& context) {
  PrintBasicContext(&GetErrorStream(), context);
  return true;
}

void summary::ReportRuns(const std::vector<Run>& runs) {
  for (const Run& run : runs) {
    if (run.run_type != Run::RT_Iteration) continue;
    samples_[run.run_name.function_name].push_back(run.real_accumulated_time * 1e9);
  }
}

// The spread is half the interquartile range, as a share of the median.
std::vector<summary::result> summary::results(const row& of) const {
  std::vector<result> found;
  for (const auto& [pool, is_rival] : of.entries) {
    const auto named = samples_.find(of.workload + "/" + pool);
    if (named == samples_.end()) continue;
    std::vector<double> sorted = named->second;
    std::ranges::sort(sorted);
    const std::size_t last = sorted.size() - 1;
    const double median = sorted[last / 2];
    const double spread = (sorted[last - last / 4] - sorted[last / 4]) / 2 / median;
    found.push_back({pool, is_rival, median, spread});
  }
  return found;
}

void summary::Finalize() {
  std::puts("Median cost in ns, its spread, and the cost divided by tidypool's");
  for (const row& each : rows_) {
    const std::vector<result> all = results(each);
    if (all.empty()) continue;
    const result* best = nullptr;
    for (const result& one : all) {
      if (one.is_rival && (!best || one.median < best->median)) best = &one;
    }
    std::printf("\n%s\n", each.workload.c_str());
    for (const result& one : all) {
      std::printf("  %-22s %10.0f  ±%3.0f%%  %6.2f×%s\n", one.pool.c_str(), one.median,
                  one.spread * 100, one.median / all.front().median,
                  &one == best ? "  <- the peer to beat" : "");
    }
  }
}

// A bar a pool, on a logarithmic scale of its cost against tidypool's, for the workloads that more
// than one peer runs.
void summary::draw_chart(std::ostream& out) const {
  constexpr int left = 170;
  std::ostringstream body;
  int y = 24;
  for (const row& each : rows_) {
    const std::vector<result> all = results(each);
    if (std::ranges::count(all, true, &result::is_rival) < 2) continue;
    body << "<text x='10' y='" << (y += 24) << "' font-weight='bold'>" << each.workload
         << "</text>\n";
    for (const result& one : all) {
      const double ratio = one.median / all.front().median;
      const long width = std::lround(std::max(2.0, 110 + 45 * std::log2(ratio)));
      y += 16;
      body << "<text x='" << left - 8 << "' y='" << y << "' text-anchor='end'>" << one.pool
           << "</text><rect x='" << left << "' y='" << y - 10 << "' height='12' width='" << width
           << "' fill='" << (&one == &all.front() ? "#1a7f64" : "#aab4be") << "'/><text x='"
           << left + width + 6 << "' y='" << y << "'>" << std::round(ratio * 10) / 10
           << "×</text>\n";
    }
  }
  out << "<svg xmlns='http://www.w3.org/2000/svg' width='740' height='" << y + 16
      << "' font-family='sans-serif' font-size='12'>\n"
      << "<rect width='100%' height='100%' fill='white'/>\n"
      << "<text x='10' y='22'>Cost divided by tidypool's, on a logarithmic scale. Shorter is "
         "better.</text>\n"
      << body.str() << "</svg>\n";
}

}  // namespace bench
