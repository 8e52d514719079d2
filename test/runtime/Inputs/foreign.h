#ifdef __cplusplus
extern "C" {
#endif
extern const struct way {
  const char *name;
  void (*copy)(long *to, const long *from, int n);
} ways[];
/* Its thread blocks all signals. */
void by_timer(long *to, const long *from, int n);
const char *file_for(const char *stem);
long peek(const long *element);
#ifdef __cplusplus
}
#endif
