// Loads and stores of SIMD lanes, for generated CPU kernels. `Bytes` is the size of the processor's vectors.
#pragma once

#include "lanes.hpp"

namespace xmp {

template <int W, class T>
XMP_INLINE Lanes<T, W> load(const T& first) {
  Lanes<T, W> lanes;
  __builtin_memcpy(&lanes, &first, sizeof lanes);
  return lanes;
}

template <int W, class T>
XMP_INLINE void store(T& first, Lanes<T, W> lanes) {
  __builtin_memcpy(&first, &lanes, sizeof lanes);
}

template <class Vector, int... Place>
XMP_INLINE auto joined(Vector low, Vector high, Numbers<int, Place...> /*all*/) {
  return __builtin_shufflevector(low, high, Place...);
}

/// Pieces of 16 bytes that start `Stride` elements apart.
template <int Stride, int W, class T, int... Lane>
XMP_INLINE Lanes<T, W> windows(const T* first) {
  if constexpr (W * sizeof(T) == 16) {
    return load<W>(*first);
  } else if constexpr (sizeof...(Lane) < W) {
    return windows<Stride, W, T, Lane..., sizeof...(Lane)>(first);
  } else {
    return __builtin_shufflevector(windows<Stride, W / 2>(first),
                                   windows<Stride, W / 2>(first + (W * sizeof(T) / 32 * Stride)), Lane...);
  }
}

/// Every `Stride`th element. It may read those between them too, but none after the last.
template <int Stride, int W, class T, int... Lane>
XMP_INLINE Lanes<T, W> strided(const T& first) {
  constexpr int kSide = 16 / sizeof(T);
  constexpr int kLastStart = (W - 1) * (Stride - 1);
  constexpr auto kStartOf = [](int vector) { return vector * W < kLastStart ? vector * W : kLastStart; };
  constexpr auto kPlaceOf = [=](int element) { return (element / W * W) + element - kStartOf(element / W); };
  const auto vector = [&](int number) { return load<W>((&first)[kStartOf(number)]); };
  if constexpr (sizeof...(Lane) < W) {
    return strided<Stride, W, T, Lane..., sizeof...(Lane)>(first);
  } else if constexpr (Stride > 4) {
    return {(&first)[Lane * Stride]...};
  } else if constexpr (Stride == 2 && W >= kSide) {
    // No lane leaves its 16 bytes, which is far quicker.
    return __builtin_shufflevector(
        windows<2 * kSide, W>(&first), windows<2 * kSide, W>(&first + kSide - 1),
        (Lane % kSide < kSide / 2 ? Lane + (Lane % kSide) : W + Lane + (Lane % kSide) + 1 - kSide)...);
  } else {
    return __builtin_shufflevector(joined(vector(0), vector(1), FirstNumbers<2 * W>()),
                                   joined(vector(2), vector(3), FirstNumbers<2 * W>()),
                                   kPlaceOf(Stride * Lane)...);
  }
}

template <int Count, int W, class T, class Pair, int... Place>
XMP_INLINE void storeInTurns(T& first, Pair low, Pair high, Numbers<int, Place...> /*all*/) {
  const auto mixed = __builtin_shufflevector(low, high, ((Place % Count * W) + (Place / Count))...);
  __builtin_memcpy(&first, &mixed, sizeof(T) * Count * W);
}

template <int W, class T, int... Lane>
XMP_INLINE void storePairs(T& first, Lanes<T, W> one, Lanes<T, W> two, Numbers<int, Lane...> /*all*/) {
  constexpr int kSide = W * sizeof(T) < 16 ? W : 16 / sizeof(T);
  const Lanes<T, W> halves[] = {
      __builtin_shufflevector(one, two, ((Lane % 2 * W) + (Lane / kSide * kSide) + (Lane % kSide / 2))...),
      __builtin_shufflevector(one, two,
                              ((Lane % 2 * W) + (Lane / kSide * kSide) + ((kSide + (Lane % kSide)) / 2))...)};
#pragma unroll
  for (int piece = 0; piece < 2 * W / kSide; ++piece)
    store<kSide>((&first)[piece * kSide],
                 load<kSide>(reinterpret_cast<const T*>(&halves[piece % 2])[piece / 2 * kSide]));
}

/// Stores the first lanes of the first `count` vectors, then their second lanes, and so on.
template <int W, class T>
XMP_INLINE void storeInterleaved(T& first, Lanes<T, W> one, Lanes<T, W> two, Lanes<T, W> three,
                                 Lanes<T, W> four, int count) {
  const auto low = joined(one, two, FirstNumbers<2 * W>());
  const auto high = joined(three, four, FirstNumbers<2 * W>());
  if (count == 2) storePairs<W>(first, one, two, FirstNumbers<W>());
  if (count == 3) storeInTurns<3, W>(first, low, high, FirstNumbers<3 * W>());
  if (count == 4) storeInTurns<4, W>(first, low, high, FirstNumbers<4 * W>());
}

/// The vector that starts an element after `before`, and one before `after`. No lane leaves its 16 bytes, so
/// it takes one quick instruction.
template <int W, class T, int... Lane>
XMP_INLINE Lanes<T, W> between(Lanes<T, W> before, Lanes<T, W> after) {
  constexpr int kSide = W * sizeof(T) < 16 ? W : 16 / sizeof(T);
  if constexpr (sizeof...(Lane) < W) {
    return between<W, T, Lane..., sizeof...(Lane)>(before, after);
  } else {
    return __builtin_shufflevector(before, after, (Lane % kSide < kSide / 2 ? Lane + 1 : W + Lane - 1)...);
  }
}

/// A field of structs that lie `Stride` elements apart. It is element `Place` of 16 bytes within its struct,
/// which are loaded whole, and only once for all the fields that they hold.
template <int Stride, int Place, int W, class T, int... Lane>
XMP_INLINE Lanes<T, W> field(const T& first) {
  constexpr int kSide = 16 / sizeof(T);
  if constexpr (W < kSide) {
    return strided<Stride, W>(first);
  } else if constexpr (sizeof...(Lane) < W) {
    return field<Stride, Place, W, T, Lane..., sizeof...(Lane)>(first);
  } else {
    Lanes<T, W> rows[kSide];
#pragma unroll
    for (int row = 0; row < kSide; ++row)
      rows[row] = windows<Stride * kSide, W>(&first + (row * Stride) - Place);
    if constexpr (kSide == 2) {
      return __builtin_shufflevector(rows[0], rows[1], ((Lane % 2 * W) + (Lane / 2 * 2) + Place)...);
    } else {
      const auto upper = __builtin_shufflevector(
          rows[0], rows[1], ((Lane % 2 * W) + (Lane / 4 * 4) + (Place / 2 * 2) + (Lane % 4 / 2))...);
      const auto lower = __builtin_shufflevector(
          rows[2], rows[3], ((Lane % 2 * W) + (Lane / 4 * 4) + (Place / 2 * 2) + (Lane % 4 / 2))...);
      return __builtin_shufflevector(upper, lower,
                                     ((Lane % 4 / 2 * W) + (Lane / 4 * 4) + (Place % 2 * 2) + (Lane % 2))...);
    }
  }
}

/// How many of `count` elements to leave before vectors are aligned. None, if there are few.
template <int W, class T>
XMP_INLINE int untilAligned(const T& first, long count) {
  return count < 8 * W ? 0 : -reinterpret_cast<unsigned long>(&first) / sizeof(T) % W;
}

/// Fetches what later iterations will read, which lies `pitch` bytes apart. The second cache takes more
/// misses at once than the first.
template <int W, class T>
XMP_INLINE void prefetch(const T& first, long pitch) {
  constexpr long kAhead = 4096;
  constexpr int kToSecondCache = 2;
  const char* ahead = reinterpret_cast<const char*>(&first) + (W * pitch > kAhead ? W * pitch : kAhead);
  for (long byte = 0; byte < W * pitch; byte += 64) __builtin_prefetch(ahead + byte, 0, kToSecondCache);
}

// Masked moves of 32-bit words. Vectors go by address, since the kernels that call these get their
// instruction set only once they are inlined.
template <int Words>
constexpr bool kHasMaskedMoves = false;

// AddressSanitizer does not see what AVX2's masked moves touch.
#if defined(__x86_64__) && !__has_feature(address_sanitizer)
template <>
inline constexpr bool kHasMaskedMoves<4> = true;
template <>
inline constexpr bool kHasMaskedMoves<8> = true;
template <>
inline constexpr bool kHasMaskedMoves<16> = true;

XMP_AVX2 inline void loadWords(Lanes<int, 4>* words, const Lanes<int, 4>* active, const void* from) {
  *words = __builtin_ia32_maskloadd(static_cast<const int __attribute__((vector_size(16)))*>(from), *active);
}
XMP_AVX2 inline void loadWords(Lanes<int, 8>* words, const Lanes<int, 8>* active, const void* from) {
  *words =
      __builtin_ia32_maskloadd256(static_cast<const int __attribute__((vector_size(32)))*>(from), *active);
}
XMP_AVX512 inline void loadWords(Lanes<int, 16>* words, const Lanes<int, 16>* active, const void* from) {
  *words = __builtin_ia32_loaddqusi512_mask(static_cast<const int*>(from), Lanes<int, 16>{},
                                            __builtin_ia32_cvtd2mask512(*active));
}
XMP_AVX2 inline void storeWords(const Lanes<int, 4>* words, const Lanes<int, 4>* active, void* to) {
  __builtin_ia32_maskstored(static_cast<int __attribute__((vector_size(16)))*>(to), *active, *words);
}
XMP_AVX2 inline void storeWords(const Lanes<int, 8>* words, const Lanes<int, 8>* active, void* to) {
  __builtin_ia32_maskstored256(static_cast<int __attribute__((vector_size(32)))*>(to), *active, *words);
}
XMP_AVX512 inline void storeWords(const Lanes<int, 16>* words, const Lanes<int, 16>* active, void* to) {
  __builtin_ia32_storedqusi512_mask(static_cast<int*>(to), *words, __builtin_ia32_cvtd2mask512(*active));
}

#endif

/// Lanes as the vectors of words that one masked move each can take.
template <int Bytes, int W, class T>
struct Pieces {
  static constexpr int kBytes = W * sizeof(T);
  static constexpr int kWords = (kBytes < Bytes ? kBytes : Bytes) / 4;
  static constexpr bool kExist = Bytes > 16 && sizeof(T) >= 4 && kHasMaskedMoves<kWords>;
  using Words = Lanes<int, kExist ? kWords : 1>;
  static constexpr int kCount = kExist ? kBytes / sizeof(Words) : 1;
  Words at[kCount];

  XMP_INLINE static Pieces ofMask(Lanes<int, W> active) {
    return __builtin_bit_cast(Pieces, __builtin_convertvector(active, decltype(Lanes<T, W>{} < T{})));
  }
  template <int... Piece>
  XMP_INLINE void load(const T* from, const Pieces& masks, Numbers<int, Piece...> /*all*/) {
    (loadWords(&at[Piece], &masks.at[Piece], from + (Piece * W / kCount)), ...);
  }
  template <int... Piece>
  XMP_INLINE void store(T* to, const Pieces& masks, Numbers<int, Piece...> /*all*/) const {
    (storeWords(&at[Piece], &masks.at[Piece], to + (Piece * W / kCount)), ...);
  }
};

/// Touches no inactive lane's element, and gives that lane zero.
template <int Bytes, int W, class T>
XMP_INLINE Lanes<T, W> loadActive(const T& first, Lanes<int, W> active) {
  using Split = Pieces<Bytes, W, T>;
  if constexpr (Split::kExist) {
    Split words;
    words.load(&first, Split::ofMask(active), FirstNumbers<Split::kCount>());
    return __builtin_bit_cast(Lanes<T, W>, words);
  }
  if (all<W>(active)) return load<W>(first);
  Lanes<T, W> lanes{};
#pragma nounroll
  for (unsigned left = bitsOf<W>(active); left != 0; left &= left - 1)
    lanes[__builtin_ctz(left)] = (&first)[__builtin_ctz(left)];
  return lanes;
}

template <int Bytes, int W, class T>
XMP_INLINE void storeActive(T& first, Lanes<T, W> lanes, Lanes<int, W> active) {
  using Split = Pieces<Bytes, W, T>;
  // AVX2's masked stores are slow on some processors.
  if ((Bytes < 64 || !Split::kExist) && all<W>(active)) return store<W>(first, lanes);
  if (Bytes < 64 && !any<W>(active)) return;
  if constexpr (Split::kExist) {
    __builtin_bit_cast(Split, lanes).store(&first, Split::ofMask(active), FirstNumbers<Split::kCount>());
  } else {
#pragma nounroll
    for (unsigned left = bitsOf<W>(active); left != 0; left &= left - 1)
      (&first)[__builtin_ctz(left)] = lanes[__builtin_ctz(left)];
  }
}

/// Swaps the corners of each square of twice `Side` rows and columns, then does so within them.
template <int Side, int W, class T, int... Lane>
XMP_INLINE void swapCorners(Lanes<T, W>* rows) {
  if constexpr (sizeof...(Lane) < W) {
    swapCorners<Side, W, T, Lane..., sizeof...(Lane)>(rows);
  } else if constexpr (Side > 0) {
#pragma unroll
    for (int row = 0; row < W; ++row) {
      if ((row & Side) != 0) continue;
      const Lanes<T, W> upper = rows[row];
      const Lanes<T, W> lower = rows[row + Side];
      rows[row] = __builtin_shufflevector(upper, lower, ((Lane & Side) != 0 ? W + Lane - Side : Lane)...);
      rows[row + Side] =
          __builtin_shufflevector(upper, lower, ((Lane & Side) != 0 ? W + Lane : Lane + Side)...);
    }
    swapCorners<Side / 2, W, T, Lane...>(rows);
  }
}

/// Fills `count` vectors from `panel` on with the columns of W rows, which start `pitch` bytes apart.
template <int W, class T>
XMP_INLINE void transpose(Lanes<T, W>& panel, const T& first, long pitch, long count) {
  const auto rowOf = [&](int lane) {
    return reinterpret_cast<const T*>(reinterpret_cast<const char*>(&first) + (lane * pitch));
  };
  if (count < W) {
#pragma nounroll
    for (long column = 0; column < count; ++column)
      for (int lane = 0; lane < W; ++lane) (&panel)[column][lane] = rowOf(lane)[column];
    return;
  }
#pragma nounroll
  for (long next = 0; next < count; next += W) {
    const long column = next < count - W ? next : count - W;
    Lanes<T, W> square[W];
#pragma unroll
    for (int lane = 0; lane < W; ++lane) square[lane] = load<W>(rowOf(lane)[column]);
    swapCorners<W / 2, W, T>(square);
#pragma unroll
    for (int lane = 0; lane < W; ++lane) (&panel)[column + lane] = square[lane];
  }
}

}  // namespace xmp
