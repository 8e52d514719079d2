// Initialisers run distributed loops of a file that is linked later.
double total();
void show(double first, double second);

static const double early = total();

int main() { show(early, total()); }
