#pragma once

#include <string>

namespace tidypool::optimised {

extern char shared_bytes[32];

void copy_a_few_bytes(const char* from);
void copy_by_the_library(const char* from);
void fill_by_the_library(const char* unused);
void append_a_letter(std::string&);

}  // namespace tidypool::optimised
