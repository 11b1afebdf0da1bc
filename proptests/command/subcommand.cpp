#include "proptests/command/subcommand.hpp"

#include <cerrno>
#include <cstring>
#include <fstream>

#include "proptests/base/text.hpp"
#include "proptests/command/overwrites.hpp"

namespace tidypool::command {

std::vector<entry>& registry() {
  static std::vector<entry> entries;
  return entries;
}

account no_verdict(reports::reason because, const std::string& why) {
  return {reports::undecided(because, why), "UNDECIDED: " + why + '\n'};
}

argument output_option(std::string name, file_format format, std::string& path, std::string help) {
  return {.name = std::move(name),
          .target = &path,
          .help = std::move(help),
          .placeholder = "FILE",
          .writes = format};
}

std::string save_failure(const std::string& path, std::string_view content,
                         std::vector<std::string> again, const shared_options& shared) {
  if (path.empty())
    return "  --save FILE keeps the failure, for " + text::joined(again, " ") + "\n";
  try {
    write_output({path, file_format::json_lines, std::string(content)});
  } catch (const input_error& error) {  // A bad path must not cost the user the failure.
    return std::string("  not saved: ") + error.what() + "\n";
  }
  again.insert(again.end(), {path, "--"});
  again.insert(again.end(), shared.driver.begin(), shared.driver.end());
  return "  replay: " + text::for_shell(again) + "\n";
}

void write_file(const std::string& path, std::string_view content) {
  std::ofstream file(path, std::ios::binary);
  file << content;
  file.close();
  if (!file) throw input_error(path + ": cannot write: " + std::strerror(errno));
}

void write_output(const output_file& wanted) {
  refuse_to_replace(wanted.path, wanted.format);
  write_file(wanted.path, wanted.content);
}

}  // namespace tidypool::command
