// Memory for a backtracking search: a write, its undoing and a fingerprint of the whole each take
// constant time, however long the history and its queue are.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace tidypool::search {

// A bijection on 64 bits in which each input bit reaches every output bit.
constexpr std::uint64_t scramble(std::uint64_t x) {
  for (int round = 0; round < 3; ++round) x = (x ^ (x >> 31)) * 0x9e3779b97f4a7c15;
  return x ^ (x >> 32);
}

class trail {
 public:
  struct mark {
    std::size_t writes;
    std::uint64_t fingerprint;
  };

  // Every cell begins as 0.
  explicit trail(std::size_t cells) : cells_(cells) { undo_.reserve(256); }

  std::uint32_t operator[](std::size_t cell) const { return cells_[cell]; }

  void set(std::size_t cell, std::uint32_t value) {
    fingerprint_ ^= scramble(cell << 32 | cells_[cell]) ^ scramble(cell << 32 | value);
    set_unmarked(cell, value);
  }

  // For a cell that does not tell two states apart.
  void set_unmarked(std::size_t cell, std::uint32_t value) {
    undo_.push_back({static_cast<std::uint32_t>(cell), cells_[cell]});
    cells_[cell] = value;
  }

  mark here() const { return {undo_.size(), fingerprint_}; }

  void back_to(const mark& earlier) {
    for (; undo_.size() > earlier.writes; undo_.pop_back()) {
      cells_[undo_.back().cell] = undo_.back().was;
    }
    fingerprint_ = earlier.fingerprint;
  }

 private:
  struct write {
    std::uint32_t cell, was;
  };

  std::vector<std::uint32_t> cells_;
  std::vector<write> undo_;
  std::uint64_t fingerprint_ = 0;
};

}  // namespace tidypool::search
