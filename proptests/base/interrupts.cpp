#include "proptests/base/interrupts.hpp"

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <csignal>

namespace tidypool::reports {
namespace {

constexpr int interrupts[] = {SIGINT, SIGTERM};

constinit std::atomic<int> first_interrupt = 0;
constinit std::atomic<std::chrono::steady_clock::duration> first_interrupt_at{};
constinit std::atomic<unsigned> being_caught = 0;

// `timeout` sends its signal twice, and the command passes on what a terminal has sent already.
void note_interrupt(int signal) {
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  if (first_interrupt == 0) {
    first_interrupt_at = now;
    first_interrupt = signal;
  } else if (now - first_interrupt_at.load() > std::chrono::seconds(1)) {
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  }
}

void stop_catching(unsigned signals) {
  being_caught &= ~signals;
  for (const int signal : interrupts) {
    if ((signals >> signal & 1) != 0) std::signal(signal, SIG_DFL);
  }
}

}  // namespace

int interrupted() { return first_interrupt; }

interrupt_catcher::interrupt_catcher() {
  [[maybe_unused]] static const int once =
      pthread_atfork(nullptr, nullptr, [] { stop_catching(being_caught); });
  for (const int signal : interrupts) {
    struct sigaction usual{};
    if (sigaction(signal, nullptr, &usual) != 0 || usual.sa_handler != SIG_DFL) continue;
    signals_ |= 1U << signal;
    being_caught |= 1U << signal;
    std::signal(signal, note_interrupt);
  }
}

interrupt_catcher::~interrupt_catcher() { stop_catching(signals_); }

bool interrupt_catcher::has_caught() const { return (signals_ >> interrupted() & 1) != 0; }

}  // namespace tidypool::reports
