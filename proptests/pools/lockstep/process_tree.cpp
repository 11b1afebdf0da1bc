// The program's parent is a guardian: a process of its own that inherits every orphan of the tree.
// It outlives this process just long enough to kill them, so not even SIGKILL leaves any behind.
#include "proptests/pools/lockstep/process_tree.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <charconv>
#include <csignal>
#include <cstring>
#include <system_error>

namespace tidypool::harness {
namespace {

constexpr int ending_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};

std::atomic<pid_t> guardian = 0;

void reap(pid_t child) {
  while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
  }
}

// Only a child can be waited for.
bool is_own_child(pid_t id) {
  siginfo_t unused{};
  return waitid(P_PID, static_cast<id_t>(id), &unused, WEXITED | WNOHANG | WNOWAIT) == 0;
}

// Says whether there was any. Not every kernel has /proc/PID/task/TID/children, and readdir
// allocates. A child that has become another user's cannot be killed.
bool kill_children() {
  bool any = false;
  const int folder = open("/proc", O_RDONLY | O_DIRECTORY);
  alignas(dirent64) char entries[4096];
  for (ssize_t size = 0; (size = getdents64(folder, entries, sizeof entries)) > 0;) {
    for (ssize_t at = 0; at < size;) {
      const auto* const entry = reinterpret_cast<const dirent64*>(entries + at);
      at += entry->d_reclen;
      pid_t id = 0;
      std::from_chars(entry->d_name, entry->d_name + std::strlen(entry->d_name), id);
      if (id <= 1 || !is_own_child(id) || kill(id, SIGKILL) != 0) continue;
      reap(id);
      any = true;
    }
  }
  close(folder);
  return any;
}

// Returns when the program or the owner has ended, or the owner says so. Every signal is blocked.
void watch(pid_t owner, pid_t program, process_tree::ending& end) {
  sigset_t awaited;
  sigemptyset(&awaited);
  sigaddset(&awaited, SIGCHLD);
  for (const int signal : ending_signals) sigaddset(&awaited, signal);
  while (getppid() == owner) {
    siginfo_t info{};
    if (const int signal = sigwaitinfo(&awaited, &info); signal > 0 && signal != SIGCHLD) {
      if (info.si_pid == owner) return;
      kill(owner, signal);  // The program meant it for its parent.
    }
    int status = 0;
    for (pid_t dead = 0; (dead = waitpid(-1, &status, WNOHANG)) > 0;) {
      if (dead != program) continue;
      end.status = status;
      return;
    }
  }
}

[[noreturn]] void guard(pid_t owner, const std::function<void()>& exec, const sigset_t& usual_mask,
                        process_tree::ending& end) {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  std::signal(SIGCHLD, SIG_DFL);
  const pid_t program = fork();
  if (program == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigprocmask(SIG_SETMASK, &usual_mask, nullptr);
    exec();
  }
  if (program <= 0) {
    end.exec_error = errno;
    _exit(0);
  }
  // What kills the owner by its group or by its name is to miss this process.
  setpgid(0, 0);
  prctl(PR_SET_NAME, "guardian");
  closefrom(0);  // Or no pipe of the program's would ever end.
  watch(owner, program, end);
  // Each death hands this process the next generation.
  while (kill_children()) {
  }
  _exit(0);
}

// Returns once the whole tree is gone.
void end_tree() {
  const pid_t id = guardian;
  if (id == 0) return;
  kill(id, SIGTERM);
  reap(id);
  guardian = 0;
}

void end_tree_and_die(int signal) {
  end_tree();
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

void process_tree::unmap::operator()(ending* shared) const { munmap(shared, sizeof(ending)); }

process_tree::process_tree(const std::function<void()>& exec) {
  void* const memory =
      mmap(nullptr, sizeof(ending), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
  ending_.reset(new (memory) ending{.status = SIGKILL});  // Its fate, if the guardian is killed.

  sigset_t all, usual_mask;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &usual_mask);
  for (const int signal : ending_signals) {
    // It is ignored under nohup, and caught by a search that wants to report first.
    const auto usual = std::signal(signal, end_tree_and_die);
    if (usual != SIG_DFL) std::signal(signal, usual);
  }
  const pid_t owner = getpid(), forked = fork();
  if (forked == 0) guard(owner, exec, usual_mask, *ending_);
  const int error = errno;
  if (forked > 0) guardian = forked;
  pthread_sigmask(SIG_SETMASK, &usual_mask, nullptr);
  if (forked < 0) throw std::system_error(error, std::generic_category(), "fork");
}

process_tree::~process_tree() { end_tree(); }

process_tree::ending process_tree::wait() {
  if (const pid_t id = guardian; id != 0) reap(id);
  guardian = 0;
  return ended().value();
}

std::optional<process_tree::ending> process_tree::ended() {
  if (const pid_t id = guardian; id != 0 && waitpid(id, nullptr, WNOHANG) == 0) return std::nullopt;
  guardian = 0;
  if (const int error = ending_->exec_error; error == EAGAIN || error == ENOMEM) {
    throw std::system_error(error, std::generic_category(), "exec");
  }
  return *ending_;
}

}  // namespace tidypool::harness
