#include "proptests/scheduler/trace/source_names.hpp"

#include <regex.h>

#include <vector>

#include "proptests/scheduler/runtime/thread.hpp"

namespace tidypool::scheduler {
namespace {

void replace_all(std::string& text, std::string_view old, std::string_view with) {
  for (std::size_t at = 0; (at = text.find(old, at)) != std::string::npos; at += with.size()) {
    text.replace(at, old.size(), with);
  }
}

/// That group of each match.
std::vector<std::string> matches(const std::string& pattern, std::size_t group, const char* text) {
  std::vector<std::string> found;
  regex_t compiled;
  if (regcomp(&compiled, pattern.c_str(), REG_EXTENDED) != 0) return found;
  for (regmatch_t parts[8]; regexec(&compiled, text, std::size(parts), parts, 0) == 0;) {
    found.emplace_back(text + parts[group].rm_so, text + parts[group].rm_eo);
    text += parts[0].rm_eo;
  }
  regfree(&compiled);
  return found;
}

struct usage {
  std::string_view noun;
  const char* members;
  const char* functions;
};

constexpr usage usages[] = {
    {"mutex", "lock|unlock|try_lock[a-z_]*", "(pthread_mutex|pthread_spin|mtx)_[a-z]+"},
    {"shared mutex", "(try_|un)?lock[a-z_]*", "pthread_rwlock_[a-z]+"},
    {"condition", "wait[a-z_]*|notify_[a-z]+", "(pthread_cond|cnd)_[a-z]+"},
    {"semaphore", "acquire|release", "sem_[a-z]+"},
    {"barrier", "arrive[a-z_]*", "pthread_barrier_wait"},
    {"atomic", "load|store|exchange|fetch_[a-z]+|compare_exchange_[a-z]+|test_and_set|wait",
     "_*atomic_[a-z_]+"}};

}  // namespace

std::string plain_name(std::string_view function) {
  std::string text(function);
  replace_all(text, "(anonymous namespace)::", "");
  std::string name;
  int depth = 0;
  for (const char next : text) {
    const bool is_in_operator = depth == 0 && name.ends_with("operator") && next != '(';
    if (is_in_operator) break;
    if (next == '<' || next == '(' || next == '[') ++depth;
    if (depth == 0 && next != '{' && next != '}') name += next;
    if ((next == '>' || next == ')' || next == ']') && depth > 0) --depth;
  }
  replace_all(name, " const", "");
  name.erase(name.find_last_not_of(" &") + 1);
  name.erase(0, name.rfind(' ') + 1);  // The type of a template's result.
  const std::size_t lambda =
      std::min({name.find("lambda#"), name.find("'lambda"), name.find("$_")});
  if (lambda != std::string::npos) return name.substr(0, lambda) + "lambda";
  return name == "operator" ? "lambda" : name.ends_with("::operator") ? name + "()" : name;
}

std::string plain_variable_name(std::string_view variable) {
  std::string name(variable);
  replace_all(name, "(anonymous namespace)::", "");
  if (const std::size_t call = name.rfind(')'); call != std::string::npos) {
    name.erase(0, name.find("::", call) + 2);
  }
  for (const std::string& bare : matches("^(.+)\\.[0-9]+$", 1, name.c_str())) name = bare;  // C's.
  return plain_name(name);
}

std::string name_on_line(std::string_view noun, const std::string& line) {
  const std::string name = "([A-Za-z_]([][A-Za-z0-9_.]|->|::)*)";
  const char* const code = line.c_str();
  std::vector<std::string> found;
  const auto add = [&](const std::string& pattern, std::size_t group) {
    for (std::string& one : matches(pattern, group, code)) found.push_back(std::move(one));
  };
  for (const usage& kind : usages) {
    if (kind.noun != noun) continue;
    add(name + "(\\.|->)(" + kind.members + ") *\\(", 1);
    const bool has_group = kind.functions[0] == '(';
    add(kind.functions + (" *\\( *&?" + name + " *[,)]"), has_group ? 2 : 1);
  }
  if (noun == variable_key) {
    add(name + " *([-+*/%&|^]?=[^=]|\\+\\+|--)", 1);
    add("(\\+\\+|--)" + name, 2);
  }
  if (noun == "atomic") {  // A statement that can use no other.
    add('^' + name + " *([-+&|^]?= *(true|false|nullptr|[0-9]+)|\\+\\+|--);", 1);
    add("^(\\+\\+|--)" + name + ';', 2);
  }
  if (noun.ends_with("mutex")) {
    const std::string guard = "(lock_guard|unique_lock|scoped_lock|shared_lock)(<[^(){}]*>)? +";
    const std::size_t guards = matches(guard, 1, code).size(), before = found.size();
    add(guard + "[A-Za-z0-9_]+ *[({] *\\*?" + name + " *(, *std::[a-z_]+)?[)}] *;", 3);
    if (found.size() - before != guards) return "";
  }
  for (const std::string& other : found) {
    if (other != found.front()) return "";
  }
  if (found.empty()) return "";
  return found.front().starts_with("this->") ? found.front().substr(6) : found.front();
}

}  // namespace tidypool::scheduler
