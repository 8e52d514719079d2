/* include/xmpdev/steal/protocol.h, with one step for each access to shared memory. The inlines have the names
   of its functions. A stack is a set of tasks, and task t spawns those from 3t + 1 to 3t + 3. Pauses and
   overflow are left to the unit tests. */
#ifndef HAS_ATOMICS
#define HAS_ATOMICS 1
#endif
#ifndef TASKS
#define TASKS 6
#endif
#define ALL ((1 << TASKS) - 1)
#define STOCK 2
#define TAKING (STOCK + 1)
#define SITE (me % SITES)
#define HAS_PEERS (SITE + SITES < GROUPS)
#define STALL(site) (GROUPS + (site))

byte counts[GROUPS + SITES], stock[(GROUPS + SITES) * STOCK]; /* The shelves, then the stalls. */
byte busy[SITES], stocked[SITES], holders;
bit envoy[SITES], holds[SITES], site_ended[SITES], wants[SITES], lock, ended;
byte ran, running; /* For the properties. */

inline swap(word, old, value) { atomic { won = word == old; if :: won -> word = value :: else fi } }

/* Takes the lowest or the highest task off the stack. */
inline pop(first, step) {
  task = first;
  do :: stack & (1 << task) -> break :: else -> task = task + step od;
  stack = stack & ~(1 << task);
  size--
}

inline give(where, most) {
  count = (most < STOCK -> most : STOCK);
  do
  :: at < count -> d_step { pop(0, 1); stock[where * STOCK + at] = task; at++; task = 0 }
  :: else -> at = 0; break
  od
}

inline take(where) {
  at = count / 2;
  do
  :: at < count -> d_step { stack = stack | (1 << stock[where * STOCK + at]); size++; at++ }
  :: else -> at = 0; break
  od
}

inline take_shelf(victim) {
  count = counts[victim];
  if
  :: count == 0 || count == TAKING -> won = 0
  :: else -> swap(counts[victim], count, TAKING)
  fi;
  if
  :: won ->
     take(victim);
     if :: count / 2 == 0 -> stocked[SITE]-- :: else fi;
     counts[victim] = count / 2
  :: else
  fi;
  count = 0
}

inline steal_near() {
  other = SITE;
  do
  :: other >= GROUPS || size > 0 -> break
  :: else ->
     if
     :: other != me && counts[other] != 0 ->
#ifdef LATE
        take_shelf(other);
        if :: won -> busy[SITE]++ :: else fi
#else
        busy[SITE]++;
        take_shelf(other);
        if :: !won -> busy[SITE]-- :: else fi
#endif
     :: else
     fi;
     other = other + SITES
  od;
  other = 0
}

inline lock_market() {
#if HAS_ATOMICS
  swap(lock, 0, 1)
#else
  won = 1;
  do
  :: other < SITE && won -> won = !wants[other]; other++
  :: else -> other = 0; break
  od;
  if :: won -> wants[SITE] = 1 :: else fi;
  do
  :: other < SITES && won ->
     if
     :: other == SITE || !wants[other] -> other++
     :: other < SITE && wants[other] -> wants[SITE] = 0; won = 0
     :: else
     fi
  :: else -> other = 0; break
  od
#endif
}

inline trade() {
  do
  :: other < SITES && size == 0 ->
     count = counts[STALL((SITE + other) % SITES)];
     if
     :: count > 0 ->
        take(STALL((SITE + other) % SITES));
        counts[STALL((SITE + other) % SITES)] = count / 2;
        busy[SITE]++;
        if :: !holds[SITE] -> count = holders; holders = count + 1; holds[SITE] = 1 :: else fi
     :: else
     fi;
     other++
  :: else -> other = 0; break
  od;
  if
  :: size == 0 && resigns ->
     holds[SITE] = 0;
     count = holders;
     holders = count - 1;
     if :: count == 1 -> assert(ran == ALL); ended = 1 :: else fi
  :: else
  fi;
  count = 0
}

inline steal_far() {
  swap(envoy[SITE], 0, 1);
  if
  :: won ->
     resigns = holds[SITE] && busy[SITE] == 0;
     won = resigns;
     do
     :: other < SITES -> won = won || counts[STALL(other)] != 0; other++
     :: else -> other = 0; break
     od;
     if :: won -> lock_market() :: else fi;
     if
     :: won ->
        trade();
        if :: HAS_ATOMICS -> lock = 0 :: else -> wants[SITE] = 0 fi
     :: else
     fi;
     if :: ended -> site_ended[SITE] = 1 :: else fi;
     d_step { envoy[SITE] = 0; resigns = 0; won = 0 }
  :: else
  fi
}

inline share(kept) {
  has_shelf = HAS_PEERS && counts[me] == 0;
  if
  :: SITES > 1 && (size - kept) >> has_shelf > 0 && counts[STALL(SITE)] == 0 ->
     swap(envoy[SITE], 0, 1);
     if
     :: won ->
        if
        :: counts[STALL(SITE)] == 0 -> give(STALL(SITE), (size - kept) >> has_shelf); counts[STALL(SITE)] = count
        :: else
        fi;
        envoy[SITE] = 0
     :: else
     fi
  :: else
  fi;
  if :: has_shelf -> give(me, size - kept); stocked[SITE]++; counts[me] = count :: else fi;
  d_step { count = 0; has_shelf = 0; won = 0 }
}

inline find_work() {
  do
  :: is_busy && size == 0 ->
     if
     :: counts[me] != 0 -> take_shelf(me)
     :: else -> is_busy = 0; busy[SITE]--
     fi
  :: !is_busy && !site_ended[SITE] ->
     if :: stocked[SITE] != 0 -> steal_near() :: else -> steal_far() fi;
     is_busy = size > 0
  :: else -> won = 0; break
  od
}

proctype group(byte me) {
  byte stack, size, current, task, count, at, other;
  bit is_busy, won, resigns, has_shelf;
#ifdef ENDS
  if :: running++ :: goto stopped fi;
#endif
  do
  :: find_work();
     if :: size == 0 -> break :: size > 1 -> share(1) :: else fi;
     d_step {
       pop(TASKS - 1, -1);
       current = task;
       at = 3 * task + 1;
       do :: at <= 3 * task + 3 && at < TASKS -> stack = stack | (1 << at); size++; at++ :: else -> break od;
       at = 0;
       task = 0
     };
     if :: 3 * current + 1 < TASKS -> share(0) :: else fi;
     d_step { assert(!(ran & (1 << current))); ran = ran | (1 << current); current = 0 }
  od;
  assert(ran == ALL);
#ifdef ENDS
  running--;
stopped:
#endif
  skip
}

init {
  byte me;
  atomic {
    counts[STALL(0)] = 1;
    do :: me < GROUPS -> run group(me); me++ :: else -> break od
  }
}

#ifdef ENDS
ltl ends { <> [] (running == 0) }
#endif
