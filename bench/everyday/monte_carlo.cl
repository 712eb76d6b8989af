// A 64-bit multiplicative generator and a test in float.
//! size 1<<14 1<<21
//! global n
//! local 64
//! tolerance 0.01 0
//! arg out uint n
//! arg int 200
ulong next(ulong* state) {
  ulong z = *state += 0x9e3779b97f4a7c15UL;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9UL;
  z = (z ^ z >> 27) * 0x94d049bb133111ebUL;
  return z ^ z >> 31;
}

kernel void run(global uint* hits, int throws) {
  ulong state = get_global_id(0) << 20;
  uint inside = 0;
  for (int i = 0; i < throws; i++) {
    ulong bits = next(&state);
    float x = (uint)bits * 0x1p-32f, y = (uint)(bits >> 32) * 0x1p-32f;
    if (x * x + y * y < 1) inside++;
  }
  hits[get_global_id(0)] = inside;
}
