// The arguments that printf reads and that scanf writes. A conversion that is not understood, such
// as one that names its argument by number, ends the walk: to guess at a type could crash.

#include "proptests/scheduler/instrument/libc_call.hpp"

namespace tidypool::scheduler {
namespace {

bool is_among(char letter, const char* letters) {
  while (*letters != 0 && *letters != letter) ++letters;
  return *letters != 0;
}

class format_reader {
 public:
  explicit format_reader(const char* format) : next_(format) {}

  /// Goes past the next percent sign that begins a conversion, if there is one.
  bool finds_conversion() {
    while (*next_ != 0) {
      if (*next_++ == '%' && !takes("%")) return true;
    }
    return false;
  }

  bool takes(const char* letters) {
    if (!is_among(*next_, letters)) return false;
    ++next_;
    return true;
  }

  std::size_t number() {
    std::size_t digits = 0;
    while (*next_ >= '0' && *next_ <= '9') digits = digits * 10 + (*next_++ - '0');
    return digits;
  }

  /// Reads the length modifier.
  void read_sizes() {
    integer_size = sizeof(int), real_size = sizeof(float);
    if (takes("h")) integer_size = takes("h") ? sizeof(char) : sizeof(short);
    if (takes("ljzZt")) integer_size = sizeof(long), real_size = sizeof(double);
    if (takes("lLq")) integer_size = sizeof(long long), real_size = sizeof(long double);
  }

  /// The rest of a conversion such as %[^]a-z].
  void skip_set() {
    takes("^"), takes("]");
    while (*next_ != 0 && !takes("]")) ++next_;
  }

  std::size_t integer_size = 0, real_size = 0;

 private:
  const char* next_;
};

}  // namespace

// NOLINTBEGIN(bugprone-branch-clone): the types that va_arg takes differ.
void libc_call::prints(const char* format, std::va_list arguments) const {
  if (format == nullptr) return;
  reads_text(value(format));
  for (format_reader text(format); text.finds_conversion();) {
    while (text.takes("-+ #0'I")) {
    }
    if (text.takes("*")) va_arg(arguments, int);
    text.number();
    value precision = no_limit;
    if (text.takes(".")) {
      const long given = text.takes("*") ? va_arg(arguments, int) : long(text.number());
      if (given >= 0) precision = given;
    }
    text.read_sizes();
    if (text.takes("s")) {
      const value start = va_arg(arguments, value);
      if (text.integer_size == sizeof(int)) reads_text(start, precision);
    } else if (text.takes("n")) {
      writes(va_arg(arguments, value), text.integer_size);
    } else if (text.takes("diouxXbBcCpS")) {
      va_arg(arguments, value);  // Each takes a whole register or slot, whatever its size.
    } else if (text.takes("aAeEfFgG")) {
      text.real_size > sizeof(double) ? void(va_arg(arguments, long double))
                                      : void(va_arg(arguments, double));
    } else if (!text.takes("m")) {
      return;
    }
  }
}
// NOLINTEND(bugprone-branch-clone)

void libc_call::scans(const char* format, std::va_list arguments) const {
  reads_text(value(format));
  value filled = count();
  for (format_reader text(format); filled > 0 && text.finds_conversion();) {
    const bool is_skipped = text.takes("*");
    const std::size_t width = text.number();
    const bool allocates = text.takes("m");
    text.read_sizes();
    const bool is_set = text.takes("["), is_count = !is_set && text.takes("n");
    if (is_set) text.skip_set();
    const bool is_text = is_set || (!is_count && text.takes("s"));
    const std::size_t size = is_text                            ? 1
                             : is_count || text.takes("diouxX") ? text.integer_size
                             : text.takes("aAeEfFgG")           ? text.real_size
                             : text.takes("p")                  ? sizeof(void*)
                             : text.takes("c")                  ? std::max<std::size_t>(width, 1)
                                                                : 0;
    if (size == 0) return;
    if (is_skipped) continue;
    const value target = va_arg(arguments, value);
    is_text && !allocates ? writes_text(target) : writes(target, allocates ? sizeof(char*) : size);
    if (!is_count) --filled;
  }
}

}  // namespace tidypool::scheduler
