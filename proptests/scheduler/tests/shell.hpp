#pragma once

#include <sys/wait.h>

#include <cstdio>
#include <fstream>
#include <sstream>
#include <string>

namespace tidypool::scheduler {

struct printed {
  int status;
  std::string text;
};

inline printed shell(const std::string& command) {
  printed result{};
  FILE* const pipe = popen(("(" + command + ") 2>&1").c_str(), "r");
  for (int next = 0; (next = std::fgetc(pipe)) != EOF;) result.text += static_cast<char>(next);
  const int status = pclose(pipe);
  result.status = WEXITSTATUS(status);
  return result;
}

inline std::string contents_of(const std::string& file) {
  std::ostringstream text;
  text << std::ifstream(file).rdbuf();
  return text.str();
}

inline std::string golden(const std::string& name) {
  return contents_of(TIDYPOOL_SOURCE_DIR "/proptests/scheduler/tests/golden/" + name + ".txt");
}

/// The command on a report's last line.
inline std::string replay_command_in(const std::string& report) {
  const std::string label = "  replay: ";
  const std::size_t start = report.rfind(label) + label.size();
  return report.substr(start, report.find('\n', start) - start);
}

}  // namespace tidypool::scheduler
