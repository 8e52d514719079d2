/* What generated code calls for coarrays and their directives. Part of abi.h. */
#ifndef XMPDEV_LOCAL_VIEW_H
#define XMPDEV_LOCAL_VIEW_H

/* Give a definition pages of its own, in a section of its own. `kind` is bss or data. The second must come
   first, starts the variable `offset` bytes into its page, and makes a symbol that spans the pages. Under
   another code model, large data has other sections. */
#if defined __code_model_small__ || defined __AARCH64_CMODEL_SMALL__
#define XMP_RT_HAS_OWN_PAGES 1
#define XMP_RT_OWN_PAGES(kind, number) \
  __attribute__((__aligned__(64), __section__("." #kind ".xmp_pages." #number)))
#define XMP_RT_PAGES(kind, number, offset) XMP_RT_PAGES_NAMED("." #kind ".", "xmp_pages." #number, #offset)
#define XMP_RT_PAGES_NAMED(kind, name, offset)                                              \
  __asm__(".pushsection " kind name "\n.type " name ", STT_OBJECT\n" name ":\n.org " offset \
          "\n.subsection 1\n.balign 4096\n.L" name ":\n.size " name ", .L" name " - " name "\n.popsection");
#else
#define XMP_RT_HAS_OWN_PAGES 0
#define XMP_RT_OWN_PAGES(kind, number)
#define XMP_RT_PAGES(kind, number, offset)
#endif

/* Collective, before main. `extents` are those of the codimensions before the last. Several files may declare
   one coarray. */
void xmp_rt_coarray(const xmp_rt_site* site, const xmp_rt_label* label, xmp_rt_index address,
                    xmp_rt_index bytes, int has_own_pages, int count, const xmp_rt_index* extents);
/* From now on, its cosubscripts count these nodes, and not the executing ones. */
void xmp_rt_coarray_on(const xmp_rt_site* site, xmp_rt_index address, const xmp_rt_space* nodes);

/* One node's copy of a coarray. With both members 0: any memory of this node's. */
typedef struct {
  xmp_rt_index coarray;
  int rank;
} xmp_rt_image;
/* `address` is the variable's, and `count` cosubscripts follow, as `long`. None: this node's. */
xmp_rt_image xmp_rt_image_of(const char* file, int line, xmp_rt_index address, int count, ...);

/* The compiler leaves its own calls of this where they are never evaluated. */
long __xmp_within(int, ...);

/* Below, an address is where this node has the element. Each call returns when the bytes have arrived. */

/* The result is good until the next call. */
void* xmp_rt_get(const char* file, int line, xmp_rt_image image, xmp_rt_index address, xmp_rt_index bytes);
void xmp_rt_put(const char* file, int line, xmp_rt_image image, xmp_rt_index address,
                const volatile void* value, xmp_rt_index bytes);
/* Both are atomic, for an integer. */
xmp_rt_index xmp_rt_atomic_ref(const char* file, int line, xmp_rt_image image, xmp_rt_index address,
                               xmp_rt_index bytes);
void xmp_rt_atomic_define(const char* file, int line, xmp_rt_image image, xmp_rt_index address,
                          xmp_rt_index bytes, xmp_rt_index value);

/* An array section. Its pitches are in bytes. */
typedef struct {
  xmp_rt_image image;
  xmp_rt_index address;
  int rank;
  struct {
    xmp_rt_index count, pitch;
  } axes[XMP_RT_MAX_RANK];
} xmp_rt_lattice;
/* The two need the same number of elements, and may overlap. */
void xmp_rt_copy(const char* file, int line, const xmp_rt_lattice* to, const xmp_rt_lattice* from,
                 xmp_rt_index element_bytes);

/* A program with a coarray, `post`, `wait` or an xmp_sync routine defines this. */
extern const int xmp_rt_has_signals __attribute__((__weak__));
void xmp_rt_post(const xmp_rt_site* site, const xmp_rt_reference* to, xmp_rt_index tag);
/* The node may be null, and the tag absent. */
void xmp_rt_await_post(const xmp_rt_site* site, const xmp_rt_reference* from, xmp_rt_index tag);

/* Both return an XMP_STAT_ value, and end the job on an error unless the directive `has_status`. With
   `acquired`, the first does not wait. */
int xmp_rt_lock(const xmp_rt_site* site, xmp_rt_image image, xmp_rt_index address, int has_status,
                int* acquired);
int xmp_rt_unlock(const xmp_rt_site* site, xmp_rt_image image, xmp_rt_index address, int has_status);

/* `image`: between the two, the routines that synchronise count these nodes. */
int xmp_rt_images_begin(const xmp_rt_site* site, const xmp_rt_space* nodes);
void xmp_rt_images_end(const int* entered);

#endif
