#include "proptests/scheduler/patching/decoder.hpp"

#if defined(__x86_64__) && !defined(__ILP32__) && __has_include(<Zydis/Zydis.h>)
#include <Zydis/Zydis.h>
#endif

#if defined(ZYDIS_MAX_OPERAND_COUNT_VISIBLE)  // Since version 4.

#include <dlfcn.h>

#include <string>

namespace tidypool::scheduler::patching {
namespace {

// It is opened and not linked, so that a program with tidypool::check needs no other library.
constinit struct {
  decltype(&ZydisDecoderDecodeInstruction) decode;
  decltype(&ZydisDecoderDecodeFull) decode_with_operands;
  decltype(&ZydisRegisterGetLargestEnclosing) whole_register;
  ZydisDecoder decoder;
} zydis{};

bool open_zydis() {
  const std::string file = "libZydis.so." + std::to_string(ZYDIS_VERSION_MAJOR(ZYDIS_VERSION)) +
                           '.' + std::to_string(ZYDIS_VERSION_MINOR(ZYDIS_VERSION));
  void* const library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return dlerror(), false;
  const auto find = [&]<class Function>(Function& into, const char* name) {
    return (into = reinterpret_cast<Function>(dlsym(library, name))) != nullptr;
  };
  decltype(&ZydisDecoderInit) init = nullptr;
  return find(init, "ZydisDecoderInit") && find(zydis.decode, "ZydisDecoderDecodeInstruction") &&
         find(zydis.decode_with_operands, "ZydisDecoderDecodeFull") &&
         find(zydis.whole_register, "ZydisRegisterGetLargestEnclosing") &&
         ZYAN_SUCCESS(init(&zydis.decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64));
}

bool has(const ZydisDecodedInstruction& one, ZydisInstructionAttributes any) {
  return (one.attributes & any) != 0;
}

bool uses_memory(const ZydisDecodedInstruction& one) {
  return has(one, ZYDIS_ATTRIB_HAS_MODRM) && one.raw.modrm.mod != 3;
}

/// Compilers make a fence of a locked instruction that leaves a word of the stack as it is.
bool is_idle_on_the_stack(const ZydisDecodedInstruction& one) {
  const auto& raw = one.raw;
  return (one.mnemonic == ZYDIS_MNEMONIC_OR || one.mnemonic == ZYDIS_MNEMONIC_ADD) &&
         raw.imm[0].size != 0 && raw.imm[0].value.u == 0 && raw.modrm.rm == 4 &&
         raw.sib.base == 4 && raw.rex.B == 0;
}

role role_of(const ZydisDecodedInstruction& one) {
  if (one.mnemonic == ZYDIS_MNEMONIC_PAUSE) return role::pauses;
  if (one.mnemonic == ZYDIS_MNEMONIC_MFENCE) return role::fences;
  const bool exchanges = one.mnemonic == ZYDIS_MNEMONIC_XCHG && uses_memory(one);
  if (!exchanges && !has(one, ZYDIS_ATTRIB_HAS_LOCK)) return role::none;
  if (is_idle_on_the_stack(one) || has(one, ZYDIS_ATTRIB_HAS_SEGMENT_GS)) return role::fences;
  switch (one.mnemonic) {
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
    case ZYDIS_MNEMONIC_INC:
    case ZYDIS_MNEMONIC_DEC:
    case ZYDIS_MNEMONIC_XADD:
      return role::counts;
    case ZYDIS_MNEMONIC_CMPXCHG:
      return role::compares;
    default:
      return role::signals;
  }
}

flow flow_of(const ZydisDecodedInstruction& one) {
  switch (one.meta.category) {
    case ZYDIS_CATEGORY_COND_BR:
      return flow::branches;
    case ZYDIS_CATEGORY_UNCOND_BR:
      return one.raw.imm[0].is_relative != 0 ? flow::jumps : flow::jumps_anywhere;
    case ZYDIS_CATEGORY_CALL:
      return flow::calls;
    case ZYDIS_CATEGORY_RET:
      return flow::leaves;
    default:
      return one.mnemonic == ZYDIS_MNEMONIC_UD2 || one.mnemonic == ZYDIS_MNEMONIC_HLT ? flow::leaves
                                                                                      : flow::on;
  }
}

/// A call stays, for the unwinder's sake. So does whatever traps, and so shows its address.
bool can_move(const ZydisDecodedInstruction& one, flow goes) {
  const bool is_plain_branch = (one.opcode & 0xf0) == 0x70 || (one.opcode & 0xf0) == 0x80;
  return goes != flow::calls && (goes != flow::branches || is_plain_branch) &&
         one.meta.category != ZYDIS_CATEGORY_SYSCALL &&
         one.meta.category != ZYDIS_CATEGORY_INTERRUPT && one.mnemonic != ZYDIS_MNEMONIC_UD2 &&
         one.mnemonic != ZYDIS_MNEMONIC_HLT && one.mnemonic != ZYDIS_MNEMONIC_ENDBR64;
}

void describe_operand(const ZydisDecodedInstruction& one, instruction& into) {
  const auto& raw = one.raw;
  if (raw.modrm.mod == 0 && raw.modrm.rm == 5) {
    into.target = into.end() + raw.disp.value;
    into.displacement_at = raw.disp.offset;
  }
  into.modrm_at = raw.modrm.offset;
  into.operand_end = raw.modrm.offset + (raw.modrm.rm == 4 ? 2 : 1) + raw.disp.size / 8;
  into.rex = raw.rex.X << 1 | raw.rex.B;
  into.size = one.mnemonic == ZYDIS_MNEMONIC_CMPXCHG16B  ? 16
              : one.mnemonic == ZYDIS_MNEMONIC_CMPXCHG8B ? 8
                                                         : one.operand_width / 8;
  into.is_thread_local = has(one, ZYDIS_ATTRIB_HAS_SEGMENT_FS);
  into.has_short_address = one.address_width == 32;
}

/// From 0 for `rax`, or 16 and more for any that is not a general one.
unsigned number_of(ZydisRegister part) {
  const int number = zydis.whole_register(ZYDIS_MACHINE_MODE_LONG_64, part) - ZYDIS_REGISTER_RAX;
  return static_cast<unsigned>(number);
}

std::uint32_t bit_of(ZydisRegister one) {
  if (one == ZYDIS_REGISTER_NONE || one == ZYDIS_REGISTER_RIP) return 0;
  if (one == ZYDIS_REGISTER_RFLAGS) return data_flow::flags;
  return number_of(one) < 16 ? 1U << number_of(one) : data_flow::other_registers;
}

std::uintptr_t address_of(const ZydisDecodedInstruction& one, const ZydisDecodedOperand& operand,
                          const registers& now) {
  const auto value = [&](ZydisRegister part) -> std::uint64_t {
    if (part == ZYDIS_REGISTER_RIP) return now.rip + one.length;
    return number_of(part) < 16 ? now.general[number_of(part)] : 0;
  };
  const auto& [type, segment, base, index, scale, displacement] = operand.mem;
  const bool pushes = operand.visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN &&
                      base == ZYDIS_REGISTER_RSP &&
                      (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
  return value(base) + value(index) * scale + displacement.value - (pushes ? 8 : 0) +
         (segment == ZYDIS_REGISTER_FS ? now.fs_base : 0);
}

}  // namespace

bool load_decoder() {
  static const bool is_open = open_zydis();
  return is_open;
}

std::optional<instruction> decode(bytes code, std::uintptr_t address) {
  ZydisDecodedInstruction one;
  if (!ZYAN_SUCCESS(zydis.decode(&zydis.decoder, nullptr, code.data(), code.size(), &one))) {
    return std::nullopt;
  }
  instruction found{
      .address = address, .length = one.length, .role = role_of(one), .goes = flow_of(one)};
  found.is_movable = can_move(one, found.goes);
  found.is_padding = one.mnemonic == ZYDIS_MNEMONIC_NOP || one.mnemonic == ZYDIS_MNEMONIC_INT3;
  found.condition = one.opcode & 0x0f;
  if (one.raw.imm[0].is_relative != 0) found.target = found.end() + one.raw.imm[0].value.s;
  if (uses_memory(one)) describe_operand(one, found);
  return found;
}

std::optional<data_flow> data_flow_of(bytes code, const registers& before) {
  ZydisDecodedInstruction one;
  ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
  if (!ZYAN_SUCCESS(
          zydis.decode_with_operands(&zydis.decoder, code.data(), code.size(), &one, operands))) {
    return std::nullopt;
  }
  data_flow found{.decides = flow_of(one) != flow::on};
  for (const auto mnemonic :
       {ZYDIS_MNEMONIC_SYSCALL, ZYDIS_MNEMONIC_RDTSC, ZYDIS_MNEMONIC_RDTSCP, ZYDIS_MNEMONIC_RDRAND,
        ZYDIS_MNEMONIC_PUSHFQ, ZYDIS_MNEMONIC_POPFQ, ZYDIS_MNEMONIC_INT3}) {
    found.is_opaque |= one.mnemonic == mnemonic;
  }
  if (one.mnemonic == ZYDIS_MNEMONIC_NOP) return found;
  for (const ZydisDecodedOperand& operand : std::span(operands, one.operand_count)) {
    // What it may leave as it was is as good as read.
    const bool reads =
        (operand.actions & (ZYDIS_OPERAND_ACTION_MASK_READ | ZYDIS_OPERAND_ACTION_CONDWRITE)) != 0;
    const bool writes = (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
    if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER) {
      if (reads) found.reads |= bit_of(operand.reg.value);
      if (writes) found.writes |= bit_of(operand.reg.value);
    } else if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY) {
      found.addresses_by |= bit_of(operand.mem.base) | bit_of(operand.mem.index);
      if (reads) found.loads.push_back({address_of(one, operand, before), operand.size / 8U});
      if (writes) found.stores.push_back({address_of(one, operand, before), operand.size / 8U});
    }
  }
  const bool clears = one.mnemonic == ZYDIS_MNEMONIC_XOR && !uses_memory(one) &&
                      operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
                      operands[0].reg.value == operands[1].reg.value;
  if (clears) found.reads = 0;
  return found;
}

}  // namespace tidypool::scheduler::patching

#else

namespace tidypool::scheduler::patching {

bool load_decoder() { return false; }
std::optional<instruction> decode(bytes, std::uintptr_t) { return std::nullopt; }
std::optional<data_flow> data_flow_of(bytes, const registers&) { return std::nullopt; }

}  // namespace tidypool::scheduler::patching

#endif
