/* tests/code/constructs.tsv has a sample of each rule, which real compilers and GPUs check. */
#include "rules.h"

#include "ptx_variable.h"

static bool is_predicate(struct cudli_view name, const struct cudli_rule_context *context)
{
    for (size_t digits = 0; digits < 10 && name.size > 0; digits++) {
        const struct cudli_name *found = cudli_name_table_find(&context->registers, name);
        if (found && (digits > 0) == ((found->value & CUDLI_REGISTER_NUMBERED) != 0))
            return found->value & CUDLI_REGISTER_PREDICATE;
        if (!strchr("0123456789", name.data[--name.size]))
            break;
    }
    return false;
}

static bool has_predicate_as_fourth_operand(const struct cudli_ptx_statement *statement,
                                            const struct cudli_rule_context *context)
{
    struct cudli_view token = statement->opcode;
    for (int commas = 0; commas < 3 && token.data < cudli_ptx_end_of(statement);
         token = cudli_ptx_token_after(token))
        commas += *token.data == ',';
    cudli_ptx_take(&token, "!");
    return token.data < cudli_ptx_end_of(statement) && is_predicate(token, context);
}

/* The last type of a conversion is that of its source. */
static bool converts_from_bf16(const struct cudli_ptx_statement *statement,
                               const struct cudli_rule_context *context)
{
    (void)context;
    struct cudli_view last = statement->opcode;
    while (*cudli_ptx_token_after(last).data == '.')
        last = cudli_ptx_token_after(last);
    return cudli_ptx_token_is(last, ".bf16");
}

/* In an initial value, `0xFF00(address)` stands for one byte of an address. */
static bool has_address_byte(const struct cudli_ptx_statement *statement,
                             const struct cudli_rule_context *context)
{
    (void)context;
    struct cudli_view token = statement->opcode;
    while (token.data < cudli_ptx_end_of(statement)) {
        bool is_number = *token.data == '0';
        token = cudli_ptx_token_after(token);
        if (is_number && *token.data == '(')
            return true;
    }
    return false;
}

static bool has_large_parameters(const struct cudli_ptx_statement *statement,
                                 const struct cudli_rule_context *context)
{
    (void)context;
    size_t bytes = 0;
    struct cudli_ptx_variable parameter;
    for (struct cudli_view token = statement->opcode; token.data < cudli_ptx_end_of(statement);) {
        if (!cudli_ptx_take(&token, ".param"))
            token = cudli_ptx_token_after(token);
        else if (cudli_ptx_read_variable(&token, &parameter))
            cudli_ptx_place(&parameter, &bytes);
    }
    return bytes > 4352;
}

static bool targets_sm_89(const struct cudli_ptx_statement *statement,
                          const struct cudli_rule_context *context)
{
    (void)statement;
    return context->target.architecture == 89;
}

/* Sets temporary N to operand N, limited to plus or minus `largest`. A NaN passes unchanged. */
#define SATURATE(n, largest)                                                          \
    ".reg .f32 #" n "; abs.f32 #" n ", $" n "; setp.gt.f32 #p, #" n ", " largest "; " \
    "copysign.f32 #" n ", $" n ", " largest "; selp.f32 #" n ", #" n ", $" n ", #p; "
#define SATURATE_ONE(largest) "{ .reg .pred #p; " SATURATE("1", largest) "$=1 }"
#define SATURATE_TWO(largest) \
    "{ .reg .pred #p; " SATURATE("1", largest) SATURATE("2", largest) "$=12 }"
#define LARGEST_F16 "0f477FE000"
#define LARGEST_BF16 "0f7F7F0000"

#define RESPELL(version, words, spelling) \
    .since = (version), .action = CUDLI_RULE_RESPELL, .pattern = (words), .text = (spelling)
#define REPLACE(version, words, sequence) \
    .since = (version), .action = CUDLI_RULE_REPLACE, .pattern = (words), .text = (sequence)
#define REFUSE(version, words) .since = (version), .action = CUDLI_RULE_REFUSE, .pattern = (words)

const struct cudli_rule cudli_rules[] = {
    /* Other spellings of the same thing. A block's shared memory is part of its cluster's. */
    {RESPELL(86, "cp .bulk .global .mbarrier::complete_tx::bytes -.shared::cta",
             ".shared::cluster")},
    {RESPELL(78, "* -.shared::cta", ".shared")},
    {RESPELL(78, "bar,barrier -.cta", "")},
    {RESPELL(83, "* -.param::entry,.param::func", ".param")},
    {RESPELL(85, "mma -.sp::ordered_metadata", ".sp")},

    /* Memory orders become stronger ones, and those that are the default go unsaid. */
    {RESPELL(86, "mbarrier .arrive,.arrive_drop -.relaxed", ".release")},
    {RESPELL(86, "mbarrier .test_wait,.try_wait -.relaxed", ".acquire")},
    {RESPELL(80, "mbarrier !.cluster,.expect_tx,.complete_tx -.release,.acquire,.cta", "")},
    {RESPELL(80, "barrier .cluster -.release,.acquire,.relaxed", "")},
    {RESPELL(86, "fence !.proxy -.sync_restrict*", "")},
    {RESPELL(86, "fence !.proxy,.mbarrier_init -.acquire,.release", ".acq_rel")},
    /* No other thread can see local memory. */
    {RESPELL(91, "ld,st .local -.volatile", "")},

    /* Hints, which change no result. */
    {RESPELL(74, "* -.L1::evict*,.L1::no_allocate", "")},
    {RESPELL(74, "* -.L2::64B,.L2::128B,.L2::256B", "")},
    {RESPELL(74, "prefetch -.L2::evict*", ".L2")},
    {.since = 74, .action = CUDLI_RULE_DROP_WITH_OPERAND, .pattern = "* -.L2::cache_hint"},
    {RESPELL(88, "ld,st -.L2::evict*", "")},
    {REPLACE(74, "createpolicy", "$@ mov.b64 $0, 0;")},
    {REPLACE(74, "applypriority,discard", "")},
    {.since = 83, .action = CUDLI_RULE_DROP_PRAGMA, .pattern = ".pragma -\"used_bytes_mask*"},
    {.since = 87, .action = CUDLI_RULE_DROP_PRAGMA, .pattern = ".pragma -\"enable_smem_spilling*"},
    {.since = 90, .action = CUDLI_RULE_DROP_PRAGMA, .pattern = ".pragma -\"frequency*"},
    {.since = 93, .action = CUDLI_RULE_DROP_PRAGMA, .pattern = ".pragma -\"mma_throughput*"},

    /* Constructs with no older form. */
    {REFUSE(71, "mbarrier .parity")},
    {REFUSE(71, "mma,wmma .sp,.and")},
    {REFUSE(71, "tex,tld4 |")},
    {REFUSE(71, ".* = ("), .when = has_address_byte},
    {REFUSE(72, "min,max .xorsign")},
    {REFUSE(73, "alloca,stacksave,stackrestore")},
    {REFUSE(75, "fence,membar .proxy")},
    {REFUSE(76, "* %reserved_smem_offset*")},
    {REFUSE(77, "cvta,isspacep .param")},
    {REFUSE(80, "* %current_graph_exec")},
    {REFUSE(80, "call cudaGraphLaunch"), .by_driver = true},
    {REFUSE(80, "elect")},
    {REFUSE(80, "cp .bulk")},
    {REFUSE(80, "fence .async*,.mbarrier_init")},
    {REFUSE(80, "mbarrier .cluster,.shared::cluster,.expect_tx,.complete_tx")},
    {REFUSE(80, "prefetch .tensormap")},
    {REFUSE(80, "add,min,max .u16x2,.s16x2,.relu")},
    {REFUSE(81, ".* .entry"), .when = has_large_parameters},
    {REFUSE(81, "* %aggr_smem_size")},
    {REFUSE(81, "st,red .async")},
    {REFUSE(81, "atom,red .v2,.v4,.v8")},
    {REFUSE(81, "multimem")},
    /* A clamp would serve, as it does below for f16, except that some NaNs would differ. */
    {REFUSE(81, "cvt .tf32 .satfinite")},
    {REFUSE(81, "sured .min,.max .u64,.s64")},
    {REFUSE(81, "cvt .e4m3x2,.e5m2x2"), .when = targets_sm_89},
    {REFUSE(82, "ld,st .mmio")},
    {REFUSE(83, "* .b128")},
    {REFUSE(83, "fence .tensormap::generic")},
    {REFUSE(83, "tensormap")},
    {REFUSE(83, "call cudaGraphSetConditional"), .by_driver = true},
    {REFUSE(84, "call cudaGraphKernelNode*"), .by_driver = true},
    {REFUSE(84, "ld,st,atom .sys .b128")},
    {REFUSE(84, "mma .e4m3,.e5m2")},
    {REFUSE(86, "fence .proxy .sync_restrict*")},
    {REFUSE(87, "mma .m16n8k16,.f16 .e4m3,.e5m2")},
    {REFUSE(88, "ld,st .v8 _,.L2::cache_hint")},
    {REFUSE(88, "ld,st .v4 .b64,.u64,.s64,.f64 _,.L2::cache_hint")},

    {REFUSE(90, ".* .blocksareclusters,.abi_preserve*")},

    /* Instructions that a few older ones compute exactly. A shift by 32 or more gives 0. */
    {REPLACE(76, "bmsk .clamp",
             "{ .reg .b32 #m; shl.b32 #m, -1, $2; not.b32 #m, #m; $@ shl.b32 $0, #m, $1; }")},
    {REPLACE(76, "bmsk .wrap",
             "{ .reg .b32 #m, #n; and.b32 #n, $2, 31; shl.b32 #m, -1, #n; not.b32 #m, #m; "
             "and.b32 #n, $1, 31; $@ shl.b32 $0, #m, #n; }")},
    {REPLACE(76, "szext .clamp", "{ .reg .b32 #n; min.u32 #n, $2, 32; $@ bfe$T $0, $1, 0, #n; }")},
    {REPLACE(76, "szext .wrap", "{ .reg .b32 #n; and.b32 #n, $2, 31; $@ bfe$T $0, $1, 0, #n; }")},
    /* PTX 7.1 has this conversion, but the compilers of CUDA 11.2 and 11.4 refuse it. */
    {REPLACE(77, "cvt !.ftz .f32 .bf16",
             "{ .reg .b32 #w; cvt.u32.u16 #w, $1; $@ shl.b32 $0, #w, 16; }"),
     .when = converts_from_bf16, .by_driver = true},
    {REPLACE(75, "cp .async", "{ .reg .b32 #3; mov.b32 #3, $2; @$3 mov.b32 #3, 0; $=3 }"),
     .when = has_predicate_as_fourth_operand},
    {REPLACE(71, "mbarrier _", "{ .reg .b64 #0; $=0 }")},
    {REPLACE(82, "lop3 -.or,.and _",
             "{ .reg .b32 #d; lop3.b32 #d, $2, $3, $4, $5; $@ setp.ne$-.b32 $1, #d, 0, $6; }")},
    {REPLACE(82, "lop3 -.or,.and",
             "{ .reg .b32 #d; lop3.b32 #d, $2, $3, $4, $5; $@ mov.b32 $0, #d; "
             "$@ setp.ne$-.b32 $1, #d, 0, $6; }")},
    {REPLACE(81, "cvt .f32 .f16 -.satfinite", SATURATE_ONE(LARGEST_F16))},
    {REPLACE(81, "cvt .f32 .bf16 -.satfinite", SATURATE_ONE(LARGEST_BF16))},

    {REPLACE(81, "cvt .f32 .f16x2 -.satfinite", SATURATE_TWO(LARGEST_F16))},
    {REPLACE(81, "cvt .f32 .bf16x2 -.satfinite", SATURATE_TWO(LARGEST_BF16))},
    /* 32 bytes move as two halves. A load writes no result before its last use of the address. */
    {REPLACE(88, "st .b32,.u32,.s32,.f32 -.v8",
             "$@ $V4 $[], {$a, $b, $c, $d}; $@ $V4 $[+16], {$e, $f, $g, $h};")},
    {REPLACE(88, "st .b64,.u64,.s64,.f64 -.v4", "$@ $V2 $[], {$a, $b}; $@ $V2 $[+16], {$c, $d};")},
    {REPLACE(88, "ld .b32,.u32,.s32,.f32 -.v8",
             "$@ $V4 {$a, $b, $c, $d}, $[]; $@ $V4 {$e, $f, $g, $h}, $[+16];")},
    {REPLACE(88, "ld .b64,.u64,.s64,.f64 -.v4",
             "{ .reg $T #a, #b; $@ $V2 {#a, #b}, $[]; $@ $V2 {$c, $d}, $[+16]; $@ mov$T $a, #a; "
             "$@ mov$T $b, #b; }")},
    /*
     * Lane n holds two elements of row n / 4. After the transposition they come from lane
     * n % 4 * 8 + n / 8 and from the lane 4 above it, in the half that bit 2 of n selects.
     */
    {REPLACE(
        78, "movmatrix",
        "{ .reg .b32 #n, #s, #x, #y; mov.u32 #n, %laneid; shr.u32 #s, #n, 3; "
        "bfi.b32 #s, #n, #s, 3, 2; $@ shfl.sync.idx.b32 #x, $1, #s, 31, -1; add.u32 #s, #s, 4; "
        "$@ shfl.sync.idx.b32 #y, $1, #s, 31, -1; bfe.u32 #n, #n, 2, 1; "
        "mad.lo.u32 #n, #n, 0x2222, 0x5410; $@ prmt.b32 $0, #x, #y, #n; }")},
};

const size_t cudli_rule_count = CUDLI_COUNT_OF(cudli_rules);

_Static_assert(CUDLI_COUNT_OF(cudli_rules) <= CUDLI_MAX_RULES, "raise CUDLI_MAX_RULES");
