// Ways to touch an object: by plain code, inside libc and the C++ library, and inside the kernel.

#include <semaphore.h>
#include <sys/uio.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <sstream>
#include <utility>

#include "proptests/tests/oracle/vocabulary.hpp"

namespace tidypool::reality {
namespace {

/// Its last byte stays 0. Its length is a variable, so that no call is turned into plain code.
struct buffer {
  alignas(8) char text[24] = "1234567";
  std::size_t length = 8;
};

struct buffer_use {
  const char* text;
  std::uint64_t (*use)(char* text, std::size_t length);
};

std::uint64_t through_the_kernel(conduit::kind kind, char* text, std::size_t length, bool fills,
                                 bool in_parts) {
  const conduit own(kind, true);
  const iovec parts[] = {{text, 1}, {text + 1, length - 1}};
  if (fills) {
    own.put('7');
    return in_parts ? readv(own.out.number, parts, 2) : read(own.out.number, text, length);
  }
  const ssize_t sent =
      in_parts ? writev(own.in.number, parts, 2) : write(own.in.number, text, length);
  return sent + own.take();
}

using result = std::uint64_t;

// clang-format off
constexpr buffer_use buffer_writes[] = {
    {"writes a byte", [](char* at, std::size_t) -> result { return at[0] = '9'; }},
    {"adds to a byte", [](char* at, std::size_t) -> result { return ++at[0]; }},
    {"memset", [](char* at, std::size_t size) -> result { return std::memset(at, '5', size), 0; }},
    {"memcpy to", [](char* at, std::size_t size) -> result { return std::memcpy(at, "7654321", size), 0; }},
    {"memmove", [](char* at, std::size_t size) -> result { return std::memmove(at, at + 1, size), 0; }},
    {"strncpy to", [](char* at, std::size_t size) -> result { return std::strncpy(at, "42", size), 0; }},
    {"snprintf to", [](char* at, std::size_t size) -> result { return std::snprintf(at, size, "%zu", size); }},
    {"sscanf to", [](char* at, std::size_t) -> result { return std::sscanf("x 31", "%*c %7s", at); }},
    {"sem_getvalue to", [](char* at, std::size_t) -> result {
       sem_t posted;
       sem_init(&posted, 0, '3');
       sem_getvalue(&posted, reinterpret_cast<int*>(at));
       return sem_destroy(&posted);
     }},
    {"read into", [](char* at, std::size_t size) { return through_the_kernel(conduit::pipe, at, size, true, false); }},
    {"readv into", [](char* at, std::size_t size) { return through_the_kernel(conduit::sockets, at, size, true, true); }},
};
constexpr buffer_use buffer_reads[] = {
    {"reads a byte", [](char* at, std::size_t) -> result { return at[0]; }},
    {"strlen", [](char* at, std::size_t) -> result { return std::strlen(at); }},
    {"strchr", [](char* at, std::size_t) -> result { return std::strchr(at, '5') != nullptr; }},
    {"strcmp", [](char* at, std::size_t size) -> result { return std::strcmp(at, &"01234567"[size % 7]) == 0; }},
    {"memcmp", [](char* at, std::size_t size) -> result { return std::memcmp(at, "1234567", size) == 0; }},
    {"strdup", [](char* at, std::size_t) -> result {
       char* const copy = strdup(at);
       const char first = *copy;
       return std::free(copy), first;
     }},
    {"snprintf of", [](char* at, std::size_t size) -> result {
       char line[32];
       return std::snprintf(line, sizeof line, "%.1f %-3zu %.*s", 0.5, size, 7, at), line[8];
     }},
    {"makes a string of", [](char* at, std::size_t size) -> result { return std::string(at, size)[0]; }},
    {"write from", [](char* at, std::size_t size) { return through_the_kernel(conduit::pipe, at, size, false, false); }},
    {"writev from", [](char* at, std::size_t size) { return through_the_kernel(conduit::sockets, at, size, false, true); }},
};
// clang-format on

conflict on_a_buffer(draft& code, bool second_reads) {
  const auto shared = code.add<buffer>();
  const auto draw = [&](bool writes) {
    const buffer_use way = writes ? code.among(buffer_writes) : code.among(buffer_reads);
    return step{std::string(way.text) + " the buffer", [=](actor& self) {
                  buffer& own = shared.in(self);
                  self.sees(way.use(own.text, own.length));
                }};
  };
  const bool first_writes = second_reads || code.one_in(2);
  return {draw(first_writes), draw(!second_reads)};
}

// Neither of these two ever grows, so a race harms nothing.
conflict on_a_string(draft& code) {
  const auto shared = code.add<std::string>("as long as the others, and on the heap");
  const auto assigns = [&](char letter) {
    return step{"assigns to the string", [=, other = std::string(38, letter)](actor& self) {
                  self.sees(shared.in(self)[0]);
                  shared.in(self) = other;
                }};
  };
  return {assigns('a'), assigns('b')};
}

conflict on_a_stream(draft& code) {
  const auto shared = code.add<std::stringbuf>(std::string(40, '.'));
  const step writes{"writes to the stream",
                    [=](actor& self) { shared.in(self).sputn("words", 5); }};
  const step reads{"copies the stream's text",
                   [=](actor& self) { self.sees(shared.in(self).str()[0]); }};
  return {writes, reads};
}

conflict on_a_descriptor(draft& code) {
  struct closable : conduit {
    closable() : conduit(conduit::event, false), number(in.number) {}
    int number;
  };
  const auto shared = code.add<closable>();
  const auto uses = [=](actor& self) {
    const std::uint64_t one = 1;
    self.sees(write(shared.in(self).number, &one, sizeof one));
  };
  const auto closes = [=](actor& self) { close(std::exchange(shared.in(self).in.number, -1)); };
  return {{"writes to the descriptor", uses}, {"closes the descriptor", closes}};
}

conflict on_a_block(draft& code) {
  struct freeable {
    std::unique_ptr<long> owner = std::make_unique<long>(5);
    const volatile long* address = owner.get();
  };
  const auto shared = code.add<freeable>();
  return {{"reads the block", [=](actor& self) { self.sees(*shared.in(self).address); }},
          {"frees the block", [=](actor& self) { shared.in(self).owner.reset(); }}};
}

}  // namespace

conflict draw_conflict(draft& code, const ordering& around) {
  if (around.shares) return on_a_buffer(code, true);
  if (!around.any_order && code.one_in(6)) return code.among({on_a_descriptor, on_a_block})(code);
  return code.one_in(6) ? code.among({on_a_string, on_a_stream})(code)
                        : on_a_buffer(code, code.one_in(2));
}

}  // namespace tidypool::reality
