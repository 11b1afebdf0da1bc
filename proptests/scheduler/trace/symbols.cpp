#include "proptests/scheduler/trace/symbols.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <optional>
#include <sstream>

#include "proptests/scheduler/process/memory_file.hpp"
#include "proptests/scheduler/trace/source_names.hpp"

namespace tidypool::scheduler {
namespace {

using reports::frame;

/// Each address has a frame, and one more for each call that was inlined there.
std::map<module_address, std::vector<frame>>& known_code() {
  thread_local std::map<module_address, std::vector<frame>> known;
  return known;
}

std::string file_of(const std::string& module) {
  if (!module.empty()) return module;
  // The link serves for a program that has been deleted. To others it may lead to an emulator.
  std::error_code is_deleted;
  const std::string path = std::filesystem::canonical("/proc/self/exe", is_deleted);
  return is_deleted ? "/proc/" + std::to_string(getpid()) + "/exe" : path;
}

std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string in_hex(std::uintptr_t number) {
  std::ostringstream text;
  text << "0x" << std::hex << number;
  return text.str();
}

std::optional<std::string> output_of(std::vector<std::string> command, std::string_view input) {
  const memory_file given, printed;
  if (pwrite(given.descriptor, input.data(), input.size(), 0) < 0) return std::nullopt;
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, given.descriptor, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&files, printed.descriptor, STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  std::vector<char*> words(command.size() + 1);
  std::ranges::transform(command, words.begin(), [](std::string& word) { return word.data(); });
  pid_t tool = 0;
  const int error = posix_spawnp(&tool, words[0], &files, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) return std::nullopt;
  while (waitpid(tool, nullptr, 0) < 0 && errno == EINTR) {
  }
  return printed.last_bytes(std::string::npos);
}

/// An address stands on a line, and then a function and a "file:line" for each frame.
void read_frames(const std::string& module, const std::string& listing) {
  std::istringstream lines(listing);
  module_address at{module};
  const std::string path = file_of(module);
  for (std::string function, where; std::getline(lines, function);) {
    if (function.starts_with("0x")) {
      at.offset = std::strtoull(function.c_str(), nullptr, 16);
      known_code()[at].clear();
      continue;
    }
    std::getline(lines, where);
    const std::size_t colon = where.rfind(':');
    const auto line = static_cast<unsigned>(std::strtoul(where.c_str() + colon + 1, nullptr, 10));
    // With no line and no folder, the name is only a guess from the table of symbols.
    const bool has_file = !where.starts_with("??") && (line != 0 || where.find('/') != where.npos);
    known_code()[at].push_back({function == "??" ? "" : plain_name(function),
                                has_file ? where.substr(0, colon) : "", line, path, at.offset});
  }
}

/// LLVM's comes first, since binutils 2.40 misses some of the calls that clang has inlined.
std::optional<std::string> symbolized(const std::string& file, const std::string& offsets) {
  constexpr int newest_llvm = 24, oldest_llvm = 14;
  for (int version = newest_llvm + 1; version >= oldest_llvm; --version) {
    const std::string suffix = version > newest_llvm ? "" : '-' + std::to_string(version);
    auto listing = output_of(
        {"llvm-symbolizer" + suffix, "--output-style=GNU", "--no-debuginfod", "-aiC", "-e", file},
        offsets);
    if (listing && !listing->empty()) return listing;
  }
  return output_of({"addr2line", "-aifC", "-e", file}, offsets);
}

/// Sizes and names, by address.
using symbol_table = std::map<std::uintptr_t, std::pair<std::uintptr_t, std::string>>;

symbol_table symbols_of(const std::string& module) {
  symbol_table table;
  std::istringstream lines(
      output_of({"nm", "-CS", "--defined-only", file_of(module)}, {}).value_or(""));
  for (std::string line; std::getline(lines, line);) {
    char* rest = nullptr;
    const std::uintptr_t start = std::strtoull(line.c_str(), &rest, 16);
    const std::size_t digits = rest - line.c_str();  // Then as many for the size, and a letter.
    const bool has_size =
        line.size() >= 2 * digits + 4 && line[2 * digits + 1] == ' ' && line[digits + 2] != ' ';
    if (has_size)
      table.try_emplace(start, std::strtoull(rest, nullptr, 16), line.substr(2 * digits + 4));
  }
  return table;
}

bool has_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](auto part) { return text.find(part) != text.npos; });
}

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](auto start) { return text.starts_with(start); });
}

bool is_system_library(std::string_view module) {
  return starts_with_any(base_name(module),
                         {"libc.so", "ld-linux", "libstdc++", "libc++", "libgcc_s", "libunwind",
                          "libtsan", "libasan", "libclang_rt", "libtidypool_run", "linux-vdso"});
}

/// What a frame is worth to a reader, best first.
enum class worth { users_line, librarys_line, function, offset, standard, checkers };

worth worth_of(const frame& one) {
  if (base_name(one.module).starts_with("libtidypool_run")) return worth::checkers;
  if (is_system_library(one.module)) return worth::standard;
  if (one.file.empty()) {
    if (starts_with_any(one.function, {"tidypool::scheduler::", "tidypool::harness::", "__tsan",
                                       "tidypool::check::", "tidypool::structures::", "tidypool_",
                                       "__wrap_", "__gthread"})) {
      return worth::checkers;
    }
    const bool is_standard = starts_with_any(one.function, {"std::", "__", "core::", "alloc::"});
    return one.function.empty() || is_standard ? worth::offset : worth::function;
  }
  const bool is_checkers =
      has_any(one.file, {"proptests/scheduler/", "proptests/pools/", "proptests/search/",
                         "proptests/base/", "proptests/structures/", "/tidypool/check/"}) &&
      !has_any(one.file, {"/tests/", "/bench/"});
  const bool is_standard = has_any(one.file, {"/c++/1", "/c++/2", "/c++/v1/", "/bits/", "/rustc/",
                                              "/rustc-", "library/std/src", "library/core/src"});
  if (is_checkers) return worth::checkers;
  if (is_standard) return worth::standard;
  const bool is_pools =
      has_any(one.file, {"/include/tidypool/"}) ||
      (has_any(one.file, {"core/src/"}) && one.function.starts_with("tidypool::"));
  return is_pools || one.file.starts_with("/usr/include/") ? worth::librarys_line
                                                           : worth::users_line;
}

}  // namespace

bool look_up_code(std::span<const module_address> addresses) {
  std::map<std::string, std::string> wanted;
  for (const module_address& at : addresses) {
    const bool is_new = known_code().try_emplace(at).second;
    if (is_new) known_code()[at] = {{.module = file_of(at.module), .offset = at.offset}};
    if (is_new && !is_system_library(at.module)) wanted[at.module] += in_hex(at.offset) + '\n';
  }
  thread_local bool has_tool = true;
  for (const auto& [module, offsets] : wanted) {
    const auto listing = symbolized(file_of(module), offsets);
    has_tool = listing.has_value();
    if (has_tool) read_frames(module, *listing);
  }
  return has_tool;
}

std::pair<reports::stack, reach> users_part_of(std::span<const module_address> addresses) {
  std::pair<reports::stack, reach> found;
  worth best = worth::checkers;
  reach so_far = reach::immediate;
  for (const module_address& at : addresses) {
    for (frame one : known_code()[at]) {
      const worth its = worth_of(one);
      if (its == worth::offset) one.function.clear();
      if (its < std::min(best, worth::standard)) best = its, found = {{}, so_far};
      if (its == best && its < worth::standard) found.first.push_back(std::move(one));
      if (its == worth::checkers) continue;
      so_far = std::min(
          so_far, its >= worth::offset ? reach::through_the_library : reach::through_other_code);
    }
  }
  return found;
}

std::string variable_at(const module_address& at) {
  thread_local std::map<std::string, symbol_table> tables;
  const auto [known, is_new] = tables.try_emplace(at.module);
  if (is_new) known->second = symbols_of(at.module);
  auto symbol = known->second.upper_bound(at.offset);
  if (symbol == known->second.begin()) return "";
  const auto& [size, whole_name] = (--symbol)->second;
  const std::uintptr_t inside = at.offset - symbol->first;
  if (inside >= size) return "";
  const std::string name = plain_variable_name(whole_name);
  return inside == 0 ? name : name + '+' + std::to_string(inside);
}

}  // namespace tidypool::scheduler
