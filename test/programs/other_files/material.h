typedef double (*Law)(int);
void load_materials(int seed);
double conductivity(int cell);
Law law_of(int cell);
