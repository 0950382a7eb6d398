#include "base/team.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/threads.h"

/* About a millisecond. Most waits are shorter, and waking a sleeping core costs as much as a
 * small task; yielding keeps the wait polite when cores are scarce. */
enum { YIELDS_BEFORE_SLEEP = 2000 };

typedef struct {
    wv_team *team;
    size_t rank;
    thread_handle handle;
} member;

struct wv_team {
    monitor sleepers;
    atomic_size_t runs_started; /* by the leader */
    atomic_size_t runs_done;    /* summed over the helpers */
    atomic_size_t next_task;
    wv_task task; /* NULL tells the helpers to leave */
    void *context;
    size_t task_count;
    size_t helper_count;
    member helpers[];
};

static void await_count(wv_team *team, atomic_size_t *counter, size_t count) {
    for (int i = 0; i < YIELDS_BEFORE_SLEEP; i++) {
        if (atomic_load(counter) >= count) return;
        thread_yield();
    }
    monitor_enter(&team->sleepers);
    while (atomic_load(counter) < count) monitor_wait(&team->sleepers);
    monitor_leave(&team->sleepers);
}

static void wake_sleepers(wv_team *team) {
    monitor_enter(&team->sleepers);
    monitor_wake_all(&team->sleepers);
    monitor_leave(&team->sleepers);
}

/* A thread's first task is always its rank, which keeps that task's data in its cache. */
static void take_tasks(wv_team *team, size_t rank) {
    for (size_t i = rank; i < team->task_count; i = atomic_fetch_add(&team->next_task, 1))
        team->task(team->context, i);
}

THREAD_MAIN(help, argument) {
    member *self = argument;
    wv_team *team = self->team;
    for (size_t run = 1;; run++) {
        await_count(team, &team->runs_started, run);
        if (!team->task) return 0;
        take_tasks(team, self->rank);
        size_t all_done = run * team->helper_count;
        if (atomic_fetch_add(&team->runs_done, 1) + 1 == all_done) wake_sleepers(team);
    }
}

static size_t start_run(wv_team *team, size_t count, wv_task task, void *context) {
    team->task = task;
    team->context = context;
    team->task_count = count;
    atomic_store(&team->next_task, team->helper_count + 1);
    size_t run = atomic_fetch_add(&team->runs_started, 1) + 1;
    wake_sleepers(team);
    return run;
}

wv_team *wv_team_start(size_t threads) {
    wv_team *team = threads > 1 ? calloc(1, sizeof *team + threads * sizeof(member)) : NULL;
    if (!team) return NULL;
    team->sleepers = (monitor)MONITOR_INITIALIZER;
    for (size_t rank = 1; rank < threads; rank++) {
        member *helper = &team->helpers[rank - 1];
        *helper = (member){.team = team, .rank = rank};
        if (!thread_start(&helper->handle, help, helper)) break;
        team->helper_count++;
    }
    return team;
}

void wv_team_run(wv_team *team, size_t count, wv_task task, void *context) {
    if (!team) {
        for (size_t i = 0; i < count; i++) task(context, i);
        return;
    }
    size_t run = start_run(team, count, task, context);
    take_tasks(team, 0);
    await_count(team, &team->runs_done, run * team->helper_count);
}

void wv_team_stop(wv_team *team) {
    if (!team) return;
    start_run(team, 0, NULL, NULL);
    for (size_t i = 0; i < team->helper_count; i++) thread_join(team->helpers[i].handle);
    monitor_destroy(&team->sleepers);
    free(team);
}
