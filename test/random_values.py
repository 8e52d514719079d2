"""Seeded random expressions and statements over all of C's integer types, with no undefined behaviour."""

NARROW = ["char", "signed char", "unsigned char", "short", "unsigned short", "int8_t", "uint16_t"]
SIGNED = ["int", "long", "long long", "ptrdiff_t", "int32_t"]
UNSIGNED = ["unsigned", "unsigned long", "unsigned long long", "size_t", "uint32_t"]
INTEGERS = NARROW + SIGNED + UNSIGNED
REALS = ["float", "double"]
CONSTANTS = ["1", "3", "-7", "255", "0x80000000", "2147483647", "4294967295u", "-1L", "(1ULL << 63)", "'a'", "40000"]

HELPERS = """#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define SWAP(type, a, b) do { type held = a; a = b; b = held; } while (0)
struct pair { short low; unsigned long high; };
static inline unsigned short fold(unsigned long long wide, signed char by) {
  if (by < 0) return wide >> 40;
  wide ^= wide >> 17;
  return wide + by;
}
static inline void split(long whole, struct pair *parts) { parts->low = whole % 1000, parts->high = whole / 8; }
"""


class Values:
    """`leaves` are functions that give an integer operand. Statements change `targets`: pairs of name and type."""

    def __init__(self, rng, leaves, targets):
        self.rng, self.leaves, self.targets = rng, leaves, targets

    def value(self, depth=2):
        choice = self.rng.choice
        if depth == 0:
            return choice(self.leaves)()
        a = self.value(depth - 1)
        b = choice([self.value(self.rng.randrange(depth)), self.value(0), choice(CONSTANTS)])
        return choice(
            [
                f"({a} {choice('^^|&')} {b})",
                f"({a} ^ {b})",
                f"((unsigned long){a} {choice('+-*')} {b})",
                f"((unsigned){a} {choice('+-*')} ({choice(NARROW + ['int'])}){b})",
                f"(({choice(NARROW)}){a} {choice('+-*')} (signed char){b})",
                f"({choice(INTEGERS)}){a}",
                f"({a} {choice('/%')} {choice(['3', '8', '7u', '10L', '-4', '1000003ul'])})",
                f"({a} {choice('/%')} (({b} & 15) + 1))",
                f"({a} >> ({b} & 15))",
                f"(({choice(UNSIGNED)}){a} << ({b} & 31))",
                f"({a} {choice(['<', '>=', '!=', '&&', '||'])} {b})",
                f"{choice(['MIN', 'MAX'])}({self.value(0)}, {b})",
                f"({self.test()} ? {a} : {b})",
                f"({choice(['~', '~', '!', '-(unsigned)', '-(short)'])}{a})",
                f"{choice(['abs', 'labs'])}((short){a})",
                f"fold({a}, {b})",
                f"(long)((short){a} * {choice(['0.25', '1.5f', '-3.0'])})",
            ]
        )

    def test(self):
        a = self.value(0)
        return self.rng.choice([f"({a} & 2)", f"{a} % 3", f"{a} < {self.value(0)}", f"(signed char){a} > 9"])

    def converted(self, type, depth=2):
        """A real is a small multiple of a quarter, so that sums are exact in any order."""
        return f"(signed char){self.value(depth)} * 0.25f" if type in REALS else self.value(depth)

    def update(self, name, type, depth=2):
        forms = [f"^= {self.value(depth)}"] * 2
        if type not in SIGNED:
            forms += [f"{self.rng.choice('+-*')}= (signed char){self.value(depth)}"] * 2
        return f"{name} {f'+= {self.converted(type, depth)}' if type in REALS else self.rng.choice(forms)};"

    def statement(self):
        name, type = self.rng.choice(self.targets)
        first, second = self.update(name, type), self.update(*self.rng.choice(self.targets), 1)
        counter, size = self.rng.choice(INTEGERS), self.rng.choice([2, 3, 5, 27])
        return self.rng.choice(
            [
                first,
                first,
                f"if ({self.test()}) {first} else {second}",
                f"{{ {counter} q; for (q = 0; q < ({self.value(0)} & 3); q++) {{ {name} ^= q; {second} }} }}",
                f"{{ {counter} q = 3; while (q-- > 0) {{ if ({self.test()}) break; {name} ^= q; {second} }} }}",
                f"{{ {counter} q = {self.value(0)} & 7; do {{ {second} q /= 2; }} while (q); }}",
                f"switch ({self.value(0)} & 3) {{ case 0: {first} case 2: {second} break; default: {name} /= 2; }}",
                f"{{ static const {counter} table[] = {{3, 1, 4, 100}}; {name} ^= table[{self.value(1)} & 3]; }}",
                f"{{ struct pair two; split({self.value(1)}, &two); {name} ^= two.low + two.high; }}",
                f"{{ {type} other = {self.value(1)}; SWAP({type}, other, {name}); {name} ^= other / 2; }}",
                f"{{ {counter} w[{size}], *at = w; while (at < w + {size}) *at++ = {name} ^= {name} / 4 + 1;"
                f" {name} = w[(unsigned){self.value(0)} % {size}]; }}",
            ]
        )
