// The source of versionN-TARGET.bin, each of which `heddle compile -cl-std=CL3.0` made when N was the format's version.
// Later releases must load them as they are.
global int bias = 100;

kernel void k(global const int* in, global int* out, local int* shared, int scale) {
  int t = get_local_id(0);
  shared[t] = scale * in[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  out[get_global_id(0)] = shared[get_local_size(0) - 1 - t] + bias + (int)sqrt(16.0f * t * t + 1);
}
