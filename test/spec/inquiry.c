/* Chapter 7 and appendix B: the inquiry routines. self-checking; ranks: 6 */
#include "check.h"

int sizes[3] = {1, 4, 2};
float a[7][5][10];
#pragma xmp nodes p[3][2]
#pragma xmp nodes some[2] = p[0:2:2][1]
#pragma xmp template t(-1:10, 4, 0:6), later[:]
#pragma xmp distribute t[gblock(sizes)][*][cyclic(3)] onto p
#pragma xmp distribute later[block] onto some
#pragma xmp align a[i][*][j] with t[i][*][j + 1]
#pragma xmp shadow a[1:2][0][0]

static int value;
#define GIVES(call, expected) CHECK((call) == 0 && value == (expected))

static void of_nodes(int row, int column) {
  xmp_desc_t nodes = xmp_desc_of(p), from;
  int lower[2], upper[2], step[2];
#pragma xmp nodes here[*] = *
  GIVES(xmp_nodes_ndims(nodes, &value), 2);
  GIVES(xmp_nodes_size(nodes, 1, &value), 2);
  GIVES(xmp_nodes_index(nodes, 2, &value), row + 1);
  GIVES(xmpc_nodes_index(nodes, 1, &value), column);
  GIVES(xmp_nodes_attr(nodes, &value), XMP_ENTIRE_NODES);
  GIVES(xmp_nodes_attr(xmp_desc_of(here), &value), XMP_EXECUTING_NODES);
  GIVES(xmp_nodes_attr(xmp_desc_of(some), &value), XMP_EQUIVALENCE_NODES);
  CHECK(xmp_nodes_equiv(xmp_desc_of(some), &from, lower, upper, step) == 0 && from == nodes);
  CHECK(lower[0] == 2 && upper[0] == 2 && lower[1] == 1 && upper[1] == 3 && step[1] == 2);
  CHECK(xmp_nodes_equiv(nodes, &from, lower, upper, step) < 0 && xmp_nodes_size(nodes, 3, &value) < 0);
  CHECK(xmp_nodes_ndims(xmp_desc_of(a), &value) < 0);
}

static void of_templates(void) {
  xmp_desc_t layout = xmp_desc_of(t), nodes;
  int map[3];
  GIVES(xmp_template_ndims(layout, &value), 3);
  GIVES(xmp_template_lbound(layout, 1, &value), -1);
  GIVES(xmp_template_ubound(layout, 2, &value), 4);
  GIVES(xmp_dist_format(layout, 1, &value), 2102);
  GIVES(xmp_dist_format(layout, 2, &value), 2100);
  GIVES(xmp_dist_format(layout, 3, &value), XMP_GBLOCK);
  GIVES(xmp_dist_blocksize(layout, 1, &value), 3);
  GIVES(xmp_dist_axis(layout, 3, &value), 2);
  CHECK(xmp_dist_axis(layout, 2, &value) < 0 && xmp_dist_gblockmap(layout, 1, map) < 0);
  CHECK(xmp_dist_gblockmap(layout, 3, map) == 0 && map[1] == 4 && map[2] == 2);
  CHECK(xmp_dist_nodes(layout, &nodes) == 0 && nodes == xmp_desc_of(p));
  GIVES(xmp_template_fixed(xmp_desc_of(later), &value), 0);
  CHECK(xmp_template_ubound(xmp_desc_of(later), 1, &value) < 0);
#pragma xmp template_fix later[9]
  GIVES(xmp_template_fixed(xmp_desc_of(later), &value), 1);
  GIVES(xmp_dist_blocksize(xmp_desc_of(later), 1, &value), 5);
}

static void of_arrays(int row, int column) {
  xmp_desc_t array = xmp_desc_of(a), layout;
  const int first = row == 0 ? 0 : row == 1 ? 1 : 5;
  void *address;
  double *made = NULL;
#pragma xmp align made[i] with later[i]
  GIVES(xmp_array_ndims(array, &value), 3);
  GIVES(xmp_align_axis(array, 1, &value), 3);
  CHECK(xmp_align_axis(array, 2, &value) < 0);
  GIVES(xmp_align_offset(array, 3, &value), 1);
  GIVES(xmp_align_replicated(array, 2, &value), 1);
  GIVES(xmp_align_replicated(array, 1, &value), 0);
  CHECK(xmp_align_template(array, &layout) == 0 && layout == xmp_desc_of(t));
  GIVES(xmp_array_lshadow(array, 1, &value), 1);
  GIVES(xmp_array_ushadow(array, 1, &value), 2);
  GIVES(xmp_array_lbound(array, 3, &value), 0);
  GIVES(xmp_array_ubound(array, 3, &value), 9);
  GIVES(xmp_array_lsize(array, 1, &value), sizes[row]);
  GIVES(xmp_array_lsize(array, 3, &value), column ? 6 : 4);
  GIVES(xmp_array_lda(array, &value), column ? 6 : 4);
  GIVES(xmp_array_gtol(array, 1, first, &value), 1);
  GIVES(xmp_array_gtol(array, 3, column ? 7 : 4, &value), column ? 3 : 1);
  CHECK(xmp_array_gtol(array, 3, column ? 4 : 7, &value) < 0);
  GIVES(xmp_array_lbound_global(array, 3, &value), column);
  CHECK(xmp_array_gcllbound(array, 1) == first && xmp_array_gclubound(array, 1) == first + sizes[row] - 1);
  CHECK(xmp_array_laddr(array, &address) == 0 && address == (void *)a);
  array = xmp_desc_of(made);
  made = xmp_malloc(array, 8);
  GIVES(xmp_array_ubound(array, 1, &value), 7);
  GIVES(xmp_array_lsize(xmp_desc_of(made), 1, &value), column == 0 || row == 1 ? 0 : row == 0 ? 5 : 3);
  free(made);
}

int main(void) {
  const int row = xmpc_node_num() / 2, column = xmpc_node_num() % 2;
  const double before = xmp_wtime();
  of_nodes(row, column);
  of_templates();
  of_arrays(row, column);
  CHECK(xmp_wtime() >= before && xmp_wtick() > 0 && xmp_all_num_nodes() == 6);
  xmp_exit(passed());
}
