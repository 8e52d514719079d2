/* Two ranks do the same work with directives (directives.c) and with MPI alone (by_hand.c). */
#ifdef __cplusplus
extern "C" {
#endif

enum { N = 512, DEPTH = 64, BIG = 2048 };

/* Each runs once, on its own arrays, and returns a checksum if asked to. */
typedef double work(int wants_checksum);
work xmp_rows, xmp_columns, xmp_cube, xmp_reflect_rows, xmp_reflect_columns, xmp_transposing;
work mpi_rows, mpi_columns, mpi_cube, mpi_reflect_rows, mpi_reflect_columns, mpi_transposing;
void xmp_set_up(void), mpi_set_up(void);

static inline double start_value(int i, int j) { return (i * 31 + j * 17) % 23; }

#ifdef __cplusplus
}
#endif
