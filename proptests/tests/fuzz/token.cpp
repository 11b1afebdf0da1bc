// The source and not the header, for its checksum: an edited token gets past it once in 65,536.
#include "proptests/scheduler/strategies/token.cpp"

#include "proptests/pools/program/payload.hpp"
#include "proptests/tests/fuzz/readers.hpp"

namespace tidypool::fuzz {
namespace {

std::string with_checksum(unsigned version, std::string_view text) {
  using namespace scheduler;
  std::string sealed = (std::to_string(version) + ':').append(text);
  const auto numbers = read_numbers(text);
  if (!numbers) return sealed;
  for (std::uint64_t sum = checksum(*numbers, version); sum != 0; sum /= digit_base) {
    sealed += digits[digit_base + sum % digit_base];
  }
  return sealed + digits[0];
}

// A token's payload holds a program of one of two kinds.
void read_program(std::string_view bytes) {
  if (const auto program = harness::decode_for_pool(bytes)) {
    require(encode_for_pool(*program) == bytes, "a program is written as it was read");
    require_printable(describe(*program));
  }
  if (const auto program = harness::decode_for_subject(bytes)) {
    require(
        describe_for_subject(harness::decode_for_subject(encode_for_subject(*program)).value()) ==
            describe_for_subject(*program),
        "a subject's program is written as it was read");
  }
}

}  // namespace

void read_token(std::string_view text) {
  read_program(text);
  for (const std::string& candidate : {std::string(text), with_checksum(1, text),
                                       with_checksum(2, text), with_checksum(3, text)}) {
    const auto schedule = scheduler::parse_token(candidate);
    if (!schedule) continue;
    const scheduler::token again = scheduler::parse_token(to_string(*schedule)).value();
    require(again.choices == schedule->choices && again.steps == schedule->steps &&
                again.fingerprint == schedule->fingerprint && again.modes == schedule->modes &&
                again.epochs == schedule->epochs && again.program == schedule->program,
            "a token is written as it was read");
  }
}

}  // namespace tidypool::fuzz
