// Patch files, which turn a copy of the pool into mutants. docs/testing.md gives the format.
#pragma once

#include <iosfwd>
#include <map>
#include <string>
#include <vector>

namespace tidypool::mutants {

struct hunk {
  struct line {
    char sign;  // ' ' keeps, '-' removes, '+' adds.
    std::string text;
  };
  std::string origin;  // "file:line", for messages.
  std::string scope;   // The start of the function or class in which the lines stand.
  std::vector<line> lines{};
};

struct patch {
  std::string name;
  std::string fault;
  std::vector<hunk> hunks{};
};

using source_tree = std::map<std::string, std::string>;  // The text of each file, by its path.

// Both throw std::runtime_error, naming the line of the patch file that is at fault.
std::vector<patch> read_patches(std::istream& in, const std::string& file_name);
// Every hunk is matched against the unpatched text, so that no patch disturbs another's context.
source_tree apply_patches(const std::vector<patch>& patches, source_tree sources);

}  // namespace tidypool::mutants
