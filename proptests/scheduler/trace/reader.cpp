#include "proptests/scheduler/trace/reader.hpp"

#include <algorithm>
#include <charconv>
#include <map>
#include <set>
#include <tuple>

#include "proptests/base/text.hpp"
#include "proptests/scheduler/runtime/trace_format.hpp"
#include "proptests/scheduler/trace/source_names.hpp"
#include "proptests/scheduler/trace/symbols.hpp"

namespace tidypool::scheduler {
namespace {

using reports::frame;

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

template <class Kind>
Kind counted_from(line_kind first, line_kind kind) {
  return static_cast<Kind>(static_cast<char>(kind) - static_cast<char>(first));
}

std::string default_thread_name(std::size_t number) {
  constexpr unsigned letters = 26;
  if (number >= letters) return "thread " + std::to_string(number + 1);
  return std::string("thread ") + static_cast<char>('A' + number);
}

std::string told_apart(const std::string& name, std::map<std::string, unsigned>& bearers) {
  const unsigned nth = ++bearers[name];
  return nth == 1 ? name : name + " (" + std::to_string(nth) + ")";
}

std::string_view noun_in(std::string_view key) { return key.substr(0, key.find(" #")); }

/// With the noun of what is used on it.
using source_line = std::tuple<std::string_view, std::string, unsigned>;

class trace_reader {
 public:
  trace_reader(std::string_view written, reports::finding& into)
      : lines_(lines_of(written)), found_(into), told_(into.trace) {}

  void read(const std::string& unnamed) {
    read_stacks();
    name_threads(unnamed);
    find_uses_of_atomics();
    for (const raw_line& next : lines_) {
      if (next.kind == line_kind::object) name_object(next);
    }
    for (const raw_line& next : lines_) {
      if (next.kind == line_kind::remark) {
        told_.remarks.push_back(name_of(next.thread) + ' ' + deed_of(next).text);
      } else if (is_of_a_step(next.kind)) {
        told_.steps.push_back(
            {counted_from<reports::step_kind>(line_kind::step, next.kind), deed_of(next)});
      } else if (next.kind >= line_kind::failure) {
        told_.ending.push_back({counted_from<reports::stance>(line_kind::failure, next.kind),
                                deed_of(with_call_site(next))});
      }
    }
    constexpr std::size_t most_remarks = 8;
    std::vector<std::string>& remarks = told_.remarks;
    if (remarks.size() > most_remarks) remarks.erase(remarks.begin(), remarks.end() - most_remarks);
    found_.what =
        with_names(found_.what, [&](auto one) { told_.objects[one].is_in_headline = true; });
  }

 private:
  void read_stacks() {
    std::map<std::size_t, std::vector<module_address>> addresses;
    std::vector<module_address> all;
    std::size_t last = 0;
    for (auto [kind, thread, number, rest] : lines_) {
      last = std::max(last, number);
      while (kind == line_kind::stack && !rest.empty()) {
        all.push_back(addresses[number].emplace_back(address_in(take_until(rest, field_mark))));
      }
    }
    const bool has_tool = look_up_code(all);
    told_.stacks.resize(last + 1);
    reach_.resize(last + 1);
    std::set<std::string> with_lines;
    for (const auto& [number, some] : addresses) {
      std::tie(told_.stacks[number], reach_[number]) = users_part_of(some);
      for (const frame& one : told_.stacks[number]) {
        if (one.line != 0) with_lines.insert(one.module);
      }
    }
    // Where the user's code has lines, a bare offset is in the checker's.
    for (reports::stack& calls : told_.stacks) {
      std::erase_if(calls, [&](const frame& one) {
        return one.file.empty() && one.function.empty() && with_lines.contains(one.module);
      });
    }
    if (!with_lines.empty() || std::ranges::all_of(told_.stacks, &reports::stack::empty)) return;
    found_.advice.push_back(reports::advice::build_with_lines);
    if (!has_tool) found_.advice.push_back(reports::advice::install_a_symbolizer);
  }

  void name_threads(const std::string& unnamed) {
    std::vector<std::string>& names = told_.threads;
    for (const raw_line& next : lines_) {
      names.resize(std::max<std::size_t>(names.size(), next.thread + 1));
      if (next.kind == line_kind::name && !next.text.empty()) names[next.thread] = next.text;
    }
    std::map<std::string, unsigned> bearers;
    unsigned count = 0;
    for (std::size_t thread = 0; thread < names.size(); ++thread) {
      std::string& name = names[thread];
      if (name.empty() && thread != 0 && !unnamed.empty()) {
        name = unnamed + ' ' + std::to_string(++count);
      }
      name = told_apart(name.empty() ? default_thread_name(thread) : name, bearers);
    }
  }

  /// An atomic may be used with no call to show it, as in `if (stop)`. So its name comes from the
  /// first of its uses whose line is plain, and on which no other code uses another atomic.
  void find_uses_of_atomics() {
    std::map<source_line, std::pair<std::uintptr_t, std::string_view>> first_on_line;
    for (const raw_line& next : lines_) {
      std::string_view rest = next.text;
      take_until(rest, mention_mark);
      const std::string_view key = take_until(rest, mention_mark);
      if (!is_of_a_step(next.kind) || noun_in(key) != "atomic" || told_.stacks[next.stack].empty())
        continue;
      uses_[key].insert(next.stack);
      const frame& top = told_.stacks[next.stack].front();
      const source_line line{"atomic", top.file, top.line};
      const auto [code, object] = first_on_line.try_emplace(line, top.offset, key).first->second;
      if (code != top.offset && object != key) spellings_[line] = "";
    }
  }

  std::string spelling_at(std::string_view noun, std::size_t stack) {
    // What the standard library writes is not what the user's line assigns to.
    const reach needed = noun == variable_key ? reach::immediate : reach::through_the_library;
    if (told_.stacks[stack].empty() || reach_[stack] < needed) return "";
    const frame& use = told_.stacks[stack].front();
    const auto [spelt, is_new] = spellings_.try_emplace({noun, use.file, use.line});
    if (is_new) spelt->second = name_on_line(noun, use.source());
    return spelt->second;
  }

  // A symbol alone is better than the source's name, and that than a symbol with an offset.
  void name_object(const raw_line& declared) {
    std::string_view rest = declared.text;
    const std::string_view key = take_until(rest, field_mark);
    std::string name = rest.empty() ? "" : variable_at(address_in(rest));
    if (name.empty() || name.find('+') != std::string::npos) {
      std::string spelt = spelling_at(noun_in(key), declared.stack);
      for (const std::size_t use : uses_[key]) {
        if (spelt.empty()) spelt = spelling_at(noun_in(key), use);
      }
      if (!spelt.empty()) name = spelt;
    }
    objects_[key] = told_.objects.size();
    told_.objects.push_back(
        {.name = name.empty() ? std::string(key) : told_apart(text::clipped(name, 40), namesakes_),
         .is_numbered = name.empty() && key != variable_key,
         .first_use = declared.stack});
  }

  /// `require` knows its own line, with debug information or without.
  raw_line with_call_site(raw_line failure) {
    std::string_view rest = failure.text;
    failure.text = take_until(rest, field_mark);
    if (rest.empty()) return failure;
    const auto number = static_cast<unsigned>(take_number(rest));
    const std::string_view base = rest.substr(rest.rfind('/') + 1);
    reports::stack calls = told_.stacks[failure.stack];
    if (calls.empty() || !(calls[0].file.empty() || calls[0].file.ends_with(base))) {
      calls.insert(calls.begin(), frame{});
    }
    if (calls[0].file.empty()) calls[0].file = rest;
    calls[0].line = number;
    failure.stack = told_.stacks.size();
    told_.stacks.push_back(std::move(calls));
    return failure;
  }

  reports::deed deed_of(const raw_line& line) const {
    reports::deed made{.thread = line.thread, .stack = line.stack};
    made.text = with_names(line.text, [&](std::size_t one) { made.object = one; });
    return made;
  }

  std::string name_of(std::size_t thread) const {
    return thread < told_.threads.size() ? told_.threads[thread] : default_thread_name(thread);
  }

  std::string with_names(std::string_view rest, auto on_object) const {
    std::string result;
    while (!rest.empty()) {
      result += take_until(rest, mention_mark);
      if (rest.find(mention_mark) == std::string_view::npos) continue;
      const std::string_view key = take_until(rest, mention_mark);
      std::size_t number = 0;
      if (const auto object = objects_.find(key); object != objects_.end()) {
        result += told_.objects[object->second].name;
        on_object(object->second);
      } else if (key.starts_with('@') && text::read_number(key.substr(1), number)) {
        if (number >= told_.stacks.size() || told_.stacks[number].empty()) continue;
        const frame& top = told_.stacks[number].front();
        result += (top.line != 0 ? " at " : " in ") + top.place();
      } else {
        result += text::read_number(key, number) ? name_of(number) : std::string(key);
      }
    }
    return result;
  }

  const std::vector<raw_line> lines_;
  reports::finding& found_;
  reports::trace& told_;
  std::vector<reach> reach_;                         // By stack.
  std::map<std::string_view, std::size_t> objects_;  // From keys to indices.
  std::map<std::string, unsigned> namesakes_;
  std::map<std::string_view, std::set<std::size_t>> uses_;  // From keys to stacks.
  std::map<source_line, std::string> spellings_;
};

}  // namespace

void read_trace(std::string_view written, const std::string& unnamed, reports::finding& into) {
  trace_reader(written, into).read(unnamed);
}

}  // namespace tidypool::scheduler
