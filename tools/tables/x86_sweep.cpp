// Finds an encoding of every x86 form by offering Zydis each opcode under each prefix.
#include "schedule.h"

namespace
{

using Bytes = std::vector<uint8_t>;

class Sweep
{
  public:
    std::map<std::string, Sample> samples;

    Sweep()
    {
        ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    }

    void legacy()
    {
        const std::vector<Bytes> prefixes = {{},     {0x66},       {0xf2},       {0xf3},
                                             {0xf0}, {0x66, 0xf2}, {0x66, 0xf3}, {0x66, 0xf0}};
        const std::vector<Bytes> maps = {{}, {0x0f}, {0x0f, 0x38}, {0x0f, 0x3a}};
        for (const Bytes &prefix : prefixes)
            for (const Bytes &rex : {Bytes{}, Bytes{0x48}})
                for (const Bytes &map : maps)
                    each_opcode(join(join(prefix, rex), map), 8);
    }

    // `escape` is 0xc4 for VEX and 0x8f for XOP.
    void vex(uint8_t escape, std::initializer_list<uint8_t> maps)
    {
        for (uint8_t map : maps)
            for (uint8_t source : sources)
                for (int bits = 0; bits < 16; bits++) // W, L and the implied prefix
                    each_opcode({escape, uint8_t(0xe0 | map),
                                 uint8_t((bits & 8) << 4 | source | (bits & 7))},
                                3);
    }

    void evex()
    {
        for (uint8_t broadcast : {0, 0x10})
            for (uint8_t masking : {0, 0x01, 0x81})
                for (uint8_t length : {0, 0x20, 0x40})
                    for (uint8_t map : {1, 2, 3, 5, 6})
                        evex_opcodes(map, broadcast | masking | length | 8);
    }

    // The shapes of address, which only `lea` tells apart.
    void addresses()
    {
        for (const Bytes &prefix : {Bytes{}, Bytes{0x66}, Bytes{0x48}})
            for (uint8_t modrm : {0x03, 0x04, 0x05, 0x43, 0x44})
                for (uint8_t sib : {0x33, 0x73, 0x35, 0x75, 0x25})
                    offer(join(prefix, {0x8d, modrm, sib, 3, 3, 3, 3}));
    }

  private:
    ZydisDecoder decoder;
    Schedule llvm{"x86_64-linux-gnu", x86_cores[0]};
    static constexpr int known_to_llvm = 8; // outweighs all other merits
    // The inverted field vvvv: register 0, which also means none, and register 6.
    static constexpr uint8_t sources[] = {0x78, 0x48};

    static Bytes join(Bytes first, const Bytes &second)
    {
        first.insert(first.end(), second.begin(), second.end());
        return first;
    }

    void evex_opcodes(uint8_t map, uint8_t last)
    {
        for (uint8_t source : sources)
            for (int bits = 0; bits < 8; bits++) // W and the implied prefix
                each_opcode({0x62, uint8_t(0xf0 | map),
                             uint8_t((bits & 4) << 5 | source | 4 | (bits & 3)), last},
                            1);
    }

    // Tries every extension of the opcode with memory, and with `registers` values of r/m.
    void each_opcode(const Bytes &start, int registers)
    {
        Bytes bytes = join(start, {0, 0, 0x3b, 3, 3, 3, 3, 3, 3, 3, 3});
        uint8_t *opcode = &bytes[start.size()], *modrm = opcode + 1;
        for (int code = 0; code < 256; code++) {
            *opcode = code;
            for (int reg = 0; reg < 8; reg++) {
                for (int rm = 0; rm <= registers; rm++) {
                    *modrm = reg << 3 | (rm == registers ? 0x04 : 0xc0 | rm);
                    offer(bytes);
                }
            }
        }
    }

    // LLVM describes the general encodings best, and takes some repeated registers for idioms.
    static int merit(const ZydisDecodedInstruction &instruction,
                     const ZydisDecodedOperand *operands)
    {
        bool repeats = false;
        for (int i = 0; i < instruction.operand_count_visible; i++)
            for (int j = 0; j < i; j++)
                repeats |= operands[i].type == ZYDIS_OPERAND_TYPE_REGISTER &&
                           operands[j].type == ZYDIS_OPERAND_TYPE_REGISTER &&
                           operands[i].reg.value == operands[j].reg.value;
        bool general = instruction.attributes & ZYDIS_ATTRIB_HAS_MODRM;
        if (instruction.mnemonic == ZYDIS_MNEMONIC_PUSH ||
            instruction.mnemonic == ZYDIS_MNEMONIC_POP)
            general = !general;
        return 4 * (instruction.encoding != ZYDIS_INSTRUCTION_ENCODING_EVEX) + 2 * general +
               !repeats;
    }

    void offer(const Bytes &bytes)
    {
        ZydisDecodedInstruction instruction;
        ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
        if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, bytes.data(), bytes.size(), &instruction,
                                               operands)) ||
            instruction.encoding == ZYDIS_INSTRUCTION_ENCODING_MVEX ||
            std::string_view(ZydisISASetGetString(instruction.meta.isa_set)).starts_with("KNC"))
            return;
        char key[UARCH_KEY_SIZE];
        x86_form_key(&instruction, operands, key);
        auto [found, is_new] = samples.try_emplace(key);
        int new_merit = merit(instruction, operands);
        if (!is_new && new_merit + known_to_llvm <= found->second.merit)
            return;
        Bytes own(bytes.begin(), bytes.begin() + instruction.length);
        new_merit += llvm.decode(own) ? known_to_llvm : 0;
        if (is_new || new_merit > found->second.merit)
            found->second = {own, x86_access_of(&instruction, operands), new_merit};
    }
};

} // namespace

std::map<std::string, Sample> sweep_x86()
{
    Sweep sweep;
    sweep.addresses();
    sweep.legacy();
    sweep.vex(0xc4, {1, 2, 3});
    sweep.vex(0x8f, {8, 9, 10});
    sweep.evex();
    return sweep.samples;
}
