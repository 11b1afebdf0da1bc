#include "proptests/scheduler/trace/trace_view.hpp"

#include <algorithm>
#include <charconv>
#include <set>

#include "proptests/base/text.hpp"
#include "proptests/scheduler/runtime/thread.hpp"
#include "proptests/scheduler/trace/source_names.hpp"

namespace tidypool::scheduler {
namespace {

/// Removes the text up to a separator, and the separator, and returns that text.
std::string_view take_until(std::string_view& rest, char separator) {
  const std::string_view taken = rest.substr(0, rest.find(separator));
  rest.remove_prefix(std::min(rest.size(), taken.size() + 1));
  return taken;
}

std::uint64_t take_number(std::string_view& rest) {
  const std::string_view digits = take_until(rest, ' ');
  std::uint64_t number = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return number;
}

module_address address_in(std::string_view text) {
  const std::uintptr_t offset = take_number(text);
  return {std::string(text), offset};
}

struct raw_line {
  line_kind kind;
  unsigned thread;
  std::size_t stack;
  std::string_view text;
};

std::vector<raw_line> lines_of(std::string_view trace) {
  std::vector<raw_line> lines;
  while (!trace.empty()) {
    std::string_view rest = take_until(trace, '\0');
    const auto kind = static_cast<line_kind>(rest.front());
    rest.remove_prefix(1);
    const auto thread = static_cast<unsigned>(take_number(rest));
    const std::size_t stack = take_number(rest);
    lines.push_back({kind, thread, stack, rest});
  }
  return lines;
}

/// By their numbers. Also says whether they could be looked up.
std::pair<std::map<std::size_t, users_stack>, bool> stacks_of(const std::vector<raw_line>& lines) {
  std::map<std::size_t, std::vector<module_address>> addresses;
  std::vector<module_address> all;
  for (auto [kind, thread, number, rest] : lines) {
    while (kind == line_kind::stack && !rest.empty()) {
      all.push_back(addresses[number].emplace_back(address_in(take_until(rest, field_mark))));
    }
  }
  const bool has_tool = look_up_code(all);
  std::map<std::size_t, users_stack> stacks;
  std::set<std::string> with_lines;
  for (const auto& [number, some] : addresses) {
    for (const frame& one : (stacks[number] = users_part_of(some)).frames) {
      if (one.line != 0) with_lines.insert(one.at.module);
    }
  }
  // Where the user's code has lines, a bare offset is in the checker's.
  for (auto& [number, stack] : stacks) {
    std::erase_if(stack.frames, [&](const frame& one) {
      return one.file.empty() && one.function.empty() && with_lines.contains(one.at.module);
    });
    stack.direct = stack.direct && !stack.frames.empty();
  }
  return {std::move(stacks), has_tool};
}

/// `require` knows its own line, with debug information or without.
void put_call_site_first(trace_view::line& failure) {
  std::string_view rest = failure.text;
  std::string words(take_until(rest, field_mark));
  if (!rest.empty()) {
    const auto number = static_cast<unsigned>(take_number(rest));
    const std::string_view base = rest.substr(rest.rfind('/') + 1);
    std::vector<frame>& stack = failure.stack;
    if (stack.empty() || !(stack[0].file.empty() || stack[0].file.ends_with(base))) {
      stack.insert(stack.begin(), frame{});
    }
    if (stack[0].file.empty()) stack[0].file = rest;
    stack[0].line = number;
  }
  failure.text = std::move(words);
}

std::string told_apart(const std::string& name, std::map<std::string, unsigned>& bearers) {
  const unsigned nth = ++bearers[name];
  return nth == 1 ? name : name + " (" + std::to_string(nth) + ")";
}

}  // namespace

trace_view::trace_view(std::string_view trace, const std::string& unnamed) {
  const std::vector<raw_line> lines = lines_of(trace);
  bool has_tool = true;
  std::tie(stacks_, has_tool) = stacks_of(lines);
  for (const auto& [kind, thread, stack, text] : lines) {
    if (kind == line_kind::stack) continue;
    line next{kind, thread, std::string(text), stacks_[stack].frames};
    if (kind == line_kind::failure) put_call_site_first(next);
    if (kind == line_kind::name) {
      if (std::string& name = threads_[thread]; !text.empty()) name = text;
    } else if (kind == line_kind::remark) {
      remarks.push_back(mention(thread) + ' ' + next.text);
    } else if (kind == line_kind::object) {
      name_object(next, stacks_[stack].direct);
    } else {
      const bool ends = kind == line_kind::failure || kind == line_kind::blocked;
      (ends ? ending : steps).push_back(std::move(next));
    }
  }
  name_threads(unnamed);
  for (line& next : steps) next.text = with_names(next.text);
  for (line& next : ending) next.text = with_names(next.text);

  constexpr std::size_t most_remarks = 8;
  if (remarks.size() > most_remarks) remarks.erase(remarks.begin(), remarks.end() - most_remarks);
  for (std::string& remark : remarks) remark = with_names(remark);

  const auto has = [&](auto wanted) {
    return std::ranges::any_of(stacks_, [&](const auto& numbered_stack) {
      return std::ranges::any_of(numbered_stack.second.frames, wanted);
    });
  };
  if (has([](const frame&) { return true; }) &&
      !has([](const frame& one) { return one.line != 0; })) {
    advice = has_tool ? "For files and lines, build with -g."
                      : "For files and lines, build with -g and install binutils' addr2line.";
  }
}

void trace_view::name_threads(const std::string& unnamed) {
  std::map<std::string, unsigned> bearers;
  unsigned count = 0;
  for (auto& [thread, name] : threads_) {
    if (name.empty() && thread != 0 && !unnamed.empty())
      name = unnamed + ' ' + std::to_string(++count);
    if (name.empty()) name = default_thread_name(thread);
    name = told_apart(name, bearers);
  }
}

// A symbol alone is better than the source's name, and that than a symbol with an offset.
void trace_view::name_object(const line& declared, bool direct) {
  std::string_view rest = declared.text;
  const std::string key(take_until(rest, field_mark));
  std::string name = rest.empty() ? "" : variable_at(address_in(rest));
  if (direct && (name.empty() || name.find('+') != std::string::npos)) {
    const std::string noun = key.substr(0, key.find(" #"));
    const frame& use = declared.stack[0];
    const auto [spelt, is_new] = spellings_.try_emplace({noun, use.file, use.line});
    if (is_new) spelt->second = name_on_line(noun, use.source());
    if (!spelt->second.empty()) name = spelt->second;
  }
  if (name.empty()) {
    if (!declared.stack.empty() && key != variable_key)
      numbered.push_back({declared.kind, 0, key, declared.stack});
    return;
  }
  name = text::clipped(name, 40);
  objects_[key] = told_apart(name, namesakes_);
}

std::string trace_view::name_of(unsigned thread) const {
  const auto given = threads_.find(thread);
  return given != threads_.end() ? given->second : default_thread_name(thread);
}

std::string trace_view::with_names(std::string_view rest) const {
  std::string result;
  while (!rest.empty()) {
    result += take_until(rest, mention_mark);
    if (rest.find(mention_mark) == std::string_view::npos) continue;
    std::string_view key = take_until(rest, mention_mark);
    if (const auto object = objects_.find(key); object != objects_.end()) {
      result += object->second;
    } else if (key.starts_with('@')) {
      key.remove_prefix(1);
      const auto stack = stacks_.find(take_number(key));
      if (stack == stacks_.end() || stack->second.frames.empty()) continue;
      const frame& top = stack->second.frames.front();
      result += (top.line != 0 ? " at " : " in ") + top.place();
    } else if (!key.empty() && key.find_first_not_of("0123456789") == std::string_view::npos) {
      result += name_of(static_cast<unsigned>(take_number(key)));
    } else {
      result += key;
    }
  }
  return result;
}

std::string trace_view::where() const {
  const bool has_culprit = !ending.empty() && ending.front().kind == line_kind::failure;
  std::set<std::string> places, joins;
  for (const line& next : ending) {
    if (next.stack.empty() || (has_culprit && next.kind != line_kind::failure)) continue;
    const frame& top = next.stack.front();
    const bool goes_round = next.text.starts_with("again and again");
    const std::string exact = goes_round      ? top.function
                              : top.line != 0 ? top.file + ':' + std::to_string(top.line)
                                              : top.at.module + '+' + std::to_string(top.at.offset);
    // Which of the stuck threads is being joined tells nothing.
    (next.text.starts_with("waits to join") ? joins : places).insert(exact);
  }
  if (places.empty()) places = joins;
  return text::joined({places.begin(), places.end()});
}

}  // namespace tidypool::scheduler
