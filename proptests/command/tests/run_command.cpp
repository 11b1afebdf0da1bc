#include "proptests/command/tests/run_command.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <sstream>
#include <system_error>

namespace tidypool::command {

run_result run_program(std::vector<std::string> words, std::string_view input) {
  const scratch_folder folder;
  const std::string streams[] = {folder.write("in", input), folder.write("out", ""),
                                 folder.write("err", "")};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    posix_spawn_file_actions_addopen(&actions, stream, streams[stream].c_str(), O_RDWR, 0);
  }
  std::vector<char*> argv(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) argv[i] = words[i].data();
  pid_t child = 0;
  const int error = posix_spawnp(&child, words[0].c_str(), &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), words[0]);
  int status = 0;
  waitpid(child, &status, 0);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
          read_file(streams[STDOUT_FILENO]), read_file(streams[STDERR_FILENO])};
}

run_result run_tidypool(std::vector<std::string> arguments, std::string_view input) {
  arguments.insert(arguments.begin(), TIDYPOOL_COMMAND);
  return run_program(std::move(arguments), input);
}

bool is_installed(const std::string& program) {
  return run_program({"/bin/sh", "-c", R"(command -v "$0")", program}).exit_code == 0;
}

std::string read_file(const std::filesystem::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::system_error(errno, std::generic_category(), path);
  std::ostringstream content;
  content << file.rdbuf();
  return content.str();
}

scratch_folder::scratch_folder() {
  std::string name = std::filesystem::temp_directory_path() / "tidypool-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::system_error(errno, std::generic_category());
  root_ = name;
}

scratch_folder::~scratch_folder() {
  std::error_code ignored;
  std::filesystem::remove_all(root_, ignored);
}

std::string scratch_folder::write(std::string_view name, std::string_view content) const {
  std::ofstream(path(name), std::ios::binary) << content;
  return path(name);
}

}  // namespace tidypool::command
