// Histories in shorthand, for tests.
#pragma once

#include <algorithm>
#include <cctype>
#include <sstream>
#include <string>
#include <vector>

#include "proptests/pools/judge/judge.hpp"
#include "proptests/pools/logs/read.hpp"

namespace tidypool::history {

// Steps are parted by semicolons, and each begins with its thread:
//
//   A submit 1 = accepted     a call and its return      w run 1      a start and its end
//   A >submit 1               the call alone             w start 1, w end 1
//   A <submit = accepted      the return alone           - quiescent, - dropped 1, - terminated 0
//   A repeat 1                a periodic task is accepted
class script {
 public:
  // `header` holds the fields of the first line, other than the format.
  static record parse(const std::string& steps, const std::string& header = "") {
    jsonl::reader input("script", lines(steps, header));
    return read_jsonl(input);
  }

  static std::string lines(const std::string& steps, const std::string& header = "") {
    script made;
    made.text_ = R"({"format":1)" + (header.empty() ? "" : "," + header) + "}\n";
    std::istringstream all(steps);
    for (std::string step; std::getline(all, step, ';');) made.add(step);
    return made.text_;
  }

 private:
  void add(const std::string& step) {
    const std::size_t equals = step.find('=');
    std::string word, given, answer;
    std::istringstream(step.substr(0, equals)) >> thread_ >> word >> given;
    if (equals != std::string::npos) std::istringstream(step.substr(equals + 1)) >> answer;
    if (word == "run") {
      line("start", field("task", given));
      line("end", field("task", given));
    } else if (word == "repeat") {
      line("call", field("op", "submit") + field("task", given) + field("periodic", "true"));
      line("return", field("op", "submit") + field("result", "accepted"));
    } else if (std::ranges::count(kind_names, word) > 0) {
      line(word, field(word == "terminated" ? "workers" : "task", given));
    } else {
      const std::string op = field("op", word.substr(word[0] == '<' || word[0] == '>' ? 1 : 0));
      if (word[0] != '<')
        line("call", op + field(op.find("set_") != op.npos ? "value" : "task", given));
      if (word[0] != '>') line("return", op + field("result", answer));
    }
  }

  static std::string field(const std::string& key, const std::string& given) {
    if (given.empty()) return "";
    const bool is_json =
        std::isalpha(given[0]) == 0 || given == "true" || given == "false" || given == "null";
    return ",\"" + key + "\":" + (is_json ? given : '"' + given + '"');
  }

  void line(const std::string& event, const std::string& fields) {
    text_ += R"({"event":")" + event + R"(","thread":")" + thread_ + '"' + fields + "}\n";
  }

  std::string text_, thread_;
};

// "pass", "undecided", or the broken promises.
inline std::string summary(const judgement& found) {
  if (found.broken.empty()) return std::string(to_string(found.verdict));
  std::string names;
  for (const finding& one : found.broken)
    names.append(names.empty() ? "" : " ").append(one.promise);
  return names;
}

}  // namespace tidypool::history
