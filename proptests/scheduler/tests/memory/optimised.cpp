// This file is built as C++17, optimised and fortified, as a distribution would build it.

#define _FORTIFY_SOURCE 2  // NOLINT(bugprone-reserved-identifier)

#include "proptests/scheduler/tests/memory/optimised.hpp"

#include <algorithm>
#include <cstring>

namespace tidypool::optimised {

char shared_bytes[32];

void copy_a_few_bytes(const char* from) { std::memcpy(shared_bytes, from, 24); }
void copy_by_the_library(const char* from) { std::copy(from, from + 24, shared_bytes); }
void fill_by_the_library(const char*) { std::fill(shared_bytes, shared_bytes + 24, 'x'); }
void append_a_letter(std::string& text) { text.push_back('x'); }

}  // namespace tidypool::optimised
