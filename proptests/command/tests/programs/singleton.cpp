// Two threads want a static whose constructor takes a lock.

#include <mutex>
#include <thread>

int main() {
  static std::mutex mutex;
  const auto use = [] {
    static const bool made = (mutex.lock(), mutex.unlock(), true);
    return made;
  };
  const std::jthread other(use);
  return use() ? 0 : 1;
}
