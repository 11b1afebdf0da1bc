// The mutex body in Relacy's own types, under its random scheduler. Relacy replaces `new` and many
// other names, so this is a program of its own.

#include <cstdio>
#include <ctime>
#include <relacy/relacy.hpp>
#include <sstream>

namespace {

struct relacys_turns : rl::test_suite<relacys_turns, 3> {
  void thread(unsigned) {
    for (int count = 0; count < 2; ++count) mutex.lock($), mutex.unlock($);
  }
  rl::mutex mutex;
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
