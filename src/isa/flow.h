#pragma once

/* Where control goes after an instruction. Every kind but the first ends a basic block. */
enum isa_flow {
    FLOW_NEXT,
    FLOW_BRANCH, /* conditional, to a fixed target: jcc, jrcxz, loop, xbegin */
    FLOW_JUMP,
    FLOW_INDIRECT_JUMP,
    FLOW_CALL,
    FLOW_INDIRECT_CALL,
    FLOW_RETURN,
    FLOW_SYSTEM, /* syscall, sysenter, int, int1, int3 */
};
