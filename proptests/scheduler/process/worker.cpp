#include "proptests/scheduler/process/worker.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <string>
#include <vector>

#include "proptests/scheduler/patching/patches.hpp"
#include "proptests/scheduler/patching/stalled_thread.hpp"
#include "proptests/scheduler/process/process_state.hpp"
#include "proptests/scheduler/runtime/kernel/family.hpp"
#include "proptests/scheduler/runtime/sanitizer.hpp"
#include "proptests/scheduler/runtime/trace_format.hpp"

namespace tidypool::scheduler {
namespace {

constexpr std::chrono::milliseconds tick{50}, long_computation{500};

std::string cause_of_death(int status) {
  if (!WIFSIGNALED(status))
    return "ends the process with status " + std::to_string(WEXITSTATUS(status));
  const char* name = sigabbrev_np(WTERMSIG(status));
  return "dies of " + (name != nullptr ? std::string("SIG") + name : "a signal") + " (" +
         strsignal(WTERMSIG(status)) + ")";
}

void end_for_good(pid_t& process) {
  if (process <= 1) return;
  kill(process, SIGKILL);
  while (waitpid(process, nullptr, 0) < 0 && errno == EINTR) {
  }
  process = 0;
}

/// The pipes and files that this thread holds for workers. A child closes them, so that the body's
/// descriptors have the same numbers with any number of jobs.
thread_local std::vector<int> lifelines;

}  // namespace

worker::worker(errand task) : task_(std::move(task)) {
  std::snprintf(family_->path, sizeof family_->path, "/proc/%d/fd/%d", getpid(),
                family_file_.descriptor);
  start();
}

worker::~worker() { put_down(); }

void worker::start() {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category(), "pipe");
  lifelines.insert(lifelines.end(), {lifeline_ = ends[0], family_file_.descriptor});
  log_->end = ending::none;
  std::fflush(nullptr);  // Or the child would print it again.
  const pid_t parent = getpid();
  const pid_t forked = [held = patching::hold_still()] { return fork(); }();
  if (forked == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(0);
    for (const int other : lifelines) close(other);
    fcntl(ends[1], F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(ends[1]);
    family::record = family_.get();
    run_as_child(task_, *log_);
  }
  const int error = errno;
  close(ends[1]);
  if (forked < 0) {
    put_down();
    throw std::system_error(error, std::generic_category(), "fork");
  }
  pid_ = forked;
  blocked_for_ = cpu_at_heartbeat_ = cpu_at_last_look_ = {};
  next_look_ = std::chrono::steady_clock::now() + tick;
}

void worker::resume() {
  log_->begun = log_->by_sanitizer = log_->is_unexplained = false;
  log_->advice.clear();
  log_->broken.clear();
  log_->message.clear();
  log_->attachment.clear();
  log_->racy_code.clear();
  start();
}

bool worker::any_runs_on(std::span<const std::unique_ptr<worker>> workers,
                         std::chrono::milliseconds at_most) {
  std::vector<pollfd> watched;
  for (const auto& next : workers) watched.push_back({next->lifeline_, 0, 0});
  poll(watched.data(), watched.size(),
       static_cast<int>((at_most.count() > 0 ? std::min(at_most, tick) : tick).count()));
  const auto now = std::chrono::steady_clock::now();
  for (std::size_t index = 0; index < workers.size(); ++index) {
    worker& next = *workers[index];
    if (!next.ended()) next.look_in(watched[index].revents != 0);
    if (next.ended() || now < next.next_look_) continue;
    next.next_look_ = now + tick;
    next.watch_for_stall();
  }
  return !std::ranges::all_of(workers, &worker::ended);
}

// A body may close the lifeline and live on, so a hang-up alone proves nothing.
void worker::look_in(bool hung_up) {
  const bool is_ending =
      __atomic_load_n(reinterpret_cast<char*>(&log_->end), __ATOMIC_RELAXED) != 0;
  int status = 0;
  const pid_t reaped = waitpid(pid_, &status, hung_up && is_ending ? 0 : WNOHANG);
  if (reaped == 0 && hung_up) usleep(200);
  if (reaped == 0 || (reaped < 0 && errno == EINTR)) return;
  pid_ = 0;
  put_down();
  if (log_->end == ending::none && family_->end == ending::none) judge_the_end(status);
  family_->hand_in(*log_);
  if (log_->end == ending::renewed) start();
}

/// The process has ended without a word.
void worker::judge_the_end(int status) {
  const bool exits = task_.setup.ends_in_exit && WIFEXITED(status);  // By _exit, or after exec.
  if (exits && WEXITSTATUS(status) == 0) {
    ++log_->schedules_ended;
    log_->begun = false;
    log_->end = log_->racy_code.size == 0 ? ending::renewed : ending::learnt;
    return;
  }
  log_->add_broken(exits ? "exit_status" : "crash");
  log_->is_unexplained = exits || WTERMSIG(status) == SIGABRT;
  log_->conclude(ending::failed, mention(log_->running) + ' ' + cause_of_death(status));
}

// It counts time asleep and time on a processor, never time on the wall, so that a child which a
// busy machine has starved is not taken for stuck.
void worker::watch_for_stall() {
  const std::uint64_t heartbeat = __atomic_load_n(&log_->heartbeat, __ATOMIC_RELAXED) +
                                  __atomic_load_n(&family_->heartbeat, __ATOMIC_RELAXED) +
                                  __atomic_load_n(&log_->schedules, __ATOMIC_RELAXED);
  if (std::exchange(heartbeat_, heartbeat) != heartbeat) {
    blocked_for_ = cpu_at_last_look_ = {};
    cpu_at_heartbeat_ = cpu_time(pid_);
    return;
  }
  const std::optional<std::string> call = blocking_call(pid_);
  if (call) blocked_for_ += tick;
  const int slack = sanitizer::patience_factor();
  const bool blocks = call && blocked_for_ / slack >= task_.setup.patience;
  const std::chrono::nanoseconds computed = cpu_time(pid_) - cpu_at_heartbeat_;
  if (computed / slack >= long_computation)
    __atomic_store_n(&log_->long_step, computed.count(), __ATOMIC_RELAXED);
  const bool spins = computed >= task_.setup.patience;
  if (!blocks && !spins) return look_for_a_spin();

  await_last_stack();
  put_down();
  family_->hand_in(*log_);
  if (log_->end == ending::renewed) return start();
  if (log_->end != ending::none) return;
  if (!blocks) log_->advice.add(advice::show_the_spin);
  log_->advice.add(advice::raise_patience);
  log_->conclude(ending::undecided,
                 mention(log_->running) + (blocks ? " is blocked in " + *call +
                                                        ", which is not controlled by the scheduler"
                                                  : " runs on and on with no scheduling point"),
                 blocks ? reason::outside : reason::out_of_sight);
}

// Ever more seldom, since a look holds a computation up. The later ones can see a longer loop.
void worker::look_for_a_spin() {
  constexpr std::chrono::milliseconds first_look{10};
  const std::chrono::milliseconds unseen = cpu_time(pid_) - cpu_at_heartbeat_;
  if (task_.setup.has(no_inline_atomics) || unseen < first_look + 2 * cpu_at_last_look_) return;
  cpu_at_last_look_ = unseen;
  const std::optional<pid_t> thread = busy_thread(pid_);
  const auto length = std::clamp<std::size_t>(8 * unseen.count(), 1024, 8192);
  if (const auto loop = thread ? patching::give_way_if_spinning(*thread, length) : std::nullopt) {
    const auto held = patching::hold_still();
    patching::add_loop(*loop);
  }
}

void worker::await_last_stack() {
  constexpr int longest_wait = 2'000;  // In milliseconds. It may need a lock that is held.
  pollfd hung_up{lifeline_, 0, 0};
  if (patching::ask_for_last_stack(busy_thread(pid_).value_or(pid_)))
    poll(&hung_up, 1, longest_wait);
}

void worker::put_down() {
  end_for_good(pid_);
  end_for_good(log_->keeper);
  end_for_good(log_->sharer);
  if (std::erase(lifelines, lifeline_) > 0) close(lifeline_);
  std::erase(lifelines, family_file_.descriptor);
  lifeline_ = -1;
}

}  // namespace tidypool::scheduler
