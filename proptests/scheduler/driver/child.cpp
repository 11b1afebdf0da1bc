#include "proptests/scheduler/driver/child.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstring>
#include <string>
#include <vector>

#include "proptests/scheduler/driver/process_state.hpp"
#include "proptests/scheduler/engine/sanitizer.hpp"
#include "proptests/scheduler/engine/thread.hpp"

namespace tidypool::scheduler {
namespace {

constexpr std::chrono::milliseconds tick{50};

std::string cause_of_death(int status) {
  if (!WIFSIGNALED(status))
    return "ends the process with status " + std::to_string(WEXITSTATUS(status));
  const char* name = sigabbrev_np(WTERMSIG(status));
  return "dies of " + (name != nullptr ? std::string("SIG") + name : "a signal") + " (" +
         strsignal(WTERMSIG(status)) + ")";
}

}  // namespace

child::child(const errand& task) : patience_(task.settings.patience) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category(), "pipe");
  std::fflush(nullptr);  // Or the child would print it again.
  const pid_t parent = getpid();
  const pid_t forked = fork();
  if (forked == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(0);
    run_as_child(task, *ledger_);
  }
  const int error = errno;
  close(ends[1]);
  if (forked < 0) {
    close(ends[0]);
    throw std::system_error(error, std::generic_category(), "fork");
  }
  pid_ = forked;
  lifeline_ = ends[0];
}

child::~child() {
  if (!ended()) put_down();
  close(lifeline_);
}

bool child::any_runs_on(std::span<const std::unique_ptr<child>> children) {
  std::vector<pollfd> lifelines;
  for (const auto& next : children)
    lifelines.push_back({next->ended() ? -1 : next->lifeline_, 0, 0});
  const bool a_tick_passed = poll(lifelines.data(), lifelines.size(), tick.count()) == 0;
  bool any = false;
  for (std::size_t index = 0; index < children.size(); ++index) {
    child& next = *children[index];
    if (!next.ended()) next.look_in(lifelines[index].revents != 0);
    if (!next.ended() && a_tick_passed) next.watch_for_stall();
    any = any || !next.ended();
  }
  return any;
}

void child::look_in(bool hung_up) {
  int status = 0;
  const pid_t reaped = waitpid(pid_, &status, hung_up ? 0 : WNOHANG);
  if (reaped == 0 || (reaped < 0 && errno == EINTR)) return;
  pid_ = 0;
  if (ledger_->end != ending::none) return;
  ledger_->end = ending::failed;
  ledger_->broken.append(std::string_view("crash"));
  ledger_->message.append(mention(ledger_->running) + ' ' + cause_of_death(status));
}

// It counts time asleep and time on a processor, never time on the wall, so that a child which a
// busy machine has starved is not taken for stuck.
void child::watch_for_stall() {
  const std::uint64_t heartbeat = __atomic_load_n(&ledger_->heartbeat, __ATOMIC_RELAXED) +
                                  __atomic_load_n(&ledger_->schedules, __ATOMIC_RELAXED);
  if (std::exchange(heartbeat_, heartbeat) != heartbeat) {
    blocked_for_ = {};
    cpu_at_heartbeat_ = cpu_time(pid_);
    return;
  }
  const std::optional<std::string> call = blocking_call(pid_);
  if (call) blocked_for_ += tick;
  const int slack = sanitizer::present() ? 5 : 1;  // A sanitizer's report waits for a symbolizer.
  const bool blocks = call && blocked_for_ / slack >= patience_;
  const bool spins = cpu_time(pid_) - cpu_at_heartbeat_ >= patience_;
  if (!blocks && !spins) return;

  put_down();
  if (ledger_->end != ending::none) return;
  ledger_->end = ending::undecided;
  ledger_->message.append(mention(ledger_->running));
  ledger_->message.append(
      blocks ? " is blocked in " + *call + ", which is not controlled by the scheduler"
             : " runs on and on with no scheduling point. If it spins on an atomic, yield in the "
               "loop or use tidypool_instrument; if it computes, raise settings.patience");
}

void child::put_down() {
  kill(pid_, SIGKILL);
  while (waitpid(pid_, nullptr, 0) < 0 && errno == EINTR) {
  }
  pid_ = 0;
}

}  // namespace tidypool::scheduler
