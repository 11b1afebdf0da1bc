#include "proptests/command/subcommand.hpp"

#include <cerrno>
#include <cstring>
#include <fstream>

namespace tidypool::command {

std::vector<entry>& registry() {
  static std::vector<entry> entries;
  return entries;
}

void write_file(const std::string& path, std::string_view content) {
  std::ofstream file(path, std::ios::binary);
  file << content;
  file.close();
  if (!file) throw input_error(path + ": cannot write: " + std::strerror(errno));
}

}  // namespace tidypool::command
