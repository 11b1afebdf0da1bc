// Recursion and a loop. Both would finish on one worker, or on a pool that is shut down.
#include <algorithm>
#include <iostream>
#include <numeric>
#include <span>
#include <tidypool/task_group.hpp>

void quicksort(tidypool::thread_pool& pool, std::span<long> values) {
  if (values.size() < 100) return std::sort(values.begin(), values.end());
  const std::span left = values.first(values.size() / 2);
  std::nth_element(values.begin(), values.begin() + std::ssize(left), values.end());
  tidypool::task_group halves(pool);
  halves.run([&] { quicksort(pool, left); });
  halves.run([&] { quicksort(pool, values.subspan(left.size())); });
  halves.wait();
}

int main() {
  tidypool::thread_pool pool;
  std::vector<long> values(1000);
  std::iota(values.rbegin(), values.rend(), 0);
  quicksort(pool, values);
  std::cout << "sorted: " << std::is_sorted(values.begin(), values.end()) << '\n';

  tidypool::parallel_for(pool, 0, values.size(), [&](std::size_t i) { values[i] *= values[i]; });
  std::cout << "sum of squares: " << std::accumulate(values.begin(), values.end(), 0L) << '\n';
}
