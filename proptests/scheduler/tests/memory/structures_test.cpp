// Lock-free structures pass with the right orders, and fail with any one of them weakened.

#include <array>
#include <atomic>
#include <condition_variable>

#include "proptests/scheduler/tests/expect.hpp"
#include "proptests/scheduler/tests/memory/orders.hpp"

namespace tidypool::scheduler {
namespace {

/// The number of the order that is relaxed, if any.
int weakened = 0;

std::memory_order needs(int number, std::memory_order order, std::memory_order weaker = relaxed) {
  return number == weakened ? weaker : order;
}

void expect_each_is_needed(int orders, const program& body) {
  const check::settings settings{.schedules = 100'000,
                                 .strategy = check::strategy::exhaustive,
                                 .preemptions = 3,
                                 .reduction = check::reduction::always,
                                 .shrink = false};
  weakened = 0;
  const result right = search_of(body, settings);
  EXPECT_TRUE(right.exhausted) << right;
  expect_pass(body);
  for (weakened = 1; weakened <= orders; ++weakened) {
    const job work{.body = [&](std::string_view) { body(); }, .shows_places = false};
    EXPECT_EQ(search(work, settings).verdict(), check::verdict::fail) << "order " << weakened;
    EXPECT_EQ(search(work, {.shrink = false}).verdict(), check::verdict::fail)
        << "order " << weakened;
  }
}

TEST(Orders, OfATreiberStack) {
  struct node {
    int value;
    node* next;
  };
  expect_each_is_needed(3, [] {
    std::atomic<node*> top = nullptr;
    node nodes[2];
    on_threads(2, [&](unsigned number) {
      if (number == 1) {
        for (node& one : nodes) {
          one = {7, top.load(relaxed)};
          while (!top.compare_exchange_weak(one.next, &one, needs(1, release), relaxed)) {
          }
        }
        return;
      }
      node* first = top.load(needs(2, acquire));
      while (first != nullptr &&
             !top.compare_exchange_weak(first, first->next, acquire, needs(3, acquire))) {
      }
      require(first == nullptr || first->value == 7);
    });
  });
}

TEST(Orders, OfASingleProducerRing) {
  expect_each_is_needed(4, [] {
    std::atomic<int> head = 0, tail = 0;
    int slot = 0;
    on_threads(2, [&](unsigned number) {
      for (int tries = 0; tries < 2; ++tries) {
        if (number == 0) {
          const int next = tail.load(relaxed);
          if (next != head.load(needs(1, acquire))) continue;
          slot = next + 1;
          tail.store(next + 1, needs(2, release));
        } else {
          const int next = head.load(relaxed);
          if (next == tail.load(needs(3, acquire))) continue;
          require(slot == next + 1);
          head.store(next + 1, needs(4, release));
        }
      }
    });
  });
}

class chase_lev_deque {
 public:
  void push(int value) {
    const int end = bottom_.load(relaxed);
    slots_[end].store(value, relaxed);
    std::atomic_thread_fence(needs(1, release));
    bottom_.store(end + 1, relaxed);
  }

  int take() {
    const int last = bottom_.load(relaxed) - 1;
    bottom_.store(last, relaxed);
    std::atomic_thread_fence(needs(2, seq_cst, acq_rel));
    int first = top_.load(relaxed);
    if (first < last) return slots_[last].load(relaxed);
    const bool won =
        first == last && top_.compare_exchange_strong(first, last + 1, seq_cst, relaxed);
    bottom_.store(last + 1, relaxed);
    return won ? slots_[last].load(relaxed) : 0;
  }

  int steal() {
    int first = top_.load(acquire);
    std::atomic_thread_fence(needs(3, seq_cst, acq_rel));
    if (first >= bottom_.load(needs(4, acquire))) return 0;
    const int value = slots_[first].load(relaxed);
    return top_.compare_exchange_strong(first, first + 1, seq_cst, relaxed) ? value : 0;
  }

 private:
  std::atomic<int> top_ = 0, bottom_ = 0;
  std::array<std::atomic<int>, 4> slots_{};
};

TEST(Orders, OfAChaseLevDeque) {
  expect_each_is_needed(4, [] {
    chase_lev_deque deque;
    int stolen = 0, taken = 0;
    on_threads(2, [&](unsigned number) {
      if (number == 1) {
        for (int tries = 0; tries < 2; ++tries) stolen += deque.steal();
        return;
      }
      deque.push(1), deque.push(10);
      taken = deque.take();
    });
    while (const int left = deque.take()) taken += left;
    require(stolen + taken == 11, "each item is taken once");
  });
}

TEST(Orders, OfASeqlock) {
  expect_each_is_needed(4, [] {
    std::atomic<int> version = 0, left = 0, right = 0;
    on_threads(2, [&](unsigned number) {
      if (number == 1) {
        version.store(1, relaxed);
        std::atomic_thread_fence(needs(1, release));
        left.store(1, relaxed), right.store(1, relaxed);
        version.store(2, needs(2, release));
        return;
      }
      const int before = version.load(needs(3, acquire));
      const int first = left.load(relaxed), second = right.load(relaxed);
      std::atomic_thread_fence(needs(4, acquire));
      require(before == 1 || version.load(relaxed) != before || first == second, "a read is torn");
    });
  });
}

TEST(Orders, OfAnEventCount) {
  expect_each_is_needed(2, [] {
    std::atomic<int> waiters = 0, epoch = 0;
    std::atomic<bool> work = false;
    std::mutex mutex;
    std::condition_variable wake;
    on_threads(2, [&](unsigned number) {
      if (number == 1) {
        work.store(true, relaxed);
        std::atomic_thread_fence(needs(1, seq_cst, acq_rel));
        if (waiters.load(relaxed) > 0)
          holding(mutex, [&] { epoch.fetch_add(1, release), wake.notify_all(); });
        return;
      }
      const int key = epoch.load(acquire);
      waiters.fetch_add(1, relaxed);
      std::atomic_thread_fence(needs(2, seq_cst, acq_rel));
      if (work.load(relaxed)) return;
      std::unique_lock held(mutex);
      wake.wait(held, [&] { return epoch.load(relaxed) != key; });
    });
  });
}

TEST(Orders, OfAReferenceCount) {
  struct counted {
    std::atomic<int> owners = 2;
    int value = 7;
  };
  expect_each_is_needed(2, [] {
    auto* const shared = new counted;
    on_threads(2, [&](unsigned) {
      require(shared->value == 7);
      if (shared->owners.fetch_sub(1, needs(1, release)) > 1) return;
      std::atomic_thread_fence(needs(2, acquire));
      delete shared;
    });
  });
}

}  // namespace
}  // namespace tidypool::scheduler
