"""Write a seeded random program over random distributions: random_distribution.py SEED FOLDER

Its arrays are global, local, allocated or members, on all nodes or on some, in any format and alignment. It fills them,
runs stencils, and moves sections between them. An odd seed gives C, and an even one C++.
The serial build gets plain loops in place of each section. All arithmetic is unsigned, so its answer is exact.
"""

import random
import sys
from dataclasses import dataclass
from pathlib import Path

ARRAYS = 7
STATEMENTS = 22
INDICES = "ijk"


@dataclass
class Array:
    name: str
    extents: list
    on: str  # The template reference for the element [i][j][k].
    shadows: list


def subscripted(name, subscripts):
    return name + "".join(f"[{each}]" for each in subscripts)


def joined(name, words, fortran):
    return f"{name}({', '.join(reversed(words))})" if fortran else subscripted(name, words)


class Program:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.ranks = self.random.choice([2, 3, 4, 6])
        self.globals = [f"#pragma xmp nodes all[{self.ranks}]"]
        self.lines = []
        self.arrays = [self.declare(number) for number in range(ARRAYS)]

    def nodes(self, name, rank):
        count = self.random.choice([self.ranks, self.ranks, self.random.randint(1, self.ranks)])
        first = self.random.randint(0, self.ranks - count)
        source = self.random.choice([f"{first}:{count}", f"{first + count - 1}:{count}:-1"])
        shape = []
        for _ in range(rank - 1):
            shape.append(self.random.choice([each for each in range(1, count + 1) if count % each == 0]))
            count //= shape[-1]
        shape.append(count)
        self.globals.append(f"#pragma xmp nodes {subscripted(name, shape)} = all[{source}]")
        return shape

    def format(self, name, size, nodes):
        cuts = sorted(self.random.randint(0, size) for _ in range(nodes - 1))
        sizes = ", ".join(str(high - low) for low, high in zip([0, *cuts], [*cuts, size]))
        least = -(-size // nodes)
        chosen = self.random.choice(
            ["block", f"block({least + 1})", "cyclic", f"cyclic({self.random.randint(2, 4)})", f"gblock({name})"]
        )
        if chosen.startswith("g"):
            self.globals.append(f"int {name}[] = {{{sizes}}};")
        return chosen

    def declare(self, number):
        choice, between = self.random.choice, self.random.randint
        extents = [between(1, 13) for _ in range(between(1, 3))]
        # Each dimension of the template follows one of the array's, or is None and replicates it.
        followed = self.random.sample(range(len(extents)), between(1, len(extents))) + [None] * choice([0, 0, 1])
        self.random.shuffle(followed)
        offsets = [between(-2, 2) for _ in followed]
        ranges = [
            (offset - between(0, 2), offset + (3 if axis is None else extents[axis]) - 1 + between(0, 2))
            for axis, offset in zip(followed, offsets)
        ]
        distributed = sorted(self.random.sample(range(len(followed)), between(1, len(followed))))
        shape = dict(zip(distributed, self.nodes(f"p{number}", len(distributed))))
        formats = [
            self.format(f"sizes{number}_{at}", high - low + 1, shape[at]) if at in shape else "*"
            for at, (low, high) in enumerate(ranges)
        ]
        template = f"t{number}"
        targets = ["*" if axis is None else f"{INDICES[axis]} + {offset}" for axis, offset in zip(followed, offsets)]
        on = joined(template, targets, choice([False, True]))
        cyclic = {axis for axis, form in zip(followed, formats) if form.startswith("cyclic")}
        shadows = [(0, 0) if axis in cyclic else (between(0, 2), between(0, 2)) for axis in range(len(extents))]
        self.globals += [
            f"#pragma xmp template {joined(template, [f'{low}:{high}' for low, high in ranges], True)}",
            f"#pragma xmp distribute {joined(template, formats, choice([False, True]))} onto p{number}",
        ]

        kind = choice(["global", "local", "pointer", "member"])
        name = mapped = f"a{number}"
        place = self.lines if kind == "local" else self.globals
        if kind == "pointer":
            place.append(f"unsigned {subscripted(f'(*{name})', extents[1:])};")
            self.lines.append(f"{name} = (__typeof__({name}))ALLOCATE({name}, {extents[0]});")
        elif kind == "member":
            place.append(f"struct s{number} {{ char tag; unsigned {subscripted(name, extents)}; }} holder{number};")
            name, mapped = f"holder{number}.{name}", f"s{number}.{name}"
        else:
            place.append(f"unsigned {subscripted(name, extents)};")
        sources = [INDICES[axis] if axis in followed else "*" for axis in range(len(extents))]
        place += [
            f"#pragma xmp align {subscripted(mapped, sources)} with {on}",
            f"#pragma xmp shadow {subscripted(mapped, [f'{low}:{high}' for low, high in shadows])}",
        ]
        return Array(name, extents, on, shadows)

    def loop(self, array, body, clauses="", margins=None, steps=False):
        self.lines.append(f"#pragma xmp {self.random.choice(['', 'device '])}loop on {array.on} {clauses}")
        for index, extent, (low, high) in zip(INDICES, array.extents, margins or [(0, 0)] * 3):
            step = self.random.choice([1, 1, 2, 3]) if steps else 1
            up = f"for (int {index} = {low}; {index} < {extent - high}; {index} += {step})"
            down = f"for (long {index} = {extent - high - 1}; {index} >= {low}; {index} -= {step})"
            self.lines.append(self.random.choice([up, up, down]))
        self.lines.append(f"  {body}")

    def element(self, array, shifts=(0, 0, 0)):
        return subscripted(
            array.name, [f"{index} + {shift}" for index, shift, _ in zip(INDICES, shifts, array.extents)]
        )

    def mixed(self, array):
        return " + ".join(
            f"{self.random.randint(1, 99)}u * (unsigned){index}" for index in INDICES[: len(array.extents)]
        )

    def checksum(self, array, is_stencil):
        shifts = [self.random.randint(-low, high) if is_stencil else 0 for low, high in array.shadows]
        if is_stencil:
            self.lines.append(f"#pragma xmp reflect ({array.name})")
        body = f"sum += {self.element(array, shifts)} * (1 + {self.mixed(array)});"
        self.loop(array, body, "reduction(+:sum)", array.shadows if is_stencil else None, is_stencil)
        self.lines += ["#pragma xmp task on all[0]", 'printf("%u\\n", sum);']

    def section(self, array, lengths):
        """Subscripts with sections of these lengths, and the same for the serial loops. None if they do not fit."""
        if len(lengths) > len(array.extents):
            return None
        axes = sorted(self.random.sample(range(len(array.extents)), len(lengths)))
        ours, serial = [], []
        for axis, extent in enumerate(array.extents):
            length = lengths[axes.index(axis)] if axis in axes else 1
            if length > extent:
                return None
            step = self.random.randint(1, min(3, (extent - 1) // max(length - 1, 1)) or 1)
            first = self.random.randint(0, extent - 1 - (length - 1) * step)
            if self.random.random() < 0.3:
                first, step = first + (length - 1) * step, -step
            ours.append(f"{first}:{length}:{step}" if axis in axes else first)
            serial.append(f"{first} + {step} * {INDICES[axes.index(axis)]}" if axis in axes else first)
        return subscripted(array.name, ours), subscripted(array.name, serial)

    def gmove(self):
        to = source = None
        while not (to and source):
            lengths = [self.random.randint(1, 11) for _ in range(self.random.choice([0, 1, 1, 2, 2, 3]))]
            to = self.section(self.random.choice(self.arrays), lengths)
            source = self.section(self.random.choice(self.arrays), lengths if self.random.random() < 0.85 else [])
        loops = "".join(
            f"for (int {index} = 0; {index} < {length}; {index}++) " for index, length in zip(INDICES, lengths)
        )
        copy = subscripted("copy", INDICES[: len(lengths)])
        # An array inside a struct is not open to other nodes.
        mode = self.random.choice(["", "", "async(1)", "" if "." in to[0] + source[0] else "one-sided"])
        self.lines += ["#ifdef _XCALABLEMP"]
        if mode == "one-sided":
            whole = subscripted("copy", [":"] * len(lengths))
            task = [f"#pragma xmp task on all[{self.random.randrange(self.ranks)}]"]
            self.lines += ["#pragma xmp barrier", *task, f"{{ unsigned {subscripted('copy', lengths)};"]
            self.lines += ["#pragma xmp gmove in", f"{whole} = {source[0]};"]
            self.lines += ["#pragma xmp gmove out", f"{to[0]} = {whole}; }}", "#pragma xmp barrier"]
        else:
            self.lines += [f"#pragma xmp gmove {mode}", f"{to[0]} = {source[0]};", "#pragma xmp wait_async (1)"]
        self.lines += [
            "#else",
            f"{{ unsigned {subscripted('copy', lengths)}; {loops}{copy} = {source[1]}; {loops}{to[1]} = {copy}; }}",
            "#endif",
        ]

    def text(self):
        for array in self.arrays:
            self.loop(array, f"{self.element(array)} = {self.mixed(array)};")
        for _ in range(STATEMENTS):
            array = self.random.choice(self.arrays)
            action = self.random.choice(["gmove", "gmove", "gmove", "update", "stencil"])
            if action == "gmove":
                self.gmove()
            elif action == "update":
                self.loop(array, f"{self.element(array)} ^= sum + {self.mixed(array)};", steps=True)
            else:
                self.checksum(array, True)
        for array in self.arrays:
            self.checksum(array, False)
        heading = [
            f"/* ranks: {self.ranks} */",
            "#include <stdio.h>\n#include <stdlib.h>\n#ifdef _XCALABLEMP\n#include <xmp.h>",
            "#define ALLOCATE(name, rows) xmp_malloc(xmp_desc_of(name), rows)\n#else",
            "#define ALLOCATE(name, rows) calloc(rows, sizeof *name)\n#endif",
        ]
        return "\n".join(
            [*heading, *self.globals, "int main(void) {", "unsigned sum = 1;", *self.lines, "return 0;\n}\n"]
        )


if __name__ == "__main__":
    seed, folder = int(sys.argv[1]), Path(sys.argv[2])
    folder.mkdir(exist_ok=True)
    (folder / ("main.c" if seed % 2 else "main.cpp")).write_text(Program(seed).text())
