"""Write a seeded random program in which host code and device loops take turns: random_residency.py SEED FOLDER

The arrays are global, static, local, parameters and malloc'd, and host code reaches them by name, through pointers,
in callees, in libc, in system calls, in threads and in another file, which has a loop of its own.
In odd seeds they span pages, and every third seed has threads.
All arithmetic is unsigned, so the serial answer is exact.
"""

import random
import sys
from pathlib import Path

FUNCTIONS = 6
STATEMENTS = 14

OTHER_FILE = """#include <pthread.h>
#include <stdio.h>
#include <unistd.h>
unsigned *kept;
extern unsigned global[];
void keep(unsigned *array) { kept = array; }
unsigned use_kept(int at) { return kept[at] += 5; }
unsigned use_global(int at) { return global[at] ^= 9; }
unsigned use(unsigned *array, int at) { return array[at] *= 3; }
unsigned sweep(unsigned *array, int from, int end, int step) {
  unsigned sum = 0;
  for (int i = from; i != end; i += step) sum = sum * 5 + array[i]++;
  return sum;
}
void elsewhere(unsigned *array, int count, double ratio) {
#pragma xmp device loop ratio(ratio)
  for (int i = 0; i < count; i++) array[i] = array[i] * 7 + i;
}
unsigned through_file(unsigned *to, const unsigned *from, int count, int is_buffered) {
  FILE *file = tmpfile();
  long moved = is_buffered ? (long)fwrite(from, 4, count, file) * 4 : write(fileno(file), from, 4 * count);
  rewind(file);
  moved += is_buffered ? (long)fread(to, 4, count, file) * 4 : pread(fileno(file), to, 4 * count, 0);
  fclose(file);
  return moved;
}
static void *touch(void *element) { return *(unsigned *)element += 11, element; }
void in_threads(unsigned *one, unsigned *another) {
  pthread_t threads[2];
  pthread_create(&threads[0], NULL, touch, one);
  pthread_create(&threads[1], NULL, touch, another);
  for (int each = 0; each < 2; each++) pthread_join(threads[each], NULL);
}
"""

PRELUDE = """#include <stdio.h>
#include <stdlib.h>
#include <string.h>
enum {{ N = {size} }};
unsigned global[N], seen = 1;
static unsigned *heap, *other, fixed[N], grid[N][3];
static struct holder {{ int n; unsigned *data, own[N]; }} holder;
int length = N;
void keep(unsigned *array);
unsigned use_kept(int at), use_global(int at), use(unsigned *array, int at);
unsigned sweep(unsigned *array, int from, int end, int step);
unsigned through_file(unsigned *to, const unsigned *from, int count, int is_buffered);
void elsewhere(unsigned *array, int count, double ratio), in_threads(unsigned *one, unsigned *another);

static unsigned blend(int n, unsigned *to, const unsigned *from, double ratio) {{
  unsigned sum = 0;
#pragma xmp device loop ratio(ratio) reduction(+:sum)
  for (int i = 0; i < n; i++) sum += to[i] = to[i] * 3 + from[i];
  return sum;
}}
static void fill(unsigned *to, int from, int end, unsigned value, double ratio) {{
#pragma xmp device loop ratio(ratio)
  for (int i = from; i < end; i++) to[i] = value + i;
}}
static int twice(int at) {{ return 2 * at; }}
static void bump(unsigned *array, int from, int end) {{
  for (int i = from; i < end; i++) array[i] += i;
}}
static void sometimes(unsigned *array, int step) {{
  if (step % 2) return;
  seen += array[N - 1 - step]++;
}}
static unsigned walk(const unsigned *at, int count) {{
  unsigned sum = 0;
  while (count--) sum = sum * 3 + *at++;
  return sum;
}}
static unsigned recurse(unsigned *array, int at) {{ return at >= N ? 0 : array[at]++ + recurse(array, at + 17); }}
static void through(struct holder *held) {{
  fill(held->own, 2, N, seen, 0.5);
  for (int i = N / 2; i < held->n; i++) held->data[i] += held->own[i];
}}
static int ascending(const void *x, const void *y) {{
  return (*(const unsigned *)x > *(const unsigned *)y) - (*(const unsigned *)x < *(const unsigned *)y);
}}
static void renew(void) {{
  free(other);
  other = malloc(N * sizeof *other);
  for (int i = 0; i < N; i++) other[i] = seen + i;
}}
"""


class Writer:
    def __init__(self, rng, size, has_threads):
        self.rng, self.size, self.has_threads = rng, size, has_threads

    def ratio(self):
        return self.rng.choice(["0", "0.3", "0.5", "0.8", "1", "1", "step / 2.0", "0.9 - step * 0.4"])

    def device(self, a, b):
        low, high = sorted(self.rng.sample(range(1, self.size), 2))
        loop = f"\n#pragma xmp device loop ratio({self.ratio()})\n  for (int i = "
        return self.rng.choice(
            [
                f"{loop}0; i < N; i++) {a}[i] += {b}[i] * 5 + 1;",
                f"{loop}{low}; i < {high}; i++) {a}[i] = seen ^ i;",
                f"{loop}0; i < N; i += 2) {a}[i] = step;",
                f"{loop}0; i < N; i++) if ({b}[i] % 3) {a}[i] = i;",
                f"{loop}1; i < N - 1; i++) grid[i][1] = {a}[i - 1] + {a}[i + 1] + grid[i][2];",
                f"{loop}0; i < N; i++) for (int j = 0; j < 3; j++) grid[i][j] = {a}[i] + j;",
                f"{loop}0; i < N; i++) {a}[i] ^= grid[N - 1 - i][1];",
                f"seen += blend(N, {a}, {b}, {self.ratio()});",
                f"fixed[{low}] = blend({high}, {a}, {b}, {self.ratio()}), seen += fixed[{high}];",
                f"fill({a}, {low}, {high}, seen, {self.ratio()});",
                f"fill({a} + {low}, 0, {high - low}, 7, {self.ratio()});",
                f"{{ unsigned inner[N] = {{0}}; blend(N, inner, {a}, {self.ratio()}); seen += inner[{high}]; }}",
                f"{{ unsigned inner[N]; fill(inner, 0, N, step, {self.ratio()}); }}",
                "{ unsigned one = seen; fill(&one, 0, 1, one + 2, 1); seen += one; }",
                f"elsewhere({a} + {low}, {high - low}, {self.ratio()});",
                f"holder.data = {a}; through(&holder);",
            ]
        )

    def host(self, a, b):
        low, high = sorted(self.rng.sample(range(1, self.size), 2))
        return self.rng.choice(
            [
                f"seen += {a}[{high}];",
                f"{a}[{low}] += seen;",
                f"seen += {a}[seen % N]++;",
                f"for (int i = {low}; i < {high}; i++) {a}[i] += {b}[i - 1];",
                f"for (int i = length - 1; i >= {low}; i--) seen = seen * 3 + {a}[i];",
                f"for (int i = {low}; i < length; i++) {a}[i] = {self.rng.choice([a, b])}[i - {low}] + 1;",
                f"for (int i = 0; i < N; i++) if (i % 3) {a}[i] = 1; else {b}[i] = 2;",
                f"for (int i = 0; i < N; i++) for (int j = 0; j < {2 + low % 2}; j++) grid[i][j] = seen;",
                f"for (unsigned i = 0; i < N / 2; i++) {a}[twice(i)]--;",
                f"for (int i = 0; i < N; i++) grid[i][{low % 3}] += {a}[grid[i][0] % N];",
                f"for (unsigned *at = {a} + {low}; at < {a} + {high}; at++) *at += 2;",
                f"{{ int at = 0; while (at < N) {a}[at] += 1, at += {low}; }}",
                f"{{ unsigned *at; for (int i = 0; i < 9; i++) at = i % 2 ? {a} : {b}, at[{high}] += i; }}",
                f"if (step == 1) {a}[{high}] = 0; else seen += {b}[{low}];",
                f"switch (step) {{ case 0: {a}[N - 1]++; break; default: seen ^= {b}[N - 2]; }}",
                f"bump({a}, {low}, {high});",
                f"sometimes({a}, step);",
                f"seen += walk({a} + {low}, {high - low});",
                f"seen += recurse({a}, {low});",
                f"memmove({a} + {low}, {b}, {high - low} * sizeof(unsigned));",
                f"memset({a} + {low}, step, {high - low} * sizeof(unsigned));",
                f"qsort({a}, {high}, sizeof(unsigned), ascending);",
                f"seen += use({a}, {high});",
                f"seen += sweep({a}, {low}, {high}, 1);",
                f"seen += sweep({a}, {high}, {low}, -1);",
                f"seen += through_file({a} + {low}, {b}, {high - low}, step % 2);",
                f"in_threads({a} + {low}, {b} + {high});" if self.has_threads else f"use({a}, {low});",
                f"seen += use_global({high});",
                f"keep({a}); blend(N, {a}, {b}, {self.ratio()}); seen += use_kept({high});",
                "{ unsigned *swap = heap; heap = other; other = swap; }",
                "renew();",
                f"other = realloc(other, (N + {high} * step) * sizeof *other);",
            ]
        )

    def function(self, number):
        arrays = ["global", "fixed", "local", "lasting", "given", "heap", "other", "holder.own"]
        statements = []
        for _ in range(STATEMENTS):
            a, b = self.rng.sample(arrays, 2)
            # Only `through` gives that array to a device.
            is_device = self.rng.random() < 0.5 and "holder.own" not in (a, b)
            statements.append((self.device if is_device else self.host)(a, b))
        body = "\n    ".join(statements)
        return f"""
static void part{number}(unsigned *given) {{
  static unsigned lasting[N];
  unsigned local[N] = {{1, 2, 3}};
  for (int step = 0; step < 3; step++) {{
    {body}
  }}
  seen += walk(local, N) + walk(lasting, N);
}}
"""


def program(seed):
    rng = random.Random(seed)
    size = rng.randrange(2100, 9000) if seed % 2 else rng.randrange(40, 90)
    writer = Writer(rng, size, seed % 3 == 0)
    functions = "".join(writer.function(number) for number in range(FUNCTIONS))
    calls = "".join(
        rng.choice([f"  part{number}(mine);\n", f"  pointer = part{number}, pointer(mine);\n"])
        for number in range(FUNCTIONS)
    )
    return f"""{PRELUDE.format(size=size)}{functions}
int main(void) {{
  unsigned mine[N] = {{4}};
  void (*pointer)(unsigned *) = part0;
  holder.n = N;
  heap = calloc(N, sizeof *heap);
  renew();
  pointer(mine);
{calls}  seen += walk(global, N) + walk(fixed, N) + walk(grid[0], 3 * N) + walk(mine, N);
  seen += walk(heap, N) + walk(other, N);
#pragma xmp nodes p[*]
#pragma xmp task on p[0]
  printf("%u %u\\n", seen, walk(holder.own, N));
  return 0;
}}
"""


if __name__ == "__main__":
    folder = Path(sys.argv[2])
    folder.mkdir(exist_ok=True)
    (folder / "main.c").write_text(program(int(sys.argv[1])))
    (folder / "other.c").write_text(OTHER_FILE)
