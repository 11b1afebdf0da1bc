#include "proptests/tests/mutants/patch.hpp"

#include <algorithm>
#include <cctype>
#include <istream>
#include <stdexcept>
#include <string_view>

namespace tidypool::mutants {
namespace {

constexpr std::size_t npos = std::string::npos;

// A text without its whitespace.
struct squeezed {
  explicit squeezed(std::string_view original) {
    for (std::size_t at = 0; at < original.size(); ++at) {
      if (std::isspace(static_cast<unsigned char>(original[at]))) continue;
      text += original[at];
      places.push_back(at);
    }
  }

  std::string text;
  std::vector<std::size_t> places;  // Of each character, in the original.
};

// A stretch of a squeezed file.
struct region {
  const std::string* path;
  const squeezed* file;
  std::size_t begin, end;
};

struct edit {
  std::string text;
  std::string origin;
};

// By the stretch of the original file that each replaces. Insertions at one place keep their order.
using edit_list = std::multimap<std::pair<std::size_t, std::size_t>, edit>;

region find_once(const std::vector<region>& regions, const std::string& wanted, const hunk& in) {
  const std::string needle = squeezed(wanted).text;
  std::vector<region> found;
  for (const auto& [path, file, begin, end] : regions) {
    const std::string_view text = std::string_view(file->text).substr(0, end);
    for (auto at = text.find(needle, begin); at != npos; at = text.find(needle, at + 1)) {
      found.push_back({path, file, at, at + needle.size()});
    }
  }
  if (found.size() == 1) return found.front();
  throw std::runtime_error(in.origin + ": the patch no longer applies: `" + wanted + "` occurs " +
                           std::to_string(found.size()) + " times, not once");
}

// Extends the start of a function or class to its closing brace.
region with_body(region scope) {
  const std::string& text = scope.file->text;
  int depth = 0;
  for (scope.end = scope.begin; scope.end < text.size();) {
    const char each = text[scope.end++];
    if (each == '{') ++depth;
    if (each == '}' && --depth == 0) break;
  }
  return scope;
}

std::string old_text(const hunk& change) {
  std::string text;
  for (const auto& line : change.lines) {
    if (line.sign != '+') text += (text.empty() ? "" : " ") + line.text;
  }
  if (text.empty()) throw std::runtime_error(change.origin + ": the hunk has no line to match");
  return text;
}

std::string with_switch(std::string text, std::size_t number) {
  constexpr std::string_view word = "MUTANT";
  for (auto at = text.find(word); at != npos; at = text.find(word, at)) {
    text.replace(at, word.size(), "::tidypool::mutants::is_on(" + std::to_string(number) + ")");
  }
  return text;
}

void add_edits(const hunk& change, std::size_t number, region match, edit_list& edits) {
  const std::vector<std::size_t>& places = match.file->places;
  std::size_t next = match.begin;
  std::size_t cursor = places[next];
  for (const auto& line : change.lines) {
    if (line.sign == '+') {
      edits.insert({{cursor, cursor}, {' ' + with_switch(line.text, number) + ' ', change.origin}});
      continue;
    }
    const std::size_t begin = places[next];
    next += squeezed(line.text).text.size();
    cursor = places[next - 1] + 1;
    if (line.sign == '-') edits.insert({{begin, cursor}, {"", change.origin}});
  }
}

// No line is added, so a compiler's or a debugger's line numbers hold for core/ too.
std::string edited(const std::string& original, const edit_list& edits) {
  std::string text;
  std::size_t copied = 0;
  for (const auto& [stretch, each] : edits) {
    if (stretch.first < copied) {
      throw std::runtime_error(each.origin + ": the hunk changes text that another one removes");
    }
    text.append(original, copied, stretch.first - copied).append(each.text);
    copied = stretch.second;
  }
  return text.append(original, copied);
}

std::string trimmed(const std::string& text) {
  const squeezed solid(text);
  if (solid.text.empty()) return {};
  return text.substr(solid.places.front(), solid.places.back() + 1 - solid.places.front());
}

void read_line(const std::string& line, const std::string& origin, std::vector<patch>& patches) {
  const auto colon = line.find(':');
  if (line.starts_with("mutant ") && colon != npos) {
    const std::string name = trimmed(line.substr(7, colon - 7));
    if (std::ranges::count(patches, name, &patch::name) > 0) {
      throw std::runtime_error(origin + ": there is already a mutant called " + name);
    }
    patches.push_back({name, trimmed(line.substr(colon + 1))});
  } else if (line.starts_with("@@") && !patches.empty()) {
    patches.back().hunks.push_back({origin, trimmed(line.substr(2))});
  } else if (line.find_first_of(" +-") == 0 && !patches.empty() && !patches.back().hunks.empty()) {
    const std::string text = trimmed(line.substr(1));
    if (!text.empty()) patches.back().hunks.back().lines.push_back({line.front(), text});
  } else {
    throw std::runtime_error(origin + ": expected `mutant NAME: FAULT`, then `@@ SCOPE`, then " +
                             "lines that begin with a space, `-` or `+`");
  }
}

}  // namespace

std::vector<patch> read_patches(std::istream& in, const std::string& file_name) {
  std::vector<patch> patches;
  std::string line;
  for (int number = 1; std::getline(in, line); ++number) {
    if (line.starts_with("\xEF\xBB\xBF")) line.erase(0, 3);  // A byte order mark.
    if (line.starts_with('#') || trimmed(line).empty()) continue;
    read_line(line, file_name + ':' + std::to_string(number), patches);
  }
  return patches;
}

source_tree apply_patches(const std::vector<patch>& patches, source_tree sources) {
  std::map<std::string, squeezed> files;
  std::vector<region> everywhere;
  for (const auto& [path, text] : sources) {
    const squeezed& file = files.try_emplace(path, text).first->second;
    everywhere.push_back({&path, &file, 0, file.text.size()});
  }
  std::map<std::string, edit_list> edits;
  for (std::size_t number = 0; number < patches.size(); ++number) {
    for (const hunk& change : patches[number].hunks) {
      const region scope = with_body(find_once(everywhere, change.scope, change));
      add_edits(change, number, find_once({scope}, old_text(change), change), edits[*scope.path]);
    }
  }
  for (auto& [path, list] : edits) sources[path] = edited(sources[path], list);
  return sources;
}

}  // namespace tidypool::mutants
