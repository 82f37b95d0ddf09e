/* Lays out code that runs with cold caches, where each call and each line of code costs a miss. */
#ifndef CORSCOPE_SHARED_BASE_INLINING_H
#define CORSCOPE_SHARED_BASE_INLINING_H

/* All that such a function calls is inlined into it, except for what has one of the other marks. */
#define HOT_PATH __attribute__((hot, flatten))
#define RARE_PATH __attribute__((cold, noinline))
#define NOT_INLINED __attribute__((noinline))

#endif
