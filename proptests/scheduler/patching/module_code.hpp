#pragma once

// Which of a module's bytes are instructions, and which of those are jumped to. It needs no
// symbols: the unwind tables say where the functions are, in a stripped file too.

#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

#include "proptests/scheduler/patching/decoder.hpp"
#include "proptests/scheduler/runtime/modules.hpp"

namespace tidypool::scheduler::patching {

inline std::uint8_t* pointer_to(std::uintptr_t address) {
  return reinterpret_cast<std::uint8_t*>(address);  // NOLINT(performance-no-int-to-ptr)
}

/// It may read what a sanitizer keeps between variables.
template <class T>
__attribute__((no_sanitize("address", "undefined"))) T peek(const void* address) {
  T value;
  __builtin_memcpy(&value, address, sizeof value);
  return value;
}

inline bool holds(address_range range, std::uintptr_t address) {
  return address >= range.start && address < range.end;
}

/// One executable segment of a loaded module.
struct segment {
  std::string file;
  std::uintptr_t base = 0;  // Of the module.
  address_range text{};
  std::uintptr_t offset_in_file = 0;
  std::uintptr_t unwind_index = 0;  // .eh_frame_hdr, or 0.
  std::vector<address_range> readable{};
};

std::vector<segment> loaded_segments();

class module_code {
 public:
  /// `text` is the segment as it was before anything changed it.
  module_code(const segment&, bytes text);

  /// False if there are no unwind tables to say so.
  bool knows_functions() const { return function_count_ > 0; }
  /// In order, the functions whose bytes could spell an instruction that has a role.
  std::vector<std::size_t> functions_with_roles() const;
  std::optional<std::size_t> function_at(std::uintptr_t) const;

  /// A function's instructions, in order and with the padding after them, less any data among them.
  std::vector<instruction> instructions_of(std::size_t function);
  /// Whether it has left out what may be a locked instruction, behind a jump that it cannot follow.
  bool has_doubts() const { return has_doubts_; }
  /// Whether anything but the instruction before may lead there. It errs towards yes.
  bool may_be_entered(std::uintptr_t address) const { return is_marked(entered_, address); }
  /// The same, less the guesses, of which one that is inside an instruction must be wrong.
  bool is_entered(std::uintptr_t address) const { return is_marked(surely_entered_, address); }
  void note_entry(std::uintptr_t address) {
    mark(entered_, address), mark(surely_entered_, address);
  }

  bytes bytes_from(std::uintptr_t address) const {
    return text_.subspan(address - where_.text.start);
  }

 private:
  struct function_extent {
    address_range code;
    bool has_landing_pads;
  };

  std::uintptr_t start_of(std::size_t function) const;
  function_extent extent_of(std::size_t function) const;
  std::vector<instruction> sweep(address_range);
  void find_far_entries();
  template <class Entry>
  void read_table(std::uintptr_t table, std::uintptr_t origin, std::uintptr_t next_table);

  bool is_marked(const std::vector<bool>& marks, std::uintptr_t address) const {
    return holds(where_.text, address) && marks[address - where_.text.start];
  }
  void mark(std::vector<bool>& marks, std::uintptr_t address) const {
    if (holds(where_.text, address)) marks[address - where_.text.start] = true;
  }
  void note_jump(std::uintptr_t to) { mark(entered_, to), mark(jumped_to_, to); }

  const segment& where_;
  bytes text_;
  std::size_t function_count_ = 0;
  bool has_doubts_ = false;
  // A bit for each byte. `entered_` has all of both others, and `jumped_to_` lacks those whose
  // address is only taken, as data's is.
  std::vector<bool> entered_, jumped_to_, surely_entered_;
};

}  // namespace tidypool::scheduler::patching
