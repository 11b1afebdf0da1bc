// Accesses and edges that libc, the C++ library and the kernel make for the program.

#include <poll.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <iostream>
#include <sstream>

#include "proptests/scheduler/tests/expect.hpp"
#include "proptests/scheduler/tests/memory/optimised.hpp"

namespace tidypool::scheduler {
namespace {

/// Whether that use of a text races with a write to one of its bytes.
bool races_with_byte(std::size_t index, const std::function<void(char*)>& use) {
  const auto body = [&] {
    alignas(8) char text[16] = "12345";
    const std::jthread other([&, same = text[index]] { text[index] = same; });
    use(text);
  };
  return !check::explore(body, {.schedules = 1, .shrink = false}).passed();
}

TEST(Libc, TouchesJustTheBytesThatItIsGiven) {
  static char line[64];
  const std::pair<std::size_t, std::function<void(char*)>> last_bytes[] = {
      {5, [](char* text) { std::snprintf(line, sizeof line, "%d %Lf %s", 1, 2.0L, text); }},
      {2, [](char* text) { std::snprintf(line, sizeof line, "%% %*.*s", 9, 3, text); }},
      {3, [](char* text) { std::snprintf(text, 9, "%d", 100); }},
      {1,
       [](char* text) {
         require(std::sscanf("7 8", "%*d %hd", reinterpret_cast<short*>(text)) == 1);
       }},
      {2, [](char* text) { require(std::sscanf("ab]", "%[^]]", text) == 1); }},
      {2, [](char* text) { require(std::strchr(text, '3') != nullptr); }},
      {7, [](char* text) { std::strncat(text, "6789", 2); }},
      {3, [](char* text) { std::ostringstream().write(text, 4); }}};
  for (int number = 0; const auto& [last, use] : last_bytes) {
    ++number;
    EXPECT_TRUE(races_with_byte(last, use)) << "use " << number;
    EXPECT_FALSE(races_with_byte(last + 1, use)) << "use " << number;
  }
}

TEST(Libc, IsSeenThoughTheOptimiserWouldInlineIt) {
  using namespace optimised;
  for (const auto write : {copy_a_few_bytes, copy_by_the_library, fill_by_the_library}) {
    expect_failure("data_race", [&] {
      const std::jthread other(write, "twenty-four letters or so");
      require(shared_bytes[9] != '?');
    });
  }
}

// libc++ keeps these in its shared library.
#ifndef _LIBCPP_VERSION
TEST(Libc, IsNotAllThatAStringTouches) {
  expect_failure("data_race", [] {
    std::string text;
    on_threads(2, [&](unsigned) { optimised::append_a_letter(text); });
  });
}

TEST(Libc, IsNotAllThatAStringStreamTouches) {
  expect_failure("data_race", [] {
    std::ostringstream log;
    log << "The threads write to different bytes: ";
    on_threads(2, [&](unsigned number) { log << number; });
  });
}
#endif

TEST(Libc, RaisesNoAlarmAtTheEndOfALine) {
  // NOLINTNEXTLINE(performance-avoid-endl)
  expect_pass([] { on_threads(2, [](unsigned number) { std::cout << number << std::endl; }); });
}

struct socket_ends {
  socket_ends() { require(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0); }
  void send_byte() const { require(write(ends[1], "x", 1) == 1); }
  ssize_t receive_byte() const {
    char byte = 0;
    return read(ends[0], &byte, 1);
  }
  int ends[2] = {};
};

void hand_over_by_a_socket(void (*signal)(const socket_ends&), void (*wait)(const socket_ends&)) {
  const socket_ends link;
  int data = 0;
  const std::jthread sender([&] { data = 1, signal(link); });
  wait(link);
  require(data == 1);
}

TEST(Descriptor, OrdersWhoeverSeesWhatWasDoneToIt) {
  const auto send = [](const socket_ends& link) { link.send_byte(); };
  const auto hang_up = [](const socket_ends& link) { close(link.ends[1]); };
  const auto receive = [](const socket_ends& link) { link.receive_byte(); };
  const auto by_poll = [](const socket_ends& link) {
    pollfd watched{link.ends[0], POLLIN, 0};
    poll(&watched, 1, -1);
  };
  const auto by_epoll = [](const socket_ends& link) {
    const int set = epoll_create1(0);
    epoll_event event{EPOLLIN, {}};
    epoll_ctl(set, EPOLL_CTL_ADD, link.ends[0], &event);
    epoll_wait(set, &event, 1, -1);
  };
  for (const auto signal : {+send, +hang_up}) {
    for (const auto wait : {+receive, +by_poll, +by_epoll}) {
      expect_pass([&] { hand_over_by_a_socket(signal, wait); }, {.schedules = 40});
    }
  }
}

TEST(Descriptor, OrdersNoReaderOfAnother) {
  expect_failure("data_race",
                 [] {
                   const socket_ends log, own;
                   int data = 0;
                   own.send_byte();
                   const std::jthread sender([&] { data = 1, log.send_byte(); });
                   std::this_thread::sleep_for(1s);
                   own.receive_byte();
                   require(data < 2);
                 },
                 {.early_timeouts = false});
}

TEST(Descriptor, RacesWithItsClosingButNotWithTheNextOfItsNumber) {
  const auto body = [] {
    const socket_ends link;
    const std::jthread closer([&] { close(link.ends[1]); });
    static_cast<void>(write(link.ends[1], "x", 1) == 1);
  };
  EXPECT_THAT(expect_failure("data_race", body).what, HasSubstr("uses descriptor"));
  expect_pass([] {
    on_threads(2, [](unsigned) {
      const socket_ends own;
      own.send_byte();
      close(own.ends[0]), close(own.ends[1]);
    });
  });
}

}  // namespace
}  // namespace tidypool::scheduler
