#include "proptests/pools/lockstep/child_process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <sstream>

#include "proptests/base/interrupts.hpp"
#include "proptests/base/jsonl/reader.hpp"
#include "proptests/base/text.hpp"

namespace tidypool::harness {
namespace {

constexpr std::size_t last_words_bytes = 2000;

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

child_process::child_process(std::vector<std::string> words) : name_(words.at(0)) {
  descriptor its_input, its_output, its_errors;
  connect(its_input, input_);
  connect(output_, its_output);
  connect(errors_, its_errors);
  for (const descriptor* ours : {&input_, &output_, &errors_}) {
    fcntl(ours->get(), F_SETFL, O_NONBLOCK);
  }
  std::vector<char*> argv(words.size() + 1);
  std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });
  tree_.emplace([&] {
    setpgid(0, 0);  // It may signal its own group.
    dup2(its_input.get(), STDIN_FILENO);
    dup2(its_output.get(), STDOUT_FILENO);
    dup2(its_errors.get(), STDERR_FILENO);
    execvp(argv[0], argv.data());
  });
}

std::string child_process::ask(std::string_view line, seconds limit) {
  unsent_.append(line).append("\n");
  const auto began = clock::now();
  for (bool active = true;;) {
    // It may close its output and live on, so the end of that is no sure sign.
    const auto end = active && output_.get() >= 0 ? std::nullopt : how_it_ended();
    const seconds left = limit - (clock::now() - began);
    active = exchange(end ? seconds(0) : left);
    if (std::optional<std::string> answer = take_line()) return std::move(*answer);
    if (reports::interrupted() != 0) throw breakdown("crash", "the search was interrupted");
    if (end && !active) throw breakdown("crash", *end);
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

std::optional<std::string> child_process::how_it_ended() {
  const std::optional<process_tree::ending> end = tree_->ended();
  if (!end) return std::nullopt;
  if (end->exec_error != 0) return "cannot start " + name_ + ": " + strerror(end->exec_error);
  if (WIFEXITED(end->status))
    return "the driver exited with code " + std::to_string(WEXITSTATUS(end->status));
  const int signal = WTERMSIG(end->status);
  return "the driver was killed by signal " + std::to_string(signal) + " (" + strsignal(signal) +
         ")";
}

}  // namespace tidypool::harness
