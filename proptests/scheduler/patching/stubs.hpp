#pragma once

// The code that patches jump to. A stub does what the instructions that it replaces did, calls the
// scheduler around those that have a role, and jumps back.

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "proptests/scheduler/patching/module_code.hpp"

namespace tidypool::scheduler::patching {

using machine_code = std::vector<std::uint8_t>;

inline constexpr std::size_t near_jump_size = 5, short_jump_size = 2;

machine_code near_jump(std::uintptr_t from, std::uintptr_t to);

/// Stubs for one segment, within a near jump's reach of all its module.
class stub_area {
 public:
  /// With room for about that many. It has none if no memory is free nearby.
  stub_area(const segment&, std::size_t stubs);

  /// Each of these gives the address of the new stub, which can run after `publish`.
  std::optional<std::uintptr_t> add(std::span<const instruction>, const module_code&);
  std::optional<std::uintptr_t> add_jump_to(const void* anywhere);
  bool publish();
  bool holds(std::uintptr_t address) const { return address - start_ < size_; }

 private:
  std::uintptr_t here() const { return start_ + published_ + code_.size(); }
  void put(std::initializer_list<std::uint8_t> some) { code_.insert(code_.end(), some); }
  void put(bytes some) { code_.insert(code_.end(), some.begin(), some.end()); }
  template <class T>
  void put_number(T);
  void put_distance(std::uintptr_t to);
  void put_copy(const instruction&, bytes);
  void put_address_of_operand(const instruction&, bytes);
  void put_call(const instruction&, bytes, bool is_done);
  std::optional<std::uintptr_t> close(std::uintptr_t stub);

  std::uintptr_t start_ = 0;
  std::size_t size_ = 0, published_ = 0;
  machine_code code_;
  bool is_in_reach_ = true;
};

/// Makes a range of code writable for a scope. It stays executable, since it may be running.
class unsealed {
 public:
  explicit unsealed(address_range);
  unsealed(const unsealed&) = delete;
  unsealed& operator=(const unsealed&) = delete;
  ~unsealed();

  explicit operator bool() const { return is_open_; }
  void write(std::uintptr_t address, bytes) const;

 private:
  address_range pages_;
  bool is_open_;
};

}  // namespace tidypool::scheduler::patching
