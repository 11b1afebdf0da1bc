#pragma once

#include <string>

namespace tidypool::fuzz {

// Changes a word, an object or a line, so that JSON mostly stays JSON and gets past the parser.
std::string mutated_json(std::string text, unsigned seed);

}  // namespace tidypool::fuzz
