#include <atomic>
#include <iostream>
#include <tidypool/check.hpp>

struct permits {
  void give() { ++count; }
  bool try_take() { return count > 0 ? (--count, true) : false; }
  std::atomic<int> count = 0;
};

int main() {
  tidypool::check::structure<permits, int> spec;  // The model is an int.
  spec.call("give", &permits::give, [](int& n) { ++n; });
  spec.call("try_take", &permits::try_take, [](int& n) { return n > 0 ? (--n, true) : false; });
  const auto report = tidypool::check::linearizable(spec);
  std::cout << report;
  return report.passed() ? 0 : 1;
}
