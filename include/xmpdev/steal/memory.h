/* The memory of a loop that steals. It is C++, CUDA and OpenCL C at once.

   A *group* is a CPU worker, or device threads that run tasks side by side. A *domain* is the groups of one
   device, or all the CPU workers. A group has a private stack, and a *near queue* from which the other groups
   of its domain steal. A domain has a *far queue* in the *pool*, from which other domains steal. A task is
   some words, and starts with an `int`: its kind. Words that different groups write lie on different cache
   lines. */
#pragma once

enum {
  XMP_QUEUE_TASKS = 256, /* The most tasks in a queue. No stack has room for fewer. */
  XMP_MOST_DOMAINS = 32,
  XMP_ITERATIONS = 0, /* The kind of a task whose next two words are a kernel's `first` and `end`. */
  XMP_NO_TASK = -1
};

enum { XMP_RUNNING, XMP_ENDED, XMP_OVERFLOWED };

/* The far queues' tasks follow it. */
struct xmp_pool {
  unsigned counts[XMP_MOST_DOMAINS]; /* Of the far queues. */
  unsigned wants[XMP_MOST_DOMAINS];  /* The lock, unless `has_atomics`. */
  unsigned lock;
  unsigned holders; /* Domains that may have work. Under the lock. */
  unsigned gap[30];
  unsigned state;
  unsigned domains;
  unsigned has_atomics; /* Domains can exchange a word atomically, and not just load and store it. */
  unsigned rest[29];
};

/* Its groups follow it, then their near queues' tasks. */
struct xmp_domain {
  long number, groups;
  long bytes;      /* To the next domain of the same launch. */
  long step, span; /* Of the index, and the most of its values that run as one task. */
  long rounds;     /* A group pauses after this many, and goes on at the next launch. */
  long patience; /* Rounds between a wide group's looks at its far queue: 2^n up to 256, or 0 if it has none.
                  */
  long owner;    /* The host's own business. */
  long gap[8];
  unsigned busy;     /* Groups that have work, or are about to take some. */
  unsigned filled;   /* Near queues that are not empty. */
  unsigned delegate; /* A lock: one group at a time deals with the pool. */
  unsigned holds;    /* The domain is among the pool's holders. Under `delegate`. */
  unsigned state;
  unsigned rest[27];
};

struct xmp_group {
  unsigned near_count; /* The tasks in its near queue, or XMP_TAKING while a group takes some. */
  unsigned gap[31];
  long stack;                 /* Bytes from the domain to a ring of tasks. */
  unsigned mask, bottom, top; /* The ring's size less one, and positions that count on past its end. */
  unsigned is_busy;
  long iterations, tasks, steals, steals_across;
  long rest[9];
};
