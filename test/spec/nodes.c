/* Section 4.2: node arrays, their references, and tasks on them. self-checking; ranks: 6 */
#include "check.h"

#pragma xmp nodes p[6], grid[*][3], fortran(3, *)
#pragma xmp nodes middle[4] = p[1:4]
#pragma xmp nodes square[2][2] = middle
#pragma xmp nodes odd(3) = p(2:6:2)
#pragma xmp nodes backward[*] = p[5:6:-1]
#pragma xmp nodes row[3] = grid[*][:]
#pragma xmp nodes open[*][*]

static int number;

static void among_the_executing(int first) {
#pragma xmp nodes here[*] = *
#pragma xmp nodes all[6]
#pragma xmp template t[8]
#pragma xmp distribute t[block] onto here
  int a[8], sum = 0, size;
#pragma xmp align a[i] with t[i]
#pragma xmp shadow a[1]
#pragma xmp loop on t[i]
  for (int i = 0; i < 8; i++) a[i] = i + first;
#pragma xmp reflect (a) width(/periodic/1)
#pragma xmp loop on t[i] reduction(+:sum)
  for (int i = 0; i < 8; i++) sum += a[i + 1] * i;
  CHECK(sum == 112 + 28 * first);
  xmp_nodes_size(xmp_desc_of(all), 1, &size);
  CHECK(size == 6);
}

static void tasks(void) {
  int ran = 0, next = 2;
#pragma xmp tasks
  {
#pragma xmp task on p[0:2]
    {
      among_the_executing(1);
      ran += 1;
      next = 0;
    }
#pragma xmp task on p[next:4]
    {
      among_the_executing(2);
      ran += 10;
#pragma xmp task on p[3] nocomm
      CHECK(xmp_num_nodes() == 1 && xmp_node_num() == 1 && xmp_all_node_num() == 4);
    }
  }
  CHECK(ran == (number < 2 ? 1 : 10));
}

static void subarrays(void) {
#pragma xmp template t[10], u[4][4], v[9]
#pragma xmp distribute t[cyclic] onto odd
#pragma xmp distribute u[block][block] onto square
#pragma xmp distribute v[block] onto row
  int sum = 0, count = 0;
#pragma xmp loop on t[i] reduction(+:sum)
  for (int i = 0; i < 10; i++) {
    CHECK(number == 1 + 2 * (i % 3));
    sum += i;
  }
  CHECK(sum == 45);
#pragma xmp loop (i, j) on u[i][j] reduction(+:count)
  for (int i = 0; i < 4; i++)
    for (int j = 0; j < 4; j++) {
      CHECK(number == 1 + i / 2 * 2 + j / 2);
      count++;
    }
  CHECK(count == 16);
  sum = 0;
#pragma xmp loop on v[i] reduction(+:sum)
  for (int i = 0; i < 9; i++) sum += number;
  CHECK(sum == (number < 3 ? 9 : 36));
}

int main(void) {
  int value, rows, columns;
  number = xmpc_node_num();
#pragma xmp task on grid[1][2]
  CHECK(number == 5);
#pragma xmp task on fortran(3, 1)
  CHECK(number == 2);
#pragma xmp task on grid[:][1]
  CHECK(number % 3 == 1 && xmp_num_nodes() == 2 && xmpc_node_num() == number / 3);
#pragma xmp task on backward
  CHECK(xmpc_node_num() == 5 - number && xmpc_this_image() == 5 - number && xmp_num_images() == 6);
#pragma xmp task on square[1][:]
  CHECK(number == 3 || number == 4);
  value = number;
#pragma xmp reduction (+:value) on grid[:][*]
  CHECK(value == 3 + 2 * (number % 3));
  value = number;
#pragma xmp reduction (+:value) on row
  CHECK(value == (number < 3 ? 3 : 12));
  value = number;
#pragma xmp bcast (value) on backward
  CHECK(value == 5);
  value = number;
#pragma xmp bcast (value) from odd(2) on middle
  CHECK(value == (number >= 1 && number <= 4 ? 3 : number));
#pragma xmp barrier on odd
  xmp_nodes_size(xmp_desc_of(open), 2, &rows);
  xmp_nodes_size(xmp_desc_of(open), 1, &columns);
  CHECK(rows == 3 && columns == 2);
  tasks();
  subarrays();
  return passed();
}
