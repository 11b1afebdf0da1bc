#include "proptests/command/overwrites.hpp"

#include <strings.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "proptests/command/output.hpp"

namespace tidypool::command {
namespace {

namespace fs = std::filesystem;

// By any path or link. A device or a pipe has nothing to lose.
bool is_same_file(const std::string& output, const std::string& other) {
  std::error_code absent;
  return fs::is_regular_file(output, absent) &&
         fs::equivalent(output, other == "-" ? "/dev/stdin" : other, absent);
}

// Where a file that does not exist yet would be made. A link may lead there.
fs::path birthplace(const std::string& name) {
  constexpr int most_links = 40;
  std::error_code none;
  fs::path path = fs::absolute(name, none);
  for (int links = 0; links < most_links && fs::is_symlink(path, none); ++links) {
    path = path.parent_path() / fs::read_symlink(path, none);
  }
  return fs::weakly_canonical(path, none);
}

bool will_be_same_file(const std::string& output, const std::string& other) {
  std::error_code absent;
  if (fs::exists(output, absent)) return is_same_file(output, other);
  return !birthplace(output).empty() && birthplace(output) == birthplace(other);
}

// Without what an editor or a checkout may have added.
std::string opening_of(const std::string& path) {
  std::string text(512, '\0');
  std::ifstream file(path, std::ios::binary);
  text.resize(static_cast<std::size_t>(file.read(text.data(), std::ssize(text)).gcount()));
  std::erase(text, '\r');
  return text.erase(0, text.find_first_not_of(" \t\n\xEF\xBB\xBF"));
}

bool opens_junit(std::string_view text) {
  if (text.starts_with("<?xml")) text.remove_prefix(std::min(text.find('<', 1), text.size()));
  return text.starts_with("<testsuite");
}

// Only one of ours: its title begins with a verdict.
bool opens_page(const std::string& text) {
  const auto has_title = [&](std::string_view word) {
    return strncasecmp(text.c_str() + page_opening.size(), word.data(), word.size()) == 0;
  };
  return text.starts_with(page_opening) &&
         (has_title("pass") || has_title("fail") || has_title("undecided"));
}

std::string what_is(file_format format) {
  if (format == file_format::junit) return "a JUnit report";
  return format == file_format::page ? "a page that tidypool drew" : "JSON Lines";
}

std::vector<std::string> paths_of(const argument& spec) {
  if (const auto* many = std::get_if<std::vector<std::string>*>(&spec.target)) return **many;
  const std::string& one = *std::get<std::string*>(spec.target);
  return one.empty() ? std::vector<std::string>() : std::vector{one};
}

}  // namespace

bool holds(const std::string& path, file_format format) {
  if (std::error_code absent; !fs::is_regular_file(path, absent)) return false;
  const std::string text = opening_of(path);
  if (format == file_format::junit) return opens_junit(text);
  return format == file_format::page ? opens_page(text) : text.starts_with('{');
}

void refuse_to_replace(const std::string& path, file_format format) {
  std::error_code absent;
  if (!fs::is_regular_file(path, absent) || fs::is_empty(path, absent) || holds(path, format))
    return;
  throw input_error("that would overwrite " + path + ", which is neither empty nor " +
                    what_is(format) + "; name another file, or remove it");
}

void refuse_overwrites(const std::vector<argument>& all, const std::vector<std::string>& driver) {
  std::vector<std::string> inputs = driver;
  for (const argument& spec : all) {
    if (spec.is_input) std::ranges::copy(paths_of(spec), std::back_inserter(inputs));
  }
  std::vector<std::string> outputs{"/dev/stdout"};
  for (const argument& spec : all) {
    if (!spec.writes || paths_of(spec).empty()) continue;
    const std::string path = paths_of(spec).front();
    if (std::ranges::any_of(inputs, [&](const auto& each) { return is_same_file(path, each); })) {
      throw input_error(spec.name + " would overwrite the input " + path);
    }
    if (std::ranges::any_of(outputs,
                            [&](const auto& each) { return will_be_same_file(path, each); })) {
      throw input_error(spec.name + " would overwrite " + path + ", where other output goes");
    }
    refuse_to_replace(path, *spec.writes);
    outputs.push_back(path);
  }
}

std::string value_in(const std::vector<std::string>& words, const std::string& option) {
  for (std::size_t i = 0; i < words.size() && words[i] != "--"; ++i) {
    if (words[i] == option && i + 1 < words.size()) return words[i + 1];
    if (words[i].starts_with(option + '=')) return words[i].substr(option.size() + 1);
  }
  return "";
}

}  // namespace tidypool::command
