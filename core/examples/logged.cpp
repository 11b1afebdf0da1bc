// Prints a history, for `tidypool check --strict -`.
#include <iostream>
#include <tidypool/logged_pool.hpp>

int main() {
  tidypool::logged_pool pool({.core_size = 2}, std::cout);
  tidypool::future<int> answer = pool.submit([] { return 6 * 7; });
  return answer.get() == 42 ? 0 : 1;
}
