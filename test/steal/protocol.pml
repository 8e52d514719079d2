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
#define QUEUE_TASKS 2
#define TAKING (QUEUE_TASKS + 1)
#define DOMAIN (me % DOMAINS)
#define HAS_PEERS (DOMAIN + DOMAINS < GROUPS)
#define FAR_QUEUE(domain) (GROUPS + (domain))

byte counts[GROUPS + DOMAINS], queue[(GROUPS + DOMAINS) * QUEUE_TASKS]; /* The near queues, then the far queues. */
byte busy[DOMAINS], filled[DOMAINS], holders;
bit delegate[DOMAINS], holds[DOMAINS], domain_ended[DOMAINS], wants[DOMAINS], lock, ended;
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
  count = (most < QUEUE_TASKS -> most : QUEUE_TASKS);
  do
  :: at < count -> d_step { pop(0, 1); queue[where * QUEUE_TASKS + at] = task; at++; task = 0 }
  :: else -> at = 0; break
  od
}

inline take(where) {
  at = count / 2;
  do
  :: at < count -> d_step { stack = stack | (1 << queue[where * QUEUE_TASKS + at]); size++; at++ }
  :: else -> at = 0; break
  od
}

inline take_near(victim) {
  count = counts[victim];
  if
  :: count == 0 || count == TAKING -> won = 0
  :: else -> swap(counts[victim], count, TAKING)
  fi;
  if
  :: won ->
     take(victim);
     if :: count / 2 == 0 -> filled[DOMAIN]-- :: else fi;
     counts[victim] = count / 2
  :: else
  fi;
  count = 0
}

inline steal_near() {
  other = DOMAIN;
  do
  :: other >= GROUPS || size > 0 -> break
  :: else ->
     if
     :: other != me && counts[other] != 0 ->
#ifdef LATE
        take_near(other);
        if :: won -> busy[DOMAIN]++ :: else fi
#else
        busy[DOMAIN]++;
        take_near(other);
        if :: !won -> busy[DOMAIN]-- :: else fi
#endif
     :: else
     fi;
     other = other + DOMAINS
  od;
  other = 0
}

inline lock_pool() {
#if HAS_ATOMICS
  swap(lock, 0, 1)
#else
  won = 1;
  do
  :: other < DOMAIN && won -> won = !wants[other]; other++
  :: else -> other = 0; break
  od;
  if :: won -> wants[DOMAIN] = 1 :: else fi;
  do
  :: other < DOMAINS && won ->
     if
     :: other == DOMAIN || !wants[other] -> other++
     :: other < DOMAIN && wants[other] -> wants[DOMAIN] = 0; won = 0
     :: else
     fi
  :: else -> other = 0; break
  od
#endif
}

inline visit_pool() {
  do
  :: other < DOMAINS && size == 0 ->
     count = counts[FAR_QUEUE((DOMAIN + other) % DOMAINS)];
     if
     :: count > 0 ->
        take(FAR_QUEUE((DOMAIN + other) % DOMAINS));
        counts[FAR_QUEUE((DOMAIN + other) % DOMAINS)] = count / 2;
        busy[DOMAIN]++;
        if :: !holds[DOMAIN] -> count = holders; holders = count + 1; holds[DOMAIN] = 1 :: else fi
     :: else
     fi;
     other++
  :: else -> other = 0; break
  od;
  if
  :: size == 0 && resigns ->
     holds[DOMAIN] = 0;
     count = holders;
     holders = count - 1;
     if :: count == 1 -> assert(ran == ALL); ended = 1 :: else fi
  :: else
  fi;
  count = 0
}

inline steal_far() {
  swap(delegate[DOMAIN], 0, 1);
  if
  :: won ->
     resigns = holds[DOMAIN] && busy[DOMAIN] == 0;
     won = resigns;
     do
     :: other < DOMAINS -> won = won || counts[FAR_QUEUE(other)] != 0; other++
     :: else -> other = 0; break
     od;
     if :: won -> lock_pool() :: else fi;
     if
     :: won ->
        visit_pool();
        if :: HAS_ATOMICS -> lock = 0 :: else -> wants[DOMAIN] = 0 fi
     :: else
     fi;
     if :: ended -> domain_ended[DOMAIN] = 1 :: else fi;
     d_step { delegate[DOMAIN] = 0; resigns = 0; won = 0 }
  :: else
  fi
}

inline share(kept) {
  fills_near = HAS_PEERS && counts[me] == 0;
  if
  :: DOMAINS > 1 && (size - kept) >> fills_near > 0 && counts[FAR_QUEUE(DOMAIN)] == 0 ->
     swap(delegate[DOMAIN], 0, 1);
     if
     :: won ->
        if
        :: counts[FAR_QUEUE(DOMAIN)] == 0 -> give(FAR_QUEUE(DOMAIN), (size - kept) >> fills_near); counts[FAR_QUEUE(DOMAIN)] = count
        :: else
        fi;
        delegate[DOMAIN] = 0
     :: else
     fi
  :: else
  fi;
  if :: fills_near -> give(me, size - kept); filled[DOMAIN]++; counts[me] = count :: else fi;
  d_step { count = 0; fills_near = 0; won = 0 }
}

inline find_work() {
  do
  :: is_busy && size == 0 ->
     if
     :: counts[me] != 0 -> take_near(me)
     :: else -> is_busy = 0; busy[DOMAIN]--
     fi
  :: !is_busy && !domain_ended[DOMAIN] ->
     if :: filled[DOMAIN] != 0 -> steal_near() :: else -> steal_far() fi;
     is_busy = size > 0
  :: else -> won = 0; break
  od
}

proctype group(byte me) {
  byte stack, size, current, task, count, at, other;
  bit is_busy, won, resigns, fills_near;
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
    counts[FAR_QUEUE(0)] = 1;
    do :: me < GROUPS -> run group(me); me++ :: else -> break od
  }
}

#ifdef ENDS
ltl ends { <> [] (running == 0) }
#endif
