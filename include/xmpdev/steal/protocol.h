/* How groups pass tasks on, and find that none is left. test/steal/protocol.pml is its model.

   A group waits only for groups that have started: work that nobody has taken lies in the market. A group is
   busy until its stack and its shelf are empty, and a thief is busy before it takes anything. So a site with
   no busy group has no work, and only its envoy can bring it more. The last site to find that, and every
   stall empty, declares the end.

   Only a group's first thread runs the protocol. `words` is a constant wherever these are inlined. */
#pragma once

#include "dialects.h"

enum { XMP_NEAR, XMP_FAR };
enum { XMP_TAKING = XMP_STOCK + 1, XMP_FUEL = 256 };

/* What a group's threads share while they run. */
struct xmp_worker {
  XMP_GLOBAL struct xmp_market* market;
  XMP_GLOBAL struct xmp_site* site; /* Null in a launch with no iterations. */
  XMP_GLOBAL struct xmp_group* group;
  XMP_GLOBAL long* stack;
  /* The counts of its shelf and its stall, or a word that is never 0 where nobody would steal. */
  XMP_GLOBAL unsigned* shelf;
  XMP_GLOBAL unsigned* stall;
  unsigned mask, bottom, top;
  unsigned round; /* How many threads have a task. */
  unsigned fuel;  /* Rounds until the group asks whether to go on. */
  unsigned has_overflowed;
  long rounds;
  long iterations[XMP_THREADS], tasks[XMP_THREADS];
};
typedef XMP_LOCAL struct xmp_worker* xmp_me;

XMP_STEP XMP_GLOBAL struct xmp_group* xmp_groups(XMP_GLOBAL struct xmp_site* site) {
  return (XMP_GLOBAL struct xmp_group*)(site + 1);
}

XMP_STEP XMP_GLOBAL long* xmp_shelf(xmp_me me, XMP_GLOBAL struct xmp_group* group, long words) {
  return (XMP_GLOBAL long*)(xmp_groups(me->site) + me->site->groups) +
         (group - xmp_groups(me->site)) * XMP_STOCK * words;
}

XMP_STEP XMP_GLOBAL long* xmp_stall(XMP_GLOBAL struct xmp_market* market, long site, long words) {
  return (XMP_GLOBAL long*)(market + 1) + site * XMP_STOCK * words;
}

XMP_STEP XMP_GLOBAL long* xmp_slot(xmp_me me, unsigned position, long words) {
  return me->stack + (position & me->mask) * words;
}

XMP_STEP void xmp_find_stack(xmp_me me) {
  me->stack = (XMP_GLOBAL long*)((XMP_GLOBAL char*)me->site + me->group->stack);
  me->mask = me->group->mask;
}

/* Moves the oldest tasks, which are the largest, to an empty shelf or stall. Returns how many. */
XMP_STEP unsigned xmp_give(xmp_me me, volatile XMP_GLOBAL long* stock, unsigned most, long words) {
  const unsigned count = most < XMP_STOCK ? most : (unsigned)XMP_STOCK;
  for (unsigned task = 0; task < count; ++task, ++me->bottom)
    for (long word = 0; word < words; ++word)
      stock[task * words + word] = xmp_slot(me, me->bottom, words)[word];
  return count;
}

/* Moves half of a shelf or a stall to the empty stack. Returns how many tasks are left. */
XMP_STEP unsigned xmp_take(xmp_me me, const volatile XMP_GLOBAL long* stock, unsigned count, long words) {
  for (unsigned task = count / 2; task < count; ++task, ++me->top)
    for (long word = 0; word < words; ++word) xmp_slot(me, me->top, words)[word] = stock[task * words + word];
  return count / 2;
}

/* ---- Within a site ---- */

/* The group must be busy. */
XMP_STEP int xmp_take_shelf(xmp_me me, XMP_GLOBAL struct xmp_group* victim, long words) {
  const unsigned count = xmp_peek(&victim->shelf);
  if (count == 0 || count == XMP_TAKING || !xmp_swap(&victim->shelf, count, XMP_TAKING, XMP_NEAR)) return 0;
  const unsigned left = xmp_take(me, xmp_shelf(me, victim, words), count, words);
  if (left == 0) xmp_add(&me->site->stocked, -1);
  xmp_store(&victim->shelf, left, XMP_NEAR);
  return 1;
}

XMP_STEP int xmp_steal_near(xmp_me me, long words) {
  XMP_GLOBAL struct xmp_group* const groups = xmp_groups(me->site);
  XMP_GLOBAL struct xmp_group* victim = me->group;
  for (long left = me->site->groups - 1; left > 0; --left) {
    if (++victim == groups + me->site->groups) victim = groups;
    if (xmp_peek(&victim->shelf) == 0) continue;
    xmp_add(&me->site->busy, 1);
    if (xmp_take_shelf(me, victim, words)) {
      ++me->group->steals;
      return 1;
    }
    xmp_add(&me->site->busy, -1);
  }
  return 0;
}

/* ---- Between sites ---- */

XMP_STEP int xmp_become_envoy(xmp_me me) {
  return xmp_peek(&me->site->envoy) == 0 && xmp_swap(&me->site->envoy, 0, 1, XMP_NEAR);
}

/* Across PCI Express only loads and stores are atomic. A site then gives way to those before it, and waits
   for those after it. */
XMP_STEP int xmp_lock_market(XMP_GLOBAL struct xmp_market* market, long own) {
  if (market->has_atomics) return xmp_swap(&market->lock, 0, 1, XMP_FAR);
  for (long other = 0; other < own; ++other)
    if (xmp_peek(&market->wants[other])) return 0;
  xmp_store(&market->wants[own], 1, XMP_FAR);
  for (long other = 0; other < market->sites; ++other)
    for (long tries = 0; other != own && xmp_load(&market->wants[other], XMP_FAR); ++tries) {
      if (other < own) {
        xmp_store(&market->wants[own], 0, XMP_FAR);
        return 0;
      }
      xmp_rest(tries);
    }
  return 1;
}

/* For the envoy, under the lock. `resigns`: the site has run dry. */
XMP_STEP int xmp_trade(xmp_me me, int resigns, long words) {
  XMP_GLOBAL struct xmp_market* const market = me->market;
  XMP_GLOBAL struct xmp_site* const site = me->site;
  for (long turn = 0; turn < market->sites; ++turn) {
    const long victim = (site->number + turn) % market->sites;
    const unsigned count = xmp_load(&market->counts[victim], XMP_FAR);
    if (count == 0) continue;
    xmp_store(&market->counts[victim], xmp_take(me, xmp_stall(market, victim, words), count, words), XMP_FAR);
    xmp_add(&site->busy, 1);
    if (!xmp_peek(&site->holds)) xmp_store(&market->holders, xmp_peek(&market->holders) + 1, XMP_FAR);
    xmp_store(&site->holds, 1, XMP_NEAR);
    me->group->steals += turn != 0;
    me->group->steals_across += turn != 0;
    return 1;
  }
  if (!resigns) return 0;
  xmp_store(&site->holds, 0, XMP_NEAR);
  xmp_store(&market->holders, xmp_peek(&market->holders) - 1, XMP_FAR);
  if (xmp_peek(&market->holders) == 0) xmp_store(&market->state, XMP_ENDED, XMP_FAR);
  return 0;
}

XMP_STEP int xmp_steal_far(xmp_me me, long words) {
  XMP_GLOBAL struct xmp_market* const market = me->market;
  XMP_GLOBAL struct xmp_site* const site = me->site;
  if (!xmp_become_envoy(me)) return 0;
  const int resigns = xmp_peek(&site->holds) && xmp_load(&site->busy, XMP_NEAR) == 0;
  int has_business = resigns;
  int has_found = 0;
  for (long other = 0; other < market->sites; ++other) has_business |= xmp_peek(&market->counts[other]) != 0;
  if (has_business && xmp_lock_market(market, site->number)) {
    has_found = xmp_trade(me, resigns, words);
    xmp_store(market->has_atomics ? &market->lock : &market->wants[site->number], 0, XMP_FAR);
  }
  if (xmp_peek(&market->state) != XMP_RUNNING) xmp_store(&site->state, XMP_ENDED, XMP_NEAR);
  xmp_store(&site->envoy, 0, XMP_NEAR);
  return has_found;
}

/* ---- A group's rounds ---- */

/* Restocks its stall and its shelf, if they are empty, with all but the newest `kept` tasks. */
XMP_STEP void xmp_share(xmp_me me, unsigned kept, long words) {
  XMP_GLOBAL struct xmp_site* const site = me->site;
  XMP_GLOBAL unsigned* const stall = me->stall;
  const int has_shelf = xmp_peek(me->shelf) == 0;
  const int has_stall =
      (XMP_THREADS == 1 || ((me->fuel + 1) & (site->patience - 1)) == 0) && xmp_peek(stall) == 0;
  if (__builtin_expect(!has_shelf && !has_stall, 1)) return;
  const unsigned exported = (me->top - me->bottom - kept) >> has_shelf;
  if (has_stall && exported > 0 && xmp_become_envoy(me)) {
    if (xmp_load(stall, XMP_FAR) == 0)
      xmp_store(stall, xmp_give(me, xmp_stall(me->market, site->number, words), exported, words), XMP_FAR);
    xmp_store(&site->envoy, 0, XMP_NEAR);
  }
  if (!has_shelf || xmp_load(&me->group->shelf, XMP_NEAR) != 0) return;
  const unsigned count = xmp_give(me, xmp_shelf(me, me->group, words), me->top - me->bottom - kept, words);
  xmp_add(&site->stocked, 1);
  xmp_store(&me->group->shelf, count, XMP_NEAR);
}

/* Fills the empty stack. Returns 0 at the end, or for a pause. */
XMP_STEP int xmp_find_work(xmp_me me, long words) {
  XMP_GLOBAL struct xmp_site* const site = me->site;
  if (me->group->is_busy) {
    for (long tries = 0; xmp_load(&me->group->shelf, XMP_NEAR) != 0; xmp_rest(tries++))
      if (xmp_take_shelf(me, me->group, words)) return 1;
    me->group->is_busy = 0;
    xmp_add(&site->busy, -1);
  }
  /* After a pause, a busy group may be one that has yet to start. */
  for (long tries = 0; xmp_peek(&site->state) == XMP_RUNNING && tries / 64 < site->rounds; xmp_rest(tries++))
    if (xmp_peek(&site->stocked) != 0 ? xmp_steal_near(me, words) : xmp_steal_far(me, words)) {
      me->group->is_busy = 1;
      return 1;
    }
  return 0;
}

XMP_STEP int xmp_refuel(xmp_me me) {
  if (me->has_overflowed) xmp_store(&me->market->state, XMP_OVERFLOWED, XMP_FAR);
  if (!me->site || xmp_peek(&me->market->state) == XMP_OVERFLOWED) return 0;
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

/* `group` counts through all the sites that start at `sites`. */
XMP_STEP void xmp_steal_begin(xmp_me me, long thread, XMP_GLOBAL char* sites, XMP_GLOBAL char* market,
                              long group) {
  me->iterations[thread] = me->tasks[thread] = 0;
  if (thread != 0) return;
  me->fuel = me->has_overflowed = 0;
  me->site = (XMP_GLOBAL struct xmp_site*)sites;
  if (!me->site) return;
  me->site = (XMP_GLOBAL struct xmp_site*)(sites + group / me->site->groups * me->site->bytes);
  me->market = (XMP_GLOBAL struct xmp_market*)market;
  me->group = xmp_groups(me->site) + group % me->site->groups;
  me->shelf = me->site->groups > 1 ? &me->group->shelf : &me->market->sites;
  me->stall = me->site->patience != 0 ? &me->market->counts[me->site->number] : &me->market->sites;
  me->rounds = me->site->rounds;
  me->bottom = me->group->bottom;
  me->top = me->group->top;
  xmp_find_stack(me);
}

/* A task that finds no room ends the run, and the host starts it again with larger stacks. */
XMP_STEP void xmp_steal_push(xmp_me me, const long* task, long words) {
  const unsigned position = XMP_CLAIM(&me->top);
  if (__builtin_expect(position - me->bottom > me->mask, 0)) {
#ifdef XMP_GROWS
    me->has_overflowed = me->has_overflowed || !xmp_rt_grow_stack(me->site, me->group);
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
    if (me->round == 0 && me->site) xmp_stop(me);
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
    const long first = task[1], step = me->site->step;
    while (task[2] - first > me->site->span) {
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
#define XMP_START_STEALING(Task, sites, market, group)    \
  XMP_OF_GROUP struct xmp_worker worker;                  \
  Task task, child = {{0}};                               \
  xmp_steal_begin(&worker, thread, sites, market, group); \
  XMP_SYNC()
#define XMP_NEXT_TASK() xmp_steal_next(&worker, thread, task.words, sizeof task.words / sizeof(long))
#define XMP_SPAWN() xmp_steal_push(&worker, child.words, sizeof child.words / sizeof(long))
