// Asides that ask the kernel. What each sees depends on the order of the threads, so a scheduler
// that lacks a point or a rule misses an outcome.

#include <netinet/in.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <csignal>
#include <ctime>
#include <utility>

#include "proptests/tests/oracle/vocabulary.hpp"

namespace tidypool::reality {
namespace {

/// A signal that every thread blocks while the program runs.
struct blocked_signal {
  explicit blocked_signal(int which) : number(which) {
    sigemptyset(&set), sigaddset(&set, number);
    pthread_sigmask(SIG_BLOCK, &set, nullptr);
  }
  blocked_signal(const blocked_signal&) = delete;
  blocked_signal& operator=(const blocked_signal&) = delete;
  ~blocked_signal() {
    while (take(false) != 0) {
    }
    pthread_sigmask(SIG_UNBLOCK, &set, nullptr);
  }

  /// The value that came with it, or 0.
  int take(bool waits) const {
    const timespec at_once{};
    siginfo_t info{};
    return sigtimedwait(&set, &info, waits ? nullptr : &at_once) == number ? info.si_int : 0;
  }

  int number;
  sigset_t set;
};

struct shared_file {
  shared_file() {
    if (pwrite(file.number, "abcdefgh", 8, 0) != 8) std::abort();
  }
  owned_descriptor file{memfd_create("shared", 0)};
};

/// It sends to itself, over the loopback.
struct mailbox {
  mailbox() {
    sockaddr_in place{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
    auto* const address = reinterpret_cast<sockaddr*>(&place);
    socklen_t size = sizeof place;
    if (bind(box.number, address, size) != 0 || getsockname(box.number, address, &size) != 0 ||
        connect(box.number, address, size) != 0) {
      std::abort();
    }
  }
  owned_descriptor box{socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK, 0)};
};

void* test_cancellation(void*) { return pthread_testcancel(), nullptr; }

}  // namespace

// The second kind is queued, and the first is not.
aside_source on_signals(draft& code) {
  const auto shared = code.add<blocked_signal>(code.among({SIGUSR1, SIGRTMIN + 1}));
  return [=, &code]() -> std::vector<step> {
    const sigval value{static_cast<int>(1 + code.below(9))};
    const step sends{"queues a signal for the process",
                     [=](actor& self) { sigqueue(getpid(), shared.in(self).number, value); }};
    const step takes{"takes a signal, if there is one",
                     [=](actor& self) { self.sees(shared.in(self).take(false)); }};
    return code.one_in(2) ? std::vector{sends, takes} : std::vector{code.among({sends, takes})};
  };
}

aside_source on_timers(draft& code) {
  const auto shared = code.add<blocked_signal>(SIGRTMIN + 1);
  return [=, &code]() -> std::vector<step> {
    const auto await = [=, value = static_cast<int>(1 + code.below(9))](actor& self) {
      sigevent how{};
      how.sigev_value.sival_int = value;
      how.sigev_signo = shared.in(self).number;
      how.sigev_notify = SIGEV_THREAD_ID;
      how._sigev_un._tid = gettid();
      timer_t timer{};
      const itimerspec soon{{}, {0, 20'000}};
      timer_create(CLOCK_MONOTONIC, &how, &timer), timer_settime(timer, 0, &soon, nullptr);
      self.sees(shared.in(self).take(true));
      timer_delete(timer);
    };
    return {{"awaits a timer of its own", await}};
  };
}

aside_source on_cancellation(draft&) {
  return [has_one = false]() mutable -> std::vector<step> {
    if (std::exchange(has_one, true)) return {};  // More threads would make the search long.
    const auto cancel = [](actor& self) {
      pthread_t helper{};
      void* result = nullptr;
      pthread_create(&helper, nullptr, test_cancellation, nullptr);
      usleep(20);
      pthread_cancel(helper), pthread_join(helper, &result);
      self.sees(result != nullptr ? 1 : 0);
    };
    return {{"starts a thread, and cancels it", cancel}};
  };
}

aside_source on_a_file(draft& code) {
  const auto shared = code.add<shared_file>();
  return [=, &code]() -> std::vector<step> {
    const auto seek = [=, place = static_cast<off_t>(code.below(4))](actor& self) {
      lseek(shared.in(self).file.number, place, SEEK_SET);
    };
    const auto take = [=](actor& self) {
      char letter = 0;
      self.sees(read(shared.in(self).file.number, &letter, 1) + letter);
    };
    if (code.one_in(2)) return {{"reads the file", take}};
    return {{"seeks in the file", seek}, {"reads the file", take}};
  };
}

aside_source on_a_socket(draft& code) {
  const auto shared = code.add<mailbox>();
  return [=, &code]() -> std::vector<step> {
    const auto post = [=, letter = static_cast<char>(1 + code.below(9))](actor& self) {
      send(shared.in(self).box.number, &letter, 1, 0);
    };
    const auto take = [=](actor& self) {
      char letter = 0;
      self.sees(recv(shared.in(self).box.number, &letter, 1, 0) + letter);
    };
    const step sends{"sends a datagram", post}, takes{"takes a datagram, if there is one", take};
    return code.one_in(2) ? std::vector{sends, takes} : std::vector{code.among({sends, takes})};
  };
}

// One thread forks, and its child tells how far the others had come.
aside_source on_a_fork(draft& code) {
  const auto count = code.add<int>();
  return [=, has_one = false]() mutable -> std::vector<step> {
    const auto add = [=](actor& self) { __atomic_fetch_add(&count.in(self), 1, __ATOMIC_SEQ_CST); };
    if (std::exchange(has_one, true)) return {{"counts", add}};
    const auto ask = [=](actor& self) {
      const pid_t child = fork();
      // In _exit, g++ 12's sanitizer may wait for a lock that another thread held at the fork.
      if (child == 0)
        syscall(SYS_exit_group, 1 + __atomic_fetch_add(&count.in(self), 1, __ATOMIC_SEQ_CST));
      int status = 0;
      waitpid(child, &status, 0);
      self.sees(status);
    };
    return {{"forks a child that reads the count", ask}};
  };
}

}  // namespace tidypool::reality
