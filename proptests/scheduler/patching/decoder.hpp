#pragma once

// As much about an x86-64 instruction as it takes to move it. Only decoder.cpp knows Zydis.

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace tidypool::scheduler::patching {

using bytes = std::span<const std::uint8_t>;

/// Why an instruction is patched.
enum class role : std::uint8_t {
  none,
  counts,    // A locked add or subtract: most often a count of references.
  compares,  // A compare-and-exchange: most often a lock or a link.
  signals,   // Any other locked instruction: most often a flag, which others read by plain loads.
  fences,
  pauses,
  loops,  // The jump that closes a loop which has been seen to spin.
};

constexpr bool updates_memory(role one) { return one >= role::counts && one <= role::signals; }

/// Where the processor goes after an instruction.
enum class flow : std::uint8_t { on, branches, jumps, jumps_anywhere, calls, leaves };

struct instruction {
  std::uintptr_t end() const { return address + length; }
  bool falls_through() const {
    return goes == flow::on || goes == flow::branches || goes == flow::calls;
  }

  std::uintptr_t address = 0;
  /// Of a direct jump or call, or of an operand that is relative to `rip`. Otherwise 0.
  std::uintptr_t target = 0;
  std::uint8_t length = 0;
  patching::role role = role::none;
  flow goes = flow::on;
  /// It does the same at another address, once `target` is mended.
  bool is_movable = true;
  bool is_padding = false;
  std::uint8_t condition = 0;  // Of a branch, as its opcode has it.

  // Of the operand in memory. Offsets are from the first byte, and 0 is none.
  std::uint8_t modrm_at = 0, displacement_at = 0, operand_end = 0;
  std::uint8_t rex = 0, size = 0;
  bool is_thread_local = false, has_short_address = false;
};

/// The general registers, in the processor's order, and then `rip`.
struct registers {
  std::uint64_t general[16];
  std::uint64_t rip, fs_base;
};

/// What an instruction is about to read and write.
struct data_flow {
  // A bit for each general register, and these.
  static constexpr std::uint32_t flags = 1 << 16, other_registers = 1 << 17;

  std::uint32_t reads = 0, writes = 0;
  std::uint32_t addresses_by = 0;  // Read too, to find an operand in memory.
  struct access {
    std::uintptr_t address;
    std::size_t size;
  };
  std::vector<access> loads{}, stores{};
  /// Where it goes depends on what it reads.
  bool decides = false;
  /// It asks the kernel or a clock, or would notice that it is being stepped.
  bool is_opaque = false;
};

/// Loads Zydis. False if this was built without it or for another processor, or if it is gone.
bool load_decoder();

/// The first instruction of `code`, which is to run at `address`.
std::optional<instruction> decode(bytes code, std::uintptr_t address);

std::optional<data_flow> data_flow_of(bytes code, const registers& before);

}  // namespace tidypool::scheduler::patching
