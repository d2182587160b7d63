/* A circular, doubly linked list. The link is a member of each object in the list. */
#ifndef CUDLI_TARGET_LIST_H
#define CUDLI_TARGET_LIST_H

#include <stdbool.h>
#include <stddef.h>

/* The head of a list, or a member's place in one. */
struct cudli_link {
    struct cudli_link *previous, *next;
};

/* The object of type `type` whose `member` is `link`. */
#define CUDLI_OWNER_OF(link, type, member) ((type *)(void *)((char *)(link)-offsetof(type, member)))

static inline void cudli_list_init(struct cudli_link *list)
{
    *list = (struct cudli_link){list, list};
}

static inline bool cudli_list_is_empty(const struct cudli_link *list)
{
    return list->next == list;
}

static inline void cudli_list_remove(struct cudli_link *link)
{
    link->previous->next = link->next;
    link->next->previous = link->previous;
}

static inline void cudli_list_append(struct cudli_link *list, struct cudli_link *link)
{
    *link = (struct cudli_link){list->previous, list};
    list->previous->next = link;
    list->previous = link;
}

/* Moves a link from its present list to the end of `list`, which may be the same list. */
static inline void cudli_list_move(struct cudli_link *list, struct cudli_link *link)
{
    cudli_list_remove(link);
    cudli_list_append(list, link);
}

#endif
