#include "base/team.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/threads.h"

/* About a millisecond. Most waits are shorter, and waking a sleeping core costs as much as a
 * small task; yielding keeps the wait polite when cores are scarce. */
enum { YIELDS_BEFORE_SLEEP = 2000 };

/* Tasks are numbered on from one run to the next. A run waits for its tasks, not for the helpers,
 * so on a busy machine the caller does the work of any that have no core. */
struct wv_team {
    monitor sleepers;
    atomic_size_t offered, taken, done;
    /* Of the current run. Whoever holds one of its tasks may read them. */
    wv_task task; /* NULL tells a helper to leave */
    void *context;
    size_t first_number;
    size_t helper_count;
    thread_handle helpers[];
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

static bool take_task(wv_team *team, size_t *number) {
    *number = atomic_load(&team->taken);
    while (*number < atomic_load(&team->offered))
        if (atomic_compare_exchange_weak(&team->taken, number, *number + 1)) return true;
    return false;
}

static void do_task(wv_team *team, size_t number) {
    team->task(team->context, number - team->first_number);
    if (atomic_fetch_add(&team->done, 1) + 1 == atomic_load(&team->offered)) wake_sleepers(team);
}

THREAD_MAIN(help, argument) {
    wv_team *team = argument;
    for (size_t number;;) {
        if (!take_task(team, &number))
            await_count(team, &team->offered, number + 1);
        else if (team->task)
            do_task(team, number);
        else
            return 0;
    }
}

/* The first `kept` tasks are the caller's. */
static size_t offer(wv_team *team, size_t count, size_t kept, wv_task task, void *context) {
    team->task = task;
    team->context = context;
    team->first_number = atomic_fetch_add(&team->taken, kept);
    atomic_fetch_add(&team->offered, count);
    wake_sleepers(team);
    return team->first_number;
}

wv_team *wv_team_start(size_t threads) {
    wv_team *team = threads > 1 ? calloc(1, sizeof *team + threads * sizeof(thread_handle)) : NULL;
    if (!team) return NULL;
    team->sleepers = (monitor)MONITOR_INITIALIZER;
    while (team->helper_count < threads - 1 &&
           thread_start(&team->helpers[team->helper_count], help, team))
        team->helper_count++;
    return team;
}

void wv_team_run(wv_team *team, size_t count, wv_task task, void *context) {
    if (!team || count < 2) {
        for (size_t i = 0; i < count; i++) task(context, i);
        return;
    }
    /* Task 0 is always the caller's, which keeps its data in one cache. */
    size_t first = offer(team, count, 1, task, context), number = first;
    do do_task(team, number);
    while (take_task(team, &number));
    await_count(team, &team->done, first + count);
}

void wv_team_stop(wv_team *team) {
    if (!team) return;
    offer(team, team->helper_count, 0, NULL, NULL);
    for (size_t i = 0; i < team->helper_count; i++) thread_join(team->helpers[i]);
    monitor_destroy(&team->sleepers);
    free(team);
}
