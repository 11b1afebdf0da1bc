#include "proptests/scheduler/trace/source_names.hpp"

#include <vector>

#include "proptests/scheduler/runtime/trace_format.hpp"
#include "proptests/scheduler/trace/patterns.hpp"

namespace tidypool::scheduler {
namespace {

void replace_all(std::string& text, std::string_view old, std::string_view with) {
  for (std::size_t at = 0; (at = text.find(old, at)) != std::string::npos; at += with.size()) {
    text.replace(at, old.size(), with);
  }
}

/// That group of each match.
std::vector<std::string> matches(const std::string& pattern, std::size_t group,
                                 const std::string& text) {
  std::vector<std::string> found;
  for (std::vector<std::string>& groups : all_matches(pattern, text)) {
    found.push_back(std::move(groups.at(group)));
  }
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
    {"atomic", "load|store|exchange|fetch_[a-z]+|compare_exchange_[a-z]+|test_and_set",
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
  for (const std::string& bare : matches("^(.+)\\.[0-9]+$", 1, name)) name = bare;  // C's.
  return plain_name(name);
}

std::string name_on_line(std::string_view noun, const std::string& line) {
  const std::string word = "[A-Za-z_][A-Za-z0-9_]*";
  // Three groups: `slots[i & mask].lock` is one name, whatever stands between its brackets.
  const std::string name = '(' + word + R"((\[[^][]*\]|(\.|->|::))" + word + ")*)";
  std::vector<std::string> found;
  const auto add = [&](const std::string& pattern, std::size_t group) {
    for (std::string& one : matches(pattern, group, line)) found.push_back(std::move(one));
  };
  for (const usage& kind : usages) {
    if (kind.noun != noun) continue;
    const std::string call = std::string("(\\.|->)(") + kind.members + ") *\\(";
    add(name + call, 1);
    if (found.size() != matches(call, 0, line).size()) return "";
    const bool has_group = kind.functions[0] == '(';
    add(kind.functions + (" *\\( *&?" + name + " *[,)]"), has_group ? 2 : 1);
  }
  if (noun == variable_key) {
    // A declaration's name is the line's own local, and a call may write to anything.
    const std::string assigns = " *([-+*/%&|^]?=[^=]|\\+\\+|--)";
    const std::string start = "(^|[;{)]|else) *", by_libc = "(mem|st[rp]|f?read|recv|fgets)[a-z_]*";
    if (!matches("([^a-z]" + by_libc + "|printf|scanf) *\\(", 0, ' ' + line).empty()) return "";
    add(start + "(\\*?" + name + ')' + assigns, 2);
    add(start + "(\\+\\+|--)" + name, 3);
    if (found.size() != matches("[^=!<>]=[^=]|\\+\\+|--", 0, line).size()) return "";
  }
  if (noun == "atomic") {  // A statement that can use no other.
    add('^' + name + " *([-+&|^]?= *(true|false|nullptr|[0-9]+)|\\+\\+|--);", 1);
    add("^(\\+\\+|--)" + name + ';', 2);
  }
  if (noun.ends_with("mutex")) {
    const std::string guard = "(lock_guard|unique_lock|scoped_lock|shared_lock)(<[^(){}]*>)? +";
    const std::size_t guards = matches(guard, 1, line).size(), before = found.size();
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
