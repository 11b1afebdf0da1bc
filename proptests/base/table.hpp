#pragma once

#include <string>
#include <vector>

namespace tidypool::text {

using row = std::vector<std::string>;

/// Lays rows out in left-aligned columns, indented by two spaces; a heading is just the first row.
/// Cells are made printable, and those of the widest columns wrap to keep within `page_width`.
std::string table(std::vector<row> rows);

}  // namespace tidypool::text
