#include "il/opcodes.h"

#include "il/cursor.h"

typedef struct {
    uint8_t first, last;
    il_opcode_form form;
} opcode_run;

// Runs of opcodes that share a form, in order.
static const opcode_run one_byte[] = {
    {0x00, 0x00, {FLOW_NEXT, 0}},      // nop
    {0x01, 0x01, {FLOW_MAY_THROW, 0}}, // break
    {0x02, 0x0d, {FLOW_NEXT, 0}},      // ldarg.0 to stloc.3
    {0x0e, 0x13, {FLOW_NEXT, 1}},      // ldarg.s to stloc.s
    {0x14, 0x1e, {FLOW_NEXT, 0}},      // ldnull to ldc.i4.8
    {0x1f, 0x1f, {FLOW_NEXT, 1}},      // ldc.i4.s
    {0x20, 0x20, {FLOW_NEXT, 4}},      // ldc.i4
    {0x21, 0x21, {FLOW_NEXT, 8}},      // ldc.i8
    {0x22, 0x22, {FLOW_NEXT, 4}},      // ldc.r4
    {0x23, 0x23, {FLOW_NEXT, 8}},      // ldc.r8
    {0x25, 0x26, {FLOW_NEXT, 0}},      // dup, pop
    {0x27, 0x27, {FLOW_END, 4}},       // jmp
    {0x28, 0x29, {FLOW_MAY_THROW, 4}}, // call, calli
    {0x2a, 0x2a, {FLOW_END, 0}},       // ret
    {0x2b, 0x37, {FLOW_BRANCH, 1}},    // br.s to blt.un.s
    {0x38, 0x44, {FLOW_BRANCH, 4}},    // br to blt.un
    {0x45, 0x45, {FLOW_SWITCH, 4}},    // switch
    {0x46, 0x57, {FLOW_MAY_THROW, 0}}, // ldind.i1 to stind.r8
    {0x58, 0x5a, {FLOW_NEXT, 0}},      // add, sub, mul
    {0x5b, 0x5e, {FLOW_MAY_THROW, 0}}, // div to rem.un
    {0x5f, 0x6e, {FLOW_NEXT, 0}},      // and to conv.u8
    {0x6f, 0x75, {FLOW_MAY_THROW, 4}}, // callvirt to isinst
    {0x76, 0x76, {FLOW_NEXT, 0}},      // conv.r.un
    {0x79, 0x79, {FLOW_MAY_THROW, 4}}, // unbox
    {0x7a, 0x7a, {FLOW_END, 0}},       // throw
    {0x7b, 0x81, {FLOW_MAY_THROW, 4}}, // ldfld to stobj
    {0x82, 0x8b, {FLOW_MAY_THROW, 0}}, // conv.ovf.i1.un to conv.ovf.u.un
    {0x8c, 0x8d, {FLOW_MAY_THROW, 4}}, // box, newarr
    {0x8e, 0x8e, {FLOW_MAY_THROW, 0}}, // ldlen
    {0x8f, 0x8f, {FLOW_MAY_THROW, 4}}, // ldelema
    {0x90, 0xa2, {FLOW_MAY_THROW, 0}}, // ldelem.i1 to stelem.ref
    {0xa3, 0xa5, {FLOW_MAY_THROW, 4}}, // ldelem, stelem, unbox.any
    {0xb3, 0xba, {FLOW_MAY_THROW, 0}}, // conv.ovf.i1 to conv.ovf.u8
    {0xc2, 0xc2, {FLOW_MAY_THROW, 4}}, // refanyval
    {0xc3, 0xc3, {FLOW_MAY_THROW, 0}}, // ckfinite
    {0xc6, 0xc6, {FLOW_MAY_THROW, 4}}, // mkrefany
    {0xd0, 0xd0, {FLOW_MAY_THROW, 4}}, // ldtoken
    {0xd1, 0xd3, {FLOW_NEXT, 0}},      // conv.u2, conv.u1, conv.i
    {0xd4, 0xdb, {FLOW_MAY_THROW, 0}}, // conv.ovf.i to sub.ovf.un
    {0xdc, 0xdc, {FLOW_END, 0}},       // endfinally
    {0xdd, 0xdd, {FLOW_BRANCH, 4}},    // leave
    {0xde, 0xde, {FLOW_BRANCH, 1}},    // leave.s
    {0xdf, 0xdf, {FLOW_MAY_THROW, 0}}, // stind.i
    {0xe0, 0xe0, {FLOW_NEXT, 0}},      // conv.u
    {0xe1, 0xff, {FLOW_INVALID, 0}},
};

static const opcode_run two_bytes[] = {
    {0x00, 0x05, {FLOW_NEXT, 0}},      // arglist, ceq to clt.un
    {0x06, 0x07, {FLOW_MAY_THROW, 4}}, // ldftn, ldvirtftn
    {0x09, 0x0e, {FLOW_NEXT, 2}},      // ldarg to stloc
    {0x0f, 0x0f, {FLOW_MAY_THROW, 0}}, // localloc
    {0x11, 0x11, {FLOW_END, 0}},       // endfilter
    {0x12, 0x12, {FLOW_PREFIX, 1}},    // unaligned.
    {0x13, 0x14, {FLOW_PREFIX, 0}},    // volatile., tail.
    {0x15, 0x15, {FLOW_MAY_THROW, 4}}, // initobj
    {0x16, 0x16, {FLOW_PREFIX, 4}},    // constrained.
    {0x17, 0x18, {FLOW_MAY_THROW, 0}}, // cpblk, initblk
    {0x19, 0x19, {FLOW_PREFIX, 1}},    // no.
    {0x1a, 0x1a, {FLOW_END, 0}},       // rethrow
    {0x1c, 0x1c, {FLOW_MAY_THROW, 4}}, // sizeof
    {0x1d, 0x1d, {FLOW_MAY_THROW, 0}}, // refanytype
    {0x1e, 0x1e, {FLOW_PREFIX, 0}},    // readonly.
    {0x1f, 0xff, {FLOW_INVALID, 0}},
};

il_opcode_form il_form_of(uint16_t opcode) {
    uint8_t low = (uint8_t)opcode;
    const opcode_run *run = opcode >> 8 == OP_TWO_BYTES ? two_bytes : one_byte;
    while (run->last < low)
        run++;
    return low >= run->first ? run->form : (il_opcode_form){FLOW_INVALID, 0};
}

uint16_t il_long_branch(uint16_t short_branch) {
    return short_branch == OP_LEAVE_S ? OP_LEAVE : (uint16_t)(short_branch + OP_BR - OP_BR_S);
}

uint8_t *il_put_instruction(uint8_t *out, uint16_t opcode, uint64_t operand) {
    if (opcode >> 8)
        *out++ = OP_TWO_BYTES;
    *out++ = (uint8_t)opcode;
    return il_put(out, operand, il_form_of(opcode).operand_size);
}
