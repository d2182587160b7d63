/* The kernels of these tests and benchmarks. Each strides over `n` words. */
#ifndef TEST_TARGET_KERNELS_H
#define TEST_TARGET_KERNELS_H

#define PTX_HEADER ".version 7.0\n.target sm_52\n.address_size 64\n"

/* Runs `body` with the index in %i and its offset in %at. */
#define PTX_LOOP(body)                                                       \
    "{\n.reg .b32 %n, %i, %step, %x, %y, %z;\n.reg .b64 %at, %p;\n"          \
    ".reg .pred %stop;\n"                                                    \
    "ld.param.u32 %n, [n];\n"                                                \
    "mov.u32 %x, %ctaid.x;\nmov.u32 %y, %ntid.x;\nmov.u32 %z, %tid.x;\n"     \
    "mad.lo.u32 %i, %x, %y, %z;\n"                                           \
    "mov.u32 %x, %nctaid.x;\nmul.lo.u32 %step, %x, %y;\n"                    \
    "AGAIN:\nsetp.ge.u32 %stop, %i, %n;\n@%stop bra OVER;\n"                 \
    "mul.wide.u32 %at, %i, 4;\n" body "add.u32 %i, %i, %step;\nbra AGAIN;\n" \
    "OVER:\nret;\n}\n"

#define PTX_POINT(array) "ld.param.u64 %p, [" array "];\nadd.u64 %p, %p, %at;\n"
#define PTX_PUT(source, offset) "mov.u32 %x, " source ";\nst.global.u32 [%p+" offset "], %x;\n"

/* clang-format off */
/* out[i] = value + i */
#define PTX_FILL                                                              \
    ".visible .entry fill(.param .u64 out, .param .u32 n, .param .u32 value)\n" \
    PTX_LOOP("ld.param.u32 %x, [value];\nadd.u32 %x, %x, %i;\n"               \
             PTX_POINT("out") "st.global.u32 [%p], %x;\n")

static const char kernels_ptx[] = PTX_HEADER PTX_FILL
    /* *errors += words[i] != value + i */
    ".visible .entry verify(.param .u64 words, .param .u32 n, .param .u32 value, .param .u64 errors)\n"
    PTX_LOOP("ld.param.u32 %x, [value];\nadd.u32 %x, %x, %i;\n"
             PTX_POINT("words") "ld.global.u32 %y, [%p];\n"
             "ld.param.u64 %p, [errors];\nsetp.ne.u32 %stop, %x, %y;\n"
             "@%stop red.global.add.u32 [%p], 1;\n")

    /* out[i] = a[i] * k + b[i] + salt */
    ".visible .entry mix(.param .u64 out, .param .u64 a, .param .u64 b, .param .u32 n,\n"
    "                    .param .u32 k, .param .u32 salt)\n"
    PTX_LOOP(PTX_POINT("a") "ld.global.u32 %x, [%p];\n"
             PTX_POINT("b") "ld.global.u32 %y, [%p];\n"
             "ld.param.u32 %z, [k];\nmad.lo.u32 %x, %x, %z, %y;\n"
             "ld.param.u32 %z, [salt];\nadd.u32 %x, %x, %z;\n"
             PTX_POINT("out") "st.global.u32 [%p], %x;\n")

    /* Writes the grid and the block. */
    ".visible .entry shape(.param .u64 out)\n"
    "{\n.reg .b32 %x;\n.reg .b64 %p;\nld.param.u64 %p, [out];\n"
    PTX_PUT("%nctaid.x", "0") PTX_PUT("%nctaid.y", "4") PTX_PUT("%nctaid.z", "8")
    PTX_PUT("%ntid.x", "12") PTX_PUT("%ntid.y", "16") PTX_PUT("%ntid.z", "20")
    "ret;\n}\n"

    /* Spins until *flag is set, or for that many nanoseconds. */
    ".visible .entry stall(.param .u64 flag, .param .u64 patience)\n"
    "{\n.reg .b32 %x;\n.reg .b64 %p, %end, %now;\n.reg .pred %go;\n"
    "ld.param.u64 %p, [flag];\nld.param.u64 %end, [patience];\n"
    "mov.u64 %now, %globaltimer;\nadd.u64 %end, %end, %now;\n"
    "AGAIN:\nld.volatile.global.u32 %x, [%p];\nmov.u64 %now, %globaltimer;\n"
    "setp.eq.u32 %go, %x, 0;\nsetp.lt.and.u64 %go, %now, %end, %go;\n@%go bra AGAIN;\n"
    "ret;\n}\n";
/* clang-format on */

#endif
