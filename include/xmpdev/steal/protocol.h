/* How groups pass tasks on, and find that none is left. test/steal/protocol.pml is its model.

   A group waits only for groups that have started: work that nobody has taken lies in the pool. A group is
   busy until its stack and its near queue are empty, and a thief is busy before it takes anything. So a
   domain with no busy group has no work, and only its delegate can bring it more. The last domain to find
   that, and every far queue empty, declares the end.

   Only a group's first thread runs the protocol. `words` is a constant wherever these are inlined. */
#pragma once

#include "dialects.h"

enum { XMP_NEAR, XMP_FAR };
enum { XMP_TAKING = XMP_QUEUE_TASKS + 1, XMP_FUEL = 256 };

/* What a group's threads share while they run. */
struct xmp_worker {
  XMP_GLOBAL struct xmp_pool* pool;
  XMP_GLOBAL struct xmp_domain* domain; /* Null in a launch with no iterations. */
  XMP_GLOBAL struct xmp_group* group;
  XMP_GLOBAL long* stack;
  /* The counts of its near queue and its far queue, or a word that is never 0 where nobody would steal. */
  XMP_GLOBAL unsigned* near_count;
  XMP_GLOBAL unsigned* far_count;
  unsigned mask, bottom, top;
  unsigned round; /* How many threads have a task. */
  unsigned fuel;  /* Rounds until the group asks whether to go on. */
  unsigned has_overflowed;
  long rounds;
  long iterations[XMP_THREADS], tasks[XMP_THREADS];
};
typedef XMP_LOCAL struct xmp_worker* xmp_me;

XMP_STEP XMP_GLOBAL struct xmp_group* xmp_groups(XMP_GLOBAL struct xmp_domain* domain) {
  return (XMP_GLOBAL struct xmp_group*)(domain + 1);
}

XMP_STEP XMP_GLOBAL long* xmp_near_queue(xmp_me me, XMP_GLOBAL struct xmp_group* group, long words) {
  return (XMP_GLOBAL long*)(xmp_groups(me->domain) + me->domain->groups) +
         (group - xmp_groups(me->domain)) * XMP_QUEUE_TASKS * words;
}

XMP_STEP XMP_GLOBAL long* xmp_far_queue(XMP_GLOBAL struct xmp_pool* pool, long domain, long words) {
  return (XMP_GLOBAL long*)(pool + 1) + domain * XMP_QUEUE_TASKS * words;
}

XMP_STEP XMP_GLOBAL long* xmp_slot(xmp_me me, unsigned position, long words) {
  return me->stack + (position & me->mask) * words;
}

XMP_STEP void xmp_find_stack(xmp_me me) {
  me->stack = (XMP_GLOBAL long*)((XMP_GLOBAL char*)me->domain + me->group->stack);
  me->mask = me->group->mask;
}

/* Moves the oldest tasks, which are the largest, to an empty queue. Returns how many. */
XMP_STEP unsigned xmp_give(xmp_me me, volatile XMP_GLOBAL long* queue, unsigned most, long words) {
  const unsigned count = most < XMP_QUEUE_TASKS ? most : (unsigned)XMP_QUEUE_TASKS;
  for (unsigned task = 0; task < count; ++task, ++me->bottom)
    for (long word = 0; word < words; ++word)
      queue[task * words + word] = xmp_slot(me, me->bottom, words)[word];
  return count;
}

/* Moves half of a queue to the empty stack. Returns how many tasks are left. */
XMP_STEP unsigned xmp_take(xmp_me me, const volatile XMP_GLOBAL long* queue, unsigned count, long words) {
  for (unsigned task = count / 2; task < count; ++task, ++me->top)
    for (long word = 0; word < words; ++word) xmp_slot(me, me->top, words)[word] = queue[task * words + word];
  return count / 2;
}

/* ---- Within a domain ---- */

/* The group must be busy. */
XMP_STEP int xmp_take_near(xmp_me me, XMP_GLOBAL struct xmp_group* victim, long words) {
  const unsigned count = xmp_peek(&victim->near_count);
  if (count == 0 || count == XMP_TAKING || !xmp_swap(&victim->near_count, count, XMP_TAKING, XMP_NEAR))
    return 0;
  const unsigned left = xmp_take(me, xmp_near_queue(me, victim, words), count, words);
  if (left == 0) xmp_add(&me->domain->filled, -1);
  xmp_store(&victim->near_count, left, XMP_NEAR);
  return 1;
}

XMP_STEP int xmp_steal_near(xmp_me me, long words) {
  XMP_GLOBAL struct xmp_group* const groups = xmp_groups(me->domain);
  XMP_GLOBAL struct xmp_group* victim = me->group;
  for (long left = me->domain->groups - 1; left > 0; --left) {
    if (++victim == groups + me->domain->groups) victim = groups;
    if (xmp_peek(&victim->near_count) == 0) continue;
    xmp_add(&me->domain->busy, 1);
    if (xmp_take_near(me, victim, words)) {
      ++me->group->steals;
      return 1;
    }
    xmp_add(&me->domain->busy, -1);
  }
  return 0;
}

/* ---- Between domains ---- */

XMP_STEP int xmp_become_delegate(xmp_me me) {
  return xmp_peek(&me->domain->delegate) == 0 && xmp_swap(&me->domain->delegate, 0, 1, XMP_NEAR);
}

/* Across PCI Express only loads and stores are atomic. A domain then gives way to those before it, and waits
   for those after it. */
XMP_STEP int xmp_lock_pool(XMP_GLOBAL struct xmp_pool* pool, long own) {
  if (pool->has_atomics) return xmp_swap(&pool->lock, 0, 1, XMP_FAR);
  for (long other = 0; other < own; ++other)
    if (xmp_peek(&pool->wants[other])) return 0;
  xmp_store(&pool->wants[own], 1, XMP_FAR);
  for (long other = 0; other < pool->domains; ++other)
    for (long tries = 0; other != own && xmp_load(&pool->wants[other], XMP_FAR); ++tries) {
      if (other < own) {
        xmp_store(&pool->wants[own], 0, XMP_FAR);
        return 0;
      }
      xmp_rest(tries);
    }
  return 1;
}

/* For the delegate, under the lock. `resigns`: the domain has run dry. */
XMP_STEP int xmp_visit_pool(xmp_me me, int resigns, long words) {
  XMP_GLOBAL struct xmp_pool* const pool = me->pool;
  XMP_GLOBAL struct xmp_domain* const domain = me->domain;
  for (long turn = 0; turn < pool->domains; ++turn) {
    const long victim = (domain->number + turn) % pool->domains;
    const unsigned count = xmp_load(&pool->counts[victim], XMP_FAR);
    if (count == 0) continue;
    xmp_store(&pool->counts[victim], xmp_take(me, xmp_far_queue(pool, victim, words), count, words), XMP_FAR);
    xmp_add(&domain->busy, 1);
    if (!xmp_peek(&domain->holds)) xmp_store(&pool->holders, xmp_peek(&pool->holders) + 1, XMP_FAR);
    xmp_store(&domain->holds, 1, XMP_NEAR);
    me->group->steals += turn != 0;
    me->group->steals_across += turn != 0;
    return 1;
  }
  if (!resigns) return 0;
  xmp_store(&domain->holds, 0, XMP_NEAR);
  xmp_store(&pool->holders, xmp_peek(&pool->holders) - 1, XMP_FAR);
  if (xmp_peek(&pool->holders) == 0) xmp_store(&pool->state, XMP_ENDED, XMP_FAR);
  return 0;
}

XMP_STEP int xmp_steal_far(xmp_me me, long words) {
  XMP_GLOBAL struct xmp_pool* const pool = me->pool;
  XMP_GLOBAL struct xmp_domain* const domain = me->domain;
  if (!xmp_become_delegate(me)) return 0;
  const int resigns = xmp_peek(&domain->holds) && xmp_load(&domain->busy, XMP_NEAR) == 0;
  int has_business = resigns;
  int has_found = 0;
  for (long other = 0; other < pool->domains; ++other) has_business |= xmp_peek(&pool->counts[other]) != 0;
  if (has_business && xmp_lock_pool(pool, domain->number)) {
    has_found = xmp_visit_pool(me, resigns, words);
    xmp_store(pool->has_atomics ? &pool->lock : &pool->wants[domain->number], 0, XMP_FAR);
  }
  if (xmp_peek(&pool->state) != XMP_RUNNING) xmp_store(&domain->state, XMP_ENDED, XMP_NEAR);
  xmp_store(&domain->delegate, 0, XMP_NEAR);
  return has_found;
}

/* ---- A group's rounds ---- */

/* Refills its far queue and its near queue, if they are empty, with all but the newest `kept` tasks. */
XMP_STEP void xmp_share(xmp_me me, unsigned kept, long words) {
  XMP_GLOBAL struct xmp_domain* const domain = me->domain;
  XMP_GLOBAL unsigned* const far_count = me->far_count;
  const int fills_near = xmp_peek(me->near_count) == 0;
  const int fills_far =
      (XMP_THREADS == 1 || ((me->fuel + 1) & (domain->patience - 1)) == 0) && xmp_peek(far_count) == 0;
  if (__builtin_expect(!fills_near && !fills_far, 1)) return;
  const unsigned exported = (me->top - me->bottom - kept) >> fills_near;
  if (fills_far && exported > 0 && xmp_become_delegate(me)) {
    if (xmp_load(far_count, XMP_FAR) == 0)
      xmp_store(far_count, xmp_give(me, xmp_far_queue(me->pool, domain->number, words), exported, words),
                XMP_FAR);
    xmp_store(&domain->delegate, 0, XMP_NEAR);
  }
  if (!fills_near || xmp_load(&me->group->near_count, XMP_NEAR) != 0) return;
  const unsigned count =
      xmp_give(me, xmp_near_queue(me, me->group, words), me->top - me->bottom - kept, words);
  xmp_add(&domain->filled, 1);
  xmp_store(&me->group->near_count, count, XMP_NEAR);
}

/* Fills the empty stack. Returns 0 at the end, or for a pause. */
XMP_STEP int xmp_find_work(xmp_me me, long words) {
  XMP_GLOBAL struct xmp_domain* const domain = me->domain;
  if (me->group->is_busy) {
    for (long tries = 0; xmp_load(&me->group->near_count, XMP_NEAR) != 0; xmp_rest(tries++))
      if (xmp_take_near(me, me->group, words)) return 1;
    me->group->is_busy = 0;
    xmp_add(&domain->busy, -1);
  }
  /* After a pause, a busy group may be one that has yet to start. */
  for (long tries = 0; xmp_peek(&domain->state) == XMP_RUNNING && tries / 64 < domain->rounds;
       xmp_rest(tries++))
    if (xmp_peek(&domain->filled) != 0 ? xmp_steal_near(me, words) : xmp_steal_far(me, words)) {
      me->group->is_busy = 1;
      return 1;
    }
  return 0;
}

XMP_STEP int xmp_refuel(xmp_me me) {
  if (me->has_overflowed) xmp_store(&me->pool->state, XMP_OVERFLOWED, XMP_FAR);
  if (!me->domain || xmp_peek(&me->pool->state) == XMP_OVERFLOWED) return 0;
  me->fuel = me->rounds < XMP_FUEL ? (unsigned)me->rounds : (unsigned)XMP_FUEL;
  me->rounds -= me->fuel;
  return me->fuel != 0;
}

/* Pops the tasks of the next round. Returns how many, or 0 if the group is to stop. */
XMP_STEP unsigned xmp_plan_round(xmp_me me, long words) {
  if (__builtin_expect(me->fuel == 0, 0) && !xmp_refuel(me)) return 0;
  --me->fuel;
  if (__builtin_expect(me->top == me->bottom, 0) && !xmp_find_work(me, words)) return 0;
  if (me->top - me->bottom > XMP_THREADS) xmp_share(me, XMP_THREADS, words);
  const unsigned count =
      XMP_THREADS > 1 && me->top - me->bottom < XMP_THREADS ? me->top - me->bottom : XMP_THREADS;
  me->top -= count;
  return count;
}

XMP_STEP void xmp_stop(xmp_me me) {
  me->group->bottom = me->bottom;
  me->group->top = me->top;
  for (int thread = 0; thread < XMP_THREADS; ++thread) {
    me->group->iterations += me->iterations[thread];
    me->group->tasks += me->tasks[thread];
  }
}

/* ---- For kernels. Every thread of a group calls the first and the last. ---- */

/* `group` counts through all the domains that start at `domains`. */
XMP_STEP void xmp_steal_begin(xmp_me me, long thread, XMP_GLOBAL char* domains, XMP_GLOBAL char* pool,
                              long group) {
  me->iterations[thread] = me->tasks[thread] = 0;
  if (thread != 0) return;
  me->fuel = me->has_overflowed = 0;
  me->domain = (XMP_GLOBAL struct xmp_domain*)domains;
  if (!me->domain) return;
  me->domain = (XMP_GLOBAL struct xmp_domain*)(domains + group / me->domain->groups * me->domain->bytes);
  me->pool = (XMP_GLOBAL struct xmp_pool*)pool;
  me->group = xmp_groups(me->domain) + group % me->domain->groups;
  me->near_count = me->domain->groups > 1 ? &me->group->near_count : &me->pool->domains;
  me->far_count = me->domain->patience != 0 ? &me->pool->counts[me->domain->number] : &me->pool->domains;
  me->rounds = me->domain->rounds;
  me->bottom = me->group->bottom;
  me->top = me->group->top;
  xmp_find_stack(me);
}

/* A task that finds no room ends the run, and the host starts it again with larger stacks. */
XMP_STEP void xmp_steal_push(xmp_me me, const long* task, long words) {
  const unsigned position = XMP_CLAIM(&me->top);
  if (__builtin_expect(position - me->bottom > me->mask, 0)) {
#ifdef XMP_GROWS
    me->has_overflowed = me->has_overflowed || !xmp_rt_grow_stack(me->domain, me->group);
    xmp_find_stack(me);
#else
    me->has_overflowed = 1;
#endif
    if (me->has_overflowed) me->fuel = 0;
  }
  for (long word = 0; word < words; ++word) xmp_slot(me, position, words)[word] = task[word];
  /* The task that spawns may have long to go. */
  if (XMP_THREADS == 1 && !me->has_overflowed) xmp_share(me, 0, words);
}

/* Gives this thread a task, or XMP_NO_TASK. Returns 0 when the group has stopped. XMP_SYNC() must end each
 * round: PoCL takes the branches between a barrier and a loop's head to be the same for all threads. */
XMP_STEP int xmp_steal_next(xmp_me me, long thread, long* task, long words) {
  if (thread == 0) {
    me->round = xmp_plan_round(me, words);
    if (me->round == 0 && me->domain) xmp_stop(me);
  }
  XMP_SYNC();
  if (me->round == 0) return 0;
  task[0] = XMP_NO_TASK;
  if (thread < me->round)
    for (long word = 0; word < words; ++word)
      task[word] = xmp_slot(me, me->top + (unsigned)thread, words)[word];
  XMP_SYNC();
  if ((int)task[0] > XMP_ITERATIONS) ++me->tasks[thread];
  if (task[0] == XMP_ITERATIONS) {
    const long first = task[1], step = me->domain->step;
    while (task[2] - first > me->domain->span) {
      const long middle = task[1] = first + (task[2] - first + step - 1) / step / 2 * step;
      xmp_steal_push(me, task, words);
      task[2] = middle;
    }
    task[1] = first;
    me->iterations[thread] += (task[2] - first + step - 1) / step;
  }
  return 1;
}

/* A kernel's text. `Task` is a union that has `words`. */
#define XMP_START_STEALING(Task, domains, pool, group)    \
  XMP_OF_GROUP struct xmp_worker worker;                  \
  Task task, child = {{0}};                               \
  xmp_steal_begin(&worker, thread, domains, pool, group); \
  XMP_SYNC()
#define XMP_NEXT_TASK() xmp_steal_next(&worker, thread, task.words, sizeof task.words / sizeof(long))
#define XMP_SPAWN() xmp_steal_push(&worker, child.words, sizeof child.words / sizeof(long))
