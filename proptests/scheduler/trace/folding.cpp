// Which steps a report shows.

#include <algorithm>

#include "proptests/base/text.hpp"
#include "proptests/scheduler/trace/trace_view.hpp"

namespace tidypool::scheduler {
namespace {

using lines = std::vector<trace_view::line>;

lines with_calls_folded(const lines& all) {
  lines result;
  for (const trace_view::line& next : all) {
    if (next.kind == line_kind::result) {
      const auto before = std::find_if(result.rbegin(), result.rend(), [&](const auto& earlier) {
        return earlier.kind != line_kind::step || earlier.thread != next.thread;
      });
      if (before != result.rend() && before->kind == line_kind::call &&
          before->thread == next.thread) {
        before->kind = line_kind::note;
        if (!next.text.empty()) before->text += " -> " + next.text;
        result.erase(before.base(), result.end());
        continue;
      }
    }
    result.push_back(next);
  }
  return result;
}

void indent_calls(lines& all) {
  std::map<unsigned, std::size_t> open_calls;
  for (auto& [kind, thread, text, stack] : all) {
    std::size_t& depth = open_calls[thread];
    if (kind == line_kind::result) {
      depth -= std::min<std::size_t>(depth, 1);
      text.insert(0, text.empty() ? "... returns" : "... -> ");
    }
    text.insert(0, 2 * std::min<std::size_t>(depth, 4), ' ');
    if (kind == line_kind::call) text += " ...", ++depth;
  }
}

/// Why a line is shown, from the weakest reason to the strongest.
enum class reason { none, outline, unheard, cause, last };

std::vector<reason> reasons_for(const lines& all) {
  constexpr std::size_t near = 3, last_rows = 12;
  std::vector<reason> reasons(all.size());
  const auto give = [&](reason why, std::size_t first, std::size_t end) {
    for (; first < std::min(end, all.size()); ++first)
      reasons[first] = std::max(reasons[first], why);
  };
  const auto back = [](std::size_t index, std::size_t count) {
    return index - std::min(index, count);
  };
  std::map<unsigned, bool> was_preempted;
  for (std::size_t index = 0; index < all.size(); ++index) {
    const auto& [kind, thread, text, stack] = all[index];
    if (index == 0 || all[index - 1].thread != thread) {
      give(reason::outline, back(index, near), index + near - 1);
    }
    if (std::exchange(was_preempted[thread], kind == line_kind::cause)) {
      give(reason::cause, index, index + near);
    }
    if (kind == line_kind::cause) give(reason::cause, back(index, near), index + near + 1);
    if (kind == line_kind::unheard) give(reason::unheard, back(index, near - 1), index + near);
    if (kind != line_kind::step) give(reason::outline, back(index, 1), index + 2);
  }
  give(reason::last, back(all.size(), all.size() > 100 ? last_rows : near), all.size());
  return reasons;
}

lines keeping(const lines& all, const std::vector<reason>& reasons, reason least) {
  lines result;
  for (std::size_t first = 0, end = 0; first < all.size(); first = end) {
    while (end < all.size() && reasons[end] < least) ++end;
    if (end - first < 2) {
      result.push_back(all[first]);
      end = first + 1;
      continue;
    }
    const bool is_alone = std::all_of(&all[first], &all[end - 1] + 1, [&](const auto& skipped) {
      return skipped.thread == all[first].thread;
    });
    const std::string indent(all[first].text.find_first_not_of(' ') % 16, ' ');
    const std::string count = '(' + text::counted(end - first, "more step");
    result.push_back({line_kind::note, all[first].thread,
                      indent + count + (is_alone ? ")" : ", of several threads)")});
  }
  return result;
}

}  // namespace

lines folded(const lines& steps, std::size_t most_rows) {
  lines all = with_calls_folded(steps);
  indent_calls(all);
  const std::vector<reason> reasons = reasons_for(all);
  lines shown;
  for (const reason least : {reason::outline, reason::unheard, reason::cause}) {
    shown = keeping(all, reasons, least);
    if (shown.size() <= most_rows) return shown;
  }
  // Only a schedule that was not shrunk has so many causes.
  if (shown.size() <= 3 * most_rows) return shown;
  const std::size_t dropped = shown.size() - 3 * most_rows;
  shown.erase(shown.begin() + 1, shown.begin() + static_cast<std::ptrdiff_t>(dropped));
  shown[0] = {line_kind::note, shown[1].thread,
              '(' + text::counted(dropped, "earlier row") + " left out)"};
  return shown;
}

}  // namespace tidypool::scheduler
