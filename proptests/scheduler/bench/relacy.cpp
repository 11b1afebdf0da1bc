// The mutex body in Relacy's own types, under its random scheduler. Relacy replaces `new` and many
// other names, so this is a program of its own.

#include <cstdio>
#include <ctime>
#include <relacy/relacy.hpp>
#include <sstream>

namespace {

void* take_twice(void* shared) {
  auto& mutex = *static_cast<rl::mutex*>(shared);
  for (int count = 0; count < 2; ++count) mutex.lock($), mutex.unlock($);
  return nullptr;
}

struct relacys_turns : rl::test_suite<relacys_turns, 1> {
  static constexpr rl::thread_id_t dynamic_thread_count = 2;

  static void thread(unsigned) {
    rl::mutex mutex;
    rl::rl_pthread_t others[2];
    for (auto& other : others) rl::rl_pthread_create(&other, nullptr, take_twice, &mutex, $);
    void* result = take_twice(&mutex);
    for (auto& other : others) rl::rl_pthread_join(other, &result, $);
  }
};

}  // namespace

int main() {
  std::ostringstream unread;
  rl::test_params how;
  how.iteration_count = 200'000;
  how.output_stream = how.progress_stream = &unread;
  const std::clock_t before = std::clock();
  if (!rl::simulate<relacys_turns>(how)) return 1;
  std::printf("%.0f\n", static_cast<double>(how.stop_iteration) * CLOCKS_PER_SEC /
                            static_cast<double>(std::clock() - before));
}
