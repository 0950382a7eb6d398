/* POSIX and Windows threads under one set of names, for team.c alone. */
#ifndef WV_THREADS_H
#define WV_THREADS_H

#include "base/compiler.h"

#ifdef _WIN32
#include <windows.h>

typedef HANDLE thread_handle;
typedef struct {
    SRWLOCK lock;
    CONDITION_VARIABLE changed;
} monitor;

#define THREAD_MAIN(name, argument) static DWORD WINAPI name(void *argument)
#define MONITOR_INITIALIZER {SRWLOCK_INIT, CONDITION_VARIABLE_INIT}
#define thread_start(handle, main, argument) \
    ((*(handle) = CreateThread(NULL, 0, main, argument, 0, NULL)) != NULL)
#define thread_join(handle) (WaitForSingleObject(handle, INFINITE), CloseHandle(handle))
#define thread_yield() SwitchToThread()
#define monitor_enter(m) AcquireSRWLockExclusive(&(m)->lock)
#define monitor_leave(m) ReleaseSRWLockExclusive(&(m)->lock)
#define monitor_wait(m) SleepConditionVariableSRW(&(m)->changed, &(m)->lock, INFINITE, 0)
#define monitor_wake_all(m) WakeAllConditionVariable(&(m)->changed)
#define monitor_destroy(m) ((void)(m))

#else
#include <pthread.h>
#include <sched.h>

typedef pthread_t thread_handle;
typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
} monitor;

#define THREAD_MAIN(name, argument) static void *name(void *argument)
#define MONITOR_INITIALIZER {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER}
#define thread_start(handle, main, argument) (pthread_create(handle, NULL, main, argument) == 0)
#define thread_join(handle) pthread_join(handle, NULL)
#define thread_yield() sched_yield()
#define monitor_enter(m) pthread_mutex_lock(&(m)->lock)
#define monitor_leave(m) pthread_mutex_unlock(&(m)->lock)
#define monitor_wait(m) pthread_cond_wait(&(m)->changed, &(m)->lock)
#define monitor_wake_all(m) pthread_cond_broadcast(&(m)->changed)
#define monitor_destroy(m) (pthread_cond_destroy(&(m)->changed), pthread_mutex_destroy(&(m)->lock))
#endif

#endif
