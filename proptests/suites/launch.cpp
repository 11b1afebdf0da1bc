#include "proptests/suites/launch.hpp"

#include <fcntl.h>
#include <link.h>
#include <sys/personality.h>

#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <utility>

#include "proptests/base/interrupts.hpp"
#include "proptests/base/jsonl/input_error.hpp"
#include "proptests/base/time_budget.hpp"
#include "proptests/pools/lockstep/process_tree.hpp"
#include "proptests/scheduler/preload/request.hpp"
#include "proptests/scheduler/process/memory_file.hpp"

namespace tidypool::suites {
namespace {

namespace fs = std::filesystem;
using scheduler::request;

/// Nothing for a script, which is left to its interpreter.
std::string why_out_of_reach(const std::string& executable) {
  std::ifstream file(executable, std::ios::binary);
  const auto read_at = [&](std::uint64_t offset, auto& into) {
    return file.seekg(static_cast<std::streamoff>(offset))
        .read(reinterpret_cast<char*>(&into), sizeof into)
        .good();
  };
  ElfW(Ehdr) header{};
  if (!read_at(0, header) || std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) return "";
  if (header.e_phentsize != sizeof(ElfW(Phdr))) return "is built for another kind of machine";
  bool has_loader = false;
  ElfW(Phdr) segment{};
  for (unsigned index = 0;
       index < header.e_phnum && read_at(header.e_phoff + index * sizeof segment, segment);
       ++index) {
    has_loader = has_loader || segment.p_type == PT_INTERP;
    struct {
      ElfW(Nhdr) sizes;
      char name[4];
    } note{};
    const auto padded = [](std::uint64_t size) { return (size + 3) / 4 * 4; };
    for (std::uint64_t at = 0;
         segment.p_type == PT_NOTE && at < segment.p_filesz && read_at(segment.p_offset + at, note);
         at += sizeof note.sizes + padded(note.sizes.n_namesz) + padded(note.sizes.n_descsz)) {
      if (std::memcmp(note.name, "Go\0", 4) == 0)
        return "is a Go program, which makes its own system calls";
    }
  }
  return has_loader ? "" : "is linked statically";
}

std::string library_path() {
  const fs::path library =
      (fs::read_symlink("/proc/self/exe").parent_path() / TIDYPOOL_RUN_LIBRARY).lexically_normal();
  if (!fs::exists(library))
    throw std::runtime_error(library.string() + " is missing from this installation");
  return library;
}

/// Of two options with one name, a sanitizer takes the later.
void extend_variable(const char* name, std::string first, const std::string& last = "") {
  if (const char* const own = std::getenv(name); own != nullptr && *own != 0)
    first.append(":").append(own);
  setenv(name, (first + last).c_str(), 1);
}

void become(const std::string& executable, std::vector<std::string>& words, std::string library,
            int request_file, int output) {
  // So that addresses repeat, where that is allowed.
  personality(personality(0xffffffff) | ADDR_NO_RANDOMIZE);
  // LD_PRELOAD has no way to quote these.
  if (library.find_first_of(" :") != std::string::npos) {
    library = "/proc/self/fd/" + std::to_string(open(library.c_str(), O_RDONLY));
  }
  extend_variable("LD_PRELOAD", library);
  const char* const summary = ":print_summary=1";  // It is how the scheduler learns of a report.
  // The leak check stops threads by ptrace, and cannot find a fiber's stack.
  extend_variable("ASAN_OPTIONS", "verify_asan_link_order=0:detect_leaks=0", summary);
  extend_variable("LSAN_OPTIONS", "detect_leaks=0");
  extend_variable("TSAN_OPTIONS", "", summary);
  // Linked statically by g++, it cannot be heard unless it ends the program.
  extend_variable("UBSAN_OPTIONS", "halt_on_error=1", summary);
  setenv(scheduler::request_variable, std::to_string(dup(request_file)).c_str(), 1);
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  dup2(output, STDOUT_FILENO);
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  execv(executable.c_str(), arguments.data());
}

/// It passes on a signal that came to this process alone. A short search is looked at more often.
harness::process_tree::ending wait_for(harness::process_tree& tree, const pid_t& searcher) {
  using namespace std::chrono_literals;
  bool has_passed_on = false;
  for (std::chrono::microseconds waited{};;) {
    if (const auto ending = tree.ended()) return *ending;
    const pid_t id = __atomic_load_n(&searcher, __ATOMIC_RELAXED);
    if (reports::interrupted() != 0 && id != 0 && !std::exchange(has_passed_on, true))
      kill(id, SIGTERM);
    const auto nap = std::clamp<std::chrono::microseconds>(waited / 32, 500us, 20ms);
    usleep(nap.count());
    waited += nap;
  }
}

reports::result search_once(std::vector<std::string> words, const check::settings& how,
                            const scheduler::pass_rules& rules) {
  const auto undecided = [&](const std::string& why) {
    return reports::undecided(reports::reason::unsupported, words[0] + ' ' + why);
  };
  const std::string executable = executable_named(words[0]), library = library_path();
  if (const std::string why = why_out_of_reach(executable); !why.empty()) {
    return undecided(why + ", so the scheduler cannot take its threads over");
  }

  const scheduler::memory_file file, output;
  void* const memory =
      ftruncate(file.descriptor, sizeof(request)) != 0
          ? MAP_FAILED
          : mmap(nullptr, sizeof(request), PROT_READ | PROT_WRITE, MAP_SHARED, file.descriptor, 0);
  if (memory == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
  const scheduler::shared_memory<request> asked(static_cast<request*>(memory), {sizeof(request)});
  std::string settings;
  packing::put(settings, how);
  packing::put(settings, rules);
  asked->settings.append(settings);
  asked->patience = how.patience.count();

  const auto searcher = scheduler::make_shared_memory<pid_t>();
  harness::process_tree tree([&] {
    __atomic_store_n(searcher.get(), getpid(), __ATOMIC_RELAXED);
    become(executable, words, library, file.descriptor, output.descriptor);
  });
  if (const int error = wait_for(tree, *searcher).exec_error; error != 0) {
    return undecided(std::string("cannot be run: ") + std::strerror(error));
  }
  if (asked->answered) return reports::unpacked_result(asked->result.text());
  if (reports::interrupted() != 0) return {.findings = {reports::interrupted_after(0)}};
  return undecided(
      "ended without the scheduler: it did not load, is setuid, has MemorySanitizer, or does not "
      "start through glibc");
}

}  // namespace

std::string executable_named(const std::string& name) {
  const char* const path = name.find('/') == std::string::npos ? std::getenv("PATH") : nullptr;
  std::istringstream folders(path == nullptr ? ":" : path);
  for (std::string folder; std::getline(folders, folder, ':');) {
    const fs::path file = fs::path(folder) / name;
    std::error_code none;
    if (fs::is_regular_file(file, none) && access(file.c_str(), X_OK) == 0) return file;
  }
  throw jsonl::input_error(name + ": there is no such program, or it may not be run");
}

// A whole program may well be longer than the usual limit, which finds a livelock sooner.
reports::result search_program(const std::vector<std::string>& words, check::settings& how,
                               const scheduler::pass_rules& rules) {
  const reports::time_budget time(how.time);
  reports::result found = search_once(words, how, rules);
  const bool is_usual = how.step_limit == check::settings().step_limit;
  if (found.why() != reports::reason::step_limit || !is_usual) return found;
  how.step_limit *= 10;
  how.time = time.left();
  return reports::interrupted() != 0 ? found : search_once(words, how, rules);
}

}  // namespace tidypool::suites
