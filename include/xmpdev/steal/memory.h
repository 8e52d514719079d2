/* The memory of a loop that steals. It is C++, CUDA and OpenCL C at once.

   A *group* is a CPU worker, or device threads that run tasks side by side. It has a private stack, and a
   shelf from which the other groups of its *site* steal. A site is a device, or all the CPU workers. It has a
   stall in the *market*, from which other sites steal. A task is some words, and starts with an `int`: its
   kind. Words that different groups write lie on different cache lines. */
#pragma once

enum {
  XMP_STOCK = 256, /* The most tasks on a shelf or in a stall. No stack has room for fewer. */
  XMP_MOST_SITES = 32,
  XMP_ITERATIONS = 0, /* The kind of a task whose next two words are a kernel's `first` and `end`. */
  XMP_NO_TASK = -1
};

enum { XMP_RUNNING, XMP_ENDED, XMP_OVERFLOWED };

/* The stalls' tasks follow it. */
struct xmp_market {
  unsigned counts[XMP_MOST_SITES]; /* Of the stalls. */
  unsigned wants[XMP_MOST_SITES];  /* The lock, unless `has_atomics`. */
  unsigned lock;
  unsigned holders; /* Sites that may have work. Under the lock. */
  unsigned gap[30];
  unsigned state;
  unsigned sites;
  unsigned has_atomics; /* Sites can exchange a word atomically, and not just load and store it. */
  unsigned rest[29];
};

/* Its groups follow it, then their shelves' tasks. */
struct xmp_site {
  long number, groups;
  long bytes;      /* To the next site of the same launch. */
  long step, span; /* Of the index, and the most of its values that run as one task. */
  long rounds;     /* A group pauses after this many, and goes on at the next launch. */
  long
      patience; /* Rounds between a wide group's looks at its stall: a power of two up to 256. 0: no stall. */
  long owner;   /* The host's own business. */
  long gap[8];
  unsigned busy;    /* Groups that have work, or are about to take some. */
  unsigned stocked; /* Shelves that are not empty. */
  unsigned envoy;   /* A lock: one group at a time deals with the market. */
  unsigned holds;   /* The site is among the market's holders. Under `envoy`. */
  unsigned state;
  unsigned rest[27];
};

struct xmp_group {
  unsigned shelf; /* How many tasks it holds, or more than XMP_STOCK while a group takes some. */
  unsigned gap[31];
  long stack;                 /* Bytes from the site to a ring of tasks. */
  unsigned mask, bottom, top; /* The ring's size less one, and positions that count on past its end. */
  unsigned is_busy;
  long iterations, tasks, steals, steals_across;
  long rest[9];
};
