#pragma once

// Names as a reader of the source knows them.

#include <string>
#include <string_view>

namespace tidypool::scheduler {

/// A demangled function without its types and parameters: "pool::work", "main::lambda".
std::string plain_name(std::string_view function);

/// A demangled variable, without the function that it is local to.
std::string plain_variable_name(std::string_view variable);

/// What a line of source calls the one object of that kind ("mutex", "condition") which it uses.
/// Empty if that is not plain to see.
std::string name_on_line(std::string_view noun, const std::string& line);

}  // namespace tidypool::scheduler
