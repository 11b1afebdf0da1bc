#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <tidypool/poll.hpp>
#include <vector>

#include "interruption.hpp"

namespace tidypool::this_task {
namespace {

// poll(2) waits for at most INT_MAX milliseconds at a time.
int poll_until(std::span<pollfd> descriptors, detail::deadline end) {
  int ready = 0;
  do {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(end - detail::clock::now());
    ready = ::poll(descriptors.data(), descriptors.size(),
                   static_cast<int>(std::clamp<std::int64_t>(left.count(), 0, INT_MAX)));
  } while (ready == 0 && !detail::has_passed(end));
  return ready;
}

// Without pipe2, as on macOS, an exec on another thread may catch the ends before they are marked.
bool open_pipe(int (&ends)[2]) {
#ifdef __linux__
  return pipe2(ends, O_CLOEXEC | O_NONBLOCK) == 0;
#else
  if (pipe(ends) != 0) return false;
  for (const int end : ends) {
    fcntl(end, F_SETFD, FD_CLOEXEC);
    fcntl(end, F_SETFL, O_NONBLOCK);
  }
  return true;
#endif
}

}  // namespace

int poll(std::span<pollfd> descriptors, timeout limit) {
  const detail::deadline end = detail::after(limit);
  detail::interruption* const self = detail::interruption::current;
  if (!self) return poll_until(descriptors, end);

  // An interrupt writes to a pipe that is polled with the rest.
  std::vector<pollfd> watched(descriptors.size() + 1);
  std::ranges::copy(descriptors, watched.begin());
  int pipe[2];
  if (!open_pipe(pipe)) return -1;
  watched.back() = {pipe[0], POLLIN, 0};
  const std::function<void()> wake = [&] {
    [[maybe_unused]] const auto written = write(pipe[1], "", 1);  // A full pipe wakes it too.
  };

  self->set_waker(&wake);
  const int ready = self->flag ? 0 : poll_until(watched, end);
  const int error = errno;
  self->set_waker(nullptr);
  close(pipe[0]);
  close(pipe[1]);

  const bool was_interrupted = self->flag;
  for (std::size_t i = 0; i < descriptors.size(); ++i) {
    descriptors[i].revents = was_interrupted ? short{0} : watched[i].revents;
  }
  errno = error;
  return was_interrupted ? 0 : ready;
}

}  // namespace tidypool::this_task
