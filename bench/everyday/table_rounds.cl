// A block cipher: every round looks sixteen bytes up in constant tables.
//! size 1<<16 1<<20
//! global n
//! local 64
//! arg random uint n*4 0 4e9
//! arg random uint 1024 0 4e9
//! arg random uint 44 0 4e9
//! arg out uint n*4
kernel void run(global const uint4* in, constant uint* T, constant uint* key, global uint4* out) {
  uint4 s = in[get_global_id(0)] ^ vload4(0, key);
  for (int r = 1; r <= 10; r++) {
    uint4 t;
    t.x = T[s.x >> 24] ^ T[256 + ((s.y >> 16) & 255)] ^ T[512 + ((s.z >> 8) & 255)] ^ T[768 + (s.w & 255)];
    t.y = T[s.y >> 24] ^ T[256 + ((s.z >> 16) & 255)] ^ T[512 + ((s.w >> 8) & 255)] ^ T[768 + (s.x & 255)];
    t.z = T[s.z >> 24] ^ T[256 + ((s.w >> 16) & 255)] ^ T[512 + ((s.x >> 8) & 255)] ^ T[768 + (s.y & 255)];
    t.w = T[s.w >> 24] ^ T[256 + ((s.x >> 16) & 255)] ^ T[512 + ((s.y >> 8) & 255)] ^ T[768 + (s.z & 255)];
    s = t ^ vload4(r, key);
  }
  out[get_global_id(0)] = s;
}
