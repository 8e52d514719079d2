/* The definition that the linker prefers to the weak one in in_order.c. */
int source_term(int i) { return i; }
int table[100];
int probe(void) { return table[50]; }
