#include <iostream>
#include <map>
#include <string>
#include <tidypool/check/explore.hpp>

void deadlock();
void lost_wake_up();
void failed_require();

int main(int count, char** names) {
  const std::map<std::string, void (*)()> bodies{
      {"deadlock", deadlock}, {"lost_wake_up", lost_wake_up}, {"failed_require", failed_require}};
  for (int index = 1; index < count; ++index) {
    // Unpatched, so that the reports are the same on every processor.
    std::cout << tidypool::check::explore(bodies.at(names[index]), {.inline_atomics = false});
  }
}
