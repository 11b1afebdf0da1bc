// A check with no end in sight, which makes a file once it is under way.
#include <fstream>
#include <tidypool/check.hpp>

int main() {
  const auto body = [] { std::ofstream("reached") << "\n"; };
  return tidypool::check::explore(body, {.schedules = 1'000'000'000'000}).passed() ? 0 : 1;
}
