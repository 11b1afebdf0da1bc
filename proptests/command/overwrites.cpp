#include "proptests/command/overwrites.hpp"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>

namespace tidypool::command {
namespace {

namespace fs = std::filesystem;

// By any path or link. A device or a pipe has nothing to lose.
bool is_same_file(const std::string& output, const std::string& other) {
  std::error_code absent;
  return fs::is_regular_file(output, absent) &&
         fs::equivalent(output, other == "-" ? "/dev/stdin" : other, absent);
}

fs::path resolved(const std::string& path) {
  std::error_code unreachable;
  return fs::weakly_canonical(fs::absolute(path, unreachable), unreachable);
}

bool will_be_same_file(const std::string& output, const std::string& other) {
  std::error_code absent;
  if (fs::exists(output, absent)) return is_same_file(output, other);
  return !resolved(output).empty() && resolved(output) == resolved(other);
}

// A log may be rotated, as to run.jsonl.1.gz, or have any name.
bool is_existing_jsonl(const std::string& path) {
  const auto is_named_so = [](const fs::path& p) {
    const bool names_a_report = p.extension() == ".xml" || p.extension() == ".html";
    return !names_a_report && strcasestr(p.filename().c_str(), ".jsonl") != nullptr;
  };
  std::error_code absent;
  return fs::is_regular_file(path, absent) &&
         (is_named_so(path) || is_named_so(resolved(path)) || std::ifstream(path).peek() == '{');
}

std::vector<std::string> paths_of(const argument& spec) {
  if (const auto* many = std::get_if<std::vector<std::string>*>(&spec.target)) return **many;
  const std::string& one = *std::get<std::string*>(spec.target);
  return one.empty() ? std::vector<std::string>() : std::vector{one};
}

}  // namespace

void refuse_overwrites(const std::vector<argument>& all, const std::vector<std::string>& driver) {
  std::vector<std::string> inputs = driver;
  for (const argument& spec : all) {
    if (spec.is_input) std::ranges::copy(paths_of(spec), std::back_inserter(inputs));
  }
  std::vector<std::string> outputs;
  for (const argument& spec : all) {
    const bool is_report = spec.name == "--junit" || spec.name == "--html";
    if ((!is_report && spec.name != "--save") || paths_of(spec).empty()) continue;
    const std::string path = paths_of(spec).front();
    if (std::ranges::any_of(inputs, [&](const auto& each) { return is_same_file(path, each); })) {
      throw input_error(spec.name + " would overwrite the input " + path);
    }
    if (std::ranges::any_of(outputs,
                            [&](const auto& each) { return will_be_same_file(path, each); })) {
      throw input_error(spec.name + " would overwrite " + path + ", which another option writes");
    }
    if (is_report && is_existing_jsonl(path)) {
      throw input_error(spec.name + " would overwrite " + path +
                        " with a report; name another file");
    }
    outputs.push_back(path);
  }
}

std::string older_junit(const std::vector<std::string>& words) {
  constexpr std::string_view joined = "--junit=";
  std::string path;
  std::vector<std::string> others;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const bool is_ours = std::ranges::count(others, "--") == 0;
    if (is_ours && words[i] == "--junit" && i + 1 < words.size()) {
      path = words[++i];
    } else if (is_ours && words[i].starts_with(joined)) {
      path = words[i].substr(joined.size());
    } else if (is_ours && words[i] == "--html") {
      ++i;  // No input.
    } else {
      others.push_back(words[i]);
    }
  }
  const bool is_in_use =
      std::ranges::any_of(others, [&](const auto& each) { return is_same_file(path, each); });
  if (!is_same_file(path, path) || is_in_use || is_existing_jsonl(path)) return "";
  std::string start(512, ' ');
  std::ifstream(path).read(start.data(), std::ssize(start));
  return start.find("<testsuite") != std::string::npos ? path : "";
}

}  // namespace tidypool::command
