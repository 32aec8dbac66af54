// What docs/reference.md takes for granted.
float* pointer;
int pitch;
