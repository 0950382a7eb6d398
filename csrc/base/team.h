/* A fork-join team of threads. It lives within one call from Python, so no thread outlives an
 * error or meets a fork(). */
#ifndef WV_TEAM_H
#define WV_TEAM_H

#include <stddef.h>

typedef struct wv_team wv_team;
typedef void (*wv_task)(void *context, size_t index);

/* The caller counts as one of `threads`. If the system has fewer to give, the team is smaller;
 * NULL is a valid team, of the caller alone. */
wv_team *wv_team_start(size_t threads);

/* Runs task(context, 0 .. count - 1), in any order, and returns when all are done. */
void wv_team_run(wv_team *team, size_t count, wv_task task, void *context);

void wv_team_stop(wv_team *team);

#endif
