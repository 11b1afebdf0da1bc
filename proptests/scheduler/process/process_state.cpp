#include "proptests/scheduler/process/process_state.hpp"

#include <sys/syscall.h>

#include <ctime>
#include <filesystem>
#include <fstream>

#include "proptests/scheduler/runtime/kernel/system_call.hpp"

namespace tidypool::scheduler {
namespace {

std::string first_line(const std::filesystem::path& file) {
  std::string line;
  std::getline(std::ifstream(file), line);
  return line;
}

/// The first word after a label in a `status` file.
std::string status_field(const std::filesystem::path& task, std::string_view label) {
  std::ifstream status(task / "status");
  std::string word;
  while (status >> word && word != label) {
  }
  return status >> word ? word : "";
}

/// The scheduler's own threads sleep in these, and a sanitizer's.
bool is_parked(long number) {
#ifdef SYS_pause
  if (number == SYS_pause) return true;
#endif
  return number == SYS_futex || number == SYS_nanosleep;
}

}  // namespace

std::chrono::milliseconds cpu_time(pid_t process) {
  clockid_t clock{};
  timespec used{};
  if (clock_getcpuclockid(process, &clock) == 0) clock_gettime(clock, &used);
  return std::chrono::milliseconds(used.tv_sec * 1000 + used.tv_nsec / 1'000'000);
}

std::optional<std::string> blocking_call(pid_t process) {
  std::string call = "a system call";
  std::error_code gone;
  std::filesystem::directory_iterator task("/proc/" + std::to_string(process) + "/task", gone);
  for (; task != std::filesystem::directory_iterator(); task.increment(gone)) {
    if (status_field(task->path(), "State:") != "S") return std::nullopt;
    const std::string line = first_line(task->path() / "syscall");
    char* end = nullptr;
    const long number = std::strtol(line.c_str(), &end, 10);
    if (end != line.c_str() && !is_parked(number)) call = name_of_call(number);
  }
  return call;
}

std::optional<pid_t> busy_thread(pid_t process) {
  std::optional<pid_t> blocked;
  std::error_code gone;
  std::filesystem::directory_iterator task("/proc/" + std::to_string(process) + "/task", gone);
  for (; task != std::filesystem::directory_iterator(); task.increment(gone)) {
    const pid_t id = std::stoi(task->path().filename());
    if (status_field(task->path(), "State:") == "R") return id;
    if (!is_parked(std::atol(first_line(task->path() / "syscall").c_str()))) blocked = id;
  }
  return blocked;
}

bool under_debugger() {
  const std::string tracer =
      first_line("/proc/" + status_field("/proc/self", "TracerPid:") + "/comm");
  return tracer.starts_with("gdb") || tracer.starts_with("lldb");
}

}  // namespace tidypool::scheduler
