#include <cstdio>

#include "law.h"

int main(int argc, char ** /*argv*/) {
  const Law *law = argc > 1 ? makeForeign() : makeOwn();
  long sum = 0;
#pragma xmp device loop reduction(+ : sum)
  for (int i = 0; i < 100; i++) sum += twice(i) + law->at(i);
#pragma xmp device loop reduction(+ : sum) threadsafe(foreignSquare)
  for (int i = 0; i < 100; i++) sum += foreignSquare(i);
#pragma xmp device loop reduction(+ : sum)
  for (int i = 0; i < 10; i++) sum += foreignSquare(i);
  std::printf("sum %ld\n", sum);
}
