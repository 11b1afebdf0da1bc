#pragma once

namespace tidypool::check {

/// An argument of a structure's call, from 1 to `key::most`. Calls that race often share one.
class key {
 public:
  static constexpr int most = 8;

  constexpr explicit key(int number) : number_(number) {}
  constexpr operator int() const { return number_; }

 private:
  int number_;
};

}  // namespace tidypool::check
