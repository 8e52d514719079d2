"""Write a seeded random program of device loops and host code: random_program.py SEED FILE

All arithmetic is unsigned, so every schedule must give exactly the serial answer.
"""

import random
import sys
from pathlib import Path

LOOPS = 10


class Body:
    """The statements of one iteration. They read `source` and `table`, and write only their own element."""

    def __init__(self, rng, target, source, indices):
        self.rng, self.target, self.source = rng, target, source
        self.indices = list(indices)
        self.inner = []
        self.names = 0

    def subscript(self, extent):
        index = self.rng.choice(self.indices + self.inner)
        return self.rng.choice([f"({index} + {self.rng.randrange(9)}) % {extent}", f"x % {extent}", f"{extent} - 1"])

    def load(self):
        column = "j" if "j" in self.indices else self.subscript("M")
        row = self.rng.choice(self.inner) if self.inner else self.subscript("K")
        return self.rng.choice(
            [
                f"{self.source}[i][{column}]",
                f"{self.source}[i][{row}]",
                f"(i > 0 ? {self.source}[i - 1][{column}] : 7u)",
                f"(i + 2 >= N ? y : {self.source}[i + 2][{self.subscript('M')}])",
                f"table[{row}][{column}]",
                f"table[{row}][{column}]",
                f"line[{self.subscript('N')}]",
                "line[i]",
                f"own[{self.subscript(3)}]",
            ]
        )

    def value(self, depth=2):
        if depth == 0 or self.rng.random() < 0.2:
            leaves = [
                "x",
                "y",
                "scale",
                f"{self.rng.randrange(99)}u",
                f"(unsigned){self.rng.choice(self.indices + self.inner)}",
            ]
            return self.load() if self.rng.random() < 0.6 else self.rng.choice(leaves)
        a, b = self.value(depth - 1), self.value(depth - 1)
        plain = [f"({a} {op} {b})" for op in "++-**^|&"]
        other = [
            f"({a} >> ({b} & 7))",
            f"({b} % 3 ? {a} / ({b} % 3) : 1u)",
            f"mixed({a}, {b})",
            f"(unsigned)(signed char){a}",
        ]
        return self.rng.choice(plain * 2 + other + [f"({self.test(depth - 1)} ? {a} : {b})"])

    def test(self, depth=1):
        index = self.rng.choice(self.indices + self.inner)
        simple = [f"{self.value(depth)} % 4 < 2", f"{index} != {self.rng.randrange(5)}", "scale % 2", f"{index} % 3"]
        first = self.rng.choice(simple)
        return self.rng.choice([first, first, f"!({first})", f"({first} && {simple[0]})", f"({first} || {simple[0]})"])

    def loop(self, depth):
        self.names += 1
        k = f"k{self.names}"
        header = self.rng.choice(
            [f"int {k} = 0; {k} < K; {k}++"] * 4
            + [
                f"int {k} = 0; {k} < length; {k}++",
                f"int {k} = K - 1; {k} >= 0; {k} -= 2",
                f"int {k} = i % 4; {k} < K; {k}++",
            ]
        )
        self.inner.append(k)
        body = self.block(depth - 1)
        self.inner.pop()
        return f"for ({header}) {body}"

    def statement(self, depth):
        roll = self.rng.random()
        if depth > 0 and roll < 0.3:
            return self.loop(depth)
        if depth > 0 and roll < 0.5:
            return f"if ({self.test()}) {self.block(depth - 1)}" + self.rng.choice(
                ["", f" else {self.block(depth - 1)}"]
            )
        if roll < 0.55:
            return f"if ({self.test()}) {self.rng.choice(['continue', 'break'] if self.inner else ['continue'])};"
        if roll < 0.6:
            return f"if ({(value := self.value(1))} > top) top = {value};"
        targets = ["x", "x", "x", "y", "total", self.target, f"own[{self.subscript(3)}]"]
        return f"{self.rng.choice(targets)} += {self.value()};"

    def block(self, depth):
        return "{ " + " ".join(self.statement(depth) for _ in range(self.rng.choice([1, 1, 2, 3]))) + " }"


def device_loop(rng):
    written, source = rng.sample(["a", "b"], 2)
    rows = rng.choice(
        ["i = 0; i < N; i++"] * 3 + ["i = 3; i <= N - 2; ++i", "i = N - 1; i > 1; i--", "i = 1; i < N; i += 3"]
    )
    columns = rng.choice(["", "for (j = 0; j < M; j++)", "for (j = 0; j < M; j++)", "for (j = i % 5; j < M - 1; j++)"])
    target = f"{written}[i][{'j' if columns else rng.randrange(9)}]"
    body = Body(rng, target, source, ["i", "j"] if columns else ["i"])
    statements = body.loop(1) if rng.random() < 0.4 else body.block(2) + body.block(2)
    host = rng.choice(["", f"line[{rng.randrange(9)}] += total;", "scale += top;", "table[1][2] ^= total;"])
    return f"""
#pragma xmp reflect ({source})
#pragma xmp device loop on t[i] reduction(+:total) reduction(max:top) ratio({rng.choice([0.2, 0.5, 0.9])})
  for ({rows}) {columns} {{
    unsigned x = i, own[3] = {{1, 2}};
    y = scale;
    {statements}
    {target} = {target} * 3 + x + y + own[1];
  }}
  {host}
  print({rng.random() < 0.4:d}, total, top);
"""


def program(seed):
    rng = random.Random(seed)
    return f"""#include <stdio.h>
enum {{ N = {rng.randrange(60, 90)}, M = {rng.randrange(17, 70)}, K = {rng.randrange(3, 12)} }};
unsigned a[N][M], b[N][M], table[K][M], line[N];
#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p
#pragma xmp align [i][*] with t[i] :: a, b
#pragma xmp shadow [1:2][0] :: a, b

static unsigned mixed(unsigned first, unsigned second) {{
  if (first % 3 == 0) return second;
  first ^= second >> 1;
  return first * 5;
}}

#define print(whole, total, top) do {{ if (whole) total += digest(); show(total, top); }} while (0)
static unsigned digest(void) {{
  unsigned sum = 0;
#pragma xmp loop on t[i] reduction(+:sum)
  for (int i = 0; i < N; i++)
    for (int j = 0; j < M; j++) sum += (a[i][j] * 3 + b[i][j]) * (2 * (i * M + j) + 1);
  return sum;
}}
static void show(unsigned total, unsigned top) {{
#pragma xmp task on p[0]
  printf("%u %u\\n", total, top);
}}

int main(void) {{
  int i, j, length = {rng.randrange(4)};
  unsigned y, total = 1, top = 0, scale = {seed};
  for (i = 0; i < K * M; i++) table[i / M][i % M] = line[i % N] = i * 2654435761u >> 9;
#pragma xmp loop on t[i]
  for (i = 0; i < N; i++)
    for (j = 0; j < M; j++) a[i][j] = b[i][M - 1 - j] = i * 131 + j * j;
{"".join(device_loop(rng) for _ in range(LOOPS))}
  print(1, total, top);
  return 0;
}}
"""


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(program(int(sys.argv[1])))
