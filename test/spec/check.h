/* For programs that have no serial meaning: every node checks its own values, and the first prints the verdict. */
#include <stdio.h>
#include <stdlib.h>
#include <xmp.h>

#define CHECK(condition) ((condition) ? (void)0 : failed(__FILE__, __LINE__, #condition))

static void failed(const char *file, int line, const char *condition) {
  fprintf(stderr, "%s:%d: node %d: %s\n", file, line, xmpc_all_node_num(), condition);
  exit(1);
}

static int passed(void) {
#pragma xmp barrier
  if (xmpc_all_node_num() == 0) puts("ok");
  return 0;
}
