// A list that needs no memory of its own. Nothing in namespace detail is public.
#pragma once

#include <utility>

namespace tidypool::detail {

template <class T>
struct neighbours {
  T* older = nullptr;
  T* newer = nullptr;
};

// Its members, oldest first, are linked through their field `Place`. It does not own them.
template <class T, neighbours<T> T::* Place>
class chain {
 public:
  bool empty() const { return oldest_ == nullptr; }
  T* oldest() const { return oldest_; }
  T* newest() const { return newest_; }

  void append(T& added) {
    T* const older = std::exchange(newest_, &added);
    added.*Place = {older, nullptr};
    (older ? (older->*Place).newer : oldest_) = &added;
  }

  void erase(T& member) {
    const auto [older, newer] = member.*Place;
    (older ? (older->*Place).newer : oldest_) = newer;
    (newer ? (newer->*Place).older : newest_) = older;
  }

 private:
  T* oldest_ = nullptr;
  T* newest_ = nullptr;
};

}  // namespace tidypool::detail
