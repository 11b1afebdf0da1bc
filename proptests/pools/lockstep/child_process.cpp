#include "proptests/pools/lockstep/child_process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <sstream>

#include "proptests/base/jsonl/reader.hpp"
#include "proptests/base/text.hpp"
#include "proptests/pools/lockstep/children.hpp"

namespace tidypool::harness {
namespace {

constexpr std::size_t last_words_bytes = 2000;

std::atomic<pid_t> live_group = 0;
child_list older_children{};  // From before the driver, and so none of its.

// A wrapper such as `timeout` or `setsid` takes the driver out of the group. Each death hands this
// process the next generation.
void kill_orphans() {
  for (bool any = true; any;) {
    any = false;
    for (const pid_t child : own_children()) {
      if (child == 0 || std::ranges::count(older_children, child) > 0) continue;
      if (kill(child, SIGKILL) != 0) continue;  // It has become another user's.
      waitpid(child, nullptr, 0);
      any = true;
    }
  }
}

// Returns once they are all gone: as their subreaper, this process inherits the orphans.
void kill_live_group() {
  const pid_t group = live_group.exchange(0);
  if (group == 0) return;
  kill(-group, SIGKILL);
  while (waitpid(-group, nullptr, 0) > 0 || errno == EINTR) {
  }
  kill_orphans();
}

void die_with_group(int signal) {
  kill_live_group();
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void become_guardian() {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  older_children = own_children();
  std::signal(SIGPIPE, SIG_IGN);
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM}) {
    if (std::signal(signal, die_with_group) == SIG_IGN) std::signal(signal, SIG_IGN);  // nohup
  }
}

pid_t spawn_in_new_group(std::vector<std::string>& words, const std::array<int, 3>& streams) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int i = 0; i < 3; ++i) posix_spawn_file_actions_adddup2(&actions, streams[i], i);
  sigset_t restored;
  sigemptyset(&restored);
  sigaddset(&restored, SIGPIPE);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &restored);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);
  std::vector<char*> argv(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) argv[i] = words[i].data();

  pid_t id = 0;
  const int error =
      posix_spawnp(&id, words[0].c_str(), &actions, &attributes, argv.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw breakdown("crash", "cannot start " + words[0] + ": " + strerror(error));
  return id;
}

}  // namespace

void child_process::descriptor::reset(int number) {
  if (number_ >= 0) close(number_);
  number_ = number;
}

void child_process::connect(descriptor& reader, descriptor& writer) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category(), "pipe");
  reader.reset(ends[0]);
  writer.reset(ends[1]);
}

child_process::child_process(std::vector<std::string> words) {
  descriptor its_input, its_output, its_errors;
  connect(its_input, input_);
  connect(output_, its_output);
  connect(errors_, its_errors);
  for (const descriptor* ours : {&input_, &output_, &errors_}) {
    fcntl(ours->get(), F_SETFL, O_NONBLOCK);
  }
  become_guardian();
  id_ = spawn_in_new_group(words, {its_input.get(), its_output.get(), its_errors.get()});
  live_group = id_;
}

child_process::~child_process() { kill_live_group(); }

std::string child_process::ask(std::string_view line, seconds limit) {
  unsent_.append(line).append("\n");
  const auto began = clock::now();
  for (bool active = true;;) {
    // Its children may keep the pipes open, so the end of its output is no sure sign.
    const auto end = active && output_.get() >= 0 ? std::nullopt : how_it_ended();
    const seconds left = limit - (clock::now() - began);
    active = exchange(end ? seconds(0) : left);
    if (std::optional<std::string> answer = take_line()) return std::move(*answer);
    if (end && !active) throw breakdown("crash", "the driver " + *end);
    if (left > seconds(0)) continue;
    if (output_.get() < 0) throw breakdown("crash", "the driver closed its standard output");
    std::ostringstream message;
    message << "the driver gave no reply for " << limit.count() << " s";
    if (!received_.empty()) message << "; it left this unended: " << text::clipped(received_, 60);
    throw breakdown("deadlock", message.str());
  }
}

// Writes what can be written, and waits briefly for something to read. True if there was output.
bool child_process::exchange(seconds limit) {
  if (!unsent_.empty()) {
    const ssize_t sent = write(input_.get(), unsent_.data(), unsent_.size());
    if (sent >= 0) unsent_.erase(0, static_cast<std::size_t>(sent));
    if (sent < 0 && errno != EAGAIN) unsent_.clear();  // It has stopped reading.
  }
  pollfd watched[] = {{output_.get(), POLLIN, 0},
                      {errors_.get(), POLLIN, 0},
                      {unsent_.empty() ? -1 : input_.get(), POLLOUT, 0}};
  const double longest = output_.get() >= 0 ? 0.05 : 0.002;  // Once it closes, its exit is near.
  ::poll(watched, std::size(watched),
         static_cast<int>(std::clamp(limit.count(), 0.0, longest) * 1e3));
  if (watched[1].revents != 0) last_words();
  return receive(output_, received_);
}

bool child_process::receive(descriptor& from, std::string& into) {
  if (from.get() < 0) return false;
  std::array<char, 65536> chunk;  // All that a pipe holds.
  const ssize_t got = read(from.get(), chunk.data(), chunk.size());
  if (got > 0) into.append(chunk.data(), static_cast<std::size_t>(got));
  if (got == 0) from.reset();
  return got > 0;
}

std::optional<std::string> child_process::take_line() {
  if (searched_ == 0) received_.erase(0, received_.find_first_not_of(" \t\r\n"));
  const std::size_t end = received_.find('\n', searched_);
  if (end == std::string::npos) {
    searched_ = received_.size();
    if (searched_ > jsonl::max_line_bytes)
      throw breakdown("crash", "the driver's reply has no end");
    return std::nullopt;
  }
  std::string line = received_.substr(0, end);
  received_.erase(0, end + 1);
  searched_ = 0;
  return line;
}

void child_process::finish(seconds limit) {
  input_.reset();
  for (const auto began = clock::now(); !how_it_ended() && clock::now() - began < limit;) {
    exchange(limit);
    received_.clear();
  }
}

const std::string& child_process::last_words() {
  receive(errors_, last_words_);
  last_words_.erase(0, last_words_.size() - std::min(last_words_.size(), last_words_bytes));
  return last_words_;
}

// Leaves it unreaped, so that its id cannot pass to another process before its group is killed.
std::optional<std::string> child_process::how_it_ended() const {
  siginfo_t end{};
  waitid(P_PID, static_cast<id_t>(id_), &end, WEXITED | WNOHANG | WNOWAIT);
  if (end.si_pid == 0) return std::nullopt;
  if (end.si_code == CLD_EXITED) return "exited with code " + std::to_string(end.si_status);
  return "was killed by signal " + std::to_string(end.si_status) + " (" + strsignal(end.si_status) +
         ")";
}

}  // namespace tidypool::harness
