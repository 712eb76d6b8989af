// A table-driven CRC, one message for each work-item: a long chain of dependent loads.
//! size 1<<14 1<<18
//! global n
//! arg random uchar n*256 0 256
//! arg random uint 256 0 4e9
//! arg out uint n
//! arg int 256
kernel void run(global const uchar* data, global const uint* table, global uint* out, int len) {
  size_t id = get_global_id(0);
  uint crc = ~0u;
  for (int i = 0; i < len; i++) crc = table[(crc ^ data[id * len + i]) & 255] ^ (crc >> 8);
  out[id] = ~crc;
}
