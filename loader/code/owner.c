/* Finds the kernel that a line of PTX belongs to, for messages. */
#include "lower.h"

#include "ptx_lexer.h"

/* A walk over PTX that knows which function it is in. */
struct function_walk {
    struct cudli_ptx_statement statement;
    struct cudli_view name; /* empty outside a function */
    bool is_kernel;
    size_t depth;
};

static bool walk_on(struct function_walk *walk)
{
    const char *end = cudli_ptx_end_of(&walk->statement);
    if (walk->depth == 0 && walk->statement.text.size && (end[-1] == '}' || end[-1] == ';') &&
        !cudli_ptx_token_is(walk->statement.opcode, ".pragma"))
        walk->name.size = 0;
    walk->statement = cudli_ptx_statement_at(end);
    end = cudli_ptx_end_of(&walk->statement);
    walk->depth += walk->statement.kind == CUDLI_PTX_BLOCK_START;
    walk->depth -= walk->statement.kind == CUDLI_PTX_BLOCK_END && walk->depth > 0;
    for (struct cudli_view token = walk->statement.opcode; walk->depth == 0 && token.data < end;
         token = cudli_ptx_token_after(token)) {
        if (cudli_ptx_token_is(token, ".entry") || cudli_ptx_token_is(token, ".func")) {
            walk->name = cudli_ptx_function_name(token, end);
            walk->is_kernel = token.data[1] == 'e';
            break;
        }
    }
    return walk->statement.kind != CUDLI_PTX_END;
}

static struct function_walk walk_from(const char *ptx)
{
    return (struct function_walk){.statement.text = {ptx, 0}, .name = {ptx, 0}};
}

/* Stops in the first other function that mentions `callee`. The name is empty if none does. */
static struct function_walk find_caller(const char *ptx, struct cudli_view callee)
{
    struct function_walk walk = walk_from(ptx);
    while (walk_on(&walk)) {
        if (walk.statement.kind != CUDLI_PTX_INSTRUCTION || cudli_view_equal(walk.name, callee))
            continue;
        for (struct cudli_view token = walk.statement.opcode;
             token.data < cudli_ptx_end_of(&walk.statement); token = cudli_ptx_token_after(token))
            if (cudli_view_equal(token, callee))
                return walk;
    }
    return walk_from(ptx);
}

static void add_function_name(struct cudli_bytes *words, const char *before, struct cudli_view name)
{
    enum {
        LONGEST_NAME = 500 /* so that the rest of the message fits */
    };
    cudli_bytes_print(words, "%s%.*s%s", before,
                      name.size > LONGEST_NAME ? LONGEST_NAME : (int)name.size, name.data,
                      name.size > LONGEST_NAME ? "..." : "");
}

void cudli_ptx_add_owner(struct cudli_bytes *words, const char *ptx, size_t line)
{
    enum {
        DEEPEST_CALL = 16 /* each level takes a pass over the text */
    };
    const char *place = ptx;
    for (; line > 1 && *place; place++)
        line -= *place == '\n';
    struct function_walk walk = walk_from(ptx);
    while (walk_on(&walk) && cudli_ptx_end_of(&walk.statement) <= place)
        continue;
    if (!walk.name.size) {
        cudli_bytes_print(words, "the module");
        return;
    }
    add_function_name(words, walk.is_kernel ? "kernel " : "function ", walk.name);
    for (int level = 0; level < DEEPEST_CALL && walk.name.size && !walk.is_kernel; level++) {
        walk = find_caller(ptx, walk.name);
        if (walk.is_kernel) {
            add_function_name(words, ", which kernel ", walk.name);
            cudli_bytes_print(words, " calls,");
        }
    }
}
