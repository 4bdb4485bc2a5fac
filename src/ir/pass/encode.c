#include "ir/pass/encode.h"

static enum ir_opcode translate_opcode(LLVMOpcode opcode)
{
    static const uint8_t opcodes[] = {
        [LLVMRet] = IR_RET,
        [LLVMBr] = IR_BR,
        [LLVMSwitch] = IR_SWITCH,
        [LLVMIndirectBr] = IR_INDIRECTBR,
        [LLVMInvoke] = IR_INVOKE,
        [LLVMResume] = IR_RESUME,
        [LLVMUnreachable] = IR_UNREACHABLE,
        [LLVMCleanupRet] = IR_CLEANUPRET,
        [LLVMCatchRet] = IR_CATCHRET,
        [LLVMCatchSwitch] = IR_CATCHSWITCH,
        [LLVMCallBr] = IR_CALLBR,
        [LLVMFNeg] = IR_FNEG,
        [LLVMAdd] = IR_ADD,
        [LLVMFAdd] = IR_FADD,
        [LLVMSub] = IR_SUB,
        [LLVMFSub] = IR_FSUB,
        [LLVMMul] = IR_MUL,
        [LLVMFMul] = IR_FMUL,
        [LLVMUDiv] = IR_UDIV,
        [LLVMSDiv] = IR_SDIV,
        [LLVMFDiv] = IR_FDIV,
        [LLVMURem] = IR_UREM,
        [LLVMSRem] = IR_SREM,
        [LLVMFRem] = IR_FREM,
        [LLVMShl] = IR_SHL,
        [LLVMLShr] = IR_LSHR,
        [LLVMAShr] = IR_ASHR,
        [LLVMAnd] = IR_AND,
        [LLVMOr] = IR_OR,
        [LLVMXor] = IR_XOR,
        [LLVMAlloca] = IR_ALLOCA,
        [LLVMLoad] = IR_LOAD,
        [LLVMStore] = IR_STORE,
        [LLVMGetElementPtr] = IR_GETELEMENTPTR,
        [LLVMFence] = IR_FENCE,
        [LLVMAtomicCmpXchg] = IR_CMPXCHG,
        [LLVMAtomicRMW] = IR_ATOMICRMW,
        [LLVMTrunc] = IR_TRUNC,
        [LLVMZExt] = IR_ZEXT,
        [LLVMSExt] = IR_SEXT,
        [LLVMFPToUI] = IR_FPTOUI,
        [LLVMFPToSI] = IR_FPTOSI,
        [LLVMUIToFP] = IR_UITOFP,
        [LLVMSIToFP] = IR_SITOFP,
        [LLVMFPTrunc] = IR_FPTRUNC,
        [LLVMFPExt] = IR_FPEXT,
        [LLVMPtrToInt] = IR_PTRTOINT,
        [LLVMIntToPtr] = IR_INTTOPTR,
        [LLVMBitCast] = IR_BITCAST,
        [LLVMAddrSpaceCast] = IR_ADDRSPACECAST,
        [LLVMCleanupPad] = IR_CLEANUPPAD,
        [LLVMCatchPad] = IR_CATCHPAD,
        [LLVMICmp] = IR_ICMP,
        [LLVMFCmp] = IR_FCMP,
        [LLVMPHI] = IR_PHI,
        [LLVMCall] = IR_CALL,
        [LLVMSelect] = IR_SELECT,
        [LLVMVAArg] = IR_VA_ARG,
        [LLVMExtractElement] = IR_EXTRACTELEMENT,
        [LLVMInsertElement] = IR_INSERTELEMENT,
        [LLVMShuffleVector] = IR_SHUFFLEVECTOR,
        [LLVMExtractValue] = IR_EXTRACTVALUE,
        [LLVMInsertValue] = IR_INSERTVALUE,
        [LLVMLandingPad] = IR_LANDINGPAD,
        [LLVMFreeze] = IR_FREEZE,
#if LLVM_VERSION_MAJOR >= 22
        [LLVMPtrToAddr] = IR_PTRTOADDR,
#endif
    };
    return (size_t)opcode < LENGTH_OF(opcodes) ? opcodes[opcode] : IR_UNKNOWN;
}

static enum ir_type_kind kind_of_lane(LLVMTypeRef type)
{
    switch (LLVMGetTypeKind(type)) {
    case LLVMIntegerTypeKind:
        return IR_TYPE_INTEGER;
    case LLVMHalfTypeKind:
    case LLVMFloatTypeKind:
    case LLVMDoubleTypeKind:
    case LLVMX86_FP80TypeKind:
    case LLVMFP128TypeKind:
    case LLVMPPC_FP128TypeKind:
        return IR_TYPE_FLOAT;
    case LLVMBFloatTypeKind:
        return IR_TYPE_BFLOAT;
    case LLVMPointerTypeKind:
        return IR_TYPE_POINTER;
    default:
        return LLVMTypeIsSized(type) ? IR_TYPE_OTHER : IR_TYPE_VOID;
    }
}

static struct ir_type translate_type(const struct pass *pass, LLVMTypeRef type)
{
    struct ir_type result = {0};
    if (is_vector(type)) {
        result.lanes = LLVMGetVectorSize(type);
        result.is_scalable = LLVMGetTypeKind(type) == LLVMScalableVectorTypeKind;
        type = LLVMGetElementType(type);
    }
    result.kind = kind_of_lane(type);
    if (result.kind == IR_TYPE_OTHER) {
        uint64_t bits = 8 * allocated_bytes(pass->layout, type, &result.is_scalable);
        result.bits = bits > UINT32_MAX ? UINT32_MAX - 7 : bits;
    } else if (result.kind != IR_TYPE_VOID) {
        result.bits = LLVMSizeOfTypeInBits(pass->layout, type);
    }
    return result;
}

static struct ir_type result_type(const struct pass *pass, LLVMValueRef instruction)
{
    LLVMTypeRef type = LLVMTypeOf(instruction);
    bool is_structure = is_call_like(instruction) && LLVMGetTypeKind(type) == LLVMStructTypeKind;
    unsigned members = is_structure ? LLVMCountStructElementTypes(type) : 0, equal = 0;
    while (equal < members && is_vector(LLVMStructGetTypeAtIndex(type, equal)) &&
           LLVMStructGetTypeAtIndex(type, equal) == LLVMStructGetTypeAtIndex(type, 0))
        equal++;
    if (members == 0 || equal < members || members > UINT8_MAX)
        return translate_type(pass, type);
    struct ir_type result = translate_type(pass, LLVMStructGetTypeAtIndex(type, 0));
    result.members = members;
    return result;
}

static struct ir_operand translate_operand(const struct pass *pass, LLVMValueRef value)
{
    struct ir_operand operand = {translate_type(pass, LLVMTypeOf(value)), IR_FROM_CONSTANT, 0};
    if (LLVMIsAInstruction(value)) {
        operand.source = translate_opcode(LLVMGetInstructionOpcode(value));
    } else if (LLVMIsAArgument(value)) {
        operand.source = IR_FROM_ARGUMENT;
    } else if (!operand.type.lanes && LLVMIsAConstantInt(value) && operand.type.bits <= 64) {
        operand.value = LLVMConstIntGetZExtValue(value);
    } else if (!operand.type.lanes && LLVMIsAConstantFP(value)) {
        LLVMBool is_rounded;
        double number = LLVMConstRealGetDouble(value, &is_rounded);
        memcpy(&operand.value, &number, sizeof number);
    }
    return operand;
}

/* LLVM 22 no longer has a switch's case values among its operands. */
static void add_operands(const struct pass *pass, LLVMValueRef instruction,
                         struct ir_instruction *result)
{
    for (int i = 0; i < LLVMGetNumOperands(instruction); i++) {
#if LLVM_VERSION_MAJOR >= 22
        if (result->opcode == IR_SWITCH && i >= 2)
            ir_add_operand(result,
                           translate_operand(pass, LLVMGetSwitchCaseValue(instruction, i - 1)));
#endif
        ir_add_operand(result, translate_operand(pass, LLVMGetOperand(instruction, i)));
    }
}

static const char *name_of(LLVMValueRef instruction, enum ir_opcode opcode)
{
    static const char *const updates[] = {
        "xchg", "add",       "sub",       "and",       "nand",     "or",       "xor",
        "max",  "min",       "umax",      "umin",      "fadd",     "fsub",     "fmax",
        "fmin", "uinc_wrap", "udec_wrap", "usub_cond", "usub_sat", "fmaximum", "fminimum"};
    static const char *const integer_tests[] = {"eq",  "ne",  "ugt", "uge", "ult",
                                                "ule", "sgt", "sge", "slt", "sle"};
    static const char *const real_tests[] = {"false", "oeq", "ogt", "oge", "olt", "ole",
                                             "one",   "ord", "uno", "ueq", "ugt", "uge",
                                             "ult",   "ule", "une", "true"};
    const char *assembly = assembly_of(instruction);
    if (assembly)
        return assembly[strspn(assembly, " \t\n")] ? "asm" : "";
    if (opcode == IR_ICMP)
        return integer_tests[LLVMGetICmpPredicate(instruction) - LLVMIntEQ];
    if (opcode == IR_FCMP)
        return real_tests[LLVMGetFCmpPredicate(instruction)];
    if (opcode == IR_ATOMICRMW && (size_t)LLVMGetAtomicRMWBinOp(instruction) < LENGTH_OF(updates))
        return updates[LLVMGetAtomicRMWBinOp(instruction)];
    return callee_symbol(instruction);
}

static uint32_t flags_of(const struct pass *pass, LLVMValueRef instruction, enum ir_opcode opcode)
{
    if (opcode == IR_LOAD || opcode == IR_STORE)
        return LLVMGetOrdering(instruction) == LLVMAtomicOrderingNotAtomic ? 0 : IR_ATOMIC;
    if (!ir_is_call(opcode))
        return 0;
    bool reassociates = LLVMCanValueUseFastMathFlags(instruction) &&
                        LLVMGetFastMathFlags(instruction) & LLVMFastMathAllowReassoc;
    return (reassociates ? IR_REASSOCIATES : 0) | (assembly_of(instruction) ? IR_INLINE_ASM : 0) |
           (map_get(&pass->chosen, callee_of(instruction)) ? IR_CALLEE_IS_HERE : 0);
}

struct ir_instruction translate_instruction(const struct pass *pass, LLVMValueRef instruction)
{
    struct ir_instruction result = {.opcode =
                                        translate_opcode(LLVMGetInstructionOpcode(instruction)),
                                    .type = result_type(pass, instruction)};
    result.flags = flags_of(pass, instruction, result.opcode);
    result.name = name_of(instruction, result.opcode);
    result.name_length = strlen(result.name);
    add_operands(pass, instruction, &result);
    return result;
}
