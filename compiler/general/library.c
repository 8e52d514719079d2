/* The C library's routines that general kernels may call and devices lack. A kernel gets them as LLVM IR, so that
   what they read and write is analysed with the rest. */
#include <complex.h>
#include <math.h>

#include "characters.h"

typedef __SIZE_TYPE__ Size;
typedef unsigned char Byte;

Size strnlen(const char* text, Size most) {
  Size length = 0;
  while (length < most && text[length] != 0) ++length;
  return length;
}

Size strlen(const char* text) {
  Size length = 0;
  while (text[length] != 0) ++length;
  return length;
}

int memcmp(const void* left, const void* right, Size count) {
  for (Size at = 0; at < count; ++at)
    if (((const Byte*)left)[at] != ((const Byte*)right)[at]) return ((const Byte*)left)[at] - ((const Byte*)right)[at];
  return 0;
}

int strncmp(const char* left, const char* right, Size most) {
  for (Size at = 0; at < most; ++at)
    if (left[at] != right[at] || left[at] == 0) return (Byte)left[at] - (Byte)right[at];
  return 0;
}

int strcmp(const char* left, const char* right) {
  Size at = 0;
  while (left[at] == right[at] && left[at] != 0) ++at;
  return (Byte)left[at] - (Byte)right[at];
}

void* memchr(const void* bytes, int wanted, Size count) {
  for (Size at = 0; at < count; ++at)
    if (((const Byte*)bytes)[at] == (Byte)wanted) return (Byte*)bytes + at;
  return 0;
}

char* strchr(const char* text, int wanted) { return memchr(text, wanted, strlen(text) + 1); }

char* strrchr(const char* text, int wanted) {
  for (long at = (long)strlen(text); at >= 0; --at)
    if (text[at] == (char)wanted) return (char*)text + at;
  return 0;
}

char* strstr(const char* text, const char* wanted) {
  const Size length = strlen(wanted);
  for (Size at = 0;; ++at) {
    if (strncmp(text + at, wanted, length) == 0) return (char*)text + at;
    if (text[at] == 0) return 0;
  }
}

static Size spanOf(const char* text, const char* letters, int areIn) {
  Size length = 0;
  while (text[length] != 0 && (strchr(letters, text[length]) != 0) == areIn) ++length;
  return length;
}
Size strspn(const char* text, const char* letters) { return spanOf(text, letters, 1); }
Size strcspn(const char* text, const char* letters) { return spanOf(text, letters, 0); }

char* strpbrk(const char* text, const char* letters) {
  text += strcspn(text, letters);
  return *text != 0 ? (char*)text : 0;
}

char* strcpy(char* to, const char* from) { return __builtin_memcpy(to, from, strlen(from) + 1); }

char* strncpy(char* to, const char* from, Size count) {
  const Size length = strnlen(from, count);
  for (Size at = 0; at < count; ++at) to[at] = at < length ? from[at] : 0;
  return to;
}

char* strcat(char* to, const char* from) {
  strcpy(to + strlen(to), from);
  return to;
}

char* strncat(char* to, const char* from, Size most) {
  const Size length = strnlen(from, most);
  ((char*)__builtin_memcpy(to + strlen(to), from, length))[length] = 0;
  return to;
}

/* glibc's <ctype.h> finds its tables through these. */
#define CHARACTER_TABLE(Element, function, table)                                    \
  const Element* const* function(void) {                                             \
    static const Element* const start = xmp_rt_characters.table + XMP_RT_NEGATIVE_CHARACTERS; \
    return &start;                                                                   \
  }
CHARACTER_TABLE(unsigned short, __ctype_b_loc, classes)
CHARACTER_TABLE(int, __ctype_tolower_loc, lower)
CHARACTER_TABLE(int, __ctype_toupper_loc, upper)

static int isCharacter(int c) { return c >= -XMP_RT_NEGATIVE_CHARACTERS && c < 256; }
int tolower(int c) { return isCharacter(c) ? (*__ctype_tolower_loc())[c] : c; }
int toupper(int c) { return isCharacter(c) ? (*__ctype_toupper_loc())[c] : c; }

/* The bits count from the high byte. */
#define CHARACTER_CLASS(function, bit) \
  int function(int c) { return (*__ctype_b_loc())[c] & 1 << (bit + 8) % 16; }
CHARACTER_CLASS(isupper, 0)
CHARACTER_CLASS(islower, 1)
CHARACTER_CLASS(isalpha, 2)
CHARACTER_CLASS(isdigit, 3)
CHARACTER_CLASS(isxdigit, 4)
CHARACTER_CLASS(isspace, 5)
CHARACTER_CLASS(isprint, 6)
CHARACTER_CLASS(isgraph, 7)
CHARACTER_CLASS(isblank, 8)
CHARACTER_CLASS(iscntrl, 9)
CHARACTER_CLASS(ispunct, 10)
CHARACTER_CLASS(isalnum, 11)

int abs(int x) { return x < 0 ? -x : x; }
long labs(long x) { return x < 0 ? -x : x; }
long long llabs(long long x) { return x < 0 ? -x : x; }

#define REAL_FUNCTIONS(Real, f)                                   \
  Real frexp##f(Real x, int* exponent) {                          \
    *exponent = x == 0 || !isfinite(x) ? 0 : ilogb##f(x) + 1;     \
    return ldexp##f(x, -*exponent);                               \
  }                                                               \
  Real modf##f(Real x, Real* whole) {                             \
    *whole = trunc##f(x);                                         \
    return copysign##f(isinf(x) ? 0 : x - *whole, x);             \
  }                                                               \
  void sincos##f(Real x, Real* sine, Real* cosine) {              \
    *sine = sin##f(x);                                            \
    *cosine = cos##f(x);                                          \
  }                                                               \
  Real cabs##f(Real _Complex z) { return hypot##f(__real__ z, __imag__ z); } \
  Real carg##f(Real _Complex z) { return atan2##f(__imag__ z, __real__ z); } \
  Real _Complex cexp##f(Real _Complex z) {                        \
    const Real size = exp##f(__real__ z);                         \
    if (__imag__ z == 0) return __builtin_complex(size, __imag__ z); \
    return __builtin_complex(size * cos##f(__imag__ z), size * sin##f(__imag__ z)); \
  }
REAL_FUNCTIONS(double, )
REAL_FUNCTIONS(float, f)

/* The direction of a part of an infinite number, and a part that should not spoil one. */
static double directionOf(double part) { return copysign(isinf(part) ? 1 : 0, part); }
static double harmless(double part) { return isnan(part) ? copysign(0, part) : part; }

/* The products and quotients of complex numbers, with infinities as in Annex G of the C standard. */
double _Complex __muldc3(double a, double b, double c, double d) {
  const double x = (a * c) - (b * d), y = (a * d) + (b * c);
  const int isLeftInfinite = isinf(a) || isinf(b), isRightInfinite = isinf(c) || isinf(d);
  if (!isnan(x) || !isnan(y) || (!isLeftInfinite && !isRightInfinite)) return __builtin_complex(x, y);
  a = isLeftInfinite ? directionOf(a) : harmless(a);
  b = isLeftInfinite ? directionOf(b) : harmless(b);
  c = isRightInfinite ? directionOf(c) : harmless(c);
  d = isRightInfinite ? directionOf(d) : harmless(d);
  return __builtin_complex(INFINITY * ((a * c) - (b * d)), INFINITY * ((a * d) + (b * c)));
}

double _Complex __divdc3(double a, double b, double c, double d) {
  if (c == 0 && d == 0) return __builtin_complex(copysign(INFINITY, c) * a, copysign(INFINITY, c) * b);
  double scale = 1;
  if ((isinf(a) || isinf(b)) && isfinite(c) && isfinite(d)) a = directionOf(a), b = directionOf(b), scale = INFINITY;
  if ((isinf(c) || isinf(d)) && isfinite(a) && isfinite(b)) c = directionOf(c), d = directionOf(d), scale = 0;
  const int isSteep = fabs(c) < fabs(d);
  const double slope = isSteep ? c / d : d / c;
  const double size = isSteep ? (c * slope) + d : (d * slope) + c;
  return __builtin_complex(scale * (isSteep ? (a * slope) + b : (b * slope) + a) / size,
                           scale * (isSteep ? (b * slope) - a : b - (a * slope)) / size);
}

float _Complex __mulsc3(float a, float b, float c, float d) { return __muldc3(a, b, c, d); }
float _Complex __divsc3(float a, float b, float c, float d) { return __divdc3(a, b, c, d); }

/* Stable, as the host's is. It merges runs of doubling length. */
void qsort(void* elements, Size count, Size size, int (*compare)(const void*, const void*)) {
  Byte* const all = elements;
  Byte* const spare = __builtin_malloc(count * size + 1);
  for (Size run = 1; run < count; run *= 2) {
    __builtin_memcpy(spare, all, count * size);
    for (Size first = 0; first + run < count; first += 2 * run) {
      const Size middle = first + run, end = middle + run < count ? middle + run : count;
      for (Size left = first, right = middle, to = first; to < end; ++to) {
        const int takesLeft = right == end || (left < middle && compare(spare + left * size, spare + right * size) <= 0);
        const Size from = takesLeft ? left++ : right++;
        __builtin_memcpy(all + to * size, spare + from * size, size);
      }
    }
  }
  __builtin_free(spare);
}
