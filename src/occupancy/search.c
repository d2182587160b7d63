/* The block size that keeps the most threads resident. */
#include "base/sized.h"
#include "inputs.h"
#include "lookup_tables.h"

static const char call[] = "cudl_occupancy_best_block_size";

struct search_state {
    const cudl_architecture *sm;
    const cudl_block_search *search;
    cudl_kernel_needs needs;
    int largest;
    int block_size; /* the best so far */
    int blocks;
};

static bool sm_is_full(const struct search_state *state)
{
    return state->blocks * state->block_size == state->sm->warps_per_sm * WARP_SIZE;
}

/* Keeps a size only if it beats the best so far. So callers start with the size that wins ties. */
static cudl_status try_size(struct search_state *state, int block_size)
{
    const cudl_block_search *search = state->search;
    cudl_kernel_needs *needs = &state->needs;
    if (block_size > state->largest || sm_is_full(state))
        return CUDL_SUCCESS;
    if (search->dynamic_shared)
        needs->dynamic_shared = search->dynamic_shared(block_size, search->user);
    if (search->registers)
        needs->registers = search->registers(block_size, search->user);
    if (needs->registers < 0)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE,
                          "%s: the registers function gave %d for %d threads. Give 0 or more.",
                          call, needs->registers, block_size);
    int blocks = cudli_occupancy_blocks(state->sm, needs, block_size);
    if (blocks * block_size > state->blocks * state->block_size) {
        state->block_size = block_size;
        state->blocks = blocks;
    }
    return CUDL_SUCCESS;
}

static cudl_status try_given_sizes(struct search_state *state)
{
    for (size_t i = state->search->count; i-- > 0;) {
        int block_size = state->search->sizes[i];
        if (block_size < 1)
            return cudli_fail(CUDL_ERROR_INVALID_VALUE, "%s: sizes[%zu] is %d. Give 1 or more.",
                              call, i, block_size);
        CUDLI_RETURN_ON_ERROR(try_size(state, block_size));
    }
    return CUDL_SUCCESS;
}

static cudl_status try_predefined_list(struct search_state *state)
{
    cudl_block_sizes list = state->search->candidates;
    bool powers = list == CUDL_BLOCK_SIZES_POWERS_UP || list == CUDL_BLOCK_SIZES_POWERS_DOWN;
    bool small_first = list == CUDL_BLOCK_SIZES_WARPS_DOWN || list == CUDL_BLOCK_SIZES_POWERS_DOWN;
    if (list == CUDL_BLOCK_SIZES_DEFAULT && state->largest % WARP_SIZE)
        CUDLI_RETURN_ON_ERROR(try_size(state, state->largest));
    int most_warps = state->largest / WARP_SIZE;
    for (int i = 0; i < most_warps; i++) {
        int warps = small_first ? i + 1 : most_warps - i;
        if (!powers || (warps & (warps - 1)) == 0)
            CUDLI_RETURN_ON_ERROR(try_size(state, warps * WARP_SIZE));
    }
    return CUDL_SUCCESS;
}

static cudl_status read_search(const cudl_block_search *given, cudl_block_search *search)
{
    CUDLI_RETURN_ON_ERROR(cudli_sized_read(search, sizeof *search, given, "cudl_block_search"));
    if ((unsigned)search->candidates > CUDL_BLOCK_SIZES_POWERS_DOWN)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE,
                          "%s: candidates is %d. Give a CUDL_BLOCK_SIZES_* value.", call,
                          search->candidates);
    if (search->max_block_size < 0)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "%s: max_block_size is %d. Give 0 or more.",
                          call, search->max_block_size);
    if (search->count && !search->sizes)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "%s: count is %zu, but sizes is NULL.", call,
                          search->count);
    return CUDL_SUCCESS;
}

static __attribute__((noinline)) cudl_status search_any(const cudl_architecture *architecture,
                                                        const cudl_kernel_needs *needs,
                                                        const cudl_block_search *search,
                                                        cudl_block_choice *choice)
{
    struct cudli_occupancy_inputs in;
    cudl_block_search how;
    CUDLI_RETURN_ON_ERROR(cudli_sized_clear(choice, "cudl_block_choice"));
    CUDLI_RETURN_ON_ERROR(cudli_occupancy_read(call, architecture, needs, 1, &in));
    CUDLI_RETURN_ON_ERROR(read_search(search, &how));
    struct search_state state = {&in.sm, &how, in.needs, largest_block(&in.sm, &in.needs), 0, 0};
    if (how.max_block_size)
        state.largest = least(state.largest, how.max_block_size);
    CUDLI_RETURN_ON_ERROR(how.sizes ? try_given_sizes(&state) : try_predefined_list(&state));
    cudl_block_choice best = {
        .block_size = state.block_size,
        .blocks = state.blocks,
        .min_grid_size = state.blocks * in.sm.sm_count,
        .estimated = is_estimated(&in.sm),
    };
    cudli_sized_write(choice, &best, sizeof best);
    return CUDL_SUCCESS;
}

/* Whether the search differs from the default in no more than its limit and its dynamic memory. */
static bool is_like_the_drivers(const cudl_block_search *search)
{
    return search->size == sizeof *search && !search->sizes && !search->count &&
           !search->registers && search->candidates == CUDL_BLOCK_SIZES_DEFAULT &&
           search->max_block_size >= 0;
}

/* Searches from the largest block down, until no smaller one could keep more threads resident. */
static void search_quickly(const struct cudli_lookup_tables *tables, const cudl_architecture *sm,
                           cudl_kernel_needs needs, const cudl_block_search *search,
                           cudl_block_choice *choice)
{
    int size = least(largest_block(sm, &needs),
                     search->max_block_size ? search->max_block_size : CUDL_UNBOUNDED);
    int most_blocks =
        search->dynamic_shared ? sm->blocks_per_sm : quick_fixed_bound(tables, sm, &needs);
    int most_warps =
        least(sm->warps_per_sm, quick_block_bounds(tables, &needs, WARP_SIZE).by_registers);
    int best_size = 0;
    int best_threads = 0;
    for (; best_threads < least(most_warps * WARP_SIZE, most_blocks * size);
         size = (size - 1) & -WARP_SIZE) {
        struct block_bounds bounds = quick_block_bounds(tables, &needs, size);
        int threads = least(most_blocks, least(bounds.by_warps, bounds.by_registers)) * size;
        if (search->dynamic_shared && threads > best_threads) {
            needs.dynamic_shared = search->dynamic_shared(size, search->user);
            threads = least(threads, quick_fixed_bound(tables, sm, &needs) * size);
        }
        best_size = threads > best_threads ? size : best_size;
        best_threads = greatest(threads, best_threads);
    }
    choice->block_size = best_size;
    choice->blocks = best_size ? best_threads / best_size : 0;
    choice->min_grid_size = choice->blocks * sm->sm_count;
    choice->estimated = false;
}

cudl_status cudl_occupancy_best_block_size(const cudl_architecture *architecture,
                                           const cudl_kernel_needs *needs,
                                           const cudl_block_search *search,
                                           cudl_block_choice *choice)
{
    const struct cudli_lookup_tables *tables = find_lookup_tables(architecture, needs);
    if (!tables || (search && !is_like_the_drivers(search)) || !choice ||
        choice->size != sizeof *choice || (unsigned)architecture->sm_count > CUDLI_MOST_SMS)
        return search_any(architecture, needs, search, choice);
    static const cudl_block_search by_default;
    search_quickly(tables, architecture, *needs, search ? search : &by_default, choice);
    return CUDL_SUCCESS;
}
