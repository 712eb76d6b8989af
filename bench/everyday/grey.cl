// Packed RGB bytes to grey.
//! size 1<<22 1<<26
//! global n
//! arg random uchar 3*n 0 256
//! arg out uchar n
kernel void run(global const uchar* rgb, global uchar* grey) {
  size_t i = get_global_id(0);
  uint3 pixel = convert_uint3(vload3(i, rgb));
  grey[i] = (77 * pixel.x + 150 * pixel.y + 29 * pixel.z) >> 8;
}
