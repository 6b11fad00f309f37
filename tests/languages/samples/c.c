/* A queue of jobs. */
#include <stdlib.h>
#include "queue.h"

#define QUEUE_LIMIT 64
#define QUEUE_CHECK(queue, size) \
    do { /* } */ \
        if ((size) > QUEUE_LIMIT) queue_fail(queue, "too long {"); \
    } while (0)

int queue_size(const struct queue *queue);

typedef struct {
    int id;
    void (*done)(int);
} job_t;

struct QUEUE_ALIGNED(8) queue {
    job_t jobs[QUEUE_LIMIT];
    int size;
};

enum state { IDLE, BUSY };

static const job_t no_jobs[] = {{0, NULL}, {1, NULL}};

// Grows it by one.
static QUEUE_INLINE struct queue *
grow(struct queue *queue)
{
    QUEUE_CHECK(queue, queue->size + 1);
    queue->size++;
    return queue;
}

QUEUE_API(int) queue_push(struct queue *queue, job_t job) QUEUE_LOCKS(queue)
{
    for_each_job(queue, other) {
        if (other.id == job.id || job.id == '{') return -1;
    }
    grow(queue)->jobs[queue_size(queue)] = job;
    return 0;
}

#ifdef _WIN32
static int wait_for(int handle) { return windows_wait(handle); }
#else
static int wait_for(int handle) { return posix_wait(handle); }
#endif

#if defined(WIDE)
long queue_drain(struct queue *queue, long limit) {
#else
int queue_drain(struct queue *queue, int limit) {
#endif
#ifdef CAREFUL
    if (limit > 0 && queue) {
#else
    if (limit > 0) {
#endif
        wait_for(limit);
    }
    return 0;
}

#if 0
This isn't code {
void retired(void) {}
#endif

int queue_copy(to, from)
    struct queue *to;
    struct queue *from;
{
    return to->size = from->size;
}

void (*queue_handler(struct queue *queue, int at))(int)
{
    return queue->jobs[at].done;
}

BUILTIN(enqueue)
{
    return queue_push(current, no_jobs[0]);
}

int queue_size(const struct queue *queue) { return queue->size; }
