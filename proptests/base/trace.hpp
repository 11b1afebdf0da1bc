#pragma once

// What the threads of one schedule did, with names and places.

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "proptests/base/kinds.hpp"

namespace tidypool::reports {

struct frame {
  std::string function{};  // Empty if unknown.
  std::string file{};      // The same.
  unsigned line = 0;
  std::string module{};  // The file that holds the code, and where.
  std::uintptr_t offset = 0;

  /// "pool.hpp:41", or else the function, or else "libpool.so+0x1a2b".
  std::string place() const;
  /// That line of the file, trimmed, if the file is still there.
  std::string source() const;
};

/// The user's frames, innermost first.
using stack = std::vector<frame>;

/// Something that a thread does. Both indices are 0 for none.
struct deed {
  unsigned thread = 0;
  std::string text{};
  std::size_t stack = 0;
  std::size_t object = 0;
};

struct step {
  step_kind kind{};
  reports::deed deed{};
};

struct standing {
  reports::stance stance{};
  reports::deed deed{};
};

struct shared_object {
  std::string name{};
  bool is_numbered = false;  // As "mutex #2", for want of a name in the source.
  bool is_in_headline = false;
  std::size_t first_use = 0;  // A stack.
};

struct trace {
  const stack& stack_of(const deed& one) const { return stacks.at(one.stack); }
  std::string place_of(std::size_t stack) const {
    return stacks.at(stack).empty() ? "" : stacks[stack].front().place();
  }

  std::vector<std::string> threads{};  // Their names.
  std::vector<stack> stacks = std::vector<stack>(1);
  std::vector<shared_object> objects = std::vector<shared_object>(1);
  std::vector<step> steps{};
  /// Where the failure happened, and then what each stuck thread waits for.
  std::vector<standing> ending{};
  std::vector<std::string> remarks{};  // Whole sentences.
};

}  // namespace tidypool::reports
