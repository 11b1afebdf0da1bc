#include "proptests/suites/selection.hpp"

#include <regex.h>
#include <strings.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "proptests/base/jsonl/reader.hpp"
#include "proptests/base/text.hpp"

namespace tidypool::suites {
namespace {

std::string trimmed(std::string_view line) {
  line = line.substr(0, line.find_last_not_of(" \t") + 1);
  return std::string(line.substr(std::min(line.find_first_not_of(" \t"), line.size())));
}

std::string in_lower_case(std::string name) {
  for (char& next : name) next = static_cast<char>(std::tolower(static_cast<unsigned char>(next)));
  return name;
}

/// A name may itself have a `#`, so the line is cut at the last one that leaves a test's name.
std::string name_on(const std::string& line, const std::set<std::string>& names,
                    std::size_t longest) {
  std::size_t comment = line.size();
  for (std::size_t end = line.size() + 1; end-- > 0;) {
    const bool may_end =
        end == line.size() ||
        (line[end] == '#' && (end == 0 || line[end - 1] == ' ' || line[end - 1] == '\t'));
    if (!may_end) continue;
    comment = end;
    const std::size_t size = line.find_last_not_of(" \t", end - 1) + 1;
    if (end > 0 && size <= longest && names.contains(line.substr(0, size))) break;
  }
  return trimmed(line.substr(0, comment));
}

}  // namespace

std::vector<std::string> mark_known(const std::string& path, std::vector<test>& tests) {
  constexpr std::size_t most_remarks = 10;
  std::set<std::string> names, known;
  std::map<std::string, std::string> by_lower_case;
  std::size_t longest = 0, strays = 0;
  for (const test& one : tests) {
    names.insert(trimmed(one.name));
    by_lower_case[in_lower_case(trimmed(one.name))] = one.name;
    longest = std::max(longest, one.name.size());
  }
  std::vector<std::string> remarks;
  jsonl::reader file(path);
  while (const std::optional<std::string_view> text = file.next_text()) {
    const std::string place = file.name() + ':' + std::to_string(file.line()) + ": ";
    if (text->find('\0') != std::string_view::npos) {
      throw jsonl::input_error(place +
                               "the text has a zero byte, as UTF-16 does; save it as UTF-8");
    }
    std::istringstream lines{std::string(*text)};
    for (std::string line; std::getline(lines, line, '\r');) {
      const std::string name = name_on(trimmed(line), names, longest);
      if (name.empty()) continue;
      known.insert(name);
      if (names.contains(name) || ++strays > most_remarks) continue;
      remarks.push_back(place + "no test is named \"" + text::clipped(name, 200) + '"');
      if (const auto alike = by_lower_case.find(in_lower_case(name));
          alike != by_lower_case.end()) {
        remarks.back() += "; letter case counts, and there is \"" + alike->second + '"';
      }
    }
  }
  if (strays > most_remarks) {
    remarks.push_back(file.name() + ": no test is named on " +
                      text::counted(strays - most_remarks, "more line"));
  }
  for (test& one : tests) one.is_known = known.contains(trimmed(one.name));
  return remarks;
}

void keep_matching(const std::string& pattern, std::vector<test>& tests) {
  regex_t compiled;
  if (const int error = regcomp(&compiled, pattern.c_str(), REG_EXTENDED | REG_NOSUB); error != 0) {
    char why[200];
    regerror(error, &compiled, why, sizeof why);
    throw jsonl::input_error("--tests: " + pattern + " is no regular expression: " + why);
  }
  std::erase_if(tests, [&](const test& one) {
    return regexec(&compiled, one.name.c_str(), 0, nullptr, 0) != 0;
  });
  regfree(&compiled);
}

void keep_shard(check::shard part, std::vector<test>& tests) {
  std::set<std::string> names, kept;
  for (const test& one : tests) names.insert(one.name);
  std::size_t place = 0;
  for (const std::string& name : names) {
    if (++place % part.count == part.index % part.count) kept.insert(name);
  }
  std::erase_if(tests, [&](const test& one) { return !kept.contains(one.name); });
}

}  // namespace tidypool::suites
