/* gcc works out calls such as `acos(-1.0)` as it compiles, so they may stand where a constant must. Clang
   does not. It gets these definitions instead, while it parses such a file. They compute with 113 bits, so
   their results round as gcc's do. Each is one expression, which C's constant folding needs. */
#ifndef XMPDEV_CONSTANT_MATH_H
#define XMPDEV_CONSTANT_MATH_H
#pragma GCC system_header

#ifdef __SIZEOF_FLOAT128__
typedef __float128 xmp__quad;
#else
typedef long double xmp__quad;
#endif

#ifdef __cplusplus
#define XMP_NOEXCEPT noexcept
extern "C" {
#else
#define XMP_NOEXCEPT
#endif

#define XMP_QUAD(name, ...) static inline xmp__quad xmp__##name(__VA_ARGS__)

XMP_QUAD(whole, xmp__quad x) { return x > -0x1p62 && x < 0x1p62 ? (xmp__quad)(long)x : x; }
XMP_QUAD(floor, xmp__quad x) { return xmp__whole(x) - (xmp__whole(x) > x); }
XMP_QUAD(square, xmp__quad x) { return x * x; }
XMP_QUAD(newton, xmp__quad x, xmp__quad root, int steps) {
  return steps == 0 ? root : xmp__newton(x, (root + x / root) / 2, steps - 1);
}
XMP_QUAD(sqrt, xmp__quad x) {
  return x == 0    ? x
         : x > 256 ? 16 * xmp__sqrt(x / 256)
         : x < 1   ? xmp__sqrt(x * 256) / 16
                   : xmp__newton(x, 4, 10);
}

/* The series of exp, from term n on. */
XMP_QUAD(taylor, xmp__quad x, int n) { return n > 36 ? 1 : 1 + x / n * xmp__taylor(x, n + 1); }
XMP_QUAD(exp, xmp__quad x) { return x > 1 || x < -1 ? xmp__square(xmp__exp(x / 2)) : xmp__taylor(x, 1); }
/* That of cos from n = 1, and of sin(x) / x from n = 2. */
XMP_QUAD(wave, xmp__quad x, int n) { return n > 56 ? 1 : 1 - x * x / (n * (n + 1)) * xmp__wave(x, n + 2); }
/* That of atanh(x) / x in the square of x, and of atan(x) / x in its negative. */
XMP_QUAD(odd, xmp__quad square, int n) {
  return n > 99 ? 0 : (xmp__quad)1 / n + square * xmp__odd(square, n + 2);
}

XMP_QUAD(atanh, xmp__quad x) { return x * xmp__odd(x * x, 1); }
XMP_QUAD(log, xmp__quad x) {
  return x > 2 || x < 0.5 ? 2 * xmp__log(xmp__sqrt(x)) : 2 * xmp__atanh((x - 1) / (x + 1));
}
XMP_QUAD(atan, xmp__quad x) {
  return x * x > 0.1 ? 2 * xmp__atan(x / (1 + xmp__sqrt(1 + x * x))) : x * xmp__odd(-x * x, 1);
}
XMP_QUAD(pi, void) { return 4 * xmp__atan(1); }
XMP_QUAD(turned, xmp__quad x, xmp__quad turn) { return x - turn * xmp__floor(x / turn + 0.5); }
XMP_QUAD(cos, xmp__quad x) { return xmp__wave(xmp__turned(x, 2 * xmp__pi()), 1); }
XMP_QUAD(sin, xmp__quad x) {
  return xmp__turned(x, 2 * xmp__pi()) * xmp__wave(xmp__turned(x, 2 * xmp__pi()), 2);
}
XMP_QUAD(asin, xmp__quad x) { return 2 * xmp__atan(x / (1 + xmp__sqrt(1 - x * x))); }
/* That of a point on or above the horizontal axis. */
XMP_QUAD(angle, xmp__quad up, xmp__quad right) {
  return right == 0 ? (up == 0 ? 0 : xmp__pi() / 2) : xmp__atan(up / right) + (right < 0 ? xmp__pi() : 0);
}
XMP_QUAD(power, xmp__quad x, long n) {
  return n == 0  ? 1
         : n < 0 ? 1 / xmp__power(x, -n)
                 : xmp__square(xmp__power(x, n / 2)) * (n % 2 != 0 ? x : 1);
}
XMP_QUAD(pow, xmp__quad x, xmp__quad y) {
  return y == xmp__whole(y) ? xmp__power(x, (long)y) : x == 0 ? 0 : xmp__exp(y * xmp__log(x));
}

/* The second declaration keeps later ones from being compared with the definition. */
#define XMP_DEFINE(type, name, parameters, value)             \
  type name parameters XMP_NOEXCEPT { return (type)(value); } \
  type name parameters XMP_NOEXCEPT;
#define XMP_UNARY(name, value) \
  XMP_DEFINE(double, name, (double x), value) XMP_DEFINE(float, name##f, (float x), value)
#define XMP_BINARY(name, value) \
  XMP_DEFINE(double, name, (double x, double y), value) XMP_DEFINE(float, name##f, (float x, float y), value)

XMP_UNARY(sqrt, xmp__sqrt(x))
XMP_UNARY(cbrt, x < 0 ? -xmp__pow(-x, (xmp__quad)1 / 3) : xmp__pow(x, (xmp__quad)1 / 3))
XMP_UNARY(exp, xmp__exp(x))
XMP_UNARY(log, xmp__log(x))
XMP_UNARY(log2, xmp__log(x) / xmp__log(2))
XMP_UNARY(log10, xmp__log(x) / xmp__log(10))
XMP_UNARY(sin, xmp__sin(x))
XMP_UNARY(cos, xmp__cos(x))
XMP_UNARY(tan, xmp__sin(x) / xmp__cos(x))
XMP_UNARY(asin, xmp__asin(x))
XMP_UNARY(acos, x == 1 ? 0 : xmp__pi() / 2 - xmp__asin(x))
XMP_UNARY(atan, xmp__atan(x))
XMP_UNARY(floor, xmp__floor(x))
XMP_UNARY(ceil, -xmp__floor(-x))
XMP_UNARY(fabs, __builtin_fabs(x))
XMP_UNARY(trunc, xmp__whole(x))
XMP_UNARY(round, xmp__whole((xmp__quad)x + (x < 0 ? -0.5 : 0.5)))
XMP_BINARY(pow, xmp__pow(x, y))
XMP_BINARY(hypot, xmp__sqrt(xmp__square(x) + xmp__square(y)))
XMP_BINARY(fmax, __builtin_fmax(x, y))
XMP_BINARY(fmin, __builtin_fmin(x, y))
XMP_BINARY(copysign, __builtin_copysign(x, y))
XMP_BINARY(atan2, __builtin_copysign((double)xmp__angle(__builtin_fabs(x), y), x))

#ifdef __cplusplus
}
#endif
#undef XMP_QUAD
#undef XMP_DEFINE
#undef XMP_UNARY
#undef XMP_BINARY
#undef XMP_NOEXCEPT
#endif
