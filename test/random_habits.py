"""Write seeded random cases in the styles of real codes: random_habits.py FIRST FOLDER [COUNT]

A case is a function with a device loop or two, and depends on its number alone. It prints one line of exact integers.
The cases mix aliases, flat subscripts under guards, all integer types, declarations at the top, macros, two files, and
blocks that end at a guard page. Each is valid, and xmpcc must run it on a device without a warning.
The program runs the cases that its arguments name, or all.
"""

import random
import sys
from pathlib import Path

import random_arrays
import random_values
from random_arrays import Grid
from random_values import INTEGERS, NARROW, REALS, SIGNED, UNSIGNED, Values

BATCH = 50  # So many cases in a row are in one language.

HEADER = f"""#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef __cplusplus
#include <vector>
#endif
#pragma xmp nodes p[*]
#define PRAGMA(text) _Pragma(#text)
void note(unsigned long long value);
static inline unsigned long long scramble(unsigned long long value) {{
  value = (value + 1) * 0x9e3779b97f4a7c15ull;
  return value ^ value >> 29;
}}
{random_values.HELPERS}{random_arrays.DECLARATIONS}"""

OTHER = f"""#include "cases.h"
unsigned long long noted;
void note(unsigned long long value) {{ noted = scramble(noted ^ value); }}
{random_arrays.DEFINITIONS}"""

RUNNER = """
extern unsigned long long noted;
/* Each node must have seen the same values. */
static void run(int number, void (*body)(void), char **wanted) {
  unsigned long long least, most;
  int is_wanted = !*wanted;
  for (; *wanted; wanted++) is_wanted |= atoi(*wanted) == number;
  if (!is_wanted) return;
  noted = 0;
  body();
  note_arena();
  least = most = noted;
#pragma xmp reduction (min:least)
#pragma xmp reduction (max:most)
#pragma xmp task on p[0]
  printf("%d %llx %llx\\n", number, least, most), fflush(stdout);
}
"""


def is_cxx(number):
    return number // BATCH % 4 == 3


class Case:
    """Its text is in `header`, `main` and `other`."""

    def __init__(self, number):
        self.number, self.is_cxx, self.rng = number, is_cxx(number), random.Random(number)
        choice = self.rng.choice
        self.header, self.main, self.other = [], [], []
        self.locals, self.setup, self.ending = [], [], []  # Of the case's function.
        self.row_start, self.row_end, self.row_pointers = [], [], {}  # Around the inner loop.
        self.top, self.inner, self.clauses, self.private, self.after = [], [], [], [], []  # Of the loop's block.
        self.constant_rows, self.constant_columns = f"R{number}", f"C{number}"
        rows, columns = (choice([1, 2, 8, 16] + [self.rng.randrange(3, 41)] * 8) for _ in range(2))
        self.header.append(
            choice(
                [f"enum {{ R{number} = {rows}, C{number} = {columns} }};"] * 2
                + [f"#define R{number} {rows}{choice(['', 'u', 'L'])}\n#define C{number} ({columns - 1} + 1)"]
            )
        )
        self.size_type = choice(["int"] * 8 + INTEGERS)
        self.on = choice(["", "", "", "", "block", "block", "cyclic"])
        self.place = choice(["inline"] if self.on else ["inline", "inline", "static", "other file"])
        self.style = choice(["in place", "top", "top", "private", "private", "global"])
        self.may_break = self.style != "global"
        self.is_flat = not self.on and self.rng.random() < 0.25  # One loop runs over all the cells.
        self.has_rows = not self.is_flat and self.rng.random() < 0.4  # The inner loop runs in order.
        self.source = Grid(self, "in", is_distributed=self.on == "block" and self.rng.random() < 0.7)
        self.target = Grid(self, "out", choice([None, self.source.type]), is_distributed=bool(self.on))
        self.mask = Grid(self, "inside", "char") if self.rng.random() < 0.3 else None
        self.grids = [grid for grid in (self.source, self.target, self.mask) if grid]
        self.names = {grid: grid.reached if self.place == "inline" else grid.name for grid in self.grids}
        self.distribute()
        self.assemble(self.loop())

    def distribute(self):
        if not self.on:
            return
        template = f"t{self.number}"
        self.main.append(f"#pragma xmp template {template}[{self.constant_rows}]")
        self.main.append(f"#pragma xmp distribute {template}[{self.on}] onto p")
        self.main += [f"#pragma xmp align {g.name}[i][*] with {template}[i]" for g in self.grids if g.is_distributed]
        if self.source.is_distributed:
            self.main.append(f"#pragma xmp shadow {self.source.name}[1][0]")

    def variable(self, name, type):
        """Declares what each iteration writes first. Gives its name, and what must precede that write."""
        if self.style == "in place":
            return name, f"{type} "
        if self.style == "global":
            name += str(self.number)
            self.header.append(f"extern {type} {name};\nvoid note_{name}(void);")
            self.other.append(f"{type} {name};\nvoid note_{name}(void) {{ note({name}); }}")
            self.after.append(f"note_{name}();")
        else:
            self.top.append(f"{type} {name} = 5;")
        if self.style == "private":
            self.private.append(name)
        return name, ""

    def counting(self, name, count, types, may_shift):
        """A loop's index and header, and the position from 0 to below `count` that the index stands for."""
        choice = self.rng.choice
        type = choice(["int"] * 6 + types)
        index, declared = self.variable(name, type)
        steps = [f"{index}++", f"++{index}", f"{index} += 1", f"{index} = {index} + 1", f"{index} += 3"]
        up = choice(steps)
        if name == "j" and type in NARROW:
            # Otherwise it might wrap and still end the loop, so that its range is not known.
            up, count, self.may_break = choice(steps[:-1]), f"(int){count}", False
        forms = [(f"0; {index} < {count}; {up}", index)] * 4
        forms += [(f"0; {count} > {index}; {up}", index), (f"1; {index} <= {count} - 1; {up}", index)]
        forms += [
            (f"1; {index} <= {count}; {up}", f"{index} - 1"),
            (f"{count}; {index} > 0; {index}--", f"{index} - 1"),
        ]
        if type in SIGNED:
            forms += [(f"{count} - 1; {index} >= 0; {index} -= {choice([1, 2])}", index)]
            forms += [(f"-2; {index} < (int){count} - 2; {up}", f"{index} + 2")]
        if name == "j" and self.has_rows and type not in NARROW + SIGNED:
            forms += [(f"({self.row}) % 3; {index} < {count}; {up}", index)] * 2
        if may_shift and type not in NARROW:
            is_wide = type not in ("int", "int32_t", "unsigned", "uint32_t")
            base = choice(["2000000000"] + ["4000000000u"] * (type in UNSIGNED) + ["(1L << 40)"] * is_wide)
            forms += [(f"{base}; {index} < {base} + {count}; {up}", f"{index} - {base}")]
        header, position = choice(forms)
        return index, f"for ({declared}{index} = {header})", position

    def nest(self):
        """Sets `row` and `column`, and gives the start of the directive and the loops' headers."""
        if self.is_flat:
            _, headers, cell = self.counting("k", "rows * columns", SIGNED + UNSIGNED + ["short"], True)
            self.row, self.column = f"({cell}) / columns", f"({cell}) % columns"
            if self.rng.random() < 0.5:
                (row, first), (column, second) = (self.variable(name, self.rng.choice(INTEGERS)) for name in "ij")
                self.inner += [f"{first}{row} = {self.row};", f"{second}{column} = {self.column};"]
                self.row, self.column = row, column
            return "", [headers]
        i, outer, self.row = self.counting("i", "rows", INTEGERS, not self.on)
        j, inner, self.column = self.counting("j", "columns", INTEGERS, True)
        on = f" on t{self.number}[{self.row}]" if self.on else ""
        listed = self.rng.choice(["", f"({i})", "" if self.on or self.has_rows else f"({i}, {j})"])
        return listed + on, [outer, inner]

    def element(self, grid, row=None, column=None):
        if grid in self.row_pointers and row in (None, self.row):
            return f"{self.row_pointers[grid]}[{column or self.column}]{grid.member}"
        return grid.element(row or self.row, column or self.column, self.names[grid])

    def neighbour(self, may_change_row=True):
        """The row and column of a neighbour, and a test that it exists."""
        is_vertical = may_change_row and self.rng.random() < 0.6
        own, count = (self.row, "rows") if is_vertical else (self.column, "columns")
        sign = self.rng.choice("+-")
        moved = f"{own} {sign} 1"
        tests = (
            [f"{own} > 0", f"{own} != 0", f"!({own} < 1)"]
            if sign == "-"
            else [f"{moved} < {count}", f"{own} != {count} - 1"]
        )
        tests += [f"(unsigned)({moved}) < (unsigned){count}"]
        if self.mask:
            tests += [f"({self.element(self.mask)} & {1 << (2 * is_vertical + (sign == '+'))})"] * 4
        test = self.rng.choice(tests)
        if self.rng.random() < 0.25:
            edge = "0" if sign == "-" else f"{count} - 1"
            clamped = f"{'MAX' if sign == '-' else 'MIN'}((long)({own}) {sign} 1, (long)({edge}))"
            wrapped = f"({own} + {count} {sign} 1) % {count}"
            moved, test = self.rng.choice([clamped, f"({test} ? {moved} : {own})", wrapped]), None
        return (moved, self.column, test) if is_vertical else (self.row, moved, test)

    def load(self):
        cast = "(long)" if self.source.type in REALS else ""
        if self.rng.random() < 0.3:
            return f"({cast}{self.element(self.source)})"
        row, column, test = self.neighbour()
        element = cast + self.element(self.source, row, column)
        return f"({test} ? {element} : 9)" if test else f"({element})"

    def store(self, values):
        row, column, test = self.neighbour(not self.on) if self.rng.random() < 0.4 else (None, None, None)
        if not test:
            is_mirrored = not self.on and self.rng.random() < 0.15
            row, column = (f"rows - 1 - ({self.row})" if is_mirrored else None), None
            test = values.test() if self.rng.random() < 0.2 else None
        element, type = self.element(self.target, row, column), self.target.type
        statement = self.rng.choice([f"{element} = {values.converted(type)};", values.update(element, type)])
        return (
            self.rng.choice([f"if ({test}) {statement}", f"if (!({test})) continue;\n{statement}"])
            if test
            else statement
        )

    def reduction(self, values, name):
        choice = self.rng.choice
        operator = choice(["+", "+", "+", "*", "^", "|", "&", "max", "min", "&&", "||", "bins"])
        type = choice(
            UNSIGNED + ["unsigned char"]
            if operator == "*"
            else INTEGERS + REALS * 2 * (operator in ("+", "max", "min"))
        )
        value = (
            f"(signed char){values.value(1)}"
            if operator in ("+", "*", "bins")
            else f"({type})({values.converted(type, 1)})"
        )
        if operator == "bins" and type not in NARROW and not self.on and self.rng.random() < 0.5:
            self.top.append(f"{type} {name}[4] = {{1, 2}};")
            self.after.append(" ".join(f"note({name}[{at}]);" for at in range(4)))
            return f"#pragma xmp device atomic\n{name}[{values.value(0)} & 3] += {value};"
        if operator == "bins":
            self.top.append(f"{type} {name}[4] = {{1, 2}};")
            self.clauses.append(f"reduction(+:{name})")
            self.after.append(" ".join(f"note({name}[{at}]);" for at in range(4)))
            return f"{name}[{values.value(0)} & 3] += {value};"
        self.top.append(f"{type} {name} = {choice([0, 1]) if operator in ('&&', '||') else choice([1, 77, -3])};")
        self.clauses.append(f"reduction({operator}:{name})")
        self.after.append(f"note((long)({name} * 4));" if type in REALS else f"note({name});")
        if operator in ("max", "min"):
            compared = f"if ({value} {'>' if operator == 'max' else '<'} {name}) {name} = {value};"
            return choice([compared, f"{name} = {operator.upper()}({name}, {value});"])
        if operator in ("&&", "||"):
            return f"{name} = {name} {operator} {values.test()};"
        return choice(
            [f"{name} {operator}= ({value}{' | 1' * (operator == '*')});", f"{name} = {name} {operator} ({value});"]
        )

    def add_row_state(self, values):
        """Pointers to the row, and a value that one column hands to the next."""
        for grid in self.grids:
            if grid.layout != "columns" and not grid.is_distributed and self.rng.random() < 0.5:
                start = grid.cell_at(self.row, "0", self.names[grid])
                self.row_start.append(f"{grid.cell} *{grid.name}_row = &{start};")
                self.row_pointers[grid] = f"{grid.name}_row"
        type = self.rng.choice(INTEGERS)
        name, declared = self.variable("carried", type)
        self.row_start.append(f"{declared}{name} = {self.row};")
        self.inner.append(values.update(name, type))
        values.leaves += [lambda: name] * 2
        if self.may_break and self.rng.random() < 0.3:
            self.inner.append(f"if ({values.test()} && {self.column} > 4) break;")
        self.top.append("unsigned long of_rows = 0;")
        self.clauses.append("reduction(+:of_rows)")
        self.row_end.append(f"of_rows += scramble({name} ^ ({self.row}));")
        self.after.append("note(of_rows);")

    def add_scratch(self, values):
        """An array from outside the loop, which each iteration fills before it reads."""
        size = self.rng.choice([2, 5, 9, 27])
        self.top.append(f"{self.rng.choice(INTEGERS)} scratch[{size}];")
        self.private += ["scratch"] * (self.style == "private")
        self.inner.append(f"for (int q = 0; q < {size}; q++) scratch[q] = {values.value(1)} ^ q;")
        self.inner.append(f"scratch[0] ^= scratch[{size - 1}] / 2;")
        values.leaves += [lambda: f"scratch[{self.rng.randrange(size)}]", lambda: f"scratch[(unsigned)scale % {size}]"]

    def second_loop(self):
        """One that may be fused with the first. It reads what that wrote, and writes what that read."""
        shifted = self.rng.choice(["r", "r", "(r > 0 ? r - 1 : r)", "(r + 1 < (int)rows ? r + 1 : r)"])
        source = self.source.element("r", "c", self.names[self.source])
        target = self.target.element(shifted, "c", self.names[self.target])
        nest = "for (int r = 0; r < (int)rows; r++) for (int c = 0; c < (int)columns; c++)"
        return f"#pragma xmp device loop\n{nest} {source} = (signed char)(long){target};"

    def loop(self):
        choice = self.rng.choice
        start, headers = self.nest()
        for grid in self.grids:
            if not grid.is_distributed and self.rng.random() < 0.25:
                alias = f"{grid.name}_alias"
                self.top.append(
                    f"{grid.pointer_named(alias)} = {grid.pointer if self.place == 'inline' else grid.name};"
                )
                self.names[grid] = alias
        values = Values(
            self.rng, [self.load] * 4 + [lambda: f"({choice([self.row, self.column])})", lambda: "scale"], []
        )
        self.top.append(f"{choice(INTEGERS)} scale = scramble(step + {self.number});")
        if self.has_rows:
            self.add_row_state(values)
        if self.rng.random() < 0.15:
            self.add_scratch(values)
        for name in "xy"[: choice([1, 2])]:
            type = choice(INTEGERS)
            name, declared = self.variable(name, type)
            self.inner.append(f"{declared}{name} = {values.value(1)};")
            names = [name]
            if self.style != "in place" and self.rng.random() < 0.4:
                self.top.append(f"{type} *{name}_alias = &{name};")
                names += [f"(*{name}_alias)"] * choice([0, 1])
                self.after += [f"note(*{name}_alias);"] * (self.style != "private")
            values.leaves += [lambda names=names: choice(names)] * 3
            values.targets += [(each, type) for each in names]
        self.inner += [values.statement() for _ in range(choice([0, 1, 1, 2]))]
        self.inner += [self.reduction(values, name) for name in ["total", "second"][: choice([0, 0, 1, 1, 2])]]
        values.leaves += [lambda: choice(values.targets)[0]] * 8
        self.inner.append(self.store(values))
        if self.private:
            self.clauses.append(f"private({', '.join(self.private)})")
        self.clauses += [choice([""] * 6 + ["schedule(dynamic, 3)", "schedule(static)", "ratio(0.2 + 0.5 * step)"])]
        directive = f"xmp device loop {start} {' '.join(self.clauses)}"
        directive = choice([f"#pragma {directive}"] * 3 + [f"PRAGMA({directive})"])
        reflect = [f"#pragma xmp reflect ({self.source.name}) width(/periodic/1, 0)"] * self.source.is_distributed
        nest = [headers[-1] + " {", *self.inner, "}"]
        nest = [headers[0] + " {", *self.row_start, *nest, *self.row_end, "}"] if self.has_rows else headers[:-1] + nest
        second = [self.second_loop()] if not self.on and self.rng.random() < 0.2 else []
        return "\n".join(["{", *self.top, *reflect, directive, *nest, *second, *self.after, "}"])

    def assemble(self, loop):
        if self.place != "inline":
            parameters = ", ".join(grid.pointer_named(grid.name) for grid in self.grids)
            heading = f"void loop{self.number}(int step, {self.size_type} rows, {self.size_type} columns, {parameters})"
            if self.place == "static":
                self.main.append(f"static {heading} {loop}")
            else:
                self.header.append(f"{heading};")
                self.other.append(f"{heading} {loop}")
            loop = f"loop{self.number}(step, rows, columns, {', '.join(grid.pointer for grid in self.grids)});"
        fills = [self.source.fill(), self.target.fill()]
        if self.mask:
            sides = "(c > 0) | (c + 1 < (int)columns) << 1 | (r > 0) << 2 | (r + 1 < (int)rows) << 3"
            fills.append(self.mask.sweep(f"@ = ({sides}) & (scramble(r + c) | scramble(r * 7 + c));"))
        between = self.rng.choice(["", self.target.digest(), self.source.sweep("if ((r + c) % 5 == step) @ = c;")])
        qualifier = self.rng.choice(["", "const "])
        sizes = f"{qualifier}{self.size_type} rows = {self.constant_rows}, columns = {self.constant_columns};"
        lines = [sizes, "int step, r, c;", "unsigned long long sum;", *self.locals, *self.setup, *fills]
        lines += ["for (step = 0; step < 2; step++) {", loop, between, "}"]
        lines += [self.source.digest(), self.target.digest(), *self.ending]
        self.main.append("\n".join([f"static void case{self.number}(void) {{", *lines, "}"]))


def write(numbers, folder):
    """Gives the sources. The numbers must be of one batch."""
    cases = [Case(number) for number in numbers]

    def text(part):
        return "".join(f"\n/* case {case.number} */\n" + "\n".join(getattr(case, part)) + "\n" for case in cases)

    calls = "".join(f"  run({number}, case{number}, argv + 1);\n" for number in numbers)
    main = f'#include "cases.h"\n{RUNNER}{text("main")}\nint main(int argc, char **argv) {{\n{calls}  return 0;\n}}\n'
    suffix = "cpp" if is_cxx(numbers[0]) else "c"
    sources = {folder / f"main.{suffix}": main, folder / f"other.{suffix}": OTHER + text("other")}
    folder.mkdir(exist_ok=True)
    for path, contents in {folder / "cases.h": HEADER + text("header"), **sources}.items():
        path.write_text(contents)
    return list(sources)


if __name__ == "__main__":
    first = int(sys.argv[1])
    write(range(first, first + int((sys.argv[3:] or [8])[0])), Path(sys.argv[2]))
