// libFuzzer's entry points. It leaves alone a flag with two dashes, so one chooses the reader.
#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <span>

#include "proptests/base/jsonl/input_error.hpp"
#include "proptests/tests/fuzz/mutate.hpp"
#include "proptests/tests/fuzz/readers.hpp"

namespace {

using namespace tidypool::fuzz;

struct reader_choice {
  std::string_view flag;
  void (*read)(std::string_view);
};

constexpr auto choices = std::to_array<reader_choice>({{"--scenario", read_scenario},
                                                       {"--driver", read_driver},
                                                       {"--history", read_history},
                                                       {"--token", read_token},
                                                       {"--planted", read_planted}});
void (*chosen)(std::string_view) = nullptr;

}  // namespace

extern "C" {

std::size_t LLVMFuzzerMutate(char* data, std::size_t size, std::size_t max_size);

int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  for (const std::string_view argument : std::span(*argv, *argc)) {
    const auto* found = std::ranges::find(choices, argument, &reader_choice::flag);
    if (found != choices.end()) chosen = found->read;
  }
  if (chosen != nullptr) return 0;
  std::fputs("usage: fuzz --scenario|--driver|--history|--token [libFuzzer's arguments]\n", stderr);
  std::exit(2);
}

std::size_t LLVMFuzzerCustomMutator(char* data, std::size_t size, std::size_t max_size,
                                    unsigned seed) {
  if (chosen == read_token || seed % 5 == 0) return LLVMFuzzerMutate(data, size, max_size);
  return mutated_json({data, size}, seed).copy(data, max_size);
}

int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  try {
    chosen({data, size});
  } catch (const tidypool::jsonl::input_error& refusal) {
    require(*refusal.what() != '\0', "a refusal says why");
  }
  return 0;
}
}
