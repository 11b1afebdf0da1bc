// A history and its verdict as one self-contained web page.
#pragma once

#include <string>
#include <string_view>

#include "proptests/pools/judge/history.hpp"
#include "proptests/pools/judge/judge.hpp"

namespace tidypool::history {

// A long history is drawn only around its evidence, so the page stays small. It has no script.
std::string html_page(const record& log, const judgement& found, std::string_view title);

}  // namespace tidypool::history
