#pragma once

// A program as the bytes that a replay token carries. Users keep tokens, so what some bytes mean
// must never change. A token may hold anything: `decode` gives nothing for what is no program.

#include "proptests/pools/program/program.hpp"

namespace tidypool::harness {

std::string encode_for_pool(const program&);
std::optional<program> decode_for_pool(std::string_view bytes);

std::string encode_for_subject(const program&);
std::optional<program> decode_for_subject(std::string_view bytes);  // Only a fair one.

}  // namespace tidypool::harness
