#include "proptests/scheduler/search/trace_view.hpp"

#include <algorithm>
#include <charconv>

#include "proptests/report/table.hpp"
#include "proptests/report/text.hpp"
#include "proptests/scheduler/runtime/thread.hpp"

namespace tidypool::scheduler {
namespace {

constexpr std::size_t most_rows = 160;
constexpr std::size_t most_blocked = 24;
/// Of a run of one thread's steps, those next to a switch are the ones that matter.
constexpr std::size_t first_steps_shown = 2;
constexpr std::size_t last_steps_shown = 3;

/// Removes the text up to a separator, and the separator, and returns that text.
std::string_view take_until(std::string_view& rest, char separator) {
  const std::string_view taken = rest.substr(0, rest.find(separator));
  rest.remove_prefix(std::min(rest.size(), taken.size() + 1));
  return taken;
}

unsigned number_in(std::string_view digits) {
  unsigned number = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return number;
}

}  // namespace

trace_view::trace_view(std::string_view trace, const std::string& unnamed) {
  unsigned last_thread = 0;
  while (!trace.empty()) {
    std::string_view rest = take_until(trace, '\0');
    const std::string_view head = take_until(rest, ' ');
    if (head.empty()) continue;
    line next{static_cast<line_kind>(head.front()), number_in(head.substr(1)), std::string(rest)};
    last_thread = std::max(last_thread, next.thread);
    if (next.kind == line_kind::name) {
      if (!next.text.empty()) names_[next.thread] = next.text;
    } else {
      (next.kind == line_kind::blocked ? blocked_ : lines_).push_back(std::move(next));
    }
  }
  for (unsigned thread = 1, count = 0; thread <= last_thread && !unnamed.empty(); ++thread) {
    if (!names_.contains(thread)) names_[thread] = unnamed + ' ' + std::to_string(++count);
  }
  std::map<std::string, unsigned> bearers;
  for (auto& [thread, name] : names_) {
    if (const unsigned count = ++bearers[name]; count > 1)
      name += " (" + std::to_string(count) + ")";
  }
}

std::string trace_view::name_of(unsigned thread) const {
  const auto given = names_.find(thread);
  return given != names_.end() ? given->second : default_thread_name(thread);
}

std::string trace_view::with_names(std::string_view rest) const {
  std::string result;
  while (!rest.empty()) {
    result += take_until(rest, mention_mark);
    const std::size_t digits = rest.find_first_not_of("0123456789");
    if (digits != 0 && digits != std::string_view::npos && rest[digits] == mention_mark) {
      result += name_of(number_in(take_until(rest, mention_mark)));
    }
  }
  return result;
}

std::vector<trace_view::line> trace_view::with_calls_folded() const {
  std::vector<line> folded;
  for (const line& next : lines_) {
    if (next.kind == line_kind::result) {
      const auto before = std::find_if(folded.rbegin(), folded.rend(), [&](const line& earlier) {
        return earlier.kind != line_kind::step || earlier.thread != next.thread;
      });
      if (before != folded.rend() && before->kind == line_kind::call &&
          before->thread == next.thread) {
        before->kind = line_kind::note;
        if (!next.text.empty()) before->text += " -> " + next.text;
        folded.erase(before.base(), folded.end());
        continue;
      }
    }
    folded.push_back(next);
  }
  return folded;
}

std::string trace_view::columns() const {
  const std::vector<line> lines = with_calls_folded();
  std::vector<text::moment> moments;
  std::map<unsigned, std::size_t> open_calls;
  const auto show = [&](const line& next) {
    std::size_t& depth = open_calls[next.thread];
    std::string what = with_names(next.text);
    if (next.kind == line_kind::result) {
      depth -= std::min<std::size_t>(depth, 1);
      what = what.empty() ? "... returns" : "... -> " + what;
    }
    what.insert(0, 2 * std::min<std::size_t>(depth, 4), ' ');
    if (next.kind == line_kind::call) {
      what += " ...";
      ++depth;
    }
    moments.push_back({name_of(next.thread), std::move(what)});
  };

  for (auto next = lines.begin(); next != lines.end();) {
    const auto end = std::find_if(next, lines.end(), [&](const line& later) {
      return later.kind != line_kind::step || later.thread != next->thread;
    });
    const std::span<const line> run(next, std::max(end, next + 1));
    if (run.size() > first_steps_shown + last_steps_shown + 1) {
      const std::size_t left_out = run.size() - first_steps_shown - last_steps_shown;
      std::ranges::for_each(run.first(first_steps_shown), show);
      show({line_kind::step, next->thread, "(" + text::counted(left_out, "more step") + ")"});
      std::ranges::for_each(run.last(last_steps_shown), show);
    } else {
      std::ranges::for_each(run, show);
    }
    next += std::ssize(run);
  }

  if (moments.size() <= most_rows) return text::timeline(moments);
  return "  (" + text::counted(moments.size() - most_rows, "earlier row") + " left out)\n" +
         text::timeline({moments.end() - most_rows, moments.end()});
}

std::string trace_view::blocked() const {
  std::vector<text::row> rows;
  for (const line& next : std::span(blocked_).first(std::min(blocked_.size(), most_blocked))) {
    rows.push_back({name_of(next.thread) + ' ' + with_names(next.text)});
  }
  if (blocked_.size() > most_blocked) {
    rows.push_back({"and " + text::counted(blocked_.size() - most_blocked, "more thread")});
  }
  return rows.empty() ? "" : text::table(std::move(rows));
}

}  // namespace tidypool::scheduler
