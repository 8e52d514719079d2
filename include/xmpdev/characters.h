/* The tables of <ctype.h> for the main thread's locale, where a general kernel can find them. A launch brings
   them up to date. */
#ifndef XMPDEV_CHARACTERS_H
#define XMPDEV_CHARACTERS_H

#ifdef __cplusplus
extern "C" {
#endif

/* Each starts at the character -128, as the C library's does. */
enum { XMP_RT_NEGATIVE_CHARACTERS = 128, XMP_RT_CHARACTERS = 384 };
typedef struct {
  unsigned short classes[XMP_RT_CHARACTERS];
  int lower[XMP_RT_CHARACTERS], upper[XMP_RT_CHARACTERS];
} xmp_rt_character_tables;
extern xmp_rt_character_tables xmp_rt_characters;

#ifdef __cplusplus
}
#endif

#endif
