// What generated host code needs in C++, from C++11 on. Like abi.h, it includes no system header.
#ifndef XMPDEV_HOST_HPP
#define XMPDEV_HOST_HPP

#include "abi.h"

// A template that is never instantiated keeps its calls of these.
long __xmp_extent(...);
int __xmp_apart(...);
int __xmp_regular(...);
#define xmp_desc_of(name) ((void*)0)

/// Calls xmp_rt_at_start. Only an object of a class can be given a priority among the constructors.
struct xmp_rt_start {
  explicit xmp_rt_start(void (*declarations)()) { xmp_rt_at_start(declarations); }
};

/// In place of C's compound literals. The elements live to the end of the full expression.
template <class T, unsigned long Count>
const T* xmp_rt_list(const T (&elements)[Count]) {
  return elements;
}

/// Subscripts a distributed array whose rows' lengths are known only at run time.
template <class Element, int Rank>
struct xmp_rt_rows {
  Element* origin;
  const xmp_rt_index* extents;
  xmp_rt_index row;

  __attribute__((always_inline)) xmp_rt_rows<Element, Rank - 1> operator[](xmp_rt_index subscript) const {
    return {origin, extents + 1, (row + subscript) * extents[1]};
  }
};

template <class Element>
struct xmp_rt_rows<Element, 1> {
  Element* origin;
  const xmp_rt_index* extents;
  xmp_rt_index row;

  __attribute__((always_inline)) Element& operator[](xmp_rt_index subscript) const {
    return origin[row + subscript];
  }
};

template <class Element, int Rank>
__attribute__((always_inline)) inline xmp_rt_rows<Element, Rank> xmp_rt_view(void* origin,
                                                                             const xmp_rt_array* array) {
  return {static_cast<Element*>(origin), array->extent, 0};
}

/// Tells the runtime when a vector's elements are about to be freed, or, if they are `kept`, handed on.
template <class Vector>
struct xmp_rt_owner {
  const Vector& vector;
  int kept;

  ~xmp_rt_owner() {
    XMP_RT_HOST(xmp_rt_release((long)vector.data(), (long)(vector.capacity() * sizeof *vector.data()), kept));
  }
};

// ---- Templates: one text serves all instantiations ----

constexpr xmp_rt_type xmp_rt_integer(unsigned long bytes, bool is_signed) {
  return xmp_rt_type((bytes == 1   ? XMP_RT_I8
                      : bytes == 2 ? XMP_RT_I16
                      : bytes == 4 ? XMP_RT_I32
                                   : XMP_RT_I64) +
                     (is_signed ? 0 : 1));
}
constexpr xmp_rt_type xmp_rt_complex(unsigned long bytes) {
  return bytes == 8 ? XMP_RT_COMPLEX_F32 : bytes == 16 ? XMP_RT_COMPLEX_F64 : XMP_RT_COMPLEX_F80;
}
template <class Integer>
constexpr xmp_rt_type xmp_rt_type_of(const Integer* /*null*/) {
  return xmp_rt_integer(sizeof(Integer), Integer(-1) < Integer(1));
}
template <template <class> class Complex, class Real>
constexpr xmp_rt_type xmp_rt_type_of(const Complex<Real>* /*null*/) {
  return xmp_rt_complex(2 * sizeof(Real));
}
constexpr xmp_rt_type xmp_rt_type_of(const bool* /*null*/) { return XMP_RT_BOOL; }
constexpr xmp_rt_type xmp_rt_type_of(const float* /*null*/) { return XMP_RT_F32; }
constexpr xmp_rt_type xmp_rt_type_of(const double* /*null*/) { return XMP_RT_F64; }
constexpr xmp_rt_type xmp_rt_type_of(const long double* /*null*/) { return XMP_RT_F80; }

template <class Element>
constexpr auto xmp_rt_type_or_none(Element* null, int /*preferred*/)
    -> decltype(void(*null* Element(1)), XMP_RT_TYPES) {
  return xmp_rt_type_of(null);
}
constexpr xmp_rt_type xmp_rt_type_or_none(const void* /*null*/, ...) { return XMP_RT_TYPES; }

/// An unsigned index cannot take a negative bound.
template <class Index>
constexpr xmp_rt_index xmp_rt_within(xmp_rt_index bound) {
  return Index(-1) < Index(1) || bound > 0 ? bound : 0;
}

/// A number for a type, by which an instantiation finds its own kernel. Generated code sets it before main.
template <class T>
struct xmp_rt_tag {
  static long value;
};
template <class T>
long xmp_rt_tag<T>::value;
template <class T>
struct xmp_rt_tag<const T> : xmp_rt_tag<T> {};
template <class T>
struct xmp_rt_tag<T&> : xmp_rt_tag<T> {};
template <class T>
struct xmp_rt_tag<T&&> : xmp_rt_tag<T> {};

/// One parameter of a pack, and one type. An instantiation with a shorter pack never runs the code that asks,
/// but must compile it.
template <int Position>
struct xmp_rt_nth {
  template <class First, class... Rest>
  static auto of(First&, Rest&... rest) -> decltype(xmp_rt_nth<Position - 1>::of(rest...)) {
    return xmp_rt_nth<Position - 1>::of(rest...);
  }
  static const long& of() { return xmp_rt_tag<void>::value; }
  template <class First = void, class... Rest>
  struct tag : xmp_rt_nth<Position - 1>::template tag<Rest...> {};
};
template <>
struct xmp_rt_nth<0> {
  template <class First, class... Rest>
  static First& of(First& first, Rest&...) {
    return first;
  }
  static const long& of() { return xmp_rt_tag<void>::value; }
  template <class First = void, class... Rest>
  struct tag : xmp_rt_tag<First> {};
};

template <class T>
struct xmp_rt_refers {
  static const long value = 0;
};
template <class T>
struct xmp_rt_refers<T&> {
  static const long value = 1;
};
template <class T>
struct xmp_rt_refers<const T&> {
  static const long value = 2;
};

template <class Closure, long Tag>
struct xmp_rt_tagger {
  static const long kDone;
};
template <class Closure, long Tag>
const long xmp_rt_tagger<Closure, Tag>::kDone = xmp_rt_tag<Closure>::value = Tag;

/// A lambda's type has no name, so it gets its tag where it is written.
template <long Tag, class Closure>
constexpr Closure xmp_rt_tagged(Closure closure) {
  return (void)&xmp_rt_tagger<Closure, Tag>::kDone, static_cast<Closure&&>(closure);
}

/// The same where the instantiations of a template share the lambda's text.
template <class Closure>
Closure xmp_rt_retagged(unsigned long tag, Closure closure) {
  return xmp_rt_tag<Closure>::value = (long)tag, static_cast<Closure&&>(closure);
}

#endif
