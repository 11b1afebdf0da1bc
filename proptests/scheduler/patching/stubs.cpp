#include "proptests/scheduler/patching/stubs.hpp"

#include <sys/mman.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "proptests/scheduler/patching/gate.hpp"
#include "proptests/scheduler/runtime/real.hpp"

namespace tidypool::scheduler::patching {
namespace {

constexpr std::uintptr_t page_of_code = 4096;

bool protect_code(address_range pages, int more) {
  return real_syscall(SYS_mprotect, long(pages.start), long(pages.end - pages.start),
                      PROT_READ | PROT_EXEC | more) == 0;
}

/// Where the kernel likes, if that is near. Otherwise below the module, since a heap may grow
/// above.
std::uintptr_t map_near(std::uintptr_t code, std::size_t size) {
  constexpr std::uintptr_t reach = 1 << 30, stride = 1 << 20, lowest = 1 << 16;
  const auto try_at = [&](std::uintptr_t wanted) -> std::uintptr_t {
    const long mapped = real_syscall(SYS_mmap, long(wanted), long(size), PROT_READ | PROT_EXEC,
                                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
    if (mapped == -1) return 0;
    if (mapped - code + reach < 2 * reach) return mapped;
    real_syscall(SYS_munmap, mapped, long(size));
    return 0;
  };
  std::uintptr_t found = try_at(0);
  code &= -page_of_code;
  for (std::uintptr_t gap = stride; found == 0 && gap < reach;
       gap += gap / 4 / stride * stride + stride) {
    found = try_at(code > gap + size + lowest ? code - gap - size : code + reach - gap);
  }
  return found;
}

}  // namespace

machine_code near_jump(std::uintptr_t from, std::uintptr_t to) {
  const auto distance = static_cast<std::uint32_t>(to - (from + near_jump_size));
  const auto [first, second, third, fourth] = std::bit_cast<std::array<std::uint8_t, 4>>(distance);
  return {0xe9, first, second, third, fourth};
}

unsealed::unsealed(address_range code)
    : pages_{code.start & -page_of_code, code.end}, is_open_(protect_code(pages_, PROT_WRITE)) {}

unsealed::~unsealed() {
  if (is_open_) protect_code(pages_, 0);
}

// Not by memcpy, of which a sanitizer would take note.
__attribute__((no_sanitize("address", "undefined"))) void unsealed::write(std::uintptr_t address,
                                                                          bytes code) const {
  volatile std::uint8_t* to = pointer_to(address);
  for (const std::uint8_t byte : code) *to++ = byte;
}

// It begins with the addresses of the two gates, which may be too far for a direct call.
stub_area::stub_area(const segment& where, std::size_t stubs) {
  constexpr std::size_t longest_stub = 192, spare_stubs = 256;
  const std::size_t size = ((stubs + spare_stubs) * longest_stub + page_of_code) & -page_of_code;
  start_ = map_near(where.text.start, size);
  size_ = start_ == 0 ? 0 : size;
  put_number(gates().for_any);
  put_number(gates().for_spins);
}

template <class T>
void stub_area::put_number(T number) {
  put(std::bit_cast<std::array<std::uint8_t, sizeof number>>(number));
}

void stub_area::put_distance(std::uintptr_t to) {
  const auto distance = static_cast<std::int64_t>(to - (here() + 4));
  is_in_reach_ &= distance == static_cast<std::int32_t>(distance);
  put_number(static_cast<std::int32_t>(distance));
}

void stub_area::put_copy(const instruction& one, bytes code) {
  if (one.goes == flow::branches) {
    put({0x0f, static_cast<std::uint8_t>(0x80 | one.condition)});
    put_distance(one.target);
  } else if (one.goes == flow::jumps) {
    put({0xe9});
    put_distance(one.target);
  } else if (one.displacement_at != 0) {
    const bytes immediate = code.subspan(one.displacement_at + 4);
    put(code.first(one.displacement_at));
    put_distance(one.target - immediate.size());
    put(immediate);
  } else {
    put(code);
  }
}

/// lea of the same operand, into rdi.
void stub_area::put_address_of_operand(const instruction& one, bytes code) {
  const std::uint8_t modrm = code[one.modrm_at];
  if (one.has_short_address) put({0x67});
  put({static_cast<std::uint8_t>(0x48 | one.rex), 0x8d, static_cast<std::uint8_t>(modrm | 7 << 3)});
  if (one.displacement_at != 0) return put_distance(one.target);
  put(code.first(one.operand_end).subspan(one.modrm_at + 1));
  const bool is_from_rsp =
      (modrm & 7) == 4 && (code[one.modrm_at + 1] & 7) == 4 && one.rex % 2 == 0;
  if (!is_from_rsp) return;
  put({0x48, 0x8d, 0xbf});  // lea rdi, [rdi + what the stub has put on the stack]
  put_number<std::int32_t>(gate_depth);
}

// None of this changes a flag.
void stub_area::put_call(const instruction& one, bytes code, bool is_done) {
  constexpr auto skipped = static_cast<std::int32_t>(gate_depth - 2 * sizeof(void*));
  const bool spins = one.role == role::pauses || one.role == role::loops;
  put({0x48, 0x8d, 0xa4, 0x24});  // lea rsp, [rsp - skipped]
  put_number(-skipped);
  put({0x57, 0x56});  // push rdi; push rsi
  if (!is_done && updates_memory(one.role)) {
    put_address_of_operand(one, code);
  }
  put({0x48, 0xbe});  // mov rsi, the arrival
  put_number(arrival{.code = one.address,
                     .why = static_cast<std::uint8_t>(one.role),
                     .size = static_cast<std::uint8_t>(std::countr_zero<unsigned>(one.size | 16)),
                     .is_thread_local = one.is_thread_local,
                     .is_done = is_done});
  put({0xff, 0x15});  // call the gate
  put_distance(start_ + (spins ? sizeof(void*) : 0));
  put({0x5e, 0x5f, 0x48, 0x8d, 0xa4, 0x24});  // pop rsi; pop rdi; lea rsp, [rsp + skipped]
  put_number(skipped);
}

std::optional<std::uintptr_t> stub_area::add(std::span<const instruction> run,
                                             const module_code& module) {
  const std::uintptr_t stub = here();
  for (const instruction& one : run) {
    const bytes code = module.bytes_from(one.address).first(one.length);
    if (one.role == role::loops && one.goes == flow::branches) {
      // Only a turn of the loop counts, and not the way out.
      put({static_cast<std::uint8_t>(0x70 | (one.condition ^ 1)), 0});
      const std::size_t skip = code_.size();
      put_call(one, code, false);
      put({0xe9});
      put_distance(one.target);
      code_[skip - 1] = static_cast<std::uint8_t>(code_.size() - skip);
      continue;
    }
    if (one.role != role::none) put_call(one, code, false);
    if (one.role != role::pauses) put_copy(one, code);
    if (updates_memory(one.role)) put_call(one, code, true);
  }
  put({0xe9});
  put_distance(run.back().end());
  return close(stub);
}

std::optional<std::uintptr_t> stub_area::add_jump_to(const void* anywhere) {
  const std::uintptr_t stub = here();
  put({0xff, 0x25, 0, 0, 0, 0});
  put_number(anywhere);
  return close(stub);
}

std::optional<std::uintptr_t> stub_area::close(std::uintptr_t stub) {
  if (std::exchange(is_in_reach_, true) && here() <= start_ + size_) return stub;
  code_.resize(stub - start_ - published_);
  return std::nullopt;
}

bool stub_area::publish() {
  if (size_ == 0) return false;
  const unsealed area({start_, start_ + size_});
  if (!area) return false;
  area.write(start_ + published_, code_);
  published_ += std::exchange(code_, {}).size();
  return true;
}

}  // namespace tidypool::scheduler::patching
