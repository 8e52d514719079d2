"""The places where generated programs keep a grid, and the ways in which they subscript it."""

from random_values import INTEGERS, REALS

DECLARATIONS = """#define AT(array, row, column, width) (array)[(row) * (width) + (column)]
static inline size_t flat(size_t row, size_t column, size_t width) { return row * width + column; }
void *before_guard(size_t bytes), *after_guard(size_t bytes), *fenced(size_t bytes), *in_arena(size_t bytes);
void note_arena(void);
"""

DEFINITIONS = """#include <sys/mman.h>
enum { PAGE = 4096, MARGIN = 24 };
/* Whole pages, between two that cannot be touched. */
void *after_guard(size_t bytes) {
  const size_t whole = (bytes + PAGE - 1) / PAGE * PAGE;
  char *pages = (char *)mmap(0, whole + 2 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mprotect(pages + PAGE, whole, PROT_READ | PROT_WRITE) != 0) abort();
  return pages + PAGE;
}
void *before_guard(size_t bytes) { return (char *)after_guard(bytes) + (PAGE - bytes % PAGE) % PAGE; }
/* The guard page is a part of the heap's block. */
void *fenced(size_t bytes) {
  const size_t whole = (bytes + PAGE - 1) / PAGE * PAGE;
  char *pages = (char *)aligned_alloc(PAGE, whole + PAGE);
  if (mprotect(pages + whole, PAGE, PROT_NONE) != 0) abort();
  return pages + whole - bytes;
}

/* Neighbours in one block. The bytes between them must keep their values. */
static unsigned char *arena;
static size_t arena_used;
void *in_arena(size_t bytes) {
  const size_t start = arena_used + MARGIN, end = (start + bytes + 7) / 8 * 8;
  if (!arena) arena = (unsigned char *)malloc(1 << 16);
  memset(arena + arena_used, 0x5a, end + MARGIN - arena_used);
  arena_used = end;
  return arena + start;
}
void note_arena(void) {
  size_t at;
  for (at = 0; arena && at < arena_used + MARGIN; at++) note(arena[at]);
  free(arena);
  arena = 0, arena_used = 0;
}
"""

ALLOCATORS = ["malloc", "malloc", "before_guard", "before_guard", "fenced", "after_guard", "in_arena"]


class Grid:
    """An array of a case's rows and columns. Making one adds its declarations and its allocation to the case."""

    def __init__(self, case, name, type=None, is_distributed=False):
        choice = case.rng.choice
        self.case, self.is_distributed = case, is_distributed
        self.name = self.reached = f"{name}{case.number}"
        self.type = self.cell = type or choice(INTEGERS + REALS * 2)
        self.member = choice([""] * 5 + [".value"])
        if self.member:
            self.cell = f"struct cell_{self.name}"
            case.header.append(f"{self.cell} {{ {choice(INTEGERS)} tag; {self.type} value; }};")
        self.layout = "rows" if is_distributed else choice(["rows", "flat", "flat", "flat", "columns", "from 1"])
        self.width = case.constant_columns
        self.pointer = None
        kinds = ["extern", "static", "local", "allocated", "allocated", "allocated", "member"]
        kinds += ["vector" if case.is_cxx else "variable"]
        self.declare("static" if is_distributed else "allocated" if self.layout == "from 1" else choice(kinds))

    def declare(self, kind):
        case, name, type = self.case, self.name, self.cell
        has_rows = self.layout == "rows"
        if kind == "vector" and has_rows:
            kind = "local"
        if kind in ("variable", "allocated") and not case.is_cxx and case.rng.random() < 0.5:
            self.width = "columns"
        rows = "rows" if kind == "variable" else case.constant_rows
        array = f"{type} {name}" + (f"[{rows}][{self.width}]" if has_rows else f"[{rows} * {self.width}]")
        cast = f"({self.pointer_named('')})"
        block = f"{cast}{case.rng.choice(ALLOCATORS)}(sizeof({type}) * rows * columns)"
        if kind == "extern":
            case.header.append(f"extern {array};")
            case.other.append(f"{array};")
        elif kind == "static":
            case.main.append(f"static {array};")
        elif kind in ("local", "variable"):
            case.locals.append(f"{array};")
        elif kind == "vector":
            case.locals.append(f"std::vector<{type}> {name}(rows * columns);")
            self.pointer = f"{name}.data()"
        elif kind == "member":
            case.locals.append(f"struct {{ char tag; {self.pointer_named('cells')}; }} {name}_[1], *{name}p = {name}_;")
            self.reached = f"{name}p->cells"
            case.setup.append(f"{self.reached} = {block};")
        else:
            case.locals.append(f"{self.pointer_named(name)} = {block}{' - 1' * (self.layout == 'from 1')};")
            if "malloc" in block:
                case.ending.append(f"free({name}{' + 1' * (self.layout == 'from 1')});")
        self.pointer = self.pointer or self.reached

    def pointer_named(self, name):
        return f"{self.cell} (*{name})[{self.width}]" if self.layout == "rows" else f"{self.cell} *{name}"

    def element(self, row, column, name=None):
        return self.cell_at(row, column, name or self.reached) + self.member

    def cell_at(self, row, column, name):
        if self.layout == "rows":
            return f"{name}[{row}][{column}]"
        width = self.case.rng.choice(["columns", "columns", self.case.constant_columns])
        if self.layout == "columns":
            row, column, width = column, row, "rows"
        if self.layout == "from 1":
            column = f"{column} + 1"
        forms = [f"{name}[({row}) * {width} + ({column})]", f"{name}[({column}) + {width} * ({row})]"]
        forms += [f"AT({name}, {row}, {column}, {width})", f"{name}[flat({row}, {column}, {width})]"]
        return self.case.rng.choice(forms + [f"(*(&{name}[0] + ({row}) * {width} + ({column})))"])

    def sweep(self, statement, clauses=""):
        """A host loop. `statement` has `@` for the element at (r, c)."""
        directive = f"#pragma xmp loop on t{self.case.number}[r] {clauses}\n" if self.is_distributed else ""
        body = statement.replace("@", self.element("r", "c"))
        return f"{directive}for (r = 0; r < (int)rows; r++) for (c = 0; c < (int)columns; c++) {body}"

    def fill(self):
        value = f"scramble(r * 64 + c + {self.case.rng.randrange(9999)})"
        return self.sweep(f"@ = (signed char){value} * 0.25;" if self.type in REALS else f"@ = {value};")

    def digest(self):
        value = "(long)(@ * 4)" if self.type in REALS else "@"
        loop = self.sweep(f"sum += scramble(scramble(r * 64 + c) + {value});", "reduction(+:sum)")
        return f"sum = 0;\n{loop}\nnote(sum);"
