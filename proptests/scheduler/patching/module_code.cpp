#include "proptests/scheduler/patching/module_code.hpp"

#include <link.h>

#include <algorithm>
#include <set>
#include <string_view>

namespace tidypool::scheduler::patching {
namespace {

template <class T>
T number_at(std::uintptr_t address) {
  return peek<T>(pointer_to(address));
}

// .eh_frame_hdr as every linker writes it: this header, a pointer, a count, and then for each
// function in order its start and its FDE, both as 32 bits from the header.
constexpr std::uint32_t usual_index_header = 0x3b031b01;
constexpr std::uintptr_t count_in_index = 8, rows_in_index = 12, index_row_size = 8;

/// Calls `visit` with the offset of each byte that has this value.
template <class Visit>
void for_each_byte(bytes text, std::uint8_t value, Visit visit) {
  const std::uint8_t* const end = text.data() + text.size();
  for (const std::uint8_t* next = text.data(); next != end; ++next) {
    next = static_cast<const std::uint8_t*>(std::memchr(next, value, end - next));
    if (next == nullptr) return;
    visit(static_cast<std::size_t>(next - text.data()));
  }
}

bool names_memory(std::uint8_t modrm) { return modrm < 0xc0; }

/// Whether these bytes could follow a `lock`.
bool can_be_locked(bytes rest) {
  constexpr std::size_t most_prefixes = 4;
  const auto is_in = [&](std::size_t at, std::string_view set) {
    return at < rest.size() && set.find(static_cast<char>(rest[at])) != set.npos;
  };
  std::size_t at = 0;
  while (at < most_prefixes && is_in(at, "\x26\x2e\x36\x3e\x64\x65\x66\x67\xf2\xf3")) ++at;
  if (at + 4 > rest.size()) return false;
  if ((rest[at] & 0xf0) == 0x40) ++at;
  if (rest[at] == 0x0f) {
    return is_in(at + 1, "\xab\xb0\xb1\xb3\xba\xbb\xc0\xc1\xc7") && names_memory(rest[at + 2]);
  }
  const unsigned extension = rest[at + 1] >> 3 & 7;
  const bool is_lockable = (rest[at] < 0x38 && (rest[at] & 6) == 0) ||
                           is_in(at, "\x80\x81\x83\xf6\xf7") || (rest[at] >= 0xfe && extension < 2);
  return is_lockable && names_memory(rest[at + 1]);
}

}  // namespace

std::vector<segment> loaded_segments() {
  const auto visit = [](dl_phdr_info* module, std::size_t, void* all) {
    const std::span parts(module->dlpi_phdr, module->dlpi_phnum);
    const auto range_of = [&](const ElfW(Phdr) & part) {
      const std::uintptr_t start = module->dlpi_addr + part.p_vaddr;
      return address_range{start, start + part.p_filesz};
    };
    segment next{.file = module->dlpi_name, .base = module->dlpi_addr};
    for (const ElfW(Phdr) & part : parts) {
      if (part.p_type == PT_GNU_EH_FRAME) next.unwind_index = range_of(part).start;
      if (part.p_type == PT_LOAD && (part.p_flags & PF_R) != 0) {
        next.readable.push_back(range_of(part));
      }
    }
    for (const ElfW(Phdr) & part : parts) {
      if (part.p_type != PT_LOAD || part.p_flags != (PF_R | PF_X)) continue;
      next.text = range_of(part), next.offset_in_file = part.p_offset;
      static_cast<std::vector<segment>*>(all)->push_back(next);
    }
    return 0;
  };
  std::vector<segment> all;
  dl_iterate_phdr(visit, &all);
  return all;
}

module_code::module_code(const segment& where, bytes text) : where_(where), text_(text) {
  const std::uintptr_t index = where.unwind_index;
  if (index != 0 && number_at<std::uint32_t>(index) == usual_index_header) {
    function_count_ = number_at<std::uint32_t>(index + count_in_index);
  }
}

std::uintptr_t module_code::start_of(std::size_t function) const {
  const std::uintptr_t index = where_.unwind_index;
  return index + number_at<std::int32_t>(index + rows_in_index + function * index_row_size);
}

// An FDE has its length, the way back to its CIE, its function's start and then the size of that.
// The CIE's letters have an L if the function catches or cleans up.
module_code::function_extent module_code::extent_of(std::size_t function) const {
  const std::uintptr_t index = where_.unwind_index, start = start_of(function);
  const std::uintptr_t fde =
      index + number_at<std::int32_t>(index + rows_in_index + function * index_row_size + 4);
  const bool is_narrow =
      fde + 8 + number_at<std::int32_t>(fde + 8) == start && number_at<std::int32_t>(fde + 12) > 0;
  const std::uintptr_t size = number_at<std::uint32_t>(fde + (is_narrow ? 12 : 16));
  const std::uintptr_t cie = fde + 4 - number_at<std::uint32_t>(fde + 4);
  const auto* const letters = reinterpret_cast<const char*>(pointer_to(cie + 9));
  return {{start, std::min(start + size, where_.text.end)}, std::strchr(letters, 'L') != nullptr};
}

std::optional<std::size_t> module_code::function_at(std::uintptr_t address) const {
  std::size_t low = 0, high = function_count_;
  while (low < high) {
    const std::size_t middle = (low + high) / 2;
    start_of(middle) <= address ? low = middle + 1 : high = middle;
  }
  if (low == 0 || !holds(where_.text, start_of(low - 1))) return std::nullopt;
  return holds(extent_of(low - 1).code, address) ? std::optional(low - 1) : std::nullopt;
}

// Decoding is thirty times slower than this search, which spares most functions.
std::vector<std::size_t> module_code::functions_with_roles() const {
  std::vector<std::size_t> found;
  const auto add = [&](std::size_t at) {
    if (const auto function = function_at(where_.text.start + at)) found.push_back(*function);
  };
  const auto follows = [&](std::size_t at, std::uint8_t byte) {
    return at > 0 && text_[at - 1] == byte;
  };
  for_each_byte(text_, 0xf0, [&](std::size_t at) {
    const bool is_mfence = follows(at, 0xae) && follows(at - 1, 0x0f);
    if (is_mfence || can_be_locked(text_.subspan(at + 1))) add(at);
  });
  for_each_byte(text_, 0x90, [&](std::size_t at) {
    if (follows(at, 0xf3)) add(at);  // pause
  });
  const auto add_if_xchg = [&](std::size_t at) {
    if (at + 1 == text_.size() || !names_memory(text_[at + 1])) return;
    // After 0f it is a branch, if it has the displacement of one.
    const bool branches = follows(at, 0x0f) && at + 5 <= text_.size() &&
                          at + 5 + peek<std::int32_t>(&text_[at + 1]) < text_.size();
    if (!branches) add(at);
  };
  for_each_byte(text_, 0x86, add_if_xchg);
  for_each_byte(text_, 0x87, add_if_xchg);
  std::ranges::sort(found);
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

// A function may be entered from its cold part, or through a table. Whatever bytes look like such a
// jump, or like the address of a table, are taken for one: a mistake only costs a place to patch.
void module_code::find_far_entries() {
  entered_.resize(text_.size());
  jumped_to_.resize(text_.size());
  surely_entered_.resize(text_.size());
  const auto on_displacement = [&](std::size_t at, auto use) {
    if (at + 4 <= text_.size()) use(where_.text.start + at + 4 + peek<std::int32_t>(&text_[at]));
  };
  const auto jump = [&](std::uintptr_t to) { note_jump(to); };
  for_each_byte(text_, 0xe9, [&](std::size_t at) { on_displacement(at + 1, jump); });
  for_each_byte(text_, 0x0f, [&](std::size_t at) {
    if (at + 1 < text_.size() && (text_[at + 1] & 0xf0) == 0x80) on_displacement(at + 2, jump);
  });

  std::vector<std::uintptr_t> tables;
  for_each_byte(text_, 0x8d, [&](std::size_t at) {  // lea of an address from rip
    if (at + 1 == text_.size() || (text_[at + 1] & 0xc7) != 5) return;
    on_displacement(at + 2, [&](std::uintptr_t taken) { tables.push_back(taken); });
  });
  for (std::size_t at = 0; where_.base == 0 && at + 4 <= text_.size(); ++at) {
    tables.push_back(peek<std::uint32_t>(&text_[at]));  // Code at a fixed address needs no lea.
    if (tables.back() - where_.readable.front().start > where_.readable.back().end)
      tables.pop_back();
  }
  std::ranges::sort(tables);
  tables.erase(std::unique(tables.begin(), tables.end()), tables.end());
  for (std::size_t index = 0; index < tables.size(); ++index) {
    const std::uintptr_t next = index + 1 < tables.size() ? tables[index + 1] : UINTPTR_MAX;
    note_entry(tables[index]);
    read_table<std::int32_t>(tables[index], tables[index], next);
    read_table<std::uint64_t>(tables[index], 0, next);
  }
}

// Nothing gives a table's length. It ends where its entries stop pointing at code, or at the next.
template <class Entry>
void module_code::read_table(std::uintptr_t table, std::uintptr_t origin,
                             std::uintptr_t next_table) {
  const auto home =
      std::ranges::find_if(where_.readable, [&](auto one) { return holds(one, table); });
  if (home == where_.readable.end() || table % sizeof(Entry) != 0) return;
  constexpr std::uintptr_t least_read = 64 * sizeof(Entry);  // The next may be a mistake.
  const std::uintptr_t end = std::min(home->end, std::max(next_table, table + least_read));
  for (std::uintptr_t entry = table; entry + sizeof(Entry) <= end; entry += sizeof(Entry)) {
    const std::uintptr_t to = origin + number_at<Entry>(entry);
    if (!holds(where_.text, to) || to == table) return;
    note_jump(to);
  }
}

// Assembly may keep data after a jump or a return. That shows as bytes which do not decode, or
// which run over the start of a block. All since that jump is then dropped, up to the next block.
std::vector<instruction> module_code::sweep(address_range code) {
  std::vector<instruction> found;
  std::set<std::uintptr_t> blocks{code.end};
  std::size_t sure = 0;  // How many were found before the latest that does not fall through.
  for (std::uintptr_t at = code.start; at < code.end;) {
    const std::uintptr_t next_block = *blocks.upper_bound(at);
    const std::optional<instruction> one = decode(bytes_from(at).first(code.end - at), at);
    const bool may_skip_its_lock = one && one->role != role::none && next_block == at + 1;
    if (!one || (one->end() > next_block && !may_skip_its_lock)) {
      found.resize(sure);
      at = next_block;
      continue;
    }
    found.push_back(*one);
    at = one->end();
    if (!one->falls_through()) sure = found.size();
    if (one->goes == flow::branches || one->goes == flow::jumps) {
      note_jump(one->target), note_entry(one->target);
      if (holds(code, one->target)) blocks.insert(one->target);
    }
  }
  return found;
}

std::vector<instruction> module_code::instructions_of(std::size_t function) {
  if (entered_.empty()) find_far_entries();
  const auto [code, has_landing_pads] = extent_of(function);
  std::vector<instruction> found = sweep(code);
  const std::uintptr_t limit = std::min(
      where_.text.end, function + 1 < function_count_ ? start_of(function + 1) : UINTPTR_MAX);
  // Padding goes exactly up to the next function, or else it may be data.
  std::vector<instruction> padding;
  std::uintptr_t at = code.end;
  for (; at < limit && at < code.end + 64; at = padding.back().end()) {
    const std::optional<instruction> one = decode(bytes_from(at).first(limit - at), at);
    if (!one || !one->is_padding) break;
    padding.push_back(*one);
  }
  if (at == limit) found.insert(found.end(), padding.begin(), padding.end());

  // What nothing leads to is data too, unless the unwinder does.
  std::vector<instruction> reached;
  std::uintptr_t falls_to = code.start, dead_end = 0;
  note_entry(code.start);
  for (instruction& one : found) {
    const bool is_a_target = is_marked(jumped_to_, one.address);
    if (one.address != falls_to && one.address == dead_end && one.is_padding && !is_a_target &&
        !may_be_entered(one.address)) {
      one.is_movable = true;
      dead_end = one.end();
    } else if (one.address == falls_to || is_a_target || has_landing_pads) {
      if (one.address != falls_to) note_entry(one.address);
      (one.falls_through() ? falls_to : dead_end) = one.end();
      if (one.goes == flow::calls) note_entry(one.end());
    } else {
      has_doubts_ |= one.role != role::none &&
                     std::ranges::count(found, flow::jumps_anywhere, &instruction::goes) > 0;
      continue;
    }
    reached.push_back(one);
  }
  return reached;
}

}  // namespace tidypool::scheduler::patching
