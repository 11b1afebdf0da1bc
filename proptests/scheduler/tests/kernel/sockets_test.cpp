// The program's own sockets, and files.

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <future>

#include "proptests/scheduler/tests/kernel/as_linux.hpp"

namespace tidypool::scheduler {
namespace {

/// On the loopback or in the abstract namespace, at an address that the kernel picks.
struct own_socket {
  explicit own_socket(int family, int kind = SOCK_STREAM) : domain(family), type(kind) {
    sockaddr_in loopback{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
    const sockaddr unnamed{AF_UNIX, {}};
    require(domain == AF_UNIX
                ? bind(number, &unnamed, sizeof unnamed.sa_family) == 0
                : bind(number, reinterpret_cast<sockaddr*>(&loopback), sizeof loopback) == 0);
    require(getsockname(number, address(), &size) == 0);
    require(type != SOCK_STREAM || listen(number, 4) == 0);
  }

  sockaddr* address() { return reinterpret_cast<sockaddr*>(&place); }
  long dial() {
    const int client = socket(domain, type, 0);
    return connect(client, address(), size) == 0 ? client : -errno;
  }

  int domain, type;
  int number = socket(domain, type, 0);
  sockaddr_storage place{};
  socklen_t size = sizeof place;
};

results ask_in_two_parts(int domain) {
  own_socket door(domain);
  const std::jthread server([&] {
    const int client = accept(door.number, nullptr, nullptr);
    char question[2];
    send(client, question, recv(client, question, 2, MSG_WAITALL), 0);
    close(client);
  });
  const auto client = static_cast<int>(door.dial());
  char answer[4];
  return {write(client, "a", 1), write(client, "b", 1), recv(client, answer, 4, MSG_WAITALL),
          answer[1], close(client)};
}

TEST(Socket, CarriesARequestAndItsReplyAsOnLinux) {
  for (const int domain : {AF_UNIX, AF_INET}) {
    expect_as_on_linux([=] { return ask_in_two_parts(domain); });
    EXPECT_THAT(unseen_in([=] { ask_in_two_parts(domain); }), testing::Not(Contains("outside")));
  }
}

TEST(Socket, TakesADatagramOrTimesOutOrIsShutDownAsOnLinux) {
  expect_as_on_linux([] {
    own_socket box(AF_INET, SOCK_DGRAM), door(AF_INET);
    const std::jthread sender([&] { sendto(box.number, "abc", 3, 0, box.address(), box.size); });
    char bytes[8];
    results seen{recv(box.number, bytes, sizeof bytes, 0)};
    const timeval briefly{0, 2'000};
    setsockopt(box.number, SOL_SOCKET, SO_RCVTIMEO, &briefly, sizeof briefly);
    seen.push_back(error_of(recv(box.number, bytes, sizeof bytes, 0)));
    const std::jthread closer(shutdown, door.number, SHUT_RDWR);
    seen.push_back(error_of(accept(door.number, nullptr, nullptr)));
    return seen;
  });
}

TEST(Socket, ThatNobodyDialsIsADeadlockInAccept) {
  for (const int domain : {AF_UNIX, AF_INET}) {
    const finding found =
        expect_failure("deadlock", [=] { accept(own_socket(domain).number, nullptr, nullptr); });
    EXPECT_THAT(threads_that(stance::waits, found), ElementsAre("thread A waits in accept"));
    EXPECT_FALSE(found.trace.stack_of(found.trace.ending.at(0).deed).empty());
  }
}

TEST(Socket, ToAListenerFromBeforeTheSearchIsOutside) {
  own_socket older(AF_UNIX);
  const auto body = [&] {
    char byte = 0;
    recv(static_cast<int>(older.dial()), &byte, 1, 0);
  };
  const result found = search_of(body, {.patience = 200ms});
  EXPECT_EQ(found.why(), reason::outside) << found;
  close(older.number);
}

TEST(File, HasOneOffsetThatThreadsRaceOn) {
  const auto body = [](bool seeks) {
    const int file = memfd_create("letters", 0);
    require(write(file, "ab", 2) == 2);
    on_threads(2, [&](unsigned place) {
      char letter = 0;
      if (seeks) lseek(file, place, SEEK_SET);
      require((seeks ? read(file, &letter, 1) : pread(file, &letter, 1, place)) == 1);
      require(letter == "ab"[place]);
    });
  };
  expect_pass([&] { body(false); });
  expect_failure("assertion", [&] { body(true); }, without_a_bound);
}

TEST(File, ThatIsClosedTwiceMayBeAnotherThreads) {
  expect_failure("assertion", [] {
    const int stale = open("/dev/null", O_RDONLY);
    const std::jthread closer([=] { close(stale), close(stale); });
    require(write(open("/dev/null", O_WRONLY), "x", 1) == 1);
  });
}

TEST(File, ThatIsLockedKeepsAnotherThreadWaiting) {
  const auto body = [](bool unlocks) {
    const std::string path = "/proc/self/fd/" + std::to_string(memfd_create("lock", 0));
    on_threads(2, [&](unsigned) {
      const int own = open(path.c_str(), O_RDONLY);
      require(flock(own, LOCK_EX) == 0);
      if (unlocks) close(own);
    });
  };
  expect_pass([&] { body(true); });
  expect_failure("deadlock", [&] { body(false); });
}

}  // namespace
}  // namespace tidypool::scheduler
